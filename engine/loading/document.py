"""YAML as nodes that know their line. Scalars stay text, so that the field decides what `no` or `007` means."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from engine.errors import UserError, suggest
from engine.watched import note_file

NULL_TAG = "tag:yaml.org,2002:null"
MERGE_TAG = "tag:yaml.org,2002:merge"
COLOUR_AS_COMMENT = re.compile(r"(?<=[-:\[,]) +(#(?:[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8}))(?= *[,}\]#\r\n\0])", re.I)


class SceneError(UserError):
    """A mistake in a scene. Its message begins with the file and line."""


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

    def mismatch(self, expected: str, advice: str = "") -> SceneError:
        return self.error(f"expected {expected}, not {self.quoted()}. {advice}".rstrip())

    def quoted(self) -> str:
        if isinstance(self.raw, yaml.ScalarNode):
            return repr(self.raw.value) if self.raw.value or not self.is_empty else "an empty value"
        start, end = self.raw.start_mark, self.raw.end_mark
        source = " ".join(str(start.buffer)[start.pointer : end.pointer].split())
        return repr(source if len(source) <= 60 else f"{source[:57]}...")

    def text(self, expected: str = "text") -> str:
        if not isinstance(self.raw, yaml.ScalarNode):
            raise self.mismatch(expected)
        return str(self.raw.value)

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
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for raw_key, raw_value in self.raw.value:
            key, value = Node(self.file, raw_key, self.label), Node(self.file, raw_value, self.label)
            if raw_key.tag == MERGE_TAG:
                for source in value.items() if value.is_list else [value]:
                    merged = source.entries() | merged
            elif (name := key.text("a name")) in own:
                raise key.error(f"{name!r} is given twice, first on line {own[name][0].line}. Remove one of them.")
            else:
                own[name] = key, value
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
        split_number = name.isdigit() and value.is_empty
        advice = "Write decimals with a point, not a comma." if split_number else suggest(name, known)
        return self.error(f"{owner} has no {noun} {name!r}. {advice}")


class _Loader(yaml.SafeLoader):
    def scan_to_next_token(self) -> None:
        if colour := COLOUR_AS_COMMENT.match(self.buffer, self.pointer):
            problem = f'YAML reads {colour[1]} as a comment. Put the colour in quotes: "{colour[1]}"'
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        super().scan_to_next_token()


@contextmanager
def refusing_endless_nesting(path: Path) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise SceneError(f"{path}: the file nests too deeply. Does an alias contain itself?") from None


def read_document(path: Path, what: str = "scene", beginning: str = "`objects:`") -> Node:
    note_file(path)
    try:
        root = yaml.compose(path.read_bytes(), _Loader)
    except OSError as error:
        raise SceneError(f"{path}: the {what} could not be read ({error.strerror}).") from None
    except yaml.MarkedYAMLError as error:
        raise SceneError(_explain(path, error)) from None
    except yaml.reader.ReaderError as error:
        raise SceneError(f"{path}: this is not YAML text ({error.reason}). Save the {what} as UTF-8.") from None
    if root is None:
        raise SceneError(f"{path}:1: the {what} is empty. Begin with {beginning}.")
    return Node(path, root)


def _explain(path: Path, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark or error.context_mark
    assert mark is not None
    problem = "YAML allows no tab here. Use spaces" if "'\\t'" in str(error.problem) else error.problem
    if "\xa0" in str(mark.buffer)[: mark.pointer]:
        problem = f"{problem}. Replace the no-break spaces (U+00A0) up to here with plain ones"
    if error.context_mark and error.context_mark.line != mark.line:
        problem = f"{problem} ({error.context} that begins on line {error.context_mark.line + 1})"
    return f"{path}:{mark.line + 1}: {problem}.\n{mark.get_snippet()}"
