"""The inspector's look, and the controls that it adds to GUI's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.base.errors import UserError
from engine.gui import theme
from engine.gui.anchors import TextAnchor
from engine.gui.arguments import ColorLike
from engine.gui.focus import Named
from engine.gui.frame import current_pass
from engine.gui.gui import GUI
from engine.gui.pointer import Touch
from engine.gui.text_field import FieldKind, text_field
from engine.input.devices import Devices
from engine.input.keys import KeyCode
from engine.maths.rect import Rect
from engine.maths.vector import Vector2

FONT_SIZE, ROW, GAP, MARGIN, BAR = 12, 20, 3, 8, 12
BACKDROP, PANEL, HEADING, DIM, EDITED, ERROR = "#0b0c10", "#1b1d24", "#2a2e39", "#a0a7b5", "#ffc65c", "#ffb4ab"
LONGEST_LABEL = 200


def label(rect: Rect, text: str, color: ColorLike = theme.TEXT, anchor: TextAnchor = TextAnchor.MiddleLeft) -> None:
    """On one line, and cut short if it does not fit."""
    text = text[:LONGEST_LABEL].replace("\n", " ")
    while len(text) > 2 and (width := GUI.CalcSize(text, fontSize=FONT_SIZE).x) > rect.width:
        text = text[: max(min(int(len(text) * rect.width / width), len(text) - 4), 0)] + "..." * (len(text) > 4)
    GUI.Label(rect, text, fontSize=FONT_SIZE, color=color, anchor=anchor)


def button(rect: Rect, text: str, *, is_on: bool = False, name: str = "") -> bool:
    GUI.SetNextControlName(name or text)
    now = current_pass()
    touch, words = now.touch(now.control(lambda: rect, text)), now.lettering(FONT_SIZE, None).set(text, float("inf"))
    now.draw(lambda: rect, partial(theme.draw_button, label=words, touch=touch, is_on=is_on))
    return touch.clicked


def handle(rect: Rect, name: str) -> Touch:
    """A place that takes the mouse, and draws nothing."""
    GUI.SetNextControlName(name)
    return current_pass().touch(current_pass().control(lambda: rect))


def arrow(rect: Rect, *, points_down: bool) -> None:
    tips = [(-3.5, -2), (0, 2), (3.5, -2)] if points_down else [(-2, -3.5), (2, 0), (-2, 3.5)]
    GUI.DrawLines([tuple(rect.center + tip) for tip in tips], DIM, 1.5)


def cut(rect: Rect, width: float) -> tuple[Rect, Rect]:
    """Its left and its right, with a gap between them. A negative width is that of the right."""
    left = width if width >= 0 else rect.width + width - GAP
    return Rect(rect.x, rect.y, left, rect.height), Rect(
        rect.x + left + GAP, rect.y, rect.width - left - GAP, rect.height
    )


class Column:
    """Rows that follow one another down a scroll view."""

    def __init__(self) -> None:
        self.scrolled = Vector2.zero
        self._width = self._height = self._next = 0.0

    def begin(self, rect: Rect) -> None:
        self._width, self._next = rect.width - BAR - MARGIN - GAP, GAP
        self.scrolled = GUI.BeginScrollView(rect, self.scrolled, (0, 0, 1, self._height))

    def row(self, height: float = ROW) -> Rect:
        self._next += height + GAP
        return Rect(MARGIN, self._next - height - GAP, self._width, height)

    def heading(self) -> Rect:
        self._next += GAP
        GUI.DrawRect((rect := self.row(ROW + 2)), HEADING, borderRadius=4)
        return Rect(rect.x + GAP, rect.y + 1, rect.width - 2 * GAP, ROW)

    def note(self, text: str, color: ColorLike = DIM) -> None:
        height = GUI.CalcSize(text, fontSize=FONT_SIZE, width=self._width).y
        GUI.Label(self.row(height), text, fontSize=FONT_SIZE, color=color, wordWrap=True)

    def end(self) -> None:
        GUI.EndScrollView()
        self._height = self._next + GAP


@dataclass
class Draft:
    name: str
    text: str
    enter: Callable[[str], object]
    is_typed: bool


class Desk:
    """Holds what is being typed, and what the controls have asked for.

    That is done only after the drawing, as it may run scripts, which must not meet the inspector's mouse and keys.
    """

    def __init__(self) -> None:
        self.refusal = ("", "")
        """The name of the control whose value was last refused, and why."""
        self._draft: Draft | None = None
        self._requests: list[tuple[str, Callable[[], object]]] = []

    def ask(self, action: Callable[[], object], name: str = "") -> None:
        self._requests.append((name, action))

    def entry(self, rect: Rect, name: str, text: str, enter: Callable[[str], object]) -> None:
        """A text field whose text counts on Return, or once it is left."""
        now, earlier = current_pass(), self._draft.text if self._draft and self._draft.name == name else text
        GUI.SetNextControlName(name)
        typed = text_field(
            now, lambda: rect, earlier, FieldKind(now.lettering(FONT_SIZE, None), None, is_replaced=True)
        )
        if self._draft and self._draft.name == name:
            self._draft.text = typed
            self._draft.is_typed |= typed != earlier
        elif now.focus.holder == Named(name):  # From now on it stands still, though the game may change the value.
            self.hand_in()
            self._draft = Draft(name, typed, enter, typed != earlier)
        if GUI.submitted:
            GUI.FocusControl(None)

    def end_frame(self) -> None:
        """A press on any other control leaves the field, so that the game has the keys again."""
        now, devices = current_pass(), Devices.current()
        if KeyCode.Mouse0 in devices.now.pressed and not now.touch(now.focus.holder).began:
            GUI.FocusControl(None)
        if any(each.key is KeyCode.Escape for each in devices.keystrokes):
            self._draft, self.refusal = None, ("", "")
        elif self._draft and now.focus.holder != Named(self._draft.name):
            self.hand_in()

    def hand_in(self) -> None:
        if (draft := self._draft) and draft.is_typed:
            self.ask(partial(draft.enter, draft.text), draft.name)
        self._draft = None

    def carry_out(self) -> None:
        requests, self._requests = self._requests, []
        for name, action in requests:
            try:
                action()
            except UserError as error:
                self.refusal = name, str(error)
            else:
                self.refusal = ("", "") if name else self.refusal
