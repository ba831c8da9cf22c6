from collections.abc import Iterator
from itertools import cycle

import numpy as np

from engine import GUI, Input, KeyCode, MonoBehaviour, Rect, Screen, Time, Vector2, WaitForSeconds

from .handwriting import curve_through

SIDE = 270
PEN_WIDTH = 15


def lay_out() -> tuple[Vector2, Vector2]:
    """Scales the GUI to fit the screen. Returns the corners of the pad, and of a panel beside or under it."""
    wide = Screen.width >= Screen.height
    size = Vector2(640, 360) if wide else Vector2(340, 680)
    GUI.scale = min(Screen.width / size.x, Screen.height / size.y)
    corner = (Vector2(Screen.width, Screen.height) / GUI.scale - size) / 2
    pad, panel = ((28, 28), (322, 28)) if wide else ((35, 20), (25, 310))
    return corner + pad, corner + panel


class SketchPad(MonoBehaviour):
    """A square to draw on with the mouse. Until someone does, it writes its examples in turn."""

    examples: list[list[list[float]]]
    """Each is a list of strokes, and a stroke is x, y, x, y and so on, from 0 to 100 with y down."""
    secondsPerStroke: float = 0.7

    def Awake(self) -> None:
        self.strokes: list[list[Vector2]] = []
        """In pixels of the pad, with y down."""
        self._pen_is_down = False
        self._unattended = True
        self.StartCoroutine(self._write_examples())

    def Clear(self) -> None:
        self.StopAllCoroutines()
        self.strokes, self._pen_is_down, self._unattended = [], False, False

    def OnGUI(self) -> None:
        corner, _ = lay_out()
        pad = Rect(corner.x, corner.y, SIDE, SIDE)
        self._follow_mouse(pad)
        GUI.DrawRect(pad, "#f7f1e3", borderRadius=14)
        if self._unattended or not self.strokes:
            GUI.Label((pad.x + 14, pad.yMax - 30, 0, 0), "Draw here", color="#8d8573")
        for stroke in self.strokes:
            GUI.DrawLines(np.add([stroke[0], *stroke], pad.position), "#232a44", PEN_WIDTH)
        clicked = GUI.Button((pad.xMax - 66, pad.yMax - 34, 58, 26), "Clear")
        if clicked or Input.GetKeyDown(KeyCode.Space) or Input.GetMouseButtonDown(1):
            self.Clear()

    def _follow_mouse(self, pad: Rect) -> None:
        point = Vector2(*np.clip(GUI.mousePosition - pad.position, PEN_WIDTH / 2, SIDE - PEN_WIDTH / 2))
        if Input.GetMouseButtonDown(0) and pad.Contains(GUI.mousePosition) and not GUI.isMouseOverControl:
            if self._unattended:
                self.Clear()
            self.strokes.append([point])
            self._pen_is_down = True
        elif self._pen_is_down and Vector2.Distance(point, self.strokes[-1][-1]) > 2:
            self.strokes[-1].append(point)
        self._pen_is_down &= Input.GetMouseButton(0)

    def _write_examples(self) -> Iterator[object]:
        for example in cycle(self.examples):
            self.strokes = []
            for knots in example:
                path = [Vector2(*point) * (SIDE / 100) for point in curve_through(knots, 50)]
                self.strokes.append([])
                begun = Time.time
                while len(self.strokes[-1]) < len(path):
                    self.strokes[-1] = path[: 2 + int(len(path) * (Time.time - begun) / self.secondsPerStroke)]
                    yield None
            yield WaitForSeconds(1.2)
