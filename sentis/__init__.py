"""Runs ONNX models on OpenGL compute shaders, on fragment shaders or on NumPy, behind the API of Unity's Sentis."""

import sys
from importlib import import_module

from engine.base.exports import exported, exports_of
from engine.graphics import seam

__all__ = sorted(exports_of(__name__))

seam.converter = lambda: import_module("sentis.textures.converter").TextureConverter
seam.read_model_files = lambda path: import_module("sentis.shipping").read_model_files(path)


def __getattr__(name: str) -> object:
    globals()[name] = value = exported(__name__, name, sys._getframe(1))  # noqa: SLF001
    return value


def __dir__() -> list[str]:
    return __all__
