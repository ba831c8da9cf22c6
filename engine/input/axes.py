"""The axes and buttons of a new Unity project."""

from collections.abc import Set

from engine.input.keys import KeyCode

KEY_AXES = {
    "Horizontal": ({KeyCode.LeftArrow, KeyCode.A}, {KeyCode.RightArrow, KeyCode.D}),
    "Vertical": ({KeyCode.DownArrow, KeyCode.S}, {KeyCode.UpArrow, KeyCode.W}),
}
BUTTONS = {
    "Fire1": {KeyCode.LeftControl, KeyCode.Mouse0},
    "Fire2": {KeyCode.LeftAlt, KeyCode.Mouse1},
    "Fire3": {KeyCode.LeftShift, KeyCode.Mouse2},
    "Jump": {KeyCode.Space},
    "Submit": {KeyCode.Return, KeyCode.KeypadEnter, KeyCode.Space},
    "Cancel": {KeyCode.Escape},
    **{name: negative | positive for name, (negative, positive) in KEY_AXES.items()},
}
MOUSE_AXES = ("Mouse X", "Mouse Y", "Mouse ScrollWheel")
MOUSE_SENSITIVITY = 0.1
UNITS_PER_SECOND = 3


def direction(axis: str, held: Set[KeyCode]) -> float:
    negative, positive = KEY_AXES[axis]
    return float(bool(positive & held) - bool(negative & held))


def smoothed(value: float, target: float, seconds: float) -> float:
    """Moves towards `target` at a steady rate. A reversal starts from zero."""
    if value * target < 0:
        value = 0.0
    step = UNITS_PER_SECOND * seconds
    return min(max(target, value - step), value + step)
