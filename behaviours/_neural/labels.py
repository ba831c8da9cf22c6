"""The names of a model's classes."""

import ast
import codecs
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

METADATA_KEYS = ("names", "labels", "classes", "class_names", "id2label")


class LabelFile(list[str]):
    """A text file with one label on each line, or a JSON list or dict of them."""

    @classmethod
    def Load(cls, path: str | Path) -> "LabelFile":
        content = Path(path).read_bytes()
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = content.decode("utf-16" if is_wide else "utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", "replace")
        if text.lstrip().startswith(("[", "{")) and (listed := _parsed(text)):
            return cls(listed)
        # A blank line further up still stands for its class, or all after it would get the wrong name.
        return cls(line.strip() for line in re.split(r"\r\n?|\n", text.rstrip()))


class Labels:
    def __init__(self, given: Sequence[str] | None, metadata: Mapping[str, str]) -> None:
        self._are_given = bool(given)
        stored = (_parsed(text) for key, text in metadata.items() if key.lower() in METADATA_KEYS)
        self.names = list(given or next(filter(None, stored), []))

    def of(self, classes: int | None, background: int | None = None) -> list[str]:
        """The names by class index, for a model with this many classes. They may leave out a background."""
        if classes in (None, len(self.names)):
            return self.names
        if background is not None and classes == len(self.names) + 1:
            return [*self.names[:background], "", *self.names[background:]]
        if self._are_given:
            raise ValueError(
                f"labels has {len(self.names)} name(s), but the model scores {classes} classes. Give one for each, "
                "in the model's order."
            )
        return []


def name_of(index: int, names: Sequence[str]) -> str:
    return (names[index] if 0 <= index < len(names) else "") or str(index)


def _parsed(text: str) -> list[str]:
    """A list or a dict by index, in Python or JSON, or else names between line breaks or commas."""
    if not text.lstrip().startswith(("[", "{")):
        return [name.strip() for name in text.strip().split("\n" if "\n" in text.strip() else ",") if text.strip()]
    try:
        listed = ast.literal_eval(text.strip())
        if isinstance(listed, dict):
            by_index = {int(index): name for index, name in listed.items()}
            listed = [by_index[index] for index in range(len(by_index))]
    except (SyntaxError, ValueError, TypeError, KeyError):
        return []
    return [str(name[-1] if isinstance(name, list) and name else name) for name in listed]  # Keras's: [id, name].
