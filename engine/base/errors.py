"""Errors that are the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES_LISTED = 40


class UserError(Exception):
    """Its message says where, what and how to fix it, so the command line shows no traceback of ours."""


class GraphicsError(UserError, RuntimeError):
    """The OpenGL driver is missing, or refused something."""


class DisposedError(UserError, RuntimeError):
    """Something was used after its Dispose."""


def offered_names(thing: object) -> list[str]:
    """Its attributes, less the private ones and those that our own classes keep for internal use."""
    kind = thing if isinstance(thing, type) else type(thing)
    ours = (base for base in kind.__mro__ if base.__module__.startswith(("engine.", "sentis.")))
    internal = {name for base in ours for name in vars(base) if "_" in name}
    return [name for name in dir(thing) if not (name.startswith("_") or name in internal)]


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest choice. When none is near it says `otherwise`, or lists them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[near[0]]!r}?"
    names, more = sorted(by_lower_case.values())[:MOST_CHOICES_LISTED], len(by_lower_case) - MOST_CHOICES_LISTED
    return otherwise or f"The choices are: {', '.join(names) or 'none'}{f' and {more} more' if more > 0 else ''}."
