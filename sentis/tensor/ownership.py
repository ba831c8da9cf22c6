"""The rules for whatever a user must dispose."""

import sys
import threading
from weakref import WeakMethod

from engine.frame import run_state
from sentis.callers import called_by_script, user_line, warn
from sentis.errors import TensorStateError


class Owned:
    made_at: tuple[str, int] | None = None
    """The user's line that made it or took it over. None while the runtime owns it, so that it cannot leak."""
    _made_on_main_thread = False

    def _note_thread(self) -> None:
        self._made_on_main_thread = _on_main_thread()

    def give_to_user(self) -> None:
        self.made_at = user_line()
        if observer := run_state.observer:
            is_the_scenes = observer.in_scene_code or called_by_script()
            observer.owed[id(self)] = WeakMethod(self._report_leak) if is_the_scenes else None

    def _check_disposing_thread(self) -> None:
        """What a thread made for itself is its own business."""
        if self._made_on_main_thread and not _on_main_thread():
            raise TensorStateError(
                f"{self} was made on the main thread, so dispose it there, not on {threading.current_thread().name!r}."
            )

    def _leak(self) -> str | None:
        """What to call it, if to drop it now would be a leak."""
        return f"storage {self}"

    def _report_leak(self) -> None:
        """Once at most: to the test that saw it made, or else as a warning."""
        observer = run_state.observer
        was_seen = observer is not None and observer.owed.pop(id(self), False) is not False
        if (made_at := self.made_at) and (name := self._leak()):
            self.made_at = None
            message = f"The {name} made here was never disposed. Call Dispose, or use it in a `with` block."
            if observer and was_seen:
                observer.leaks.append((*made_at, message))
            else:
                warn(message, made_at)

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self._report_leak()


def _on_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident
