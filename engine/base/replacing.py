"""Puts a finished file in the place of another."""

from pathlib import Path
from time import sleep

IN_USE = (5, 32)
"""Windows' errors for renaming a file that is open, or over one: access denied, and a sharing violation."""
WAITS = (0.02, 0.08, 0.3, 0.6)


def replace_file(finished: Path, target: Path) -> None:
    """A virus scanner holds a new file for a moment, so it waits a second for one that is in use."""
    for wait in (*WAITS, 0):
        try:
            finished.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in IN_USE:
                raise
            if not wait:
                reason = "it is open in another program, or protected. Close that program, or choose another name"
                raise PermissionError(error.errno, reason, str(target)) from None
        sleep(wait)
