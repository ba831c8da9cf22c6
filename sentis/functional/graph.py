"""FunctionalGraph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from engine.base.errors import suggest
from sentis.enums import DataType
from sentis.errors import InputError
from sentis.functional.assembly import assemble
from sentis.functional.emit import Operand, dtype_of, reporting, source_of, spread
from sentis.functional.sources import Source, Step
from sentis.functional.tensor import FunctionalTensor
from sentis.model.model import Model
from sentis.model.onnx_file import model_from_proto
from sentis.shapes import DynamicTensorShape


class _AddInput:
    """A bound AddInput that also takes C#'s type argument, as `AddInput[float](shape)`."""

    def __init__(self, method: Callable[..., FunctionalTensor]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __call__(
        self, dataType: DataType | type | Model, shape: Iterable[int] | int | str, name: str | None = None
    ) -> FunctionalTensor:
        return self._method(dataType, shape, name)

    def __getitem__(self, element: type) -> Callable[..., FunctionalTensor]:
        return partial(self, element)


class _generic:
    def __init__(self, function: Callable[..., FunctionalTensor]) -> None:
        self._function = function

    def __get__(self, graph: FunctionalGraph | None, owner: type) -> _AddInput:
        # On the class it is the plain function, for `help` and the API reference.
        return self._function if graph is None else _AddInput(partial(self._function, graph))  # type: ignore[return-value]


class FunctionalGraph:
    """Builds a model: add inputs, compute with them, and compile the results."""

    def __init__(self) -> None:
        self._inputs: dict[str, Source] = {}
        self._outputs: list[tuple[str | None, Source]] = []

    @_generic
    @reporting
    def AddInput(
        self, dataType: DataType | type | Model, shape: Iterable[int] | int | str, name: str | None = None
    ) -> FunctionalTensor:
        """Adds an input, called input_0, input_1... unless it is named. A size of -1 is left open.

        `AddInput(DataType.Float, shape)` and `AddInput[float](shape)` are the same. `AddInput(model, index)` copies
        the type and the shape of a model's input, given by its place or its name.
        """
        if isinstance(dataType, Model):
            entry = _input_of(dataType, shape)
            dataType, shape = entry.dataType, entry.shape
        dtype = dtype_of(dataType)
        if isinstance(shape, str):
            raise ValueError("it needs a shape after the type")
        is_open = isinstance(shape, DynamicTensorShape) and shape.isRankDynamic
        sizes = None if is_open else tuple(DynamicTensorShape(shape))
        name = self._new_name(f"input_{len(self._inputs)}" if name is None else name)
        self._inputs[name] = Source(Step("Input"), 0, dtype, sizes, self)
        return FunctionalTensor(self._inputs[name])

    def AddInputs(self, model: Model) -> list[FunctionalTensor]:
        """Adds an input like each of the model's."""
        if not isinstance(model, Model):
            raise InputError(f"AddInputs takes a Model, not {model!r}. Use ModelLoader.Load.")
        return [self.AddInput(model, place) for place in range(len(model.inputs))]

    @reporting
    def AddOutput(self, output: Operand, name: str | None = None) -> None:
        """Unless it is named, it is called output_0, output_1..., and a result of Forward as in its model."""
        self._outputs.append((None if name is None else self._new_name(name), self._own(output)))

    @reporting
    def AddOutputs(self, *outputs: Operand | Sequence[Operand]) -> None:
        """Adds outputs with default names."""
        self._outputs += [(None, self._own(output)) for output in spread(outputs)]

    def Compile(self, *outputs: Operand | Sequence[Operand]) -> Model:
        """The model that computes the outputs: those that were added, or else these. The graph stays usable."""
        if bool(given := spread(outputs)) == bool(self._outputs):
            raise InputError("Give the outputs either to Compile, or to AddOutput and AddOutputs before it.")
        try:
            wanted = self._outputs or [(None, self._own(output)) for output in given]
        except (ValueError, TypeError) as error:
            raise InputError(f"Compile: {error}.") from None
        return model_from_proto(assemble(self._inputs, wanted))

    def __repr__(self) -> str:
        return f"FunctionalGraph({', '.join(self._inputs)})"

    def _own(self, output: Operand) -> Source:
        source = source_of(output)
        if source.graph not in (None, self):
            raise ValueError("the tensor belongs to another graph. Compile that one, and Forward it in this one")
        return source

    def _new_name(self, name: str) -> str:
        if not isinstance(name, str) or not name:
            raise ValueError(f"{name!r} is not a name")
        if name in self._inputs or name in dict(self._outputs):
            raise ValueError(f"the name {name!r} is taken. Every input and output needs its own")
        return name


def _input_of(model: Model, key: Any) -> Model.Input:
    for place, entry in enumerate(model.inputs):
        if key in (place, entry.name):
            return entry
    raise ValueError(f"the model has no input {key!r}. {suggest(str(key), [entry.name for entry in model.inputs])}")
