"""The public names of `engine` and `sentis`. Each stands in its package's stub, and is imported on first use."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from types import FrameType

PACKAGES = ("engine", "sentis")


def stub_of(package: str) -> Path:
    return Path(__file__).parents[2] / package / "__init__.pyi"


@cache
def exports_of(package: str) -> dict[str, tuple[str, str]]:
    """For each name, its module and what it is called there."""
    stub = stub_of(package).read_text("utf-8")
    found = {name: (module, name) for module, name in re.findall(r"^from (\S+) import (\w+)", stub, re.MULTILINE)}
    return found | {alias: found[name] for alias, name in re.findall(r"^(\w+) = (\w+)$", stub, re.MULTILINE)}


def exported(package: str, name: str, asker: FrameType) -> object:
    if name not in exports_of(package):
        raise import_module("engine.base.missing_names").refusal(package, name, asker)
    module, own_name = exports_of(package)[name]
    return getattr(import_module(module), own_name)
