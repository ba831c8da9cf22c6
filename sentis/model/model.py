"""The public face of a network: lists to inspect and edit."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from engine.base.errors import suggest
from sentis.enums import DataType
from sentis.errors import InputError, ModelError, escaped
from sentis.ir.dtypes import DType
from sentis.model import protos
from sentis.model.metadata import metadata_of
from sentis.model.onnx_values import declared_shapes, element_type
from sentis.model.parts import OMITTED, Constant, Layer, Operation, tensor_type
from sentis.model.source import Source
from sentis.model.wiring import ELEMENT_TYPES, Assembly, Wiring, assemble, runnable
from sentis.ops.graph import Graph
from sentis.shapes import DynamicTensorShape


class Model:
    """A neural network, ready for any number of workers. ModelLoader.Load makes one.

    Every value in it has an index, which an input, a constant or a layer gives, and which layers and outputs read.
    Edits to `inputs`, `outputs`, `layers` and `constants` reach later workers and saved files, never a live worker.
    """

    Version = 30
    """The version of Unity's model format that these members follow."""

    @dataclass(slots=True)
    class Input:
        """With no `index`, it stands for the file's input of that name, or else for the one in its place."""

        name: str
        dataType: DataType
        shape: DynamicTensorShape
        index: int = field(default=OMITTED, compare=False)

        def __setattr__(self, name: str, value: Any) -> None:
            object.__setattr__(self, name, DynamicTensorShape(value) if name == "shape" else value)

    @dataclass(slots=True)
    class Output:
        """With no `index`, it stands for the file's output of that name, or else for the one in its place."""

        name: str
        dataType: DataType
        index: int = field(default=OMITTED, compare=False)

    def __init__(self) -> None:
        """An empty model."""
        self.inputs: list[Model.Input] = []
        self.outputs: list[Model.Output] = []
        self.layers: list[Layer] = []
        self.constants: list[Constant] = []
        self.onnx_source = Source.empty()
        self.metadata = metadata_of(self.onnx_source.skeleton)
        """What the file says about itself. ModelWriter saves changes to it."""
        self.value_names: dict[int, str] = {}
        self.wiring_as_loaded = Wiring((), (), (), ())
        self._built: tuple[Wiring, Graph] | None = None

    @property
    def ProducerName(self) -> str:
        return self.metadata.ProducerName

    @ProducerName.setter
    def ProducerName(self, name: str) -> None:
        self.metadata.ProducerName = name

    def AddOutput(self, name: str, index: int | str | None = None) -> None:
        """Makes a value an output. `index` is its index or its name in the file, which by default is `name`."""
        if not isinstance(name, str):
            raise InputError(f"AddOutput(name, index) takes the new output's name first, not {name!r}.")
        if any(entry.name == name for entry in self.outputs):
            raise InputError(f"The model already has an output called {name!r}. Choose another name.")
        wanted = name if index is None else index
        found = self.IndexOf(wanted) if isinstance(wanted, str) else wanted
        if not isinstance(found, Integral) or found not in self.given_indices():
            raise InputError(f"No input, constant or layer gives index {found!r}. Take one from a layer's outputs.")
        self.outputs.append(Model.Output(name, tensor_type(self._type_of(found)), found))

    def IndexOf(self, name: str) -> int:
        """The index of the value that the ONNX file calls `name`."""
        if name in self.onnx_source.indices:
            return self.onnx_source.indices[name]
        if layer := next((layer for layer in self.layers if layer.name == name), None):
            gives = ", ".join(repr(self.value_names[index]) for index in layer.outputs if index in self.value_names)
            raise InputError(f"{name!r} is a layer, not a value. It gives {gives}.")
        hint = suggest(name, self.onnx_source.indices, otherwise="`sentis inspect --layers` lists them.")
        raise InputError(f"The model has no value called {name!r}. {hint}")

    def __repr__(self) -> str:
        inputs = ", ".join(f"{entry.name}: {entry.dataType}{entry.shape}" for entry in self.inputs)
        return escaped(f"Model({inputs} -> {', '.join(entry.name for entry in self.outputs)})")

    def __copy__(self) -> Model:
        """A model that is edited apart from this one, and shares its weights."""
        twin = Model.__new__(Model)
        vars(twin).update(vars(self))
        twin.inputs, twin.outputs, twin.metadata = copy.deepcopy((self.inputs, self.outputs, self.metadata))
        twin.layers = [copy.copy(layer) for layer in self.layers]
        twin.constants = [Constant.from_weights(entry.index, entry.shared_weights) for entry in self.constants]
        twin.value_names = dict(self.value_names)
        return twin

    def __deepcopy__(self, memo: object) -> Model:
        return copy.copy(self)

    @staticmethod
    def from_source(source: Source) -> Model:
        built = runnable(source.skeleton, source.constants)
        model, graph, indices = Model(), source.skeleton.graph, {**source.indices, "": OMITTED}
        model.onnx_source, model.metadata = source, metadata_of(source.skeleton)
        model.value_names = {index: name for name, index in source.indices.items()}
        for entry, shape in zip(graph.input, declared_shapes(graph.input), strict=True):
            data_type = tensor_type(element_type(entry.type))
            model.inputs.append(Model.Input(entry.name, data_type, shape, indices[entry.name]))
        model.outputs = [Model.Output(e.name, tensor_type(element_type(e.type)), indices[e.name]) for e in graph.output]
        model.constants = [Constant.from_weights(indices[name], weights) for name, weights in source.constants.items()]
        for node in graph.node:
            operation = Operation(node, source.opset, protos.captures(node))
            # A node that no output needs may read a name that nothing gives.
            reads = (indices.get(name, len(indices)) for name in (*node.input, *operation.captures))
            model.layers.append(Layer(operation, reads, (indices[name] for name in node.output)))
        model.wiring_as_loaded = model._snapshot()
        model._built = model.wiring_as_loaded, built
        return model

    @property
    def runnable_graph(self) -> Graph:
        """What a worker runs. It is the same object until the model is edited."""
        wiring = self.checked_wiring()
        if self._built is None or self._built[0] != wiring:
            skeleton, constants, _ = self.assemble_onnx()
            with _blamed_on_edits():
                self._built = wiring, runnable(skeleton, constants)
        return self._built[1]

    def assemble_onnx(self) -> Assembly:
        wiring = self.checked_wiring()
        with _blamed_on_edits():
            return assemble(self.onnx_source, wiring, self.value_names)

    def checked_wiring(self) -> Wiring:
        """A snapshot, once the lists are found to make sense."""
        lists = {"inputs": Model.Input, "outputs": Model.Output, "layers": Layer, "constants": Constant}
        for name, kind in lists.items():
            for stray in (entry for entry in getattr(self, name) if not isinstance(entry, kind)):
                raise ModelError(f"model.{name} holds {stray!r}. Put only {kind.__qualname__} objects in it.")
        if not self.outputs:
            raise ModelError("The model has no outputs. Add one with AddOutput.")
        wiring = self._snapshot()
        _check_ends("input", self.inputs, wiring.inputs)
        _check_ends("output", self.outputs, wiring.outputs)
        as_loaded = set(self.wiring_as_loaded.outputs)
        for entry, end in zip(self.outputs, wiring.outputs, strict=True):
            dtype = None if end in as_loaded else self._type_of(end[0])
            if dtype is not None and tensor_type(dtype) is not entry.dataType:
                raise ModelError(
                    f"The output {entry.name!r} says {entry.dataType}, but index {end[0]} is {tensor_type(dtype)}. "
                    "Correct its dataType. To convert it, use the Functional API."
                )
        return wiring

    def _snapshot(self) -> Wiring:
        graph = self.onnx_source.skeleton.graph
        return Wiring(
            self._ends(self.inputs, [entry.name for entry in graph.input]),
            self._ends(self.outputs, [entry.name for entry in graph.output]),
            tuple((layer.shared_operation, tuple(layer.inputs), tuple(layer.outputs)) for layer in self.layers),
            tuple((entry.index, entry.shared_weights) for entry in self.constants),
        )

    def _ends(self, entries: Sequence[Input | Output], in_file: Sequence[str]) -> tuple[tuple[int, DataType], ...]:
        """The index and type of each input or output."""

        def index_of(place: int, entry: Model.Input | Model.Output) -> int:
            if entry.index != OMITTED:
                return entry.index
            if entry.name not in in_file and place < len(in_file):
                replaced = self.IndexOf(in_file[place])
                if all(other.index != replaced for other in entries):
                    return replaced
            return self.IndexOf(entry.name)

        return tuple((index_of(place, entry), entry.dataType) for place, entry in enumerate(entries))

    def given_indices(self) -> set[int]:
        wiring = self._snapshot()
        given = {index for index, _ in (*wiring.inputs, *wiring.constants)}
        return given.union(*(layer.outputs for layer in self.layers)) - {OMITTED}

    def _type_of(self, index: int) -> DType | None:
        stored = next((entry.shared_weights.dtype for entry in self.constants if entry.index == index), None)
        return self.onnx_source.type_of(self.value_names.get(index, "")) or stored


def _check_ends(kind: str, entries: Sequence[Model.Input | Model.Output], ends: Sequence[tuple[int, object]]) -> None:
    meanings: dict[str, int] = {}
    for entry, (index, data_type) in zip(entries, ends, strict=True):
        if not isinstance(entry.name, str) or not entry.name:
            raise ModelError(f"An {kind} of the model is called {entry.name!r}. Give it some text as its name.")
        if data_type not in ELEMENT_TYPES:
            raise ModelError(f"The {kind} {entry.name!r} has the dataType {data_type!r}. Give DataType.Float or Int.")
        if meanings.setdefault(entry.name, index) != index:
            raise ModelError(f"The model has two {kind}s called {entry.name!r}. Rename one.")


@contextmanager
def _blamed_on_edits() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"The edited model {str(error).removesuffix(' Export it again.')}") from None
