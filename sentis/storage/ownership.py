"""The rules for whatever a user must dispose."""

import sys
import threading

from sentis.callers import user_line, warn
from sentis.errors import TensorStateError


class Owned:
    _made_at: tuple[str, int] | None = None
    """The user's line that made it or took it over. None while the runtime owns it, so that it cannot leak."""
    _made_on_main_thread = False

    def _note_thread(self) -> None:
        self._made_on_main_thread = _on_main_thread()

    def _give_to_user(self) -> None:
        self._made_at = user_line()

    def _check_disposing_thread(self) -> None:
        """What a thread made for itself is its own business."""
        if self._made_on_main_thread and not _on_main_thread():
            raise TensorStateError(
                f"{self} was made on the main thread, so dispose it there, not on {threading.current_thread().name!r}."
            )

    def _leak(self) -> str | None:
        """What to call it, if to drop it now would be a leak."""
        return f"storage {self}"

    def __del__(self) -> None:
        if self._made_at and not sys.is_finalizing() and (name := self._leak()):
            warn(f"The {name} made here was never disposed. Call Dispose, or use it in a `with` block.", self._made_at)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
