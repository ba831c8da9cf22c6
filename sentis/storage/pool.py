"""GPU memory that waits to be used again."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Resource = TypeVar("Resource")

MOST_IDLE_BYTES = 256 * 2**20
MOST_IDLE_RESOURCES = 64


class Pool(Generic[Key, Resource]):
    def __init__(self, make: Callable[[Key], Resource], size_of: Callable[[Key], int]) -> None:
        self._make, self._size_of = make, size_of
        self._idle: list[tuple[Key, Resource]] = []
        # Finalizers give back at any moment and on any thread, so they never touch the list that `take` searches.
        self._returned: deque[tuple[Key, Resource]] = deque(maxlen=MOST_IDLE_RESOURCES)
        self._returned_bytes = 0

    def take(self, key: Key) -> Resource:
        """Its contents are whatever its last user left."""
        while self._returned:
            self._idle.append(self._returned.popleft())
        self._returned_bytes = 0
        for place in reversed(range(len(self._idle))):
            if self._idle[place][0] == key:
                return self._idle.pop(place)[1]
        del self._idle[:-MOST_IDLE_RESOURCES]
        while sum(self._size_of(key) for key, _ in self._idle) > MOST_IDLE_BYTES:
            del self._idle[0]
        return self._make(key)

    def give_back(self, key: Key, resource: Resource) -> None:
        """What is not kept is freed, so disposing a large model does release its memory."""
        if self._returned_bytes + self._size_of(key) <= MOST_IDLE_BYTES:
            self._returned_bytes += self._size_of(key)
            self._returned.append((key, resource))
