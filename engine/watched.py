"""The files that scenes have read, for live editing to watch. Standard library only, as `sentis` notes its models."""

from pathlib import Path

stamps: dict[Path, tuple[int, int] | None] = {}
"""What each file was like when it was read."""


def note_file(path: Path) -> None:
    """Call it before reading, so that a save in between is not missed."""
    stamps[path.absolute()] = stamp_of(path)


def stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
