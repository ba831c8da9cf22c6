"""What the runtime's kinds of storage have in common.

Storage has one owner at a time: the user, or a tensor. Freeing it lets go of its memory, and from then on it refuses
every use but one. Numbers that ReadbackRequest asked for, and that nobody has downloaded yet, can still be downloaded.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.base.errors import DisposedError
from engine.frame.awaitable import Awaitable, deliver_due
from engine.graphics.device import device
from sentis.errors import InputError
from sentis.ir.dtypes import FLOAT, Array, DType, Shape, word_type
from sentis.memory.data import Data, Memory
from sentis.memory.layout import Layout
from sentis.memory.readback import Readback
from sentis.tensor.conversion import converted
from sentis.tensor.interface import ITensorData
from sentis.tensor.ownership import Owned

Storage = TypeVar("Storage", bound="TensorData")


class Pinnable(ABC):
    """A tensor, as a Pin sees it."""

    @abstractmethod
    def move_to(self, kind: type[Storage], layout: Layout, clear: bool) -> Storage:
        """Its storage, after a move to that kind and layout if it was elsewhere."""


class TensorData(Owned, ITensorData):
    """Storage for 32-bit elements. Short and byte tensors take a whole element for each number."""

    served_word: DType | None = None
    """The element type of the tensor that it serves. Storage that was made from a count has none at first."""
    was_downloaded = False
    """Since the latest request."""
    _data: Data | None = None
    """None once it is freed."""
    _requested: Readback | None = None

    def __init__(self, data: Data, clear: bool, served_word: DType | None = None) -> None:
        self._hold(data, clear, served_word)
        self.give_to_user()

    @classmethod
    def from_data(cls, data: Data, clear: bool = False) -> Self:
        """Storage that the runtime owns, so that it cannot leak."""
        storage = super().__new__(cls)
        storage._hold(data, clear, word_type(data.dtype))
        return storage

    def _hold(self, data: Data, clear: bool, served_word: DType | None) -> None:
        self._data, self._shape, self.served_word = data, data.shape, served_word
        self._note_thread()
        if clear:
            data.write(np.zeros(data.shape, word_type(data.dtype)))

    # What users call.

    @property
    def maxCapacity(self) -> int:
        """How many elements it holds."""
        return math.prod(self.live_data.shape)

    def Upload(self, data: ArrayLike, srcCount: int | None = None) -> None:
        """Copies the first `srcCount` numbers of `data`, or all of them, to the start of the storage.

        They are converted to the type of the tensor that the storage serves, if there is one.
        """
        given = np.asarray(data).ravel()
        words = converted(given, self.served_word or word_type(given.dtype))
        count = words.size if srcCount is None else srcCount
        self._check_count(count)
        if count > words.size:
            raise InputError(f"Upload was asked for {count} elements of an array that has {words.size}.")
        self._write_start(words[:count])

    def Download(self, dstCount: int, dtype: DTypeLike = np.float32) -> Array:
        """Waits for the numbers, and returns a flat copy of the first `dstCount`, with their bits read as `dtype`."""
        self._check_download_count(dstCount)
        wanted = _word_named(dtype)
        return self.download_as(self._shape, self.served_word or FLOAT).ravel()[:dstCount].view(wanted)

    def DownloadAsync(self, dstCount: int, dtype: DTypeLike = np.float32) -> Awaitable[Array]:
        """Download without the wait. It gives the numbers as of this call, whatever becomes of the storage."""
        self._check_download_count(dstCount)
        wanted, readback, shape = _word_named(dtype), self.take_snapshot(), self._shape
        return Awaitable.when_done(
            readback.is_done, readback.wait, lambda: readback.read(shape, wanted).ravel()[:dstCount]
        )

    def ReadbackRequest(self) -> None:
        """Starts to fetch the numbers, and does not wait. Downloads use them until the storage is written again."""
        self.request_readback()

    def IsReadbackRequestDone(self) -> bool:
        """Whether the requested numbers have arrived. Under a fixed clock this waits for them."""
        return self.poll_request(if_unrequested=False)

    def CompleteAllPendingOperations(self) -> None:
        """Waits for the GPU, or for the jobs in `fence` and `reuse`."""
        if self.live_data.layout.medium != "host":
            device().finish()
        deliver_due()

    def Dispose(self) -> None:
        """Waits for the jobs that use the storage, and frees it."""
        if self._data:
            self._check_disposing_thread()
        self.free_after_jobs()

    def ToString(self) -> str:
        """The same as `str(storage)`."""
        return str(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'disposed' if self._data is None else math.prod(self._shape)})"

    # Reaching the numbers.

    @property
    def live_data(self) -> Data:
        if self._data is None:
            raise DisposedError(f"This {type(self).__name__} was used after it was disposed, or replaced by a Pin.")
        return self._data

    @property
    def memory_if_any(self) -> Memory | None:
        return self._data.memory if self._data else None

    def data_as(self, shape: Shape, word: DType) -> Data:
        """The storage as a tensor of that shape and type sees it."""
        data = self.live_data
        return Data(shape, word, data.layout, data.memory)

    def wait_for_jobs(self) -> None:
        """Only storage on the CPU has any."""

    def _write_start(self, words: Array) -> None:
        self.data_as(words.shape, words.dtype).write(words)

    def _copy_as(self, kind: type[Storage], layout: Layout, count: int) -> Storage:
        words = self.Download(count, self.served_word or FLOAT)
        storage = kind.from_data(Data.on_host(words, words.dtype).moved(layout))
        storage.served_word = self.served_word
        storage.give_to_user()
        return storage

    # Changing hands.

    @classmethod
    def _pin(cls, tensor: Pinnable, layout: Layout, clear: bool) -> Self:
        if not isinstance(tensor, Pinnable):
            raise InputError(f"Pin takes a Tensor, not {type(tensor).__name__}.")
        return tensor.move_to(cls, layout, clear)

    @property
    def user_facing(self) -> ITensorData:
        """The object that a user knows this storage as."""
        return self

    def attach_to_tensor(self, shape: Shape, word: DType) -> None:
        self._check_count(math.prod(shape))
        self.data_as(shape, word)  # A texture refuses any shape but its own.
        self.served_word, self.made_at = word, None

    def detach_from_tensor(self) -> ITensorData:
        self.give_to_user()
        return self

    # Reading back.

    def request_readback(self) -> Readback:
        self._requested, self.was_downloaded = self.live_data.request(), False
        return self._requested

    def current_request(self) -> Readback | None:
        """What ReadbackRequest asked for, unless the storage was written since."""
        if self._data and self._requested and self._requested.writes != self._data.memory.writes:
            return None
        return self._requested

    def poll_request(self, if_unrequested: bool) -> bool:
        has_arrived = self._has_arrived(if_unrequested)
        deliver_due()
        return has_arrived

    def take_snapshot(self) -> Readback:
        """The numbers as they are now. It does not wait, and does not count as a request."""
        return self._leftover or self.live_data.request()

    def download_as(self, shape: Shape, word: DType) -> Array:
        if leftover := self._leftover:
            words = leftover.read(shape, word)
        else:
            self.wait_for_jobs()
            data = self.live_data
            data.memory.require_values()
            words = data.memory.read(data.layout, shape, word)
        self.was_downloaded = True
        deliver_due()
        return words

    @property
    def _leftover(self) -> Readback | None:
        """Of freed storage, the request that outlasted it."""
        return None if self._data else self._requested

    def _has_arrived(self, if_unrequested: bool) -> bool:
        readback = self._leftover or self.live_data.memory.readback
        return readback.poll() if readback else if_unrequested

    # Freeing, on any thread.

    def free_now(self) -> None:
        """Finalizers call this, so it never waits."""
        self._requested = None if self.was_downloaded else self.current_request()
        self._data = self.made_at = None

    def free_after_jobs(self) -> None:
        try:
            self.wait_for_jobs()
        finally:
            self.free_now()

    def free_as_replaced(self) -> None:
        """Its tensor has moved to other storage, so no request is kept, and a recording of it must fail."""
        if self._data:
            self._data.memory.is_abandoned = True
        self._requested = None
        self.free_now()

    # Checking arguments.

    def _check_count(self, count: int) -> None:
        if not isinstance(count, int | np.integer):
            raise InputError(f"A count of elements is a whole number, not {count!r}. For a shape, give its `length`.")
        if not 0 <= count <= self.maxCapacity:
            raise InputError(f"{count} elements do not fit storage of {self.maxCapacity}.")

    def _check_download_count(self, count: int) -> None:
        is_within_request = self._requested and 0 <= count <= math.prod(self._shape)
        if not is_within_request:  # Freed storage has no capacity to ask for, but may still have its request.
            self._check_count(count)


def _word_named(dtype: DTypeLike) -> DType:
    """`float` and `int` mean 32 bits, as in C#."""
    word = word_type(np.dtype(dtype)) if dtype in (float, int) else np.dtype(dtype)
    if word.itemsize != 4:
        raise InputError(f"Storage holds 32-bit elements: download float32 or int32, not {word}.")
    return word
