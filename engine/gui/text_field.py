"""Text fields: what the mouse and the keys do to their text, and how they follow their caret."""

import math
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from engine.frame.clock import Time
from engine.gui import letters, theme
from engine.gui.canvas import inset
from engine.gui.editor import LINE_END, Editor
from engine.gui.paragraphs import Lettering, Paragraph
from engine.gui.passes import Pass, Place
from engine.gui.pointer import Scroller, Touch
from engine.input.clipboard import Clipboard
from engine.input.devices import Keystroke
from engine.input.keys import KeyCode, Modifiers
from engine.maths.rect import Rect
from engine.maths.vector import Vector2

BLINK_SECONDS = 1.0
RETURNS = (KeyCode.Return, KeyCode.KeypadEnter)
BACKWARDS = (KeyCode.LeftArrow, KeyCode.UpArrow, KeyCode.PageUp, KeyCode.Home, KeyCode.Backspace)
OLDER_SHORTCUTS = {
    (KeyCode.Insert, Modifiers.CONTROL): KeyCode.C,
    (KeyCode.Insert, Modifiers.SHIFT): KeyCode.V,
    (KeyCode.Delete, Modifiers.SHIFT): KeyCode.X,
}


class FieldKind(NamedTuple):
    lettering: Lettering
    max_length: int | None
    has_lines: bool = False
    mask: str = ""
    is_replaced: bool = False
    """Whether the click that gives it the focus selects all of it, as suits a number."""

    def shown(self, text: str) -> str:
        """It has a character for each of the text's."""
        if self.mask:
            return self.mask * len(text)
        return text if self.has_lines else text.replace("\n", " ").replace("\r", " ")

    def set(self, text: str, field_width: float) -> Paragraph:
        room = max(round(field_width, 2) - 2 * theme.FIELD_SIDE, 1) if self.has_lines else math.inf
        return self.lettering.set(self.shown(text), room)


def text_field(now: Pass, place: Place, text: str, kind: FieldKind) -> str:
    name, now.next_name = now.next_name, ""
    field = now.state(key := now.identify(name), Field)
    now.occupy(key, place, (name,), own=(field,) if kind.has_lines else ())
    field.kind, now.was_submitted = kind, False
    field.editor.adopt(text)
    field.offset += now.pointer.wheel(field)
    touch = now.touch(key)
    if now.is_enabled:
        now.focus.enlist(key)
        field.respond(now, key, touch)
    has_focus = now.is_enabled and now.focus.holder == key
    now.paint(lambda: field.follow_caret(now, place(), has_focus=has_focus))
    now.draw(place, lambda _, rect: field.draw(now, rect, touch, has_focus=has_focus))
    now.has_changed |= field.editor.text != text
    return field.editor.text


class Field(Scroller):
    kind: FieldKind

    def __init__(self) -> None:
        super().__init__()
        self.editor = Editor()
        self._rect = Rect(0, 0, math.inf, 0)
        """Where the user saw it, in GUI's units from the screen's top left."""
        self._grip, self._clicks = (0, 0), 1
        """What the press selected, which a drag extends."""
        self._column: float | None = None
        """Where the caret was when it began to move up or down."""
        self._has_moved = self._is_taken_whole = False
        self._moved_at = 0.0

    def respond(self, now: Pass, key: Hashable, touch: Touch) -> None:
        focus, editor = now.focus, self.editor
        if area := now.pointer.area(key):
            self._rect = Rect(*(part / now.scale for part in area.whole))
        if touch.began:
            self._is_taken_whole = self.kind.is_replaced and focus.holder != key
            focus.give_to(key, by_click=True)
            focus.selects_all = self._is_taken_whole
        if focus.holder == key and focus.selects_all:
            focus.selects_all = False
            if not self.kind.has_lines:
                editor.select(0, len(editor.text))
            self._note_move()
        if touch.dragged_to and not self._is_taken_whole:
            self._drag(touch, touch.dragged_to, now.scale)
        for keystroke in focus.keystrokes_for(key):
            self._note_move()
            if not self._is_for_script(keystroke):
                self._edit(keystroke)
            elif not keystroke.is_repeat:
                _hand_over(now, keystroke)
                break  # The script hears of it before the field takes any more keys.

    def follow_caret(self, now: Pass, rect: Rect, *, has_focus: bool) -> None:
        """Scrolls its own text, and the scroll views around it."""
        canvas, paragraph, inner = now.canvas, self.kind.set(self.editor.text, rect.width), _inner(rect)
        self.window, self.scale = canvas.in_pixels(inner), canvas.scale
        if self.kind.has_lines:
            self.limit = Vector2(0, max(paragraph.height - inner.height, 0))
        else:
            self.limit = Vector2(max(paragraph.width + 1 - inner.width, 0) * has_focus, 0)
        self.offset = self.within_limit(self.offset)
        if self._has_moved:
            self._has_moved = False
            caret = self.reveal(canvas.in_pixels(self._caret(paragraph, rect)))
            around = inset(caret, -theme.FIELD_SIDE * self.scale, -2 * theme.FIELD_TOP * self.scale)
            for scroller in reversed(now.scrollers):
                around = scroller.reveal(around)

    def draw(self, now: Pass, rect: Rect, touch: Touch, *, has_focus: bool) -> None:
        canvas, paragraph = now.canvas, self.kind.set(self.editor.text, rect.width)
        theme.draw_field(canvas, rect, touch, has_focus=has_focus)
        outer, (x, y), (first, last) = canvas.view, self._corner(paragraph, rect), self.editor.selection
        if paragraph.width > _inner(rect).width or paragraph.height > rect.height or self.limit.y:
            canvas.view = canvas.view_into(inset(rect, theme.FIELD_SIDE / 2, 1), Vector2.zero)
        if has_focus and first < last:
            selected = range(paragraph.row_of(first), paragraph.row_of(last) + 1)
            for row in filter(selected.__contains__, canvas.rows_in_view(paragraph, y)):
                left = paragraph.x_of(row, first)
                right = paragraph.x_of(row, last) if row == selected[-1] else self._end_of(paragraph, row)
                top, right = y + row * paragraph.row_height, min(right, rect.xMax - x)
                canvas.rectangle(Rect(x + left, top, right - left, paragraph.row_height), theme.SELECTION)
        canvas.text(paragraph, Rect(x, y, 0, 0), (0, 0), theme.TEXT)
        if has_focus and (Time.unscaledTime - self._moved_at) % BLINK_SECONDS < BLINK_SECONDS / 2:
            canvas.rectangle(self._caret(paragraph, rect), theme.TEXT)
        canvas.view = outer

    @staticmethod
    def _end_of(paragraph: Paragraph, row: int) -> float:
        """With a little more for the line end, so that an empty row shows as selected."""
        return paragraph.rows[row].width / paragraph.scale + paragraph.row_height / 4

    def _corner(self, paragraph: Paragraph, rect: Rect) -> Vector2:
        top = theme.FIELD_TOP if self.kind.has_lines else (rect.height - paragraph.height) / 2
        return Vector2(rect.x + theme.FIELD_SIDE, rect.y + top) - self.offset

    def _caret(self, paragraph: Paragraph, rect: Rect) -> Rect:
        (x, y), row = self._corner(paragraph, rect), paragraph.row_of(self.editor.caret)
        along = min(paragraph.x_of(row, self.editor.caret), paragraph.room)
        return Rect(x + along, y + row * paragraph.row_height, max(1, 1 / paragraph.scale), paragraph.row_height)

    def _paragraph(self) -> Paragraph:
        return self.kind.set(self.editor.text, self._rect.width)

    def _note_move(self) -> None:
        self._has_moved, self._moved_at = True, Time.unscaledTime

    def _drag(self, touch: Touch, position: Vector2, scale: float) -> None:
        editor = self.editor
        if press := touch.began:
            self._clicks, self._column, self._moved_at = press.clicks, None, Time.unscaledTime
            self._grip = (editor.anchor,) * 2 if press.is_shifted else self._span_at(press.position / scale)
        (first, last), (start, stop), earlier = self._grip, self._span_at(position / scale), editor.caret
        editor.select(*(last, start) if start < first else (first, max(stop, last)))
        if editor.caret != earlier and not press:  # Scrolling at the press would move the text from under the mouse.
            self._note_move()

    def _span_at(self, point: Vector2) -> tuple[int, int]:
        """The place between letters for one click, the word for two, and the line for more."""
        paragraph = self._paragraph()
        x, y = point - self._corner(paragraph, self._rect)
        row = math.floor(y / paragraph.row_height) if self.kind.has_lines else 0
        index = paragraph.index_at(row, x)
        if self._clicks == 1:
            return index, index
        if paragraph.x_of(paragraph.row_of(index), index) > max(x, 0):
            index = letters.next_letter(paragraph.text, index, -1)
        return (letters.word_around if self._clicks == 2 else letters.line_around)(paragraph.text, index)

    def _is_for_script(self, keystroke: Keystroke) -> bool:
        """Whether it submits the text or leaves the field."""
        key, modifiers = keystroke.key, keystroke.modifiers
        if key in RETURNS:
            return not self.kind.has_lines or _is_shortcut(modifiers)
        return key is KeyCode.Escape or (key is KeyCode.Tab and not modifiers & ~Modifiers.SHIFT)

    def _edit(self, keystroke: Keystroke) -> None:
        editor, key, modifiers = self.editor, keystroke.key, keystroke.modifiers
        column, self._column = self._column, None
        extend = Modifiers.SHIFT in modifiers
        if key and (key, modifiers) in OLDER_SHORTCUTS:
            self._shortcut(OLDER_SHORTCUTS[key, modifiers], is_shifted=False)
        elif not key or (target := self._target(key, modifiers, column)) is None:
            if _is_shortcut(modifiers):  # X11 also sends the key's letter as text, unless that is a Latin one.
                self._shortcut(key, is_shifted=extend)
            else:
                editor.insert(keystroke.text, self.kind.max_length, "typing")
        elif key in (KeyCode.Backspace, KeyCode.Delete):
            editor.erase_to(target)
        elif editor.selected_text and not modifiers and key in (KeyCode.LeftArrow, KeyCode.RightArrow):
            editor.move_to(editor.selection[key is KeyCode.RightArrow], extend=False)
        else:
            editor.move_to(target, extend=extend)

    def _target(self, key: KeyCode, modifiers: Modifiers, column: float | None) -> int | None:
        """Where a key moves the caret to, or erases to. The habits of Windows, Linux and the Mac all work."""
        text, caret, step = self.editor.text, self.editor.caret, -1 if key in BACKWARDS else 1
        is_sideways = key in (KeyCode.LeftArrow, KeyCode.RightArrow, KeyCode.Backspace, KeyCode.Delete)
        is_to_end = key in (KeyCode.Home, KeyCode.End)
        if is_sideways and Modifiers.COMMAND not in modifiers:
            if modifiers & (Modifiers.CONTROL | Modifiers.ALT):
                return letters.boundary_near(text, letters.next_word(self.kind.shown(text), caret, step), step)
            return letters.next_letter(text, caret, step)
        if not (
            is_sideways or is_to_end or key in (KeyCode.UpArrow, KeyCode.DownArrow, KeyCode.PageUp, KeyCode.PageDown)
        ):
            return None
        if not is_sideways and _is_shortcut(modifiers):
            return 0 if step < 0 else len(text)
        row = (paragraph := self._paragraph()).row_of(caret)
        if is_sideways or is_to_end:
            return paragraph.span(row)[step > 0]
        if key in (KeyCode.PageUp, KeyCode.PageDown):
            step *= max(int(_inner(self._rect).height / paragraph.row_height), 1)
        self._column = paragraph.x_of(row, caret) if column is None else column
        return paragraph.index_at(row + step, self._column)

    def _shortcut(self, key: KeyCode | None, *, is_shifted: bool) -> None:
        editor, clipboard = self.editor, Clipboard.current()
        match key:
            case KeyCode.A:
                editor.select(0, len(editor.text))
            case KeyCode.C | KeyCode.X if editor.selected_text and not self.kind.mask:
                clipboard.write(editor.selected_text)
                if key is KeyCode.X:
                    editor.erase_to(editor.caret)
            case KeyCode.V:
                text = LINE_END.sub("\n", clipboard.read())
                editor.insert(
                    text if self.kind.has_lines else text.strip("\n").replace("\n", " "), self.kind.max_length
                )
            case KeyCode.Z if not is_shifted:
                editor.undo()
            case KeyCode.Z | KeyCode.Y:
                editor.redo()


_inner = partial(inset, side=theme.FIELD_SIDE, top=theme.FIELD_TOP)


def _hand_over(now: Pass, keystroke: Keystroke) -> None:
    if keystroke.key is KeyCode.Tab:
        now.focus.tab(-1 if keystroke.modifiers else 1)
    elif keystroke.key is KeyCode.Escape:
        now.focus.give_to(None)
    else:
        now.was_submitted = True


def _is_shortcut(modifiers: Modifiers) -> bool:
    """Windows reports AltGr as Ctrl with Alt, and that types letters."""
    return bool(modifiers & (Modifiers.CONTROL | Modifiers.COMMAND)) and Modifiers.ALT not in modifiers
