"""The picture that a scene shows, and the window around it."""

from numbers import Integral
from typing import Protocol

from engine.base.statics import StaticClass, static_property
from engine.graphics.screen import target_or_screen


class Display(Protocol):
    """What Screen needs of a window."""

    full_screen: bool

    @property
    def scale(self) -> float: ...

    def resize(self, width: int, height: int) -> None: ...


class _NoDisplay:
    """A headless run keeps the size that it was given."""

    full_screen = False
    scale = 1.0

    def resize(self, width: int, height: int) -> None: ...


_display: Display = _NoDisplay()


def set_display(display: Display) -> None:
    global _display
    _display = display


def _set_full_screen(value: bool) -> None:
    if not isinstance(_display, _NoDisplay):
        _display.full_screen = bool(value)


class Screen(metaclass=StaticClass):
    """The picture that the scene shows. A headless run ignores requests to change it."""

    width: int = static_property(lambda: target_or_screen(None).width)
    """In real pixels. It follows the window, except in a recording."""
    height: int = static_property(lambda: target_or_screen(None).height)
    scale: float = static_property(lambda: _display.scale)
    """Pixels to a point: 2 with `highDpi` on a typical high-DPI display, and 1 when headless or recording."""
    fullScreen: bool = static_property(lambda: _display.full_screen, _set_full_screen)
    """Set it to fill the display. F11 and Alt+Enter toggle it too."""

    @staticmethod
    def SetResolution(width: int, height: int, fullscreen: bool | None = None) -> None:
        """Asks for a window of this many pixels from a later frame on. Full screen has the display's own size."""
        if not all(isinstance(side, Integral) and side > 0 for side in (width, height)):
            raise ValueError(f"SetResolution takes whole numbers above 0, not {width!r} and {height!r}.")
        if fullscreen is not None:
            _set_full_screen(fullscreen)
        _display.resize(int(width), int(height))
