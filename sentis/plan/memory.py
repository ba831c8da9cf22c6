"""Lets intermediates that are never alive together share memory."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from sentis.ir import Value
from sentis.plan.fuse import Kernel


@dataclass(eq=False)
class Register:
    kind: Hashable
    size: int = 0


_SIZE = attrgetter("size")


class FreeRegisters:
    def __init__(self) -> None:
        self._by_kind: defaultdict[Hashable, list[Register]] = defaultdict(list)
        """Each from the smallest to the largest."""

    def add(self, register: Register) -> None:
        insort(self._by_kind[register.kind], register, key=_SIZE)

    def take_fitting(self, kind: Hashable, size: int) -> Register | None:
        """The smallest that is large enough."""
        free = self._by_kind[kind]
        place = bisect_left(free, size, key=_SIZE)
        return free.pop(place) if place < len(free) else None

    def take(self, kind: Hashable, size: int) -> Register:
        """One that fits, or else the largest, which then grows."""
        free = self._by_kind[kind]
        register = self.take_fitting(kind, size) or (free.pop() if free else Register(kind))
        register.size = max(register.size, size)
        return register


def assign_registers(
    kernels: Sequence[Kernel], demand: Callable[[Value], tuple[Hashable, int] | None]
) -> dict[Value, Register]:
    """`demand` gives the kind and size of memory that a root needs, or None if the caller brings it."""
    last_reader = {value: kernel for kernel in kernels for value in kernel.reads}
    assigned: dict[Value, Register] = {}
    free = FreeRegisters()
    for kernel in kernels:
        if wanted := demand(kernel.root):
            assigned[kernel.root] = free.take(*wanted)
        for value in kernel.reads:
            if value in assigned and last_reader[value] is kernel:
                free.add(assigned[value])
    return assigned
