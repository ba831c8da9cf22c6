"""Where windows and tests put key and mouse events. They take effect when the next frame begins."""

from dataclasses import dataclass, field

from engine.frame.services import Time
from engine.input.axes import KEY_AXES, direction, smoothed
from engine.input.keys import KeyCode, as_key
from engine.maths.vector import Vector2


@dataclass(frozen=True)
class Stroke:
    """The left mouse button going down or up."""

    is_down: bool
    position: Vector2


@dataclass
class Snapshot:
    """The devices as one frame sees them. Positions are pixels of the picture, from its bottom left."""

    held: set[KeyCode] = field(default_factory=set)
    position: Vector2 | None = None
    """None until the mouse has been anywhere."""
    pressed: set[KeyCode] = field(default_factory=set)
    released: set[KeyCode] = field(default_factory=set)
    strokes: list[Stroke] = field(default_factory=list)
    motion: Vector2 = Vector2.zero
    scrolled: Vector2 = Vector2.zero
    text: str = ""
    axes: dict[str, float] = field(default_factory=lambda: dict.fromkeys(KEY_AXES, 0.0))

    @property
    def down(self) -> set[KeyCode]:
        """A key that was tapped between two frames counts as down for one."""
        return self.held | self.pressed


_now, _next = Snapshot(), Snapshot()


def this_frame() -> Snapshot:
    return _now


def begin_input_frame() -> None:
    global _now, _next
    earlier, _now, _next = _now, _next, Snapshot(set(_next.held), _next.position)
    for axis, value in earlier.axes.items():
        _now.axes[axis] = smoothed(value, direction(axis, _now.down), Time.unscaledDeltaTime)


def reset_input() -> None:
    global _now, _next
    _now, _next = Snapshot(), Snapshot()


def press(key: KeyCode | str) -> None:
    """Mouse buttons are keys too."""
    if (key := as_key(key)) not in _next.held:
        _next.held.add(key)
        _next.pressed.add(key)
        _note_stroke(key, is_down=True)


def release(key: KeyCode | str) -> None:
    if (key := as_key(key)) in _next.held:
        _next.held.remove(key)
        _next.released.add(key)
        _note_stroke(key, is_down=False)


def release_all() -> None:
    for key in list(_next.held):
        release(key)


def move(x: float, y: float) -> None:
    """To a place in the picture, in pixels from its bottom left."""
    position = Vector2(float(x), float(y))
    if _next.position is not None:
        _next.motion += position - _next.position
    _next.position = position


def scroll(x: float, y: float) -> None:
    """In notches. Positive is to the right, and away from the user."""
    _next.scrolled += (x, y)


def type_text(text: str) -> None:
    _next.text += text


def _note_stroke(key: KeyCode, *, is_down: bool) -> None:
    if key is KeyCode.Mouse0:
        _next.strokes.append(Stroke(is_down, _next.position or Vector2.zero))
