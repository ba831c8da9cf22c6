"""The files that a folder or a pattern stands for. What is private to a project is never among them."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from engine.building.manifest import MANIFEST
from engine.loading.document import Node
from engine.loading.paths import read_existing_path, read_path

PRIVATE_NAMES = {"__pycache__", "node_modules", "Thumbs.db", "desktop.ini"}
PRIVATE_SUFFIXES = {".env", ".key", ".pem"}
MARKS_OF_PRIVATE_FOLDERS = ("pyvenv.cfg", "conda-meta", MANIFEST)


def matches(node: Node) -> list[Path]:
    """For an entry of `include`."""
    written = node.text("a path or a pattern").replace("\\", "/")
    if read_path(node).exists() or not glob.has_magic(written):
        path = read_existing_path(node)
        if path.name != ".." and _has_private_name(path):
            raise node.error(
                f"{node.quoted()} is private by its name, and no build takes it. Rename it, or remove this."
            )
        return list(files_in(path)) if path.is_dir() else [path]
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
        folders[:] = sorted(name for name in folders if not _is_private(Path(parent, name), folder))
        paths = (Path(parent, name) for name in sorted(files))
        yield from (path for path in paths if path.is_file() and not _is_private(path, folder))


def _is_private(path: Path, within: Path) -> bool:
    real, home = Path(os.path.realpath(path)), within.resolve()
    # A link counts by where it leads, too.
    steps = (each for each in (real, *real.parents) if not home.is_relative_to(each))
    is_marked = any((path / mark).exists() for mark in MARKS_OF_PRIVATE_FOLDERS)
    return is_marked or any(map(_has_private_name, (path, *steps)))


def _has_private_name(path: Path) -> bool:
    return path.name.startswith(".") or path.name in PRIVATE_NAMES or path.suffix.lower() in PRIVATE_SUFFIXES
