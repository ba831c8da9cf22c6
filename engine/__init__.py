"""The scripting host. Each public name is imported on first use, so that `sentis` alone loads none of it."""

import sys
from importlib import import_module

from engine.base.exports import exported, exports_of

__all__ = sorted(exports_of(__name__))


def __getattr__(name: str) -> object:
    if name == "GameObject":
        import_module("engine.rendering")  # These register the components that CreatePrimitive adds.
        import_module("engine.physics")
    return exported(__name__, name, sys._getframe(1))  # noqa: SLF001


def __dir__() -> list[str]:
    return __all__
