"""Output whose reader may go away, as `head` does, or may not take every letter."""

import errno
import os
import sys
from typing import TextIO

CLOSED_PIPE = 141
"""The exit code that a shell gives a program which SIGPIPE has ended."""


def is_closed_pipe(error: BaseException) -> bool:
    """Windows reports one as an invalid argument. So it does a bad name of a file, but that error holds the name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def discard_output(stream: TextIO) -> None:
    """After a pipe has closed, the shutdown and Python's last flush still need somewhere to write."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)


def writable(text: str, stream: TextIO | None) -> str:
    """With an escape for each letter that the stream lacks. Redirected on Windows, it has only one code page."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
