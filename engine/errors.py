"""Errors that are the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Its message says where, what and how to fix it, so the command line shows no traceback of ours."""


class GraphicsError(UserError, RuntimeError):
    """The OpenGL driver is missing, or refused something."""


class DisposedError(UserError, RuntimeError):
    """Something was used after its Dispose."""


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest choice. When none is near it says `otherwise`, or lists them all."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[near[0]]!r}?"
    return otherwise or f"The choices are: {', '.join(sorted(by_lower_case.values())) or 'none'}."
