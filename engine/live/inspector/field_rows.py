"""The controls of one field."""

import math
import reprlib
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from engine.base.errors import UserError
from engine.gui import theme
from engine.gui.canvas import inset
from engine.gui.frame import current_pass
from engine.gui.gui import GUI
from engine.live.inspector.forms import Form, Kind
from engine.live.inspector.widgets import DIM, EDITED, ERROR, GAP, Column, Desk, arrow, button, cut, handle, label
from engine.loading.document import Node
from engine.loading.editing.fields import Field
from engine.loading.editing.trees import Tree, as_yaml, scalar, spelled, tree_of, unquoted
from engine.loading.editing.tuning import Tuning, restart_advice
from engine.loading.overrides import read_typed
from engine.maths.color import Color
from engine.maths.rect import Rect
from engine.objects.game_object import GameObject

NAME_SHARE, VECTOR_NAME_SHARE, NUMBER_WIDTH, LETTER_WIDTH = 0.42, 0.24, 54, 9
MOST_ITEMS = 200
"""A longer list is only shown."""
CHOICES_ACROSS = 2


class FieldRows:
    def __init__(self, tuning: Tuning, desk: Desk, column: Column) -> None:
        self._tuning, self._desk, self._column = tuning, desk, column
        self._unfolded = ""
        """The field whose choices or colour sliders show."""
        self._grip = (0.0, 0.0)
        """The mouse's x and the number, when a drag began."""
        self._meanings: dict[str, tuple[Tree, object]] = {}

    def draw(self, field: Field, form: Form | None, name: str) -> None:
        """`name` tells its controls from all others."""
        row, shown = self._column.row(), self._shown(field, name) if form else None
        is_vector = form and form.kind is Kind.VECTOR and isinstance(shown, list) and len(shown) == len(form.names)
        share = VECTOR_NAME_SHARE if is_vector and len(field.name) < 10 else NAME_SHARE
        title, rect = cut(row, round(row.width * share))
        label(title, field.name, EDITED if (is_edited := self._tuning.is_edited(field)) else DIM)
        if form and form.kind is Kind.CHOICE:
            self._choice(rect, field, form, name, _described(field) if shown is None else as_yaml(shown))
        elif form is None or shown is None:
            label(inset(rect, theme.FIELD_SIDE, 0), self._reference(field), DIM)
        elif is_vector and isinstance(shown, list):
            self._vector(rect, field, form, name, shown)
        elif form.kind is Kind.SWITCH:
            self.switch(rect, field, name)
        elif form.kind is Kind.NUMBER:
            self._number(title, rect, field, form, name, as_yaml(shown))
        elif form.kind is Kind.TEXT and isinstance(shown, str):
            self._desk.entry(rect, name, unquoted(shown), lambda text: self._tuning.edit(field, scalar(text)))
        elif form.kind is Kind.COLOR and isinstance(color := _value(field), Color):
            self._color(rect, field, name, color, shown)
        else:
            self._desk.entry(rect, name, as_yaml(shown), lambda text: self._enter(field, text.strip() or "null"))
        if self._desk.refusal[0].partition(":")[0] == name:
            self._column.note(self._desk.refusal[1], ERROR)
        elif is_edited:
            for advice in restart_advice([field]):
                self._column.note(advice)

    def switch(self, rect: Rect, field: Field, name: str) -> None:
        GUI.SetNextControlName(name)
        if GUI.Toggle(cut(rect, rect.height)[0], is_on := _value(field) is True) != is_on:
            self._ask(field, name, spelled(not is_on))

    def _shown(self, field: Field, name: str) -> "Tree | None":
        """As it is written, for as long as the game has not changed it. None if it cannot be typed."""
        value, written = _value(field), self._tuning.written(field)
        if isinstance(value, Sized) and not isinstance(value, str) and len(value) > MOST_ITEMS:
            return None
        with suppress(UserError, TypeError, ValueError):  # A script may put anything in a field.
            present = spelled(value)
            if written and not isinstance(written, dict):
                if self._meanings.get(name, ("",))[0] != written:
                    self._meanings[name] = written, spelled(field.read(written))
                return written if self._meanings[name][1] == present else present
            return present
        return None

    def _reference(self, field: Field) -> str:
        written, value = self._tuning.written(field), _value(field)
        is_asset = written and value is not None and not hasattr(type(value), "gameObject")
        return unquoted(written) if is_asset and isinstance(written, str) else _described(field)

    def _number(self, title: Rect, rect: Rect, field: Field, form: Form, name: str, text: str) -> None:
        number = _as_number(text)
        if limits := form.slider:
            track, rect = cut(rect, -NUMBER_WIDTH)
            GUI.SetNextControlName(f"{name}:slider")
            if (slid := GUI.HorizontalSlider(track, number, limits.low, limits.high)) is not number:
                places = 0 if form.is_whole else 2 - math.floor(math.log10((limits.high - limits.low) or 1))
                if (slid := min(max(round(slid, places), limits.low), limits.high)) != number:
                    self._ask(field, name, spelled(slid))
        else:
            self._drag(title, name, number, form.is_whole, partial(self._enter, field))
        self._desk.entry(rect, name, text, partial(self._enter, field))

    def _vector(self, rect: Rect, field: Field, form: Form, name: str, parts: list[Tree]) -> None:
        def enter(index: int, text: str) -> None:
            now = self._shown(field, name)  # The game may have moved it while this was typed.
            whole = now if isinstance(now, list) and len(now) == len(parts) else parts
            self._tuning.edit(field, [*whole[:index], scalar(text.strip()), *whole[index + 1 :]], index)

        width = (rect.width + GAP) / len(parts)
        for index, (letter, text) in enumerate(zip(form.names, map(as_yaml, parts), strict=True)):
            title, box = cut(Rect(rect.x + index * width, rect.y, width - GAP, rect.height), LETTER_WIDTH)
            label(inset(title, 1, 0), letter, DIM)
            self._drag(title, f"{name}:{letter}", _as_number(text), False, partial(enter, index))
            self._desk.entry(box, f"{name}:{letter}", text, partial(enter, index))

    def _drag(self, rect: Rect, name: str, number: float, is_whole: bool, enter: Callable[[str], object]) -> None:
        """Dragging a number's name sideways changes it, by about a hundredth for each point."""
        touch = handle(rect, f"{name}:drag")
        if touch.hovered or touch.dragged_to:
            GUI.DrawRect(rect, "#ffffff14", borderRadius=4)
        if touch.began:
            self._grip = touch.began.position.x, number
        if touch.dragged_to and math.isfinite(start := self._grip[1]):
            points = (touch.dragged_to.x - self._grip[0]) / current_pass().scale
            step = 10.0 ** (math.floor(math.log10(max(abs(start), 10 * is_whole) or 1)) - 2)
            dragged = start + step * round(points * max(abs(start) / 100 / step, 1))
            dragged = round(dragged) if is_whole else round(dragged, 12)
            if dragged != number:
                self._desk.ask(partial(enter, as_yaml(spelled(dragged))), name)

    def _choice(self, rect: Rect, field: Field, form: Form, name: str, chosen: str) -> None:
        self._unfolder(rect, name)
        words, corner = cut(inset(rect, theme.FIELD_SIDE, 0), -LETTER_WIDTH)
        label(words, chosen)
        arrow(corner, points_down=True)
        for first in range(0, len(form.names) if self._unfolded == name else 0, CHOICES_ACROSS):
            row = self._column.row()
            width = (row.width + GAP) / CHOICES_ACROSS
            for at, choice in enumerate(form.names[first : first + CHOICES_ACROSS]):
                place = Rect(row.x + at * width, row.y, width - GAP, row.height)
                if button(place, unquoted(choice), is_on=choice.lower() == chosen.lower(), name=f"{name}:{choice}"):
                    self._unfolded = ""
                    self._ask(field, name, choice)

    def _color(self, rect: Rect, field: Field, name: str, color: Color, shown: Tree) -> None:
        swatch, box = cut(rect, NUMBER_WIDTH)
        self._unfolder(swatch, f"{name}:swatch")
        parts = [min(max(part, 0), 1) for part in color]
        GUI.DrawRect(inset(swatch, 2, 2), parts[:3], borderRadius=4)
        self._desk.entry(
            box, name, unquoted(shown) if isinstance(shown, str) else as_yaml(shown), partial(self._enter, field)
        )
        for index, channel in enumerate(("red", "green", "blue", "alpha") * (self._unfolded == f"{name}:swatch")):
            title, track = cut(Rect(rect.x, self._column.row().y, rect.width, rect.height), NUMBER_WIDTH)
            label(title, channel, DIM)
            GUI.SetNextControlName(f"{name}:{channel}")
            if abs((slid := GUI.HorizontalSlider(track, parts[index], 0, 1)) - parts[index]) > 0.5 / 255:
                channels = [*parts[:index], round(slid, 3), *parts[index + 1 :]]
                if isinstance(shown, list):  # The file gives numbers, and the other three keep their digits.
                    self._ask(field, name, [*shown[:index], spelled(channels[index]), *shown[index + 1 :]])
                else:
                    self._ask(field, name, spelled(Color.made_from(channels)))

    def _unfolder(self, rect: Rect, name: str) -> None:
        if button(rect, "", name=name):
            self._unfolded = "" if self._unfolded == name else name

    def _ask(self, field: Field, name: str, value: Tree) -> None:
        self._desk.ask(partial(self._tuning.edit, field, value), name)

    def _enter(self, field: Field, text: str) -> None:
        self._tuning.edit(field, tree_of(read_typed(text.strip(), Node(Path(), yaml.ScalarNode("", ""), field.name))))


def _value(field: Field) -> Any:
    try:
        return field.get()
    except Exception:  # It may be a property of the user's.
        return None


def _described(field: Field) -> str:
    value = _value(field)
    return value.plain_name if isinstance(value, GameObject) else _BRIEF.repr(value)


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


_BRIEF = reprlib.Repr()
_BRIEF.maxother = 80
