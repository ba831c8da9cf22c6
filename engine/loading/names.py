"""Finds objects by the endings of their paths: "Sail", "Boat/Sail" and "/Boat/Sail"."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.base.spelling import composed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Step:
    """The last name of a path."""

    name: str
    above: "Step | None"


TOP = Step("", None)


class Names(Generic[T]):
    """Endings of a length are listed only once one is asked for, as a deep object has many."""

    def __init__(self) -> None:
        self._named: list[tuple[Step, T]] = []
        self._by_slashes: dict[int, dict[str, list[T]]] = {}

    def add(self, name: str, above: Step, thing: T) -> Step:
        self._named.append((step := Step(composed(name), above), thing))
        self._by_slashes.clear()
        return step

    def at(self, path: str) -> list[T]:
        return self.like(path).get(composed(path), [])

    def values(self) -> Iterable[list[T]]:
        """Everything, with namesakes together."""
        return self.like("").values()

    def like(self, path: str) -> dict[str, list[T]]:
        """All the endings with as many slashes as this one."""
        if (slashes := path.count("/")) not in self._by_slashes:
            endings = self._by_slashes[slashes] = {}
            for step, thing in self._named:
                endings.setdefault(_ending(step, slashes), []).append(thing)
        return self._by_slashes[slashes]


def _ending(step: Step, slashes: int) -> str:
    ending = step.name
    while ending.count("/") < slashes and step.above:
        step = step.above
        ending = f"{step.name}/{ending}"
    return ending
