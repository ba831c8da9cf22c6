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


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest choice. When none is near it says `otherwise`, or lists them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[near[0]]!r}?"
    names, more = sorted(by_lower_case.values())[:MOST_CHOICES_LISTED], len(by_lower_case) - MOST_CHOICES_LISTED
    return otherwise or f"The choices are: {', '.join(names) or 'none'}{f' and {more} more' if more > 0 else ''}."
