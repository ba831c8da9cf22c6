"""The names of the callbacks, and the mistakes in a class that would keep one from running."""

import warnings
from difflib import SequenceMatcher
from functools import cache
from inspect import getmembers_static, isasyncgenfunction, iscoroutinefunction, isfunction, isgeneratorfunction, unwrap

from engine.errors import UserError
from engine.objects.component import Component

SET_UP_CALLBACKS = ("Awake", "OnEnable", "Start")
CALLBACKS = (*SET_UP_CALLBACKS, "Update", "LateUpdate", "OnRenderImage", "OnApplicationQuit", "OnDisable", "OnDestroy")
ONLY_IN_UNITY = (
    *("FixedUpdate", "OnGUI", "OnPreCull", "OnPreRender", "OnPostRender", "OnRenderObject"),
    *("OnMouse", "OnCollision", "OnTrigger"),
)
"""How the names of Unity's other common callbacks begin."""

TYPO_SIMILARITY = 0.85
"""Takes OnEnabled for OnEnable, but not Started for Start."""


@cache
def check_class(kind: type[Component]) -> None:
    if kind.enabled is not Component.enabled:
        raise UserError(
            f"{kind.__name__} hides the 'enabled' that every component has. Give its own another name, "
            "or write `enabled: false` in the scene."
        )
    for name, method in getmembers_static(kind, isfunction):
        function = unwrap(method)
        if name.startswith("_") or not isfunction(function):
            continue
        file, line = function.__code__.co_filename, function.__code__.co_firstlineno
        if name not in CALLBACKS:
            if advice := _why_never_called(name, kind):
                message = f"{kind.__name__}.{name} is never called by the engine. {advice}"
                warnings.warn_explicit(message, RuntimeWarning, file, line)
        elif iscoroutinefunction(function) or isgeneratorfunction(function) or isasyncgenfunction(function):
            # Calling it would return at once without running a line of it.
            raise UserError(
                f"{kind.__name__}.{name} ({file}:{line}) is a coroutine, which is not supported. "
                "Remove its `async` or `yield`, and spread the work over calls of Update."
            )


def _why_never_called(name: str, kind: type[Component]) -> str:
    """Empty for a method that does not look like a callback."""
    if name.startswith(ONLY_IN_UNITY):
        return f"The callbacks are: {', '.join(CALLBACKS)}."
    letters = name.replace("_", "").lower()
    for callback in CALLBACKS:
        if not hasattr(kind, callback) and _is_typo_of(letters, callback.lower()):
            return f"Did you mean {callback!r}? If not, begin its name with an underscore."
    return ""


def _is_typo_of(word: str, meant: str) -> bool:
    similar = sorted(word) == sorted(meant) or SequenceMatcher(None, word, meant).ratio() >= TYPO_SIMILARITY
    return similar and word[0] == meant[0]
