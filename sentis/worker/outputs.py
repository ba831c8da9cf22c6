"""The results of a worker's latest run: lent, given away or copied."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sentis.backends.copying import copy_into
from sentis.errors import InputError, TensorStateError
from sentis.ir.dtypes import FLOAT, Shape, word_type
from sentis.memory.data import Data
from sentis.memory.layout import HOST
from sentis.model.model import Model
from sentis.shapes import TensorShape
from sentis.tensor import Tensor, TensorFloat, TensorInt
from sentis.tensor.cell import Cell
from sentis.worker.inputs import Places, cell_if_alive, word_of

STALE = "its worker has scheduled another run since it was peeked. To keep an output, use CopyOutput"
NOT_SCHEDULED = "There is no output yet. Call Schedule first."
UNFINISHED = (
    "The run is not finished. Take the rest of its steps first; to use the last result meanwhile, CopyOutput it."
)


class Outputs:
    def __init__(self, entries: Sequence[Model.Output]) -> None:
        self._entries, self._places = entries, Places(entries, "output")
        self._lent: dict[int, Tensor[Any]] | None = None
        self._why_none = NOT_SCHEDULED
        self.names = [entry.name for entry in entries]

    @property
    def are_published(self) -> bool:
        return self._lent is not None

    def held(self) -> list[Cell | None]:
        lent = self._lent or {}
        return [cell_if_alive(lent[place]) if place in lent else None for place in range(len(self._entries))]

    def new_cells(self) -> list[Cell]:
        return [Cell(word_of(entry)) for entry in self._entries]

    def publish(self, cells: Sequence[Cell]) -> None:
        self.withdraw()
        self._lent = {place: Tensor.from_cell(cell) for place, cell in enumerate(cells)}

    def withdraw(self, because: str = STALE) -> None:
        for tensor in (self._lent or {}).values():
            tensor.end_use(because)
        self._lent, self._why_none = None, UNFINISHED

    def peek(self, key: int | str) -> Tensor[Any]:
        place = self._places.of(key)
        if self._lent is None:
            raise TensorStateError(self._why_none)
        if place not in self._lent:
            name = self._entries[place].name
            raise TensorStateError(f"TakeOutputOwnership gave away the output {name!r}. Use the tensor it returned.")
        return self._lent[place]

    def take(self, key: int | str) -> Tensor[Any]:
        tensor = self.peek(key)
        assert self._lent
        del self._lent[self._places.of(key)]
        tensor.give_to_user()
        return tensor


def storage_of(cell: Cell) -> Data | None:
    """Where a recorded run can write its output again."""
    data = cell.data_if_any()
    if data is None or cell.computed_shape is None or data.layout.medium == "texture":
        return data
    return replace(data, shape=cell.computed_shape)


def hold(cells: Sequence[Cell], results: Sequence[Data]) -> None:
    """A Reshape of a recorded output lasts for as long as the run gives the same shape."""
    for cell, data in zip(cells, results, strict=True):
        cell.word = word_type(data.dtype)  # A file's declared types can be wrong or missing.
        if data.shape == cell.computed_shape != cell.shape:
            row_major = data.moved(HOST) if data.layout.medium == "texture" else data
            cell.hold(replace(row_major, shape=cell.known_shape()))
        else:
            cell.hold(data)
        cell.computed_shape = data.shape


class Copy:
    """A copy of an output into a tensor of the caller's, which can be made many times."""

    def __init__(self, source: Cell, tensor: Tensor[Any] | None) -> None:
        kind: type[Tensor[Any]] = TensorFloat if source.word == FLOAT else TensorInt
        if tensor is not None and not isinstance(tensor, kind):
            raise InputError(f"This output is copied into a {kind.dataType} tensor, not into {tensor!r}.")
        self.tensor = kind.AllocNoData(TensorShape()) if tensor is None else tensor
        self._source, self._target = source, self.tensor.live_cell()
        self._may_grow = self._target.storage is None
        if source.shape is not None:
            self._check_room(source.shape)
        if self._may_grow or source.shape is not None:
            self._target.shape = source.shape
        if self._may_grow and (data := source.data_if_any()):
            self._make_room(data)
            self._target.reserve()

    def make(self) -> None:
        source = self._source.values()
        self._check_room(source.shape)
        if not self._target.must_stay(source.shape):
            self._make_room(source)
        copy_into(self._target.data(), source)

    def _check_room(self, shape: Shape) -> None:
        if self._may_grow or not (held := self._target.data_if_any()):
            return
        if held.layout.medium == "texture" and held.shape != shape:
            problem = f"its texture is packed for {TensorShape(held.shape)}"
        elif self._capacity() < math.prod(shape):
            problem = f"it has room for {self._capacity()} elements"
        else:
            return
        raise InputError(
            f"An output shaped {TensorShape(shape)} does not fit the tensor: {problem}. "
            "Leave the tensor out, and CopyOutput returns a new one."
        )

    def _make_room(self, source: Data) -> None:
        """The tensor moves to the output's backend, and keeps its capacity where that can."""
        target, size, in_texture = self._target, math.prod(source.shape), source.layout.medium == "texture"
        held = target.data_if_any() if target.shape is not None else None
        fits = held and (held.shape == source.shape if in_texture else self._capacity() >= size)
        if not (held and fits and held.layout == source.layout):
            shape = source.shape if in_texture else (max(size, self._capacity()),)
            target.hold(Data.empty(shape, target.word, source.layout))
        target.shape = source.shape

    def _capacity(self) -> int:
        return self._target.storage.maxCapacity if self._target.storage else 0
