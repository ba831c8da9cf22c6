"""What a tensor is, apart from who may use it."""

from dataclasses import dataclass

from sentis.errors import InputError, TensorStateError
from sentis.ir.dtypes import DType, Shape
from sentis.memory.data import Data, Memory
from sentis.memory.layout import Layout
from sentis.tensor.base import Storage, TensorData
from sentis.tensor.foreign import ForeignTensorData
from sentis.tensor.interface import ITensorData
from sentis.tensor.linear import ComputeTensorData, CPUTensorData
from sentis.tensor.texture import TextureTensorData

STORAGE_BY_MEDIUM: dict[str, type[TensorData]] = {
    "host": CPUTensorData,
    "buffer": ComputeTensorData,
    "texture": TextureTensorData,
}


@dataclass(eq=False)
class Cell:
    """A recording holds a tensor's cell, so it sees later changes and outlasts the tensor's Dispose."""

    word: DType
    shape: Shape | None = None
    """None for an output whose shape will be known only once its command buffer has run."""
    storage: TensorData | None = None
    disposed: bool = False
    computed_shape: Shape | None = None
    """For an output, what `shape` was before any Reshape."""

    def known_shape(self) -> Shape:
        if self.shape is None:
            raise TensorStateError("This output's shape depends on data. Execute its command buffer first.")
        return self.shape

    def known_storage(self) -> TensorData:
        if self.storage is None:
            self.known_shape()
            raise TensorStateError("This tensor has no storage yet. Upload to it, Pin it or write into it first.")
        return self.storage

    def data(self) -> Data:
        return self.known_storage().data_as(self.known_shape(), self.word)

    def values(self) -> Data:
        """The data, for reading."""
        (data := self.data()).memory.require_values()
        return data

    def reserve(self) -> None:
        """Marks new storage as one that a later execution fills."""
        if data := self.data_if_any():
            data.memory.reserve()

    def data_if_any(self) -> Data | None:
        return self.data() if self._memory else None

    def must_stay(self, shape: Shape) -> bool:
        """Whether new numbers must go into the present storage, because that is where recorded commands look."""
        return self.shape == shape and self._memory is not None and self._memory.recordings > 0

    def hold(self, data: Data) -> None:
        if self._memory is data.memory:
            self.shape = data.shape
        elif self.must_stay(data.shape):
            self.data().write(data.words())
        else:
            if self.storage:
                self.storage.free_as_replaced()
            self.shape, self.storage = data.shape, STORAGE_BY_MEDIUM[data.layout.medium].from_data(data)

    def move_to(self, kind: type[Storage], layout: Layout, clear: bool) -> Storage:
        """`clear` counts only where there is no storage yet."""
        old = self.storage
        if isinstance(old, kind) and old.live_data.layout == layout:
            return old
        if old is None:
            new = kind.from_data(Data.empty(self.known_shape(), self.word, layout), clear)
        else:
            old.wait_for_jobs()
            new = kind.from_data(self.data().copied(layout))
            if old.live_data.memory.is_reserved:
                new.live_data.memory.reserve()
            old.free_as_replaced()
        self.storage = new
        return new

    def attach(self, source: ITensorData) -> None:
        """Takes over a user's storage, and only forgets the one before."""
        if not isinstance(source, ITensorData):
            raise InputError(f"A tensor's storage is an ITensorData, not {type(source).__name__}.")
        storage = source if isinstance(source, TensorData) else ForeignTensorData(source, self.word)
        storage.attach_to_tensor(self.known_shape(), self.word)
        self.storage = storage

    @property
    def _memory(self) -> Memory | None:
        return self.storage.memory_if_any if self.storage else None

    def __del__(self) -> None:
        if self.disposed and self.storage:
            self.storage.free_now()
