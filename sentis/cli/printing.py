"""Prints text that may come from a model file, so that it cannot steer the terminal."""

import re
import sys
from collections.abc import Iterable, Sequence


def plain(text: object) -> str:
    """One line, with an escape for each character that is not printable here."""
    escaped = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def say(text: object = "") -> None:
    print(plain(text))


def lines_of(message: object) -> list[str]:
    """Our messages break only before an indented entry of a list. Any other break came from a name."""
    return [plain(line) for line in re.split(r"\n(?=  )", str(message))]


def complain(message: object) -> None:
    print(*lines_of(message), sep="\n", file=sys.stderr)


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
