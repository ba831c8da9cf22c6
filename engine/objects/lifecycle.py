"""One component's way from Awake to OnDestroy."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.objects.callbacks import SET_UP_CALLBACKS
from engine.objects.component import Component

if TYPE_CHECKING:
    from engine.objects.game_object import GameObject


class Lifecycle:
    __slots__ = ("awake", "component", "enabled", "owner", "running", "set_up_failed", "started")

    def __init__(self, component: Component, owner: "GameObject") -> None:
        self.component, self.owner = component, owner
        self.enabled = True
        self.awake = self.started = self.set_up_failed = False
        self.running = False
        """True from OnEnable to OnDisable."""

    def refresh(self) -> None:
        """Makes the calls that are due after a change to `enabled`, to an object's activity or to the world's."""
        if not self.awake and self._in_play():
            self.awake = True
            if not self.call("Awake"):
                self.enabled = False
        should_run = self.enabled and self._in_play()
        if should_run != self.running:
            self.running = should_run
            self.owner._world.changed()
            self.call("OnEnable" if should_run else "OnDisable")

    def start(self) -> None:
        if self.running and not self.started:
            self.started = True
            self.call("Start")

    def call(self, callback: str, *arguments: object) -> bool:
        """Calls the callback if the component has it, and returns False if it raised."""
        if method := self.method(callback):
            try:
                method(*arguments)
            except (Exception, SystemExit) as error:
                self.fail(callback, error)
                return False
        return True

    def method(self, callback: str) -> Callable[..., object] | None:
        return getattr(self.component, callback, None)

    def fail(self, callback: str, error: Exception | SystemExit) -> None:
        if isinstance(error, SystemExit):  # Letting it through would cost the other scripts their OnDisable.
            self.owner._world.quit(error.code)
            return
        place = f"{type(self.component).__name__}.{callback} on {self.owner.name!r}"
        self.owner._world.failures.report(error, place, self.method(callback), knock_on=self.set_up_failed)
        self.set_up_failed |= callback in SET_UP_CALLBACKS

    def _in_play(self) -> bool:
        return self.owner._world.playing and self.owner.activeInHierarchy
