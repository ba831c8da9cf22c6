"""How far a model is from its first result. That can take seconds, in which a window must not look hung."""

from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from typing import TypeVar

from engine.graphics.device import device_if_open

Item = TypeVar("Item")

listener: Callable[[float], None] | None = None
"""It is given the share that is done, on the device's thread. It may draw, so it is called only between kernels."""
_done = 0.0


class Task(IntEnum):
    TRACING, GENERATING, COMPILING, FIRST_RUN = range(4)


def report(task: Task, share: float) -> None:
    """Only tracing sets it back, so the texture conversions around a model do not begin the count again."""
    global _done
    if listener and (gpu := device_if_open()) and gpu.is_on_its_thread:
        _done = max((task + share) / len(Task), 0 if task is Task.TRACING else _done)
        listener(_done)


def reporting(task: Task, items: Collection[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(task, done / len(items))
        yield item
