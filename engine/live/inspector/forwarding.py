"""Hands the game the keys and the mouse that were not aimed at the inspector."""

from dataclasses import replace

from engine.input import devices
from engine.input.devices import Devices, Snapshot
from engine.input.keys import MOUSE_BUTTONS, KeyCode
from engine.maths.rect import Rect
from engine.maths.vector import Vector2


def forward(seen: Snapshot, picture: Rect, size: Vector2, kept: set[KeyCode]) -> None:
    """`picture` is where the game's `size` pixels are shown, from the bottom left. The game never gets `kept` keys."""

    def in_game(point: Vector2) -> Vector2:
        x, y = point - picture.position
        return Vector2((x + 0.5) * size.x // picture.width, (y + 0.5) * size.y // picture.height)

    game = Devices.current()
    coming, game.repeat = game.coming, None  # The repeats come with what is typed.
    is_inside = seen.position is not None and picture.Contains(seen.position)
    if seen.position is not None and (is_inside or coming.held.intersection(MOUSE_BUTTONS)):
        devices.move(*in_game(seen.position))
    if is_inside:
        coming.scrolled += seen.scrolled
    for stroke in seen.strokes:
        is_held = KeyCode.Mouse0 in coming.held
        begins = stroke.is_down and KeyCode.Mouse0 not in kept and picture.Contains(stroke.position)
        if begins or (is_held and not stroke.is_down):
            coming.strokes.append(replace(stroke, position=in_game(stroke.position)))
            coming.held ^= {KeyCode.Mouse0}
            (coming.pressed if begins else coming.released).add(KeyCode.Mouse0)
    pressed = seen.pressed - kept - {KeyCode.Mouse0, *(() if is_inside else MOUSE_BUTTONS)}
    coming.pressed |= pressed
    coming.released |= (coming.held | pressed) - seen.held
    coming.held = (coming.held | pressed) & seen.held
    coming.typed += [each for each in seen.typed if each.key not in kept]
