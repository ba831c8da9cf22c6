"""YAML as nodes that know their line. Scalars stay text, so that the field decides what `no` or `007` means."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import yaml

from engine.base.errors import UserError, suggest
from engine.base.spelling import composed
from engine.base.watched import note_file
from engine.loading import limits
from engine.loading.parsing import ParseError, decode, parse

NULL_TAG = "tag:yaml.org,2002:null"
MERGE_TAG = "tag:yaml.org,2002:merge"
UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""What would steer a terminal, or turn the rest of a line round."""
LOST_TO_A_COMMENT = re.compile(r" *#\S")
LONGEST_QUOTE = 200
DECIMAL_ADVICE = "Write decimals with a point, not a comma."


class SceneError(UserError):
    """A mistake in a scene. Its message begins with the file and line."""

    def __init__(self, message: str) -> None:
        super().__init__(_printable(message))


@dataclass(frozen=True)
class Node:
    file: Path
    raw: yaml.Node
    label: str = ""
    """Stands for the file and line, where the text came from no file."""

    @property
    def line(self) -> int:
        return int(self.raw.start_mark.line) + 1

    @property
    def is_empty(self) -> bool:
        return self.raw.tag == NULL_TAG

    @property
    def is_blank(self) -> bool:
        """Whether a file has nothing at all here, not even `null`."""
        if self.label or not self.is_empty or self.raw.value:
            return False
        return not LOST_TO_A_COMMENT.match(str(self.raw.end_mark.buffer), self.raw.end_mark.index)

    @property
    def source(self) -> str:
        """As it is written."""
        start, end = self.raw.start_mark, self.raw.end_mark
        return str(start.buffer)[start.index : end.index] if start else ""

    @property
    def place(self) -> str:
        return self.label or f"{self.file}:{self.line}"

    @property
    def is_text(self) -> bool:
        return isinstance(self.raw, yaml.ScalarNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, yaml.SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.raw, yaml.MappingNode)

    def error(self, message: str) -> SceneError:
        return SceneError(f"{self.place}: {message}")

    def warn(self, message: str) -> None:
        """For what has a meaning, though perhaps not the one that was meant."""
        warnings.warn_explicit(_printable(message), RuntimeWarning, _printable(str(self.file)), self.line)

    def mismatch(self, expected: str, advice: str = "") -> SceneError:
        return self.error(f"expected {expected}, not {self.quoted()}. {advice}".rstrip())

    def quoted(self) -> str:
        if isinstance(self.raw, yaml.ScalarNode):
            return quote(self.raw.value) if self.raw.value or not self.is_empty else "an empty value"
        return quote(" ".join(self.source.split()), 60)

    def text(self, expected: str = "text") -> str:
        if not isinstance(self.raw, yaml.ScalarNode):
            raise self.mismatch(expected, "Put it in quotes." if expected in ("text", "a name") else "")
        return str(self.raw.value)

    def count_values(self) -> int:
        count, waiting = 0, [self.raw]
        while waiting:
            count, raw = count + 1, waiting.pop()
            if isinstance(raw, yaml.CollectionNode):
                waiting += chain.from_iterable(raw.value) if isinstance(raw, yaml.MappingNode) else raw.value
        return count

    def items(self, expected: str = "a list") -> list["Node"]:
        if self.is_empty:
            return []
        if not self.is_list:
            raise self.mismatch(expected, "Write it in [brackets], or begin each item with '- '.")
        return [Node(self.file, item, self.label) for item in self.raw.value]

    def entries(self, expected: str = "`name: value` pairs") -> dict[str, tuple["Node", "Node"]]:
        """Each key's text, with the nodes of the key and of its value."""
        if self.is_empty:
            return {}
        if not self.is_mapping:
            raise self.mismatch(expected)
        sources: list[Node] = []
        own: dict[str, tuple[Node, Node]] = {}
        for raw_key, raw_value in self.raw.value:
            key, value = Node(self.file, raw_key, self.label), Node(self.file, raw_value, self.label)
            if raw_key.tag == MERGE_TAG:
                sources += value.items() if value.is_list else [value]
            elif (name := composed(key.text("a name"))) in own:
                raise key.error(
                    f"{key.quoted()} is given twice, first on line {own[name][0].line}. Remove one of them."
                )
            elif name.isdigit() and value.is_empty and re.fullmatch(r"\d,", key.written_before(2)):
                raise key.error(f"a comma cuts {key.quoted()} off from the number before it. {DECIMAL_ADVICE}")
            else:
                own[name] = key, value
        merged: dict[str, tuple[Node, Node]] = {}
        for source in reversed(sources):
            merged |= source.entries("`name: value` pairs to merge, such as *defaults")
        return merged | own

    def keys_among(self, known: Collection[str], owner: str, noun: str = "key") -> dict[str, "Node"]:
        """The values by key, once every key is known to be one of `known`."""
        entries = self.entries(f"`{noun}: value` pairs for {owner}")
        for name, (key, value) in entries.items():
            if name not in known:
                raise key.unknown(value, known, owner, noun)
        return {name: value for name, (_, value) in entries.items()}

    def unknown(self, value: "Node", known: Collection[str], owner: str, noun: str) -> SceneError:
        """The error for this node as a key."""
        name = self.text()
        if re.match(r"\w+[:=\uff1a]", name):
            advice = "Write a plain colon and a space after the name."
        elif value.is_empty and value.written_before(1) != ":" and self.written_before(2).strip().endswith(","):
            advice = suggest(name, known, "In {braces} a comma ends a value, so put one that holds a comma in quotes.")
        else:
            advice = suggest(name, known)
        return self.error(f"{owner} has no {noun} {self.quoted()}. {advice}")

    def written_before(self, length: int) -> str:
        mark = self.raw.start_mark
        return str(mark.buffer)[max(mark.index - length, 0) : mark.index] if mark else ""


def quote(text: str, longest: int = LONGEST_QUOTE) -> str:
    return repr(text if len(text) <= longest else f"{text[: longest - 3]}...")


@contextmanager
def refusing_endless_nesting(path: Path) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise SceneError(f"{path}: the file nests too deeply. Does an alias contain itself?") from None


def read_document(path: Path, what: str = "scene", beginning: str = "`objects:`", text: str | None = None) -> Node:
    """`text` stands for the file's contents."""
    try:
        root = parse(decode(_content(path, what)) if text is None else text)
    except OSError as error:
        raise SceneError(f"{path}: the {what} could not be read ({error.strerror}).") from None
    except ParseError as error:
        raise SceneError(f"{path}:{error.line}: {error.problem}.\n{error.snippet or ''}".rstrip()) from None
    if root is None:
        raise SceneError(f"{path}:1: the {what} is empty. Begin with {beginning}.")
    return Node(path, root)


def _content(path: Path, what: str) -> bytes:
    note_file(path)
    with path.open("rb") as file:
        content = file.read(limits.FILE_BYTES + 1)
    if len(content) > limits.FILE_BYTES:
        advice = "Keep bulky data in a file that a field names"
        raise SceneError(f"{path}: a {what} may be at most {limits.FILE_BYTES // 2**20} MiB. {advice}.")
    return content


def _printable(message: str) -> str:
    return UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], message)
