"""Keeps siblings sorted by rank, so that finding or removing one among thousands takes no search.

Nothing walks the hierarchy by recursion, as a script may nest objects deeper than Python's stack allows.
"""

from bisect import bisect_left
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.objects.transform import Transform

serials = count(1)
"""From 1, as a 0 in a rank puts an object's components before its children."""


def siblings_of(transform: "Transform") -> list["Transform"]:
    parent = transform._parent
    return transform._lifecycle.owner._world.roots if parent is None else parent._children


def index_of(transform: "Transform") -> int:
    return bisect_left(siblings_of(transform), transform._rank, key=attrgetter("_rank"))


def detach(transform: "Transform") -> None:
    del siblings_of(transform)[index_of(transform)]


def attach(transform: "Transform", parent: "Transform | None") -> None:
    """Makes a new or detached transform the last of its siblings."""
    transform._parent = parent
    siblings_of(transform).append(transform)
    _rank(transform, next(serials))


def move_to_index(transform: "Transform", index: int) -> None:
    siblings = siblings_of(transform)
    detach(transform)
    siblings.insert(index, transform)
    for sibling in siblings[min(index, len(siblings) - 1) :]:
        _rank(sibling, next(serials))


def _rank(transform: "Transform", serial: int) -> None:
    waiting = [(transform, serial)]
    while waiting:
        transform, serial = waiting.pop()
        parent = transform._parent
        transform._rank = (serial,) if parent is None else (*parent._rank, serial)
        for component in transform._lifecycle.owner._components:
            component._lifecycle.relist()
        waiting += [(child, child._rank[-1]) for child in transform._children]
