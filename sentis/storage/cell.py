"""What a tensor is, apart from who may use it."""

from dataclasses import dataclass

from sentis.errors import InputError, TensorStateError
from sentis.ir.dtypes import DType, Shape
from sentis.storage.base import TensorData
from sentis.storage.foreign import ForeignTensorData
from sentis.storage.interface import ITensorData
from sentis.storage.linear import ComputeTensorData, CPUTensorData
from sentis.storage.memory import Data
from sentis.storage.texture import TextureTensorData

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
        return self.known_storage()._as(self.known_shape(), self.word)

    def values(self) -> Data:
        """The data, for reading."""
        self.require_values()
        return self.data()

    def require_values(self) -> None:
        memory = self.storage._held.memory if self.storage and self.storage._held else None
        if memory and memory.reserved_at == memory.writes:
            raise TensorStateError(
                "This tensor gets its numbers from a command buffer that has not run. "
                "Call Graphics.ExecuteCommandBuffer first, or record this call in the same buffer."
            )

    def reserve(self) -> None:
        """Marks new storage as one that a later execution fills."""
        if data := self.data_if_any():
            data.memory.reserved_at = data.memory.writes

    def data_if_any(self) -> Data | None:
        return self.data() if self.storage and self.storage._held else None

    def hold(self, data: Data) -> None:
        if not (self.storage and self.storage._held and self.storage._held.memory is data.memory):
            if self.storage:
                self.storage._requested = None
                self.storage._free()
            self.storage = STORAGE_BY_MEDIUM[data.layout.medium]._over(data)
        self.shape = data.shape

    def attach(self, source: ITensorData) -> None:
        """Takes over a user's storage, and only forgets the one before."""
        if not isinstance(source, ITensorData):
            raise InputError(f"A tensor's storage is an ITensorData, not {type(source).__name__}.")
        storage = source if isinstance(source, TensorData) else ForeignTensorData(source, self.word)
        storage._attach(self.known_shape(), self.word)
        self.storage = storage

    def __del__(self) -> None:
        if self.disposed and self.storage:
            self.storage._free()
