"""Keeps siblings sorted by rank, so that finding or removing one among thousands takes no search.

Nothing walks the hierarchy by recursion, as a script may nest objects deeper than Python's stack allows.
"""

from bisect import bisect_left
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING

from engine.objects.attachment import lifecycle_of

if TYPE_CHECKING:
    from engine.objects.transform import Transform

serials = count(1)
"""From 1, as a 0 in a rank puts an object's components before its children."""


def siblings_of(transform: "Transform") -> list["Transform"]:
    parent = transform.parent_link
    return lifecycle_of(transform).owner.home_world.roots if parent is None else parent.child_list


def index_of(transform: "Transform") -> int:
    return bisect_left(siblings_of(transform), transform.order_rank, key=attrgetter("order_rank"))


def detach(transform: "Transform") -> None:
    del siblings_of(transform)[index_of(transform)]


def attach(transform: "Transform", parent: "Transform | None") -> None:
    """Makes a new or detached transform the last of its siblings."""
    transform.parent_link = parent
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
        parent = transform.parent_link
        transform.order_rank = (serial,) if parent is None else (*parent.order_rank, serial)
        for component in lifecycle_of(transform).owner.component_list:
            lifecycle_of(component).relist()
        waiting += [(child, child.order_rank[-1]) for child in transform.child_list]
