"""The files that a folder or a pattern stands for. What is private to a project is never among them."""

import glob
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from engine.base import disk_cache
from engine.base.stock import STOCK_BEHAVIOURS
from engine.building.manifest import MANIFEST
from engine.loading.document import Node
from engine.loading.paths import read_existing_path, read_path

PRIVATE_NAMES = (
    *(".*", "*.env", "*.key", "*.pem", "__pycache__", "node_modules", "thumbs.db", "desktop.ini"),
    *(f"*{disk_cache.SUFFIX}", f"tuned-{'[0-9a-f]' * 16}.json"),  # These two describe this machine's driver.
)
MARKS_OF_PRIVATE_FOLDERS = ("pyvenv.cfg", "conda-meta", MANIFEST)


def matches(node: Node) -> list[Path]:
    """For an entry of `include`."""
    written = node.text("a path or a pattern").replace("\\", "/")
    if read_path(node).exists() or not glob.has_magic(written):
        path = read_existing_path(node)
        return list(files_in(path)) if path.is_dir() and not is_private(path, node.file.parent) else [path]
    parts = Path(written).parts
    plain = next(index for index, part in enumerate(parts) if glob.has_magic(part))
    start = node.file.parent.joinpath(Path(*parts[:plain]).expanduser())
    # Unlike Path's, this glob takes `**` alike in every version of Python.
    hits = {start / name for name in glob.iglob("/".join(parts[plain:]), root_dir=start, recursive=True)}  # noqa: PTH207
    if not (found := [file for file in files_in(start) if file in hits]):
        raise node.error(f"{node.quoted()} matches no file in {start.resolve()}. Correct it, or remove it.")
    return found


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth. Links to folders are not followed."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_private(Path(parent, name), folder))
        paths = (Path(parent, name) for name in sorted(files))
        yield from (path for path in paths if path.is_file() and not is_private(path, folder))


def is_private(path: Path, seen_from: Path) -> bool:
    """By any step on the way from that folder. A link counts both by its name and by where it leads."""
    homes = (*_both_names(seen_from), STOCK_BEHAVIOURS)  # The stock files lie in an environment.
    steps = {step for end in _both_names(path) for step in (end, *end.parents)}
    return any(_is_private_step(step) for step in steps if not any(home.is_relative_to(step) for home in homes))


def has_private_name(path: Path) -> bool:
    return any(fnmatchcase(path.name.lower(), name) for name in PRIVATE_NAMES)


def _is_private_step(path: Path) -> bool:
    return has_private_name(path) or any(os.path.exists(path / mark) for mark in MARKS_OF_PRIVATE_FOLDERS)  # noqa: PTH110


def _both_names(path: Path) -> tuple[Path, Path]:
    return Path(os.path.abspath(path)), Path(os.path.realpath(path))  # noqa: PTH100 (Path's keeps `..`)
