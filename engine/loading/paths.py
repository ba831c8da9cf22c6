"""Paths as people write them, on whichever system."""

import os
from pathlib import Path

from engine.base.errors import suggest
from engine.base.reads import note_read
from engine.base.spelling import composed
from engine.base.watched import note_file
from engine.loading.document import Node
from engine.loading.parsing import BACKSLASH_ADVICE

LONGEST_PATH = 4096
HUB = "hf://"
"""A path that begins so is handed on as it is, for `sentis` to download."""

named: list[tuple[Node, Path]] | None = None
"""While a game is being built, each path that a file names is added here."""
moved: dict[tuple[Path, str], Path] = {}
"""In a built game, where each of those is now, by the folder of the file that names it and by its spelling there."""


def locate(folder: Path, written: str) -> Path:
    """Either slash will do, and an accent may be stored on the disk in another form than it is written in."""
    path = folder / os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (Path's raises for ~draft.png)
    if written.isascii() or _exists(path):
        return path
    found = Path()
    for part in path.parts:
        twins = (each for each in _entries(found) if composed(each.name) == composed(part))
        found = found / part if _exists(found / part) else next(twins, found / part)
    return found


def read_path(node: Node) -> Path:
    if not 0 < len(text := node.text("a path")) <= LONGEST_PATH:
        raise node.mismatch("a path")
    if any(character < " " or character in "\x85\u2028\u2029" for character in text.removesuffix("\n")):
        raise node.mismatch("a path", f"{BACKSLASH_ADVICE}.")
    is_moved = moved and (key := (node.file.parent.resolve(), text)) in moved
    return moved[key] if is_moved else _heard(node, locate(node.file.parent, text))


def hub_path(node: Node) -> Path | None:
    return _heard(node, Path(node.text())) if node.is_text and node.text().startswith(HUB) else None


def read_script_path(node: Node) -> Path:
    """It counts as read, since the script may give it to a library that opens files where Python cannot see."""
    if on_hub := hub_path(node):
        return on_hub
    note_read(path := read_path(node))
    return path


def read_existing_path(node: Node) -> Path:
    if hub_path(node):
        raise node.error(f"{node.quoted()} is on the hub, where only models are read. Download it, and name the file.")
    if _exists(path := read_path(node)):
        return path
    note_file(path)  # So that live editing tries again once it is there.
    missing = next((part for part in (path, *path.parents) if _exists(part.parent)), path)
    names = (each.name for each in _entries(missing.parent))
    neighbours = [name for name in names if name.lower().endswith(missing.suffix.lower()) and not name.startswith(".")]
    advice = suggest(missing.name, neighbours) if neighbours else "Paths are relative to the file they stand in."
    raise node.error(f"{node.quoted()} was not found in {node.file.parent.resolve()}. {advice}")


def _heard(node: Node, path: Path) -> Path:
    if named is not None:
        named.append((node, path))
    return path


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path's raises for a name that is too long)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []
