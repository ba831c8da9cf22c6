"""Keeps the window alive while a model is being prepared, and shows how far that is."""

from collections.abc import Callable
from functools import cached_property
from time import monotonic

import numpy as np
import pygame

from engine.graphics.surface import PixelFormat, Surface

PATIENCE, INTERVAL = 0.3, 0.1
"""Seconds. A shorter wait shows nothing, as the bar would only flash."""
STEPS = 256
DONE, LEFT = (90, 170, 255, 255), (60, 60, 66, 255)


class ProgressBar:
    def __init__(self, window: pygame.Window, draw_last_frame: Callable[[], tuple[int, int]]) -> None:
        """`draw_last_frame` returns the window's size in pixels."""
        self._window, self._title, self._draw_last_frame = window, window.title, draw_last_frame
        self._due: float | None = None

    def advance(self, share: float) -> None:
        """Events stay in their queue, for the next frame."""
        self._due = self._due or monotonic() + PATIENCE
        if monotonic() < self._due:
            return
        if pygame.event.peek((pygame.QUIT, pygame.WINDOWCLOSE)):
            self._window.hide()  # The scene can shut down only once this frame is over.
        self._window.title = f"{self._title} - preparing a model, {share:.0%}"
        width, height = self._draw_last_frame()
        self._bar.write(np.where(np.arange(STEPS)[None, :, None] < share * STEPS, DONE, LEFT))
        self._bar.copy_to_window((width // 4, height // 8, width // 2, max(height // 60, 4)))
        self._window.flip()
        self._due = monotonic() + INTERVAL

    def end(self) -> None:
        if self._due:
            self._window.title, self._due = self._title, None

    @cached_property
    def _bar(self) -> Surface:
        return Surface(STEPS, 1, PixelFormat("RGBA8", 4, np.uint8))
