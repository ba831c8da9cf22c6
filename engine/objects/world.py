"""All objects of one scene, and the passes that call them: depth-first, in the order they were written."""

import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from engine.failures import Failures
from engine.objects.component import C
from engine.objects.lifecycle import Lifecycle

if TYPE_CHECKING:
    from engine.objects.game_object import GameObject
    from engine.objects.transform import Transform


class World:
    def __init__(self) -> None:
        self.roots: list[Transform] = []
        self.failures = Failures()
        self.playing = False
        self.exit_code: int | None = None
        """Set once something has asked to quit."""
        self._listeners: dict[str, list[tuple[Lifecycle, Callable[[], object]]]] = {}
        self._running: dict[type, list[Any]] = {}
        self._may_have_unstarted = False

    def changed(self) -> None:
        """Drops the lists that spare a frame the walk over the hierarchy."""
        self._listeners.clear()
        self._running.clear()
        self._may_have_unstarted = True

    def objects(self) -> Iterator["GameObject"]:
        for root in self.roots:
            yield from root.gameObject._family()

    def running(self, kind: type[C]) -> list[C]:
        """The enabled components of this class on active objects."""
        if kind not in self._running:
            components = (each.component for each in self._lifecycles() if each.running)
            self._running[kind] = [component for component in components if isinstance(component, kind)]
        return self._running[kind]

    def awaken(self) -> None:
        self.playing = True
        for lifecycle in self._lifecycles():
            lifecycle.refresh()

    def start_new_components(self) -> None:
        while self._may_have_unstarted:  # A Start can add or enable more.
            self._may_have_unstarted = False
            for lifecycle in self._lifecycles():
                lifecycle.start()

    def broadcast(self, callback: str) -> None:
        self.start_new_components()
        if callback not in self._listeners:
            methods = ((each, each.method(callback)) for each in self._lifecycles() if each.running)
            self._listeners[callback] = [(each, method) for each, method in methods if method]
        for lifecycle, method in self._listeners[callback]:
            if lifecycle.running:
                try:
                    if (result := method()) is not None:
                        lifecycle.carry_on(callback, result)
                except (Exception, SystemExit) as error:
                    lifecycle.fail(callback, error)

    def finish_destroying(self) -> None: ...

    def quit(self, code: int | str | None) -> None:
        """Ends the run after this frame. As with sys.exit, text is an error message."""
        if not isinstance(code, int | None):
            print(code, file=sys.stderr)
            code = 1
        self.exit_code = code or 0

    def shut_down(self) -> None:
        for lifecycle in self._lifecycles():
            if lifecycle.awake and lifecycle.owner.activeInHierarchy:
                lifecycle.call("OnApplicationQuit")
        self.playing = False
        for lifecycle in self._lifecycles():  # First, while what their `finally` blocks use is not yet disposed.
            lifecycle.stop_coroutines()
        for lifecycle in self._lifecycles():
            lifecycle.refresh()
        for lifecycle in self._lifecycles():
            if lifecycle.awake:
                lifecycle.call("OnDestroy")

    def _lifecycles(self) -> list[Lifecycle]:
        return [component._lifecycle for owner in self.objects() for component in owner._components]


_current = World()


def current_world() -> World:
    return _current


def begin_world() -> World:
    """Makes an empty world the one that new objects join."""
    global _current
    _current = World()
    return _current
