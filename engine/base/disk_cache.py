"""Bytes that are slow to make, kept for this user's later runs. Whatever goes wrong with them costs only time."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

FOLDER_VARIABLE = "SENTIS_CACHE_FOLDER"
"""Names a folder to use in place of the user's own."""
FORMAT_VERSION = 1
MOST_BYTES = 128 * 2**20
SUFFIX = ".sentis-cache"
"""No other file is ever deleted, as the folder may have been chosen carelessly."""
DIGEST_BYTES = sha256().digest_size

_written_since_trim = MOST_BYTES
"""So that a process's first write trims."""


def read(*key: str) -> bytes | None:
    """`key` is everything that the content depends on."""
    path = _path(key)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[DIGEST_BYTES:]
    if stored[:DIGEST_BYTES] != _digest(path, content):
        return None
    with suppress(OSError):
        os.utime(path)  # What was used last goes last.
    return content


def write(content: bytes, *key: str) -> None:
    """Nothing is locked or renamed: a file that is half written, or written by two at once, fails its digest."""
    global _written_since_trim
    path = _path(key)
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(_digest(path, content) + content)
        _written_since_trim += len(content)
        if _written_since_trim > MOST_BYTES // 8:
            _written_since_trim = 0
            _trim(path.parent)


def folder() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("sentis-host", appauthor=False)


def _path(key: tuple[str, ...]) -> Path:
    return folder() / (sha256(ascii((FORMAT_VERSION, key)).encode()).hexdigest() + SUFFIX)


def _digest(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).digest()


def _trim(place: Path) -> None:
    """It leaves room for what is written before the next one."""
    found = []
    for path in place.glob(f"*{SUFFIX}"):
        with suppress(OSError):  # Another process is trimming too.
            found.append((path.stat(), path))
    total = 0
    for status, path in sorted(found, key=lambda each: -each[0].st_mtime):
        if (total := total + status.st_size) > MOST_BYTES * 7 // 8:
            with suppress(OSError):
                path.unlink()
