"""The time in a frame at which GUI calls work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from engine.base.errors import UserError
from engine.graphics.textures import RenderTexture
from engine.gui.canvas import Canvas
from engine.gui.pointer import Pointer
from engine.input.devices import this_frame
from engine.maths.color import Color
from engine.objects.world import World


@dataclass(frozen=True)
class Pass:
    canvas: Canvas
    pointer: Pointer


_passes: list[Pass] = []
_pointers: WeakKeyDictionary[World, Pointer] = WeakKeyDictionary()


def current_pass() -> Pass:
    if not _passes:
        raise UserError("GUI works only inside OnGUI. Move this call into the behaviour's `def OnGUI(self):`.")
    return _passes[-1]


def pointer_of(world: World) -> Pointer:
    if world not in _pointers:
        _pointers[world] = Pointer()
    return _pointers[world]


@contextmanager
def drawing_on(target: RenderTexture, pointer: Pointer | None = None) -> Iterator[Canvas]:
    """Inside it GUI draws over `target`. Without a pointer, its controls ignore the mouse."""
    if _passes:
        _passes[-1].canvas.flush()  # The glyphs that it waits to draw may leave the atlas.
    canvas = Canvas(target)
    _passes.append(Pass(canvas, pointer or Pointer()))
    try:
        yield canvas
    finally:
        _passes.pop()
        canvas.flush()


def draw_gui(world: World, screen: RenderTexture) -> None:
    pointer = pointer_of(world)
    pointer.begin_frame(this_frame(), screen.height)
    with drawing_on(screen, pointer) as canvas:
        canvas.start_afresh()
        for lifecycle, _ in list(world.listeners("OnGUI")):
            if lifecycle.running and lifecycle.started:
                canvas.scale, canvas.tint = 1.0, Color.white
                lifecycle.call("OnGUI")
    pointer.end_frame()
