"""The inspector as a whole. It has devices and controls of its own, and draws on a texture of the window's size."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import perf_counter

from engine.frame.clock import Time
from engine.graphics.blit import blit
from engine.graphics.textures import RenderTexture
from engine.gui.canvas import inset
from engine.gui.frame import Interface
from engine.gui.gui import GUI
from engine.gui.paragraphs import Typesetter
from engine.input.devices import Devices, Keystroke
from engine.input.keys import KeyCode, Modifiers
from engine.live.inspector.forwarding import forward
from engine.live.inspector.hierarchy_panel import HierarchyPanel, ancestors
from engine.live.inspector.object_panel import ObjectPanel
from engine.live.inspector.playback import Playback, draw_paused_frame
from engine.live.inspector.sight import frame_of, object_at
from engine.live.inspector.widgets import DIM, EDITED, GAP, MARGIN, PANEL, ROW, Desk, button, cut, handle, label
from engine.live.inspector.workers_panel import WorkersPanel
from engine.live.keys import DEVELOPER_KEYS, PAUSE_KEY, STEP_KEY
from engine.live.overlay import Overlay
from engine.loading.editing.fields import Field
from engine.loading.editing.tuning import Tuning
from engine.maths.color import Color
from engine.maths.rect import Rect
from engine.maths.vector import Vector2
from engine.objects.attachment import lifecycle_of
from engine.objects.game_object import GameObject

LEAST_WIDTH, LEAST_HEIGHT = 600, 300
"""In points. In a smaller window everything is drawn smaller."""
TOOLBAR, BUTTON, LIST_SHARE = 32, 54, 0.3
TIME_SCALES = (0, 0.05, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 5, 10)


class Inspector:
    def __init__(self, tuning: Tuning, overlay: Overlay) -> None:
        self.playback, self.devices, self.interface = Playback(), Devices(), Interface()
        self.devices.coming.held = set(Devices.current().coming.held)
        self.shows_workers, self._picks = False, True
        self._tuning, self._overlay, self._desk, self._typesetter = tuning, overlay, Desk(), Typesetter()
        self.hierarchy, self._object, self._workers = (
            HierarchyPanel(),
            ObjectPanel(tuning, self._desk),
            WorkersPanel(self._desk),
        )
        self._canvas = RenderTexture(1, 1)
        self._picture, self._game_size = Rect(0, 0, 1, 1), Vector2.one
        """Where the game's picture is shown, in pixels from the bottom left, and its own size."""
        self._time, self._elapsed = perf_counter(), 0.0

    def listen(self) -> set[KeyCode]:
        """Takes in this frame's events, gives the game its share, and returns the keys that went down."""
        self._elapsed, self._time = perf_counter() - self._time, perf_counter()
        with self._standing_in():
            self.devices.begin_frame()
        seen, kept = self.devices.now, DEVELOPER_KEYS | ({KeyCode.Mouse0} if self._picks else set())
        if any(map(_saves, self.devices.keystrokes)):
            kept.add(KeyCode.S)
        if PAUSE_KEY in seen.pressed:
            self.playback.toggle()
        if STEP_KEY in seen.pressed:
            self.playback.step()
        forward(seen, self._picture, self._game_size, kept)
        return seen.pressed

    def around(self, screen: RenderTexture, size: tuple[int, int], density: float) -> RenderTexture:
        """The picture to show in a window of `size` pixels, with `density` of them to a point."""
        if self._tuning.has_changed and self.playback.is_paused:
            draw_paused_frame()
        self._tuning.has_changed = False
        self._canvas.resize_lazily(*size)
        self._canvas.gpu_surface().clear(tuple(Color.black))
        with self._standing_in(), self.interface.working_on(self._canvas):
            GUI.scale = scale = min(density, size[0] / LEAST_WIDTH, size[1] / LEAST_HEIGHT)
            self._draw(screen, size[0] / scale, size[1] / scale)
            self._desk.end_frame()
        if any(map(_saves, self.devices.keystrokes)):  # Only now has a field taken what was typed before it.
            self._save()
        self._desk.carry_out()
        return self._canvas

    def close(self) -> None:
        self._desk.hand_in()
        self._desk.carry_out()
        self._canvas.Release()

    @contextmanager
    def _standing_in(self) -> Iterator[None]:
        """The caret, double clicks and repeating keys go by Time, which stands still in a pause."""
        usual = Time.unscaledTime, Time.unscaledDeltaTime
        Time.unscaledTime, Time.unscaledDeltaTime = self._time, min(self._elapsed, 0.1)
        try:
            with (
                Devices.set_aside(self.devices),
                Interface.set_aside(self.interface),
                Typesetter.set_aside(self._typesetter),
            ):
                yield
        finally:
            Time.unscaledTime, Time.unscaledDeltaTime = usual

    def _draw(self, screen: RenderTexture, width: float, height: float) -> None:
        left = width - min(max(0.3 * width, 290), 380)
        shown_height = min(left * screen.height / screen.width, (height - TOOLBAR) * (1 - LIST_SHARE))
        self._draw_picture(screen, stage := Rect(0, TOOLBAR, left, max(shown_height, 0.4 * (height - TOOLBAR))))
        tree, side = Rect.MinMaxRect(0, stage.yMax, left, height), Rect.MinMaxRect(left + 1, TOOLBAR, width, height)
        for panel in (bar := Rect(0, 0, width, TOOLBAR - 1), tree, side):
            GUI.DrawRect(panel, PANEL)
        self._draw_toolbar(inset(bar, MARGIN, 5))
        self.hierarchy.draw(tree)
        tabs = Rect(side.x + MARGIN, side.y + 2 * GAP, side.width - 2 * MARGIN, ROW)
        for place, title in zip(cut(tabs, tabs.width / 2), ("Object", "Workers"), strict=True):
            if button(place, title, is_on=self.shows_workers == (title == "Workers")):
                self.shows_workers = title == "Workers"
        body = Rect.MinMaxRect(side.x, tabs.yMax + GAP, width, height)
        if self.shows_workers:
            self._workers.draw(body)
        else:
            self._object.draw(body, self.hierarchy.selected)

    def _draw_picture(self, screen: RenderTexture, stage: Rect) -> None:
        scale, self._game_size = GUI.scale, Vector2(screen.width, screen.height)
        zoom = min(stage.width / screen.width, stage.height / screen.height)
        shown = Rect(stage.center - self._game_size * zoom / 2, self._game_size * zoom)
        x, y, width, height = (round(part * scale) for part in shown)
        region = x, self._canvas.height - y - height, max(width, 1), max(height, 1)
        blit(screen.gpu_surface(), self._canvas.gpu_surface(), screen.filterMode, region)
        self._picture = Rect(*region)
        if self._picks and (press := handle(shown, "Picture").began):
            spot = (press.position / scale - shown.position) / zoom
            self._desk.ask(partial(self._pick, Vector2(spot.x // 1, screen.height - 1 - spot.y // 1)))
        GUI.BeginGroup(shown)
        with suppress(Exception):  # The camera has reported whatever cannot be drawn.
            if (owner := self.hierarchy.selected) and (frame := frame_of(owner)):
                outline = Rect(
                    frame.x * zoom, shown.height - frame.yMax * zoom, frame.width * zoom, frame.height * zoom
                )
                GUI.DrawRect(inset(outline, -2, -2), EDITED, borderWidth=1.5, borderRadius=3)
        GUI.EndGroup()
        GUI.BeginGroup(stage)
        self._overlay.draw(stage.width, stage.height)
        GUI.EndGroup()

    def _draw_toolbar(self, rest: Rect) -> None:
        def take(width: float) -> Rect:
            nonlocal rest
            place, rest = cut(rest, width)
            return place

        if button(take(BUTTON), "Pause", is_on=self.playback.is_paused):
            self.playback.toggle()
        if button(take(BUTTON), "Step"):
            self.playback.step()
        if button(take(BUTTON), "Pick", is_on=self._picks):
            self._picks = not self._picks
        label(inset(take(2 * BUTTON), MARGIN, 0), f"Time scale {Time.timeScale:.3g}", DIM)
        stop = min(range(len(TIME_SCALES)), key=lambda at: abs(TIME_SCALES[at] - Time.timeScale))
        GUI.SetNextControlName("Time scale")
        if (slid := round(GUI.HorizontalSlider(take(2 * BUTTON), stop, 0, len(TIME_SCALES) - 1))) != stop:
            Time.timeScale = TIME_SCALES[slid]
        count = sum(map(len, self._tuning.edits.values()))
        rest, save = cut(rest, -1.4 * BUTTON)
        rest, revert = cut(rest, -BUTTON)
        GUI.enabled = bool(count)
        if button(revert, "Revert"):
            self._desk.ask(self._tuning.revert)
        GUI.enabled = True
        if button(save, f"Save ({count})" if count else "Save", is_on=bool(count), name="Save"):
            self._save()

    def _pick(self, pixel: Vector2) -> None:
        with suppress(Exception):  # As for the outline.
            self.hierarchy.select((drawn := object_at(pixel)) and self._meant(drawn))
        self.shows_workers = False

    def _meant(self, drawn: GameObject) -> GameObject:
        """Only a second click takes a part that a script has made, as edits to that cannot be saved."""
        owners = (drawn, *ancestors(drawn))
        saved = (each for each in owners if self._tuning.origin(Field(lifecycle_of(each.transform), "active")))
        return drawn if (whole := next(saved, drawn)) is self.hierarchy.selected else whole

    def _save(self) -> None:
        self._desk.hand_in()
        self._desk.ask(self._tuning.save)


def _saves(keystroke: Keystroke) -> bool:
    is_shortcut = keystroke.modifiers in (Modifiers.CONTROL, Modifiers.COMMAND)
    return keystroke.key is KeyCode.S and is_shortcut and not keystroke.is_repeat
