"""Which of the installed packages a game needs. All the others are kept out, whatever may try to import them."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.base.errors import UserError
from engine.building.contents import Contents
from engine.graphics import mesh_files
from engine.media.loading import VIDEO_SUFFIXES

OURS = "sentis-host"
SIGNS_OF_EXTRAS: dict[str, set[str]] = {
    "meshes": {*mesh_files.SUFFIXES},
    "physics": {"Rigidbody"},
    "text": {"TextGenerator", "tokenizers"},
    "video": {*VIDEO_SUFFIXES, "WebCamTexture", "webcam"},
}
"""The file endings and the words that call for each. `hub` is never needed, as the models are copied."""
ONLY_FOR_DEVELOPERS = ("rich", "huggingface-hub")


@dataclass(frozen=True)
class Packages:
    distributions: list[str]
    left_out: list[str]
    """Modules, by their top-level names."""
    foreign: list[str]
    """The modules that scripts import and we do not. Their data files are taken whole."""


def packages_for(contents: Contents) -> Packages:
    imported = {name.partition(".")[0] for name in contents.modules}
    signs = imported | contents.words | {file.suffix.lower() for file in contents.files}
    extras = [extra for extra, own in SIGNS_OF_EXTRAS.items() if own & signs]
    providers = {
        module: {str(canonicalize_name(name)) for name in names if name}
        for module, names in metadata.packages_distributions().items()
        if module.isidentifier() and module not in ("engine", "sentis", *sys.stdlib_module_names)
    }
    unused = (*ONLY_FOR_DEVELOPERS, *(() if "sentis" in imported else ("onnx",)))
    if not (ours := _with_requirements(OURS, extras, unused)):
        raise UserError(f"A build needs {OURS} to be installed. In a checkout, run: pip install -e .")
    theirs = {module: others for module in imported if (others := providers.get(module, ours) - ours)}
    needed = ours.union(*(_with_requirements(name, (), ()) for names in theirs.values() for name in names))
    left_out = (module for module, names in providers.items() if not names & needed)
    return Packages(sorted(needed), sorted(left_out), sorted(theirs))


def _with_requirements(name: str, extras: Iterable[str], unused: Collection[str]) -> set[str]:
    """As far as they are installed."""
    found: set[tuple[str, str]] = set()
    waiting = [(name, extra) for extra in ("", *extras)]
    while waiting:
        name, extra = waiting.pop()
        if (
            name in unused
            or (name, extra) in found
            or not (installed := next(iter(metadata.distributions(name=name)), None))
        ):
            continue
        found.add((name, extra))
        for requirement in map(Requirement, installed.requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(requirement.name), each) for each in ("", *requirement.extras)]
    return {name for name, _ in found}
