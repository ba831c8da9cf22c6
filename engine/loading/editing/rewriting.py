"""Makes a YAML text say something else, by changing as few of its characters as it can."""

import re
from collections.abc import Iterator
from itertools import chain, product, takewhile
from typing import NamedTuple

import yaml

from engine.base.spelling import composed
from engine.loading.document import MERGE_TAG, Node
from engine.loading.editing.trees import Tree, as_yaml, in_quotes, scalar, tree_of, unquoted
from engine.loading.parsing import LINE_BREAK, alias_span

ANCHOR_AND_TAG = re.compile(r"(?:[&!][^\s,\]}]*(?:\s+(?:#.*)?)*)*")
REST_OF_LINE = re.compile(r"[^\r\n]*")
SPACE, COMMENT = re.compile(r"\s*"), re.compile(r"(?<=\s)#[^\r\n]*")
CODECS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def text_of(root: Node) -> str:
    return str(root.raw.start_mark.buffer).removesuffix("\0")


def encoded_like(content: bytes, old: str, new: str) -> bytes:
    """`content` is `old` as it was stored."""
    forms = product(("", "\ufeff"), CODECS)
    return next((mark + new).encode(codec) for mark, codec in forms if (mark + old).encode(codec) == content)


def rewritten(root: Node, wanted: Tree) -> str | None:
    """None if it says that already.

    A change within an anchor reaches its aliases too. Rewriting the result gives them back their own values.
    """
    if (present := tree_of(root)) == wanted:
        return None
    text, pieces, done = text_of(root), list[str](), 0
    for start, end, new in sorted(_Rewriter(text).splices(root, present, wanted), key=lambda each: each[:2]):
        pieces += text[done:start], new
        done = end
    return "".join(pieces) + text[done:]


class _Rewriter:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_break = found[0] if (found := LINE_BREAK.search(text)) else "\n"

    def splices(self, node: Node, present: Tree, wanted: Tree, *, in_list: bool = False) -> Iterator[Splice]:
        if present == wanted:
            return
        alias = alias_span(node.raw)
        if isinstance(present, dict) and isinstance(wanted, dict) and present:
            changed = {key: value for key, value in wanted.items() if present.get(key) != value}
            if alias and present.keys() <= wanted.keys() and len(changed) < len(wanted):
                yield Splice(*alias, f"{{<<: {self._text[slice(*alias)]}, {as_yaml(changed)[1:]}")
                return
            if not alias and (own := _own_entries(node)).keys() <= wanted.keys():
                yield from self._in_mapping(node, own, present, wanted)
                return
        elif isinstance(present, list) and isinstance(wanted, list) and present and wanted and not alias:
            yield from self._in_list(node, present, wanted)
            return
        yield self._replacement(node, wanted, in_list=in_list)

    def _in_mapping(
        self, node: Node, own: dict[str, Node], present: dict[str, Tree], wanted: dict[str, Tree]
    ) -> Iterator[Splice]:
        pairs = [(Node(node.file, key), Node(node.file, value)) for key, value in node.raw.value]
        for key, value in own.items():
            yield from self.splices(value, present[key], wanted[key])
        inherited = {key: value for key, value in wanted.items() if key not in own}
        if present.keys() - wanted.keys():  # No key of its own could hide what `<<` now brings.
            yield from (self._replacement(value, inherited) for key, value in pairs if key.raw.tag == MERGE_TAG)
        elif added := [f"{scalar(key)}: {as_yaml(new)}" for key, new in inherited.items() if present.get(key) != new]:
            short = list(takewhile(lambda pair: self._is_one_line(*pair), pairs)) if not _is_flow(node) else []
            yield (addition := self._addition(node, (short or pairs)[-1][1], added))
            if _is_flow(node) and (start := self._start(node)) == self._start(pairs[0][0]):  # As in [key: value].
                yield from (Splice(start, start, "{"), addition._replace(text="}"))

    def _in_list(self, node: Node, present: list[Tree], wanted: list[Tree]) -> Iterator[Splice]:
        """Items come or go at one place, which is before the longest ending that stays."""
        items, kept = node.items(), min(len(present), len(wanted))
        cut = kept - sum(1 for _ in takewhile(lambda at: present[~at] == wanted[~at], range(kept)))
        if not cut and not _is_flow(node):
            start, count = self._start(node), len(present) - kept
            end = _end_of_match(SPACE, self._text, self._after(node, items[count - 1])) if count else start
            lines = (f"- {as_yaml(item, in_list=True)}{self._new_line(start)}" for item in wanted[:-kept])
            yield Splice(start, end, "".join(lines))
            return
        cut = max(cut, 1)
        for at in range(cut):
            yield from self.splices(items[at], present[at], wanted[at], in_list=True)
        if added := wanted[cut : cut + len(wanted) - kept]:
            dash = "" if _is_flow(node) else "- "
            yield self._addition(node, items[cut - 1], [dash + as_yaml(item, in_list=True) for item in added])
        elif gone := items[cut : cut + len(present) - kept]:
            yield Splice(self._after(node, items[cut - 1]), self._after(node, gone[-1]), "")

    def _replacement(self, node: Node, wanted: Tree, *, in_list: bool = False) -> Splice:
        start, end, text = self._start(node), self._end(node), as_yaml(wanted, in_list=in_list)
        style = None if alias_span(node.raw) else getattr(node.raw, "style", None)
        if style in ("'", '"') and isinstance(wanted, str) and wanted.lower() not in ("", "~", "null"):
            plain = unquoted(wanted)
            text = "'{}'".format(plain.replace("'", "''")) if style == "'" and plain.isprintable() else in_quotes(plain)
        elif style in ("|", ">"):  # A comment may follow its first character.
            text += REST_OF_LINE.findall(self._text[start:end].lstrip("|>+-0123456789"))[0]
        elif start >= end:
            start, text = end, f" {text}"
        elif not node.is_text:
            indent = "  " * (self._text[start] == "-")  # Its dashes may stand level with its key.
            comments = "".join(f" {each}{self._new_line(start)}" for each in self._comments(node, start, end))
            text = comments + indent + text
        return Splice(start, end, text)

    def _comments(self, node: Node, start: int, end: int) -> Iterator[str]:
        """Those between its scalars."""
        if isinstance(node.raw, yaml.CollectionNode) and not alias_span(node.raw):
            for raw in chain.from_iterable(node.raw.value) if node.is_mapping else node.raw.value:
                part = Node(node.file, raw)
                yield from COMMENT.findall(self._text, start, self._start(part))
                yield from self._comments(part, self._start(part), start := self._end(part))
            yield from COMMENT.findall(self._text, start, end)

    def _new_line(self, start: int) -> str:
        """It is indented as far as that place."""
        return self._line_break + " " * (start - max(self._text.rfind(each, 0, start) for each in "\r\n") - 1)

    def _addition(self, parent: Node, last: Node, entries: list[str]) -> Splice:
        between = ", " if _is_flow(parent) else self._new_line(self._start(parent))
        at = self._after(parent, last)
        return Splice(at, at, "".join(between + entry for entry in entries))

    def _after(self, parent: Node, child: Node) -> int:
        """In block style, that is after the comment on its last line."""
        end = self._end(child)
        return end if _is_flow(parent) else _end_of_match(REST_OF_LINE, self._text, end)

    def _is_one_line(self, key: Node, value: Node) -> bool:
        return not LINE_BREAK.search(self._text, self._start(key), self._end(value))

    def _start(self, node: Node) -> int:
        alias = alias_span(node.raw)
        return alias[0] if alias else _end_of_match(ANCHOR_AND_TAG, self._text, node.raw.start_mark.index)

    def _end(self, node: Node) -> int:
        """PyYAML ends a block where the next thing begins."""
        if alias := alias_span(node.raw):
            return alias[1]
        if isinstance(node.raw, yaml.CollectionNode) and self._text[self._start(node)] not in "[{":
            last = node.raw.value[-1]
            return self._end(Node(node.file, last[1] if node.is_mapping else last))
        return node.raw.start_mark.index + len(node.source.rstrip("\r\n "))


def _own_entries(node: Node) -> dict[str, Node]:
    return {composed(key.value): Node(node.file, value) for key, value in node.raw.value if key.tag != MERGE_TAG}


def _is_flow(node: Node) -> bool:
    return bool(getattr(node.raw, "flow_style", False))


def _end_of_match(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
