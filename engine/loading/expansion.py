"""Works out what prefabs would expand to before any is expanded, so that too much is refused at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.loading import limits
from engine.loading.document import Node
from engine.loading.parsing import TOO_MANY_VALUES
from engine.loading.paths import read_existing_path

TOO_DEEP = f"prefabs lie within each other more than {limits.PREFAB_DEPTH} deep here."


@dataclass
class Extent:
    values: int = 0
    depth: int = 0
    """How many prefabs lie within each other below it."""


@dataclass(frozen=True)
class PrefabFile:
    path: Path
    root: Node
    extent: Extent


class Expansion:
    """It reads each prefab file once, however often that is used."""

    def __init__(self, read: Callable[[Path, Node | None], Node]) -> None:
        self._read = read
        self._files: dict[Path, PrefabFile] = {}
        self._reading: list[Path] = []
        self._scene = Extent()

    def admit(self, objects: list[Node]) -> None:
        """Counts them towards the scene's limits."""
        for node in objects:
            self._measure(node, self._scene)

    def prefab(self, path: Path, used_at: Node | None) -> PrefabFile:
        if (file := path.resolve()) not in self._files:
            if used_at and file in self._reading:
                chain = " > ".join(each.name for each in (*self._reading, file))
                raise used_at.error(f"a prefab cannot contain itself ({chain}). To spawn it, use a Prefab field.")
            if used_at and len(self._reading) == limits.PREFAB_DEPTH:
                raise used_at.error(TOO_DEEP)
            root, extent = self._read(path, used_at), Extent()
            self._reading.append(file)
            try:
                self._measure(root, extent)
            finally:
                self._reading.pop()
            self._files[file] = PrefabFile(file, root, extent)
        return self._files[file]

    def _measure(self, node: Node, total: Extent) -> None:
        total.values += node.count_values()
        for use in _prefabs_placed_by(node):
            within = self.prefab(read_existing_path(use), use).extent
            total.values, total.depth = total.values + within.values, max(total.depth, within.depth + 1)
            if total.values > limits.VALUES:
                raise use.error(f"with its prefabs written out, {TOO_MANY_VALUES}. Spawn them from a script.")
            if len(self._reading) + total.depth > limits.PREFAB_DEPTH:
                raise use.error(TOO_DEEP)


def _prefabs_placed_by(node: Node) -> Iterator[Node]:
    """What is malformed is passed over, for the planner to explain."""
    objects = [node]
    for each in objects:
        keys = {name: value for name, (_, value) in each.entries().items()} if each.is_mapping else {}
        if "prefab" in keys and not keys["prefab"].is_blank:
            yield keys["prefab"]
        if "children" in keys and keys["children"].is_list:
            objects += keys["children"].items()
