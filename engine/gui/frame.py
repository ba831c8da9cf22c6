"""The time in a frame at which GUI calls work."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.base.errors import UserError
from engine.frame.subsystem import Phase, PhaseSteps, Subsystem
from engine.graphics.screen import target_or_screen
from engine.graphics.textures import RenderTexture
from engine.gui.canvas import Canvas
from engine.gui.paragraphs import Typesetter
from engine.gui.passes import Interaction, Pass
from engine.gui.pointer import flipped
from engine.input.devices import Devices
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.lifecycle import Lifecycle
from engine.objects.world import World


class Interface(Subsystem):
    def __init__(self) -> None:
        self.passes: list[Pass] = []
        self._interaction = Interaction()
        self.pointer, self.focus = self._interaction.pointer, self._interaction.focus

    def steps(self) -> PhaseSteps:
        return {Phase.GUI: self.call_on_gui}

    def covers(self, point: Vector2 | Vector3) -> bool:
        """Whether a control or a box of the latest OnGUI lies at this pixel, counted as Input.mousePosition is."""
        return self.pointer.topmost(flipped(Vector2(point.x, point.y), target_or_screen(None).height)) is not None

    def visible_controls(self) -> dict[str, list[Rect]]:
        """Those of the latest OnGUI by label and by name, in pixels from the top left.

        Each rectangle is the part that is not clipped. A control is left out if another covers the centre of that.
        """
        found: dict[str, list[Rect]] = {}
        for control, area in self.pointer.latest_areas():
            if area.visible.width and area.visible.height and self.pointer.topmost(area.visible.center) == control:
                for label in dict.fromkeys(filter(None, area.labels)):
                    found.setdefault(label, []).append(area.visible)
        return found

    @contextmanager
    def working_on(self, target: RenderTexture) -> Iterator[None]:
        """One frame of controls that belong to no script. They answer the current devices."""
        with self._frame(target), _passing(Pass(Canvas(target), self._interaction)) as now:
            yield
            now.end_script()

    def call_on_gui(self) -> None:
        with self._frame(screen := target_or_screen(None)):
            canvas = Canvas(screen)
            canvas.start_afresh()
            if listeners := World.current().listeners("OnGUI"):
                with _passing(Pass(canvas, self._interaction)) as now:
                    for lifecycle, _ in listeners:
                        if lifecycle.running and lifecycle.started:
                            _call(lifecycle, now)
            else:
                self._interaction.states.clear()

    @contextmanager
    def _frame(self, target: RenderTexture) -> Iterator[None]:
        devices = Devices.current()
        self.pointer.begin_frame(devices.now, target.height)
        self.focus.begin_frame(devices.keystrokes, lets_go=self.pointer.has_pressed_elsewhere)
        Typesetter.current().begin_frame()
        yield
        self.pointer.end_frame()
        self.focus.end_frame()
        devices.set_typing(self.focus.is_typing)


def _call(lifecycle: Lifecycle, now: Pass) -> None:
    now.begin_script(lifecycle)
    has_returned = lifecycle.call("OnGUI")
    try:
        now.end_script()
    except Exception as error:
        if has_returned:  # Otherwise a missing End is only the echo of the script's own exception.
            lifecycle.fail("OnGUI", error)


def current_pass() -> Pass:
    if not (passes := Interface.current().passes):
        raise UserError("GUI works only inside OnGUI. Move this call into the behaviour's `def OnGUI(self):`.")
    return passes[-1]


@contextmanager
def drawing_on(target: RenderTexture) -> Iterator[None]:
    """Inside it GUI draws over `target`, and its controls ignore the mouse and the keys."""
    with _passing(Pass(Canvas(target), Interaction())) as now:
        yield
        now.end_script()


@contextmanager
def _passing(now: Pass) -> Iterator[Pass]:
    if passes := Interface.current().passes:
        passes[-1].canvas.flush()  # The glyphs that it waits to draw may leave the atlas.
    passes.append(now)
    try:
        yield now
    finally:
        passes.pop()
        now.canvas.flush()
