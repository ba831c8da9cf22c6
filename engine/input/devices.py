"""Where windows and tests put key and mouse events. They take effect when the next frame begins."""

from dataclasses import dataclass, field

from engine.frame.clock import Time
from engine.frame.subsystem import Phase, PhaseSteps, Subsystem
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


class Devices(Subsystem):
    def __init__(self) -> None:
        self.now, self.coming = Snapshot(), Snapshot()

    def steps(self) -> PhaseSteps:
        return {Phase.INPUT: self.begin_frame}

    def begin_frame(self) -> None:
        earlier, self.now, self.coming = self.now, self.coming, Snapshot(set(self.coming.held), self.coming.position)
        for axis, value in earlier.axes.items():
            self.now.axes[axis] = smoothed(value, direction(axis, self.now.down), Time.unscaledDeltaTime)


def this_frame() -> Snapshot:
    return Devices.current().now


def _next_frame() -> Snapshot:
    return Devices.current().coming


def press(key: KeyCode | str) -> None:
    """Mouse buttons are keys too."""
    if (key := as_key(key)) not in _next_frame().held:
        _next_frame().held.add(key)
        _next_frame().pressed.add(key)
        _note_stroke(key, is_down=True)


def release(key: KeyCode | str) -> None:
    if (key := as_key(key)) in _next_frame().held:
        _next_frame().held.remove(key)
        _next_frame().released.add(key)
        _note_stroke(key, is_down=False)


def release_all() -> None:
    for key in list(_next_frame().held):
        release(key)


def move(x: float, y: float) -> None:
    """To a place in the picture, in pixels from its bottom left."""
    position, coming = Vector2(float(x), float(y)), _next_frame()
    if coming.position is not None:
        coming.motion += position - coming.position
    coming.position = position


def scroll(x: float, y: float) -> None:
    """In notches. Positive is to the right, and away from the user."""
    _next_frame().scrolled += (x, y)


def type_text(text: str) -> None:
    _next_frame().text += text


def _note_stroke(key: KeyCode, *, is_down: bool) -> None:
    if key is KeyCode.Mouse0:
        _next_frame().strokes.append(Stroke(is_down, _next_frame().position or Vector2.zero))
