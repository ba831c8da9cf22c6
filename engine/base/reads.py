"""The files that a run has read, so that none of its outputs replaces one. Any name for a file counts."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

_files: dict[object, Path] = {}
"""By identity, and also by name, as an editor saves a file by putting a new one in its place."""
_clip_folders: set[Path] = set()
_hears_opens = False


def forget_reads() -> None:
    """A new run begins."""
    _files.clear()
    _clip_folders.clear()


def note_read(path: Path) -> None:
    with suppress(OSError, ValueError):  # Whoever reads the file explains that.
        path = path.absolute()
        _files[path] = _files[_identity(path)] = path


def note_clip_folder(folder: Path, pictures: Iterable[Path]) -> None:
    """Its pictures are read only as they are shown, and a new one among them would change the clip."""
    _clip_folders.add(folder.absolute())
    for picture in pictures:
        note_read(picture)


@contextmanager
def noting_opens() -> Iterator[None]:
    """Meanwhile every file that Python opens for reading is noted, whichever script or library asks for it."""
    global _hears_opens
    _listen()
    before, _hears_opens = _hears_opens, True
    try:
        yield
    finally:
        _hears_opens = before


def read_as(path: Path) -> Path | None:
    """The name under which the run has read this file, if it has."""
    names = (_files.get(key) for key in (_identity(path), path.absolute(), Path(os.path.realpath(path))))
    # A deleted file's identity is given to a new one, so the name must still lead here.
    return next((name for name in names if name and is_same_file(name, path)), None)


def all_read() -> set[Path]:
    """It includes folders, and files that were looked for in vain."""
    return set(_files.values())


def is_clip_folder(folder: Path) -> bool:
    return any(is_same_file(folder, each) for each in _clip_folders)


def is_same_file(one: Path, other: Path) -> bool:
    return (identity := _identity(one)) is not None and identity == _identity(other)


def _identity(path: Path) -> object:
    """None if there is no such file. Some network drives give every file the number 0."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


@cache
def _listen() -> None:
    """Only on demand, as a hook cannot be removed."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _hears_opens:
            name, _, flags = arguments
            is_read = isinstance(name, str | bytes | os.PathLike) and not flags & (os.O_WRONLY | os.O_TRUNC)
            # Imports make most of the opens, and no output has such a name.
            if is_read and not (name := os.fsdecode(name)).endswith(".pyc"):
                note_read(Path(name))

    sys.addaudithook(hear)
