"""The rules of "Shader Memory Access Synchronization" in the OpenGL specification.

What a shader stores in a buffer or an image may be used only after a barrier whose bit names that next use. The store
itself must follow a barrier of its own kind, if any earlier work touched the same memory.
"""

from collections import defaultdict
from enum import IntFlag


class Use(IntFlag):
    """Each is its GL_..._BARRIER_BIT."""

    VERTEX_ATTRIB_ARRAY = 0x1
    ELEMENT_ARRAY = 0x2
    TEXTURE_FETCH = 0x8
    SHADER_IMAGE_ACCESS = 0x20
    PIXEL_BUFFER = 0x80
    TEXTURE_UPDATE = 0x100
    BUFFER_UPDATE = 0x200
    FRAMEBUFFER = 0x400
    SHADER_STORAGE = 0x2000


class Barriers:
    """Memory is named by a pair such as ("buffer", 3)."""

    def __init__(self, refuse):
        self._refuse = refuse
        self._unseen_by = defaultdict(set)
        """For each use, the memory whose last store it may not see yet."""
        self._in_flight_for = defaultdict(set)
        """For each kind of store, the memory on which it could overtake earlier work."""

    def barrier(self, bits):
        for use in Use:
            if bits & use:
                self._unseen_by[use].clear()
                self._in_flight_for[use].clear()

    def command(self, uses, stores=()):
        """Both hold pairs of memory and use. `stores` are a shader's own, which nothing orders by itself."""
        uses = [*uses, *stores]
        for memory, use in uses:
            if memory in self._unseen_by[use]:
                self._refuse(f"{memory} is used after a shader's store, with no {use.name} barrier between")
        for memory, use in stores:
            if memory in self._in_flight_for[use]:
                self._refuse(f"a shader stores to {memory} after another use, with no {use.name} barrier between")
        for use in Use:
            self._unseen_by[use].update(memory for memory, _ in stores)
        for use in (Use.SHADER_STORAGE, Use.SHADER_IMAGE_ACCESS):
            self._in_flight_for[use].update(memory for memory, _ in uses)

    def forget(self, memory):
        """Its name may be given to another object."""
        for pending in (*self._unseen_by.values(), *self._in_flight_for.values()):
            pending.discard(memory)
