"""Lets intermediates that are never alive together share memory."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from sentis.ir import Value
from sentis.plan.fuse import Kernel


@dataclass(eq=False)
class Register:
    kind: Hashable
    size: int = 0


def assign_registers(
    kernels: Sequence[Kernel], demand: Callable[[Value], tuple[Hashable, int] | None]
) -> dict[Value, Register]:
    """`demand` gives the kind and size of memory that a root needs, or None if the caller brings it."""
    last_reader = {value: kernel for kernel in kernels for value in kernel.reads}
    assigned: dict[Value, Register] = {}
    free: list[Register] = []
    for kernel in kernels:
        if wanted := demand(kernel.root):
            assigned[kernel.root] = _take(free, *wanted)
        free += [assigned[value] for value in kernel.reads if value in assigned and last_reader[value] is kernel]
    return assigned


def _take(free: list[Register], kind: Hashable, size: int) -> Register:
    """The smallest free register that is large enough, or else the largest, which then grows."""
    suitable = [register for register in free if register.kind == kind]
    if not suitable:
        return Register(kind, size)
    best = min(suitable, key=lambda register: (register.size < size, abs(register.size - size)))
    free.remove(best)
    best.size = max(best.size, size)
    return best
