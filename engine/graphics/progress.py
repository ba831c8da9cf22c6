"""How far a model is from its first result. That can take seconds, in which a window must not look hung."""

from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from typing import TypeVar

from engine.graphics.device import device_if_open

Item = TypeVar("Item")

listener: Callable[[float], None] | None = None
"""It is given the share that is done, on the device's thread. It may draw, so it is called only between kernels."""


class Task(IntEnum):
    TRACING, GENERATING, COMPILING, FIRST_RUN = range(4)


def report(task: Task, share: float) -> None:
    if listener and (gpu := device_if_open()) and gpu.is_on_its_thread:
        listener((task + share) / len(Task))


def reporting(task: Task, items: Collection[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(task, done / len(items))
        yield item
