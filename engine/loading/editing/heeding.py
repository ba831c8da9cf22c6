"""Tells behaviours of their new values, and finds those that nothing reads, as when a script uses one only in Start."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from inspect import getattr_static
from typing import Any

from engine.frame.clock import Time
from engine.loading.editing.fields import Field
from engine.objects.component import MonoBehaviour

PATIENCE_SECONDS = 0.5


class Heeding:
    def __init__(self) -> None:
        self._unread: dict[Field, float] = {}
        """With the time at which each one changed."""

    def tell(self, fields: Sequence[Field]) -> None:
        """Built-in components need no telling, and a behaviour that is yet to wake will find its values there."""
        scripts = [each for each in fields if isinstance(each.lifecycle.component, MonoBehaviour)]
        news = [each for each in scripts if each.lifecycle.awake and not each.is_switch]
        for field in news:
            if not hasattr(getattr_static(type(field.lifecycle.component), field.name, None), "__set__"):
                self._unread[field] = Time.unscaledTime
        with self.watching():
            for lifecycle in dict.fromkeys(field.lifecycle for field in news):
                if not lifecycle.destroyed:
                    lifecycle.call("OnValidate")

    def take_ignored(self) -> list[Field]:
        ignored = [field for field, since in self._unread.items() if Time.unscaledTime > since + PATIENCE_SECONDS]
        for field in ignored:
            del self._unread[field]
        return [field for field in ignored if not field.lifecycle.destroyed]

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Goes round the game's own code."""
        awaited = {(id(field.lifecycle.component), field.name): field for field in self._unread}
        with ExitStack() as stack:
            for kind in {type(field.lifecycle.component) for field in self._unread}:
                stack.enter_context(self._noting_reads(kind, awaited))
            yield

    @contextmanager
    def _noting_reads(self, kind: Any, awaited: dict[tuple[int, str], Field]) -> Iterator[None]:
        own, usual = vars(kind).get("__getattribute__"), kind.__getattribute__

        def noting(component: object, name: str) -> object:
            if field := awaited.pop((id(component), name), None):
                self._unread.pop(field, None)
            return usual(component, name)

        kind.__getattribute__ = noting
        try:
            yield
        finally:
            if own:
                kind.__getattribute__ = own
            else:
                del kind.__getattribute__
