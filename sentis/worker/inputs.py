"""The tensors that feed a worker, and the checks that they suit its model."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from engine.base.errors import DisposedError, suggest
from sentis.enums import DataType
from sentis.errors import InputError, escaped
from sentis.ir.dtypes import FLOAT, INT32, DType
from sentis.memory.data import Data
from sentis.model.model import Model
from sentis.shapes import TensorShape, check_allocation
from sentis.tensor import Tensor
from sentis.tensor.cell import Cell

Feed: TypeAlias = Tensor[Any] | Sequence[Tensor[Any]] | Mapping[str, Tensor[Any]]


class Inputs:
    def __init__(self, entries: Sequence[Model.Input]) -> None:
        self._entries, self._places = entries, Places(entries, "input")
        self._tensors: list[Tensor[Any] | None] = [None] * len(entries)
        self.names = [entry.name for entry in entries]

    def set(self, key: int | str, tensor: Tensor[Any]) -> None:
        place = self._places.of(key)
        self._cell_of(place, tensor)
        self._tensors[place] = tensor

    def clear(self) -> None:
        self._tensors = [None] * len(self._entries)

    def held(self) -> list[Cell | None]:
        """None for an input that is not set, or whose tensor is gone."""
        return [None if tensor is None else cell_if_alive(tensor) for tensor in self._tensors]

    def cells(self, given: Sequence[Any]) -> list[Cell]:
        """Sets what is given, and returns every input."""
        for place, tensor in self._by_place(given).items():
            self.set(place, tensor)
        for entry, tensor in zip(self._entries, self._tensors, strict=True):
            if tensor is None:
                raise InputError(f"The input {entry.name!r} was not set. Call SetInput, or pass it to Schedule.")
        return [tensor.live_cell() for tensor in self._tensors if tensor is not None]

    def data(self, cells: Sequence[Cell]) -> list[Data]:
        """Checks again, as a recorded tensor can have changed its shape."""
        for place, cell in enumerate(cells):
            self._check(place, cell)
        return [cell.values() for cell in cells]

    def examples(self, given: Sequence[Any]) -> list[Data]:
        """Sets nothing. A shape stands for zeros, and an input that is neither given nor set has its declared one."""
        chosen, cells = dict(enumerate(self._tensors)) | self._by_place(given), []
        for place, entry in enumerate(self._entries):
            example: Any = chosen[place]
            if example is None and not entry.shape.IsStatic():
                raise InputError(f"The input {entry.name!r} has the open shape {entry.shape}. Give a TensorShape.")
            if example is None or isinstance(example, TensorShape):
                shape, word = entry.shape.ToTensorShape() if example is None else example, word_of(entry)
                check_allocation(*shape)
                cells.append(Cell(word))
                cells[-1].hold(Data.on_host(np.zeros(tuple(shape), word), word))
            else:
                cells.append(self._cell_of(place, example))
        return self.data(cells)

    def _by_place(self, given: Sequence[Any]) -> dict[int, Any]:
        if len(given) == 1 and isinstance(given[0], list | tuple) and not isinstance(given[0], TensorShape):
            given = given[0]  # C# passes an array as `params`.
        if len(given) == 1 and isinstance(given[0], Mapping):
            return {self._places.of(key): tensor for key, tensor in given[0].items()}
        if len(given) in (0, len(self._entries)):
            return dict(enumerate(given))
        names = ", ".join(escaped(entry.name) for entry in self._entries)
        raise InputError(f"The model has {len(self._entries)} input(s) ({names}), but got {len(given)}.")

    def _cell_of(self, place: int, tensor: object) -> Cell:
        if not isinstance(tensor, Tensor):
            name = self._entries[place].name
            raise InputError(f"The input {name!r} takes a Tensor, not {type(tensor).__name__}. Use Tensor(array).")
        self._check(place, cell := tensor.live_cell())
        return cell

    def _check(self, place: int, cell: Cell) -> None:
        entry = self._entries[place]
        if cell.word != word_of(entry):
            given, fix = ("a Float", "int32") if cell.word == FLOAT else ("an integer", "float32")
            raise InputError(f"The input {entry.name!r} takes {entry.dataType}, but got {given} tensor. Use {fix}.")
        if cell.shape is not None and not entry.shape.admits_shape(cell.shape):
            raise InputError(
                f"The input {entry.name!r} takes the shape {entry.shape}, but got {TensorShape(cell.shape)}. "
                "Make the tensor in that shape: from a texture, TextureConverter.ToTensor takes width, height and "
                "channels. If the model works at other sizes, pass inputShapes to ModelLoader.Load."
            )


def cell_if_alive(tensor: Tensor[Any]) -> Cell | None:
    try:
        return tensor.live_cell()
    except DisposedError:
        return None


def word_of(entry: Model.Input | Model.Output) -> DType:
    return FLOAT if entry.dataType is DataType.Float else INT32


class Places:
    """Finds an input or an output by its name or its place."""

    def __init__(self, entries: Sequence[Model.Input | Model.Output], kind: str) -> None:
        self._kind, self._all = kind, range(len(entries))
        self._by_name = {entries[place].name: place for place in reversed(self._all)}

    def of(self, key: int | str) -> int:
        place = self._by_name.get(key, -1) if isinstance(key, str) else key
        if place not in self._all:
            raise InputError(f"The model has no {self._kind} {key!r}. {escaped(suggest(str(key), self._by_name))}")
        return place
