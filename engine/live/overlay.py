"""What the window shows over the scene. Screenshots and recordings leave it out."""

import sys
from collections.abc import Sequence
from time import monotonic

from engine.graphics.commands import Graphics
from engine.graphics.display import Screen
from engine.graphics.textures import RenderTexture
from engine.gui.anchors import TextAnchor
from engine.gui.frame import drawing_on
from engine.gui.gui import GUI
from engine.live.statistics import Statistics

NOTICE_SECONDS, FAILURE_SECONDS = 2.5, 15
LETTERS_A_SECOND = 12
MARGIN, PADDING, ROW_HEIGHT, FONT_SIZE = 8, 8, 18, 13
PANEL, ERROR_PANEL, ERROR_HEADING, DIM_TEXT = "#14161ce6", "#4a1016f2", "#ffb4ab", "#a9b0bd"
LONGEST_MESSAGE = 2000


class Overlay:
    def __init__(self) -> None:
        self.statistics = Statistics()
        self.load_error = ""
        """Why the last save was not taken. It stays until one is."""
        self._notice, self._notice_ends = "", 0.0
        self._failure, self._failure_ends = "", 0.0
        self._failures_seen = 0
        self._picture = RenderTexture(1, 1)

    def announce(self, notice: str) -> None:
        print(notice, file=sys.stderr, flush=True)
        self._notice, self._notice_ends = notice, monotonic() + max(NOTICE_SECONDS, len(notice) / LETTERS_A_SECOND)

    def clear_errors(self) -> None:
        self.load_error, self._failure_ends, self._failures_seen = "", 0.0, 0

    def note_failures(self, failures: Sequence[str]) -> None:
        """They are the messages of all that scripts have raised in this run."""
        now = monotonic()
        if len(failures) > self._failures_seen:
            if now >= self._failure_ends:  # Those right after the first are mostly its echo.
                self._failure, self._failure_ends = failures[self._failures_seen], now + FAILURE_SECONDS
            self._failures_seen = len(failures)

    def over(self, screen: RenderTexture) -> RenderTexture:
        """The picture to show."""
        if not (
            self.load_error or self.statistics.is_shown or monotonic() < max(self._notice_ends, self._failure_ends)
        ):
            return screen
        if (self._picture.width, self._picture.height) != (screen.width, screen.height):
            self._picture = RenderTexture(screen.width, screen.height)
        Graphics.Blit(screen, self._picture)
        with drawing_on(self._picture):
            GUI.scale = Screen.scale
            self.draw(screen.width / Screen.scale, screen.height / Screen.scale)
        return self._picture

    def draw(self, width: float, height: float) -> None:
        if self.load_error:
            _draw_error("Not reloaded: the last good version is still running", self.load_error, width, height)
        elif monotonic() < self._failure_ends:
            _draw_error("A script failed", self._failure, width, height)
        if monotonic() < self._notice_ends:
            place = (MARGIN, MARGIN, max(width - 2 * MARGIN, 1), 0)
            GUI.Label(place, self._notice[:LONGEST_MESSAGE], fontSize=FONT_SIZE, background=PANEL, wordWrap=True)
        if self.statistics.rows:
            _draw_table(self.statistics.rows, right=width - MARGIN)


def _draw_error(heading: str, message: str, width: float, height: float) -> None:
    message, inner_width = message[:LONGEST_MESSAGE], max(width - 2 * (MARGIN + PADDING), 1)
    panel_height = GUI.CalcSize(message, fontSize=FONT_SIZE, width=inner_width).y + ROW_HEIGHT + 3 * PADDING
    left, top = MARGIN + PADDING, max(MARGIN, height - MARGIN - panel_height)
    GUI.DrawRect((MARGIN, top, inner_width + 2 * PADDING, panel_height), ERROR_PANEL, borderRadius=6)
    GUI.Label((left, top + PADDING, 0, 0), heading, fontSize=FONT_SIZE + 1, color=ERROR_HEADING)
    GUI.Label((left, top + 1.5 * PADDING + ROW_HEIGHT, inner_width, 0), message, fontSize=FONT_SIZE, wordWrap=True)


def _draw_table(rows: Sequence[tuple[str, str]], right: float) -> None:
    width = max(GUI.CalcSize(name, fontSize=FONT_SIZE).x for name, _ in rows) + 6 * FONT_SIZE
    left = right - PADDING - width
    panel = (left - PADDING, MARGIN, width + 2 * PADDING, len(rows) * ROW_HEIGHT + 2 * PADDING)
    GUI.DrawRect(panel, PANEL, borderRadius=6)
    for place, (name, figure) in enumerate(rows):
        row = (left, MARGIN + PADDING + place * ROW_HEIGHT, width, ROW_HEIGHT)
        GUI.Label(row, name, fontSize=FONT_SIZE, color=DIM_TEXT, anchor=TextAnchor.MiddleLeft)
        GUI.Label(row, figure, fontSize=FONT_SIZE, anchor=TextAnchor.MiddleRight)
