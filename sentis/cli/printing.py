"""Prints text that may come from a model file, so that it cannot steer the terminal."""

import sys
from collections.abc import Iterable, Sequence

from engine.base.pipes import writable
from sentis.errors import escaped, lines_of


def plain(text: object) -> str:
    """One line, with an escape for each character that is not printable here."""
    return writable(escaped(text), sys.stdout)


def say(text: object = "") -> None:
    print(plain(text))


def complain(message: object) -> None:
    print(*map(plain, lines_of(message)), sep="\n", file=sys.stderr)


def table(title: str, rows: Iterable[Sequence[object]]) -> None:
    """Prints nothing when there are no rows."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if cells:
        say(title)
    for row in cells:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def byte_size(count: int) -> str:
    if count < 1e3:
        return f"{count} B"
    return f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.2f} MB"
