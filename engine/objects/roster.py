"""Lists of running components in depth-first order, which a change mends rather than rebuilds."""

from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

if TYPE_CHECKING:
    from engine.objects.lifecycle import Lifecycle

T = TypeVar("T")

Rank: TypeAlias = tuple[int, ...]
"""Sorts as a depth-first walk would, and stays the same while others come and go."""

MOST_MENDS = 500
"""Each shifts the list, so past this many it is quicker to sort anew."""


class Roster(Generic[T]):
    def __init__(self, running: "dict[Rank, Lifecycle]", entry_for: "Callable[[Lifecycle], T | None]") -> None:
        """`entry_for` gives None for a component that does not belong."""
        self._running, self._entry_for = running, entry_for
        self._ranks: list[Rank] = []
        self._entries: list[T] = []
        self.members: list[Lifecycle] = []
        """Whose the latest `entries` are, in the same order."""
        self._changed: set[Rank] | None = None
        """None when it must be made anew."""

    def note(self, rank: Rank) -> None:
        if self._changed is not None:
            self._changed.add(rank)
            if len(self._changed) > MOST_MENDS:
                self._changed = None

    def entries(self) -> list[T]:
        """A list never changes once it is returned, so a pass may go on over it while objects come and go."""
        if self._changed is None:
            self._rebuild()
        elif self._changed:
            self._mend(self._changed)
        self._changed = set()
        return self._entries

    def _rebuild(self) -> None:
        found = {rank: entry for rank, each in self._running.items() if (entry := self._entry_for(each)) is not None}
        self._ranks = sorted(found)
        self._entries = [found[rank] for rank in self._ranks]
        self.members = [self._running[rank] for rank in self._ranks]

    def _mend(self, changed: set[Rank]) -> None:
        handed_out = self._entries
        for rank in changed:
            entry = self._entry_for(self._running[rank]) if rank in self._running else None
            start = bisect_left(self._ranks, rank)
            stop = start + (self._ranks[start : start + 1] == [rank])
            if self._entries is handed_out and (entry is not None or stop > start):
                self._entries, self.members = handed_out.copy(), self.members.copy()
            del self._ranks[start:stop], self._entries[start:stop], self.members[start:stop]
            if entry is not None:
                self._ranks.insert(start, rank)
                self._entries.insert(start, entry)
                self.members.insert(start, self._running[rank])
