"""What the runner asks of a backend."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sentis.ir import Value
from sentis.ir.dtypes import Shape
from sentis.storage.layout import Layout
from sentis.storage.memory import Data


class Executable(Protocol):
    inputs: Sequence[Value]
    """The inputs that it really reads."""
    output_layouts: Sequence[Layout]
    dispatches: int

    def run(self, inputs: Sequence[Data], outputs: Sequence[Data]) -> None: ...


class Backend(Protocol):
    def reading_layout(self, layout: Layout, shape: Shape) -> Layout:
        """The layout in which it reads a tensor that now has `layout`."""

    def compile(self, inputs: Mapping[Value, Layout], outputs: Sequence[Value]) -> Executable: ...
