"""Decides which control has the mouse."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass

from engine.input.devices import Snapshot, Stroke
from engine.maths.rect import Rect
from engine.maths.vector import Vector2

MOST_WAITING_STROKES = 16


@dataclass(frozen=True)
class Touch:
    """What the mouse does to one control in this frame."""

    hovered: bool = False
    pressed: bool = False
    clicked: bool = False
    dragged_to: Vector2 | None = None


class Pointer:
    """It works in pixels from the top left.

    A control cannot know whether a later one will cover it, so a press goes to the topmost of the last frame. A control
    reports one click a frame, so further clicks wait for frames of their own.
    """

    def __init__(self) -> None:
        self.position: Vector2 | None = None
        self._areas: dict[Hashable, Rect] = {}
        self._earlier_areas: dict[Hashable, Rect] = {}
        self._uses: Counter[Hashable] = Counter()
        self._strokes: deque[Stroke] = deque(maxlen=MOST_WAITING_STROKES)
        self._hovered: Hashable = None
        self._holder: Hashable = None
        self._is_down = False
        self._pressed_at: Vector2 | None = None
        self._released_at: Vector2 | None = None

    def begin_frame(self, devices: Snapshot, height: int) -> None:
        self._earlier_areas, self._areas = self._areas, {}
        self._uses.clear()
        self.position = devices.position and flipped(devices.position, height)
        self._hovered = self._topmost(self.position)
        self._strokes += (Stroke(each.is_down, flipped(each.position, height)) for each in devices.strokes)
        while self._strokes and self._released_at is None:
            stroke = self._strokes.popleft()
            self._is_down = stroke.is_down
            if stroke.is_down:
                self._pressed_at, self._holder = stroke.position, self._topmost(stroke.position)
            else:
                self._released_at = stroke.position

    def end_frame(self) -> None:
        self._pressed_at = self._released_at = None
        self._earlier_areas = self._areas
        if not self._is_down:
            self._holder = None

    def touch(self, origin: Hashable, area: Rect, *, takes_clicks: bool) -> Touch:
        """`origin` and the order among those that share it tell a control from frame to frame."""
        self._uses[origin] += 1
        control = (origin, self._uses[origin])
        self._areas[control] = area
        if takes_clicks and self._holder is None and self._pressed_at and area.Contains(self._pressed_at):
            self._holder = control  # It has only just appeared.
        if self._holder != control:
            return Touch(hovered=self._hovered == control and not self._is_down)
        position = self._released_at or self.position or Vector2.zero
        inside = area.Contains(position)
        return Touch(inside, inside and self._is_down, inside and self._released_at is not None, position)

    def is_over_control(self, position: Vector2 | None) -> bool:
        return self._holder is not None or self._topmost(position) is not None

    def _topmost(self, position: Vector2 | None) -> Hashable:
        areas = reversed(self._earlier_areas.items())
        return next((control for control, area in areas if position and area.Contains(position)), None)


def flipped(position: Vector2, height: int) -> Vector2:
    """Between Input's pixels, counted from the bottom row, and GUI's, counted from the top one."""
    return Vector2(position.x, height - 1 - position.y)
