"""The files that scenes have read, for live editing to watch. Standard library only, as `sentis` notes its models."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int] | None

stamps: dict[Path, Stamp] = {}
"""What each file was like when it was read."""
_checks: dict[Path, Callable[[Path], object]] = {}


def note_file(path: Path, check: Callable[[Path], object] | None = None) -> None:
    """Call it before reading, so that a save in between is not missed.

    `check` raises a UserError if the file is broken. It is for files that a script may load as late as Start.
    """
    stamps[path.absolute()] = stamp_of(path)
    if check:
        _checks[path.absolute()] = check


def note_own_write(path: Path) -> None:
    """A scene that saves a file which it has loaded must not restart for ever."""
    if path.absolute() in stamps:
        note_file(path)


def check_again(paths: Iterable[Path]) -> None:
    for path in paths:
        if path in _checks and path.exists():
            _checks[path](path)


def keep_only_scripts() -> None:
    """Before a scene is built again. That reads every file anew, except the scripts that are imported already."""
    for path in [path for path in stamps if path.suffix != ".py"]:
        del stamps[path]
        _checks.pop(path, None)


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
