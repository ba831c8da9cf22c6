"""The public face of a loaded network."""

from dataclasses import dataclass

from sentis.enums import DataType
from sentis.ops.graph import Graph
from sentis.shapes import DynamicTensorShape


class Model:
    """A neural network, ready for any number of workers. ModelLoader.Load makes one."""

    @dataclass
    class Input:
        name: str
        dataType: DataType
        shape: DynamicTensorShape

    @dataclass
    class Output:
        name: str
        dataType: DataType

    def __init__(self, graph: Graph, inputs: list[Input], outputs: list[Output], producer: str) -> None:
        self._graph = graph
        self.inputs, self.outputs, self.ProducerName = inputs, outputs, producer

    def __repr__(self) -> str:
        inputs = ", ".join(f"{entry.name}: {entry.dataType}{entry.shape}" for entry in self.inputs)
        return f"Model({inputs} -> {', '.join(entry.name for entry in self.outputs)})"
