"""The transform and the fields of the selected object."""

from engine.gui import theme
from engine.live.inspector.field_rows import FieldRows
from engine.live.inspector.forms import forms_of
from engine.live.inspector.widgets import EDITED, ERROR, ROW, Column, Desk, cut, label
from engine.loading.editing.fields import Field
from engine.loading.editing.tuning import Tuning
from engine.maths.rect import Rect
from engine.objects.attachment import lifecycle_of
from engine.objects.game_object import GameObject
from engine.objects.lifecycle import Lifecycle

MADE_BY_A_SCRIPT = "A script made this, so edits to it cannot be saved."


class ObjectPanel:
    def __init__(self, tuning: Tuning, desk: Desk) -> None:
        self._tuning, self._column = tuning, Column()
        self._rows = FieldRows(tuning, desk, self._column)

    def draw(self, rect: Rect, owner: GameObject | None) -> None:
        self._column.begin(rect)
        if owner:
            is_saved = self._section(lifecycle_of(owner.transform), str(owner.name), "active", warns=True)
            for component in owner.component_list:
                if component is not owner.transform:
                    self._section(lifecycle_of(component), type(component).__name__, "enabled", warns=is_saved)
        else:
            self._column.note("Click an object in the picture or in the list below it.")
        self._column.end()

    def _section(self, lifecycle: Lifecycle, title: str, switch_name: str, *, warns: bool) -> bool:
        """Returns whether a file describes it."""
        switch, prefix = Field(lifecycle, switch_name), f"{lifecycle.serial}."
        box, words = cut(self._column.heading(), ROW)
        self._rows.switch(box, switch, prefix + switch_name)
        label(words, title, EDITED if self._tuning.is_edited(switch) else theme.TEXT)
        if not (is_saved := bool(self._tuning.origin(switch))) and warns:
            self._column.note(MADE_BY_A_SCRIPT, EDITED)
        try:
            forms = forms_of(type(lifecycle.component))
        except Exception as error:  # Annotations are the user's code.
            self._column.note(f"Its fields cannot be read: {error}.", ERROR)
        else:
            for name, form in forms.items():
                if name != switch_name:
                    self._rows.draw(Field(lifecycle, name), form, prefix + name)
        return is_saved
