"""The names of the callbacks, and the mistakes in a class that would keep one from running."""

import warnings
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from inspect import (
    getattr_static,
    getmembers_static,
    isasyncgenfunction,
    iscoroutinefunction,
    isfunction,
    isgeneratorfunction,
    signature,
    unwrap,
)
from weakref import WeakSet

from engine.base.errors import UserError
from engine.objects.component import Component
from engine.objects.fields import once_per_class

SET_UP_CALLBACKS = ("Awake", "OnEnable", "Start")
MOUSE_MESSAGES = tuple(f"OnMouse{what}" for what in ("Enter", "Over", "Exit", "Down", "Drag", "Up", "UpAsButton"))
TOUCH_MESSAGES = tuple(f"On{kind}{what}" for kind in ("Collision", "Trigger") for what in ("Enter", "Stay", "Exit"))
MAY_YIELD = ("Start", *MOUSE_MESSAGES, *TOUCH_MESSAGES)
MAY_BE_ASYNC = (*SET_UP_CALLBACKS, "FixedUpdate", "Update", "LateUpdate", *MOUSE_MESSAGES, *TOUCH_MESSAGES)
CALLBACKS = (*MAY_BE_ASYNC, "OnRenderImage", "OnGUI", "OnApplicationQuit", "OnDisable", "OnDestroy", "OnValidate")
ONLY_IN_UNITY = (
    *("OnPreCull", "OnPreRender", "OnPostRender", "OnRenderObject"),
    *("OnMouse", "OnCollision", "OnTrigger"),
)
"""How the names of Unity's other common callbacks begin."""

TYPO_SIMILARITY = 0.85
"""Takes OnEnabled for OnEnable, but not Started for Start."""

MOUSE_LISTENERS: WeakSet[type] = WeakSet()
"""The classes that have a mouse callback. While there is none, the mouse casts no ray."""


@once_per_class
def check_class(kind: type[Component]) -> None:
    if kind.enabled is not Component.enabled:
        raise UserError(
            f"{kind.__name__} hides the 'enabled' that every component has. Give its own another name, "
            "or write `enabled: false` in the scene."
        )
    if not messages_of(kind).keys().isdisjoint(MOUSE_MESSAGES):
        MOUSE_LISTENERS.add(kind)
    for name, method in getmembers_static(kind, isfunction):
        function = unwrap(method)
        if name.startswith("_") or not isfunction(function):
            continue
        file, line = function.__code__.co_filename, function.__code__.co_firstlineno
        if name not in CALLBACKS or (name == "FixedUpdate" and not has_fixed_update(kind)):
            if advice := _why_never_called(name, kind):
                message = f"{kind.__name__}.{name} is never called by the engine. {advice}"
                warnings.warn_explicit(message, RuntimeWarning, file, line)
        elif reason := _why_it_cannot_wait(name, function):
            raise UserError(f"{kind.__name__}.{name} ({file}:{line}) is a coroutine, but {reason}")


@once_per_class
def messages_of(kind: type[Component]) -> dict[str, int]:
    """The mouse, collision and trigger callbacks that it has, with the number of parameters of each."""
    methods = {name: getattr(kind, name, None) for name in (*MOUSE_MESSAGES, *TOUCH_MESSAGES)}
    return {
        name: len(signature(method).parameters) - isfunction(getattr_static(kind, name))
        for name, method in methods.items()
        if callable(method)
    }


@once_per_class
def has_fixed_update(kind: type[Component]) -> bool:
    """A field of that name, or a method that the engine could not call, is the script's own business."""
    method = getattr(kind, "FixedUpdate", None)
    return callable(method) and (not isfunction(getattr_static(kind, "FixedUpdate")) or _suits_fixed_update(method))


def _suits_fixed_update(method: Callable[..., object]) -> bool:
    try:
        signature(method).bind("self")
    except TypeError:
        return False
    return not _why_it_cannot_wait("FixedUpdate", unwrap(method))


def _why_it_cannot_wait(name: str, function: Callable[..., object]) -> str:
    """Empty for a callback that can run as it is written."""
    if isasyncgenfunction(function):
        return "it has both `async` and `yield`. Use `await` in place of `yield`, or remove the `async`."
    if name not in MAY_BE_ASYNC and (iscoroutinefunction(function) or isgeneratorfunction(function)):
        return f"{name} must finish within its call. Remove its `async` or `yield`, and wait in Start or Update."
    if name not in MAY_YIELD and isgeneratorfunction(function):
        return f"{name} may not `yield`, as Start may. Make it an `async def`, or have it call StartCoroutine."
    return ""


def _why_never_called(name: str, kind: type[Component]) -> str:
    """Empty for a method that does not look like a callback."""
    if name == "FixedUpdate":
        return "That takes no arguments, and does not `yield`."
    letters = name.replace("_", "").lower()
    near = [each for each in CALLBACKS if _is_typo_of(letters, each.lower()) and not hasattr(kind, each)]
    if near:
        meant = max(near, key=lambda each: SequenceMatcher(None, letters, each.lower()).ratio())
        return f"Did you mean {meant!r}? If not, begin its name with an underscore."
    return f"The callbacks are: {', '.join(CALLBACKS)}." if name.startswith(ONLY_IN_UNITY) else ""


@lru_cache(maxsize=4096)  # Every class inherits the same few dozen methods.
def _is_typo_of(word: str, meant: str) -> bool:
    if word[:1] != meant[0]:
        return False
    return sorted(word) == sorted(meant) or SequenceMatcher(None, word, meant).ratio() >= TYPO_SIMILARITY
