"""Checks of what a test passes in."""

from numbers import Integral
from typing import Any

from engine.base.ranges import Range

__tracebackhide__ = True


def check_number(name: str, value: Any, kind: Any, limits: Range) -> None:
    """`kind` is Integral or Real."""
    if not (isinstance(value, kind) and limits.low <= value <= limits.high):
        raise ValueError(f"{name} is a {'whole ' * (kind is Integral)}number {limits}, not {value!r}.")
