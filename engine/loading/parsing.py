"""From bytes to PyYAML's nodes, within the limits. Whatever is wrong raises a ParseError that knows its line."""

import re
from copy import copy
from dataclasses import dataclass, replace
from json import detect_encoding
from typing import Any

import yaml

from engine.loading import limits

COLOUR_AS_COMMENT = re.compile(r"(?<=[-:\[,]) *(#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8}))(?= *[,}\]#\r\n\0])", re.I)
LINE_BREAK = re.compile(r"\r\n?|\n")
BACKSLASH_ADVICE = "In double quotes a backslash begins an escape. Write a path with /, or in single quotes"
TOO_MANY_VALUES = f"this makes more than {limits.VALUES:,} values"

CLEARER = {
    "escape": f"{{}}. {BACKSLASH_ADVICE}",
    "'\\t'": "YAML allows no tab here. Use spaces",
    "character '`'": "a backtick begins no YAML. Remove the ``` lines of pasted text, or put the value in quotes",
    "cannot start any token": "{}. If it is text, put it in quotes",
    "another document": "a second document begins here, and a file holds only one. Remove the `---`",
    "mapping values are not": "{}. Line the key up with its neighbours, or put text that holds ': ' in quotes",
    "expected <block end>": "this does not fit the lines above it. Check its indentation, and any quotes and brackets",
}
"""By a part of PyYAML's own message, which goes in the braces."""


class ParseError(Exception):
    def __init__(self, line: int, problem: str, snippet: str | None = None) -> None:
        self.line, self.problem, self.snippet = line, problem, snippet


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, which YAML tells apart as JSON does."""
    try:
        return content.decode(detect_encoding(content))
    except UnicodeDecodeError as error:
        line = _last_line(error.object[: error.start].decode(error.encoding, "replace"))
        byte = f"byte {error.object[error.start]:#04x} is not {error.encoding.upper()}"
        raise ParseError(
            line, f"{byte}, as in a legacy code page such as Windows-1252. Save the file as UTF-8"
        ) from None


def parse(text: str) -> yaml.Node | None:
    """None if the text holds nothing."""
    try:
        return _Composer(text).root()
    except yaml.MarkedYAMLError as error:
        raise _explained(error) from None
    except yaml.reader.ReaderError as error:
        problem = f"YAML text cannot hold the control character U+{error.character:04X}. Remove it"
        raise ParseError(_last_line(text[: error.position]), problem) from None


def alias_span(node: yaml.Node) -> tuple[int, int] | None:
    """Where the `*name` stands that gave this node. Its own marks are those of the anchor."""
    return vars(node).get("alias")


@dataclass
class _Branch:
    """A node, and its size with every alias written out."""

    node: yaml.Node
    values: int = 1
    height: int = 0
    is_open: bool = False


class _Composer(yaml.SafeLoader):
    """PyYAML's own recurses, and lets a few lines of aliases stand for billions of values or for an endless nest."""

    def root(self) -> yaml.Node | None:
        try:
            return self.get_single_node()
        except (ValueError, OverflowError):  # The scanner leaves "\U99999999" to chr().
            raise self._error("there is no such character or number", self.get_mark()) from None

    def scan_to_next_token(self) -> None:
        if colour := COLOUR_AS_COMMENT.match(self.buffer, self.pointer):
            problem = f'YAML reads {colour[1]} as a comment. Put the colour in quotes: "{colour[1]}"'
            raise self._error(problem, self.get_mark())
        super().scan_to_next_token()

    def compose_node(self, parent: object, index: object) -> yaml.Node:
        anchors: dict[str, _Branch] = {}
        around: list[_Branch] = []
        values = 0
        while True:
            event = self.get_event()  # type: ignore[no-untyped-call]
            if isinstance(event, yaml.CollectionEndEvent):
                branch = self._close(around.pop(), event)
            else:
                branch = (
                    self._alias(event, anchors) if isinstance(event, yaml.AliasEvent) else self._new(event, anchors)
                )
                if (values := values + branch.values) > limits.VALUES:
                    raise self._error(f"with its aliases written out, {TOO_MANY_VALUES}", event.start_mark)
                if len(around) + branch.height > limits.NESTING:
                    raise self._error(f"lists and mappings nest more than {limits.NESTING} deep", event.start_mark)
            if branch.is_open:
                around.append(branch)
            elif around:
                around[-1].node.value.append(branch.node)
                around[-1].values += branch.values
                around[-1].height = max(around[-1].height, branch.height + 1)
            else:
                return branch.node

    def _alias(self, event: Any, anchors: dict[str, _Branch]) -> _Branch:
        if not (branch := anchors.get(event.anchor)):
            problem = f"the alias *{event.anchor} has no &{event.anchor} above it. If it is text, put it in quotes"
            raise self._error(problem, event.start_mark)
        if branch.is_open:
            raise self._error(f"the alias *{event.anchor} stands inside what it names", event.start_mark)
        vars(node := copy(branch.node))["alias"] = event.start_mark.index, event.end_mark.index
        return replace(branch, node=node)

    def _new(self, event: Any, anchors: dict[str, _Branch]) -> _Branch:
        if isinstance(event, yaml.ScalarEvent):
            branch = _Branch(self._scalar(event))
        else:
            kind = yaml.SequenceNode if isinstance(event, yaml.SequenceStartEvent) else yaml.MappingNode
            branch = _Branch(
                kind(event.tag or "", [], event.start_mark, None, event.flow_style), height=1, is_open=True
            )
        if first := anchors.get(event.anchor):
            problem = f"&{event.anchor} is given twice, first on line {first.node.start_mark.line + 1}. Rename one"
            raise self._error(problem, event.start_mark)
        if event.anchor:
            anchors[event.anchor] = branch
        return branch

    def _scalar(self, event: Any) -> yaml.ScalarNode:
        text = event.value
        if event.style == '"':  # JSON writers spell an emoji as two escapes.
            try:
                text = text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise self._error("an escape here is only half of a character", event.start_mark) from None
        if event.tag and event.tag.startswith("!") and not (text or event.style):
            raise self._error(f"YAML reads {event.tag!r} as a tag. Put it in quotes", event.start_mark)
        tag = event.tag or self.resolve(yaml.ScalarNode, text, event.implicit)  # type: ignore[no-untyped-call]
        return yaml.ScalarNode(tag, text, event.start_mark, event.end_mark, event.style)

    @staticmethod
    def _close(branch: _Branch, event: Any) -> _Branch:
        node = branch.node
        node.end_mark, branch.is_open = event.end_mark, False
        if isinstance(node, yaml.MappingNode):
            node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
        return branch

    @staticmethod
    def _error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _last_line(text: str) -> int:
    return len(LINE_BREAK.findall(text)) + 1


def _explained(error: yaml.MarkedYAMLError) -> ParseError:
    mark = error.problem_mark or error.context_mark
    assert mark is not None
    said = str(error.problem)
    problem = next((clearer.format(said) for sign, clearer in CLEARER.items() if sign in said), said)
    if "\xa0" in str(mark.buffer)[: mark.index]:
        problem = f"{problem}. Replace the no-break spaces (U+00A0) up to here with plain ones"
    if error.context_mark and error.context_mark.line != mark.line and str(error.context).startswith("while"):
        problem = f"{problem} ({error.context} that begins on line {error.context_mark.line + 1})"
    return ParseError(mark.line + 1, problem, mark.get_snippet())
