"""GPU memory that waits to be used again."""

import weakref
from collections import deque
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Resource = TypeVar("Resource")

MOST_IDLE_BYTES = 256 * 2**20
MOST_IDLE_RESOURCES = 64
SMALLEST_BLOCK_LIMIT = 2**24
"""Every device binds a storage buffer of this many bytes."""
SHADER_SHARING_WORDS = 64
"""Buffers of this size or more can all be read by one compiled shader."""


@lru_cache(1024)
def rounded_bytes(words: int) -> int:
    """Sizes are rounded up a little, so that tensors of nearly the same size share buffers."""
    step = max(4, 1 << max(words.bit_length() - 4, 0))
    size = 4 * (words + -words % step)
    if size < 4 * SHADER_SHARING_WORDS or (size.bit_count() == 1 and size >= SMALLEST_BLOCK_LIMIT):
        return size  # The second may be just what the device allows.
    # llvmpipe compiles a shader anew for a buffer whose size is a power of two, or has a second byte of zero.
    while size.bit_count() == 1 or not size & 0xFF00:
        size += 16
    return size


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

    def lease(self, key: Key, holder: object) -> tuple[Resource, Callable[[], object]]:
        """A resource that comes back when `holder` goes, and a function that gives it back sooner."""
        resource = self.take(key)
        return resource, weakref.finalize(holder, self.give_back, key, resource)

    def give_back(self, key: Key, resource: Resource) -> None:
        """What is not kept is freed, so disposing a large model does release its memory."""
        if self._returned_bytes + self._size_of(key) <= MOST_IDLE_BYTES:
            self._returned_bytes += self._size_of(key)
            self._returned.append((key, resource))
