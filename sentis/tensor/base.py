"""What the runtime's kinds of storage have in common."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.base.errors import DisposedError
from engine.frame.awaitable import Awaitable, deliver_due
from engine.graphics.device import device
from sentis.errors import InputError
from sentis.ir.dtypes import FLOAT, Array, DType, Shape, word_type
from sentis.memory.data import Data
from sentis.memory.layout import Layout
from sentis.memory.readback import Readback
from sentis.tensor.interface import ITensorData
from sentis.tensor.ownership import Owned

if TYPE_CHECKING:
    from sentis.tensor.holder import StorageHolder

Storage = TypeVar("Storage", bound="TensorData")


class TensorData(Owned, ITensorData):
    """Storage for 32-bit elements. Short and byte tensors take a whole element for each number."""

    _held: Data | None = None
    _requested: Readback | None = None
    """What ReadbackRequest asked for. It can still be downloaded once the storage is gone."""
    _is_collected = False

    def __init__(self, data: Data, clear: bool, *, is_typed: bool = True) -> None:
        self._hold(data, clear, is_typed)
        self._give_to_user()

    @property
    def maxCapacity(self) -> int:
        """How many elements it holds."""
        return math.prod(self._data.shape)

    def Upload(self, data: ArrayLike, srcCount: int | None = None) -> None:
        """Copies the first `srcCount` numbers of `data`, or all of them, to the start of the storage.

        They are converted to the type of the tensor that the storage serves, if there is one.
        """
        given = np.asarray(data).ravel()
        words = converted(given, self._word or word_type(given.dtype))
        count = self._checked_count(words.size if srcCount is None else srcCount)
        if count > words.size:
            raise InputError(f"Upload was asked for {count} elements of an array that has {words.size}.")
        self._write(words[:count])

    def Download(self, dstCount: int, dtype: DTypeLike = np.float32) -> Array:
        """Waits for the numbers, and returns a flat copy of the first `dstCount`, with their bits read as `dtype`."""
        wanted = self._checked_download(dstCount, dtype)
        return self._download(self._shape, self._word or FLOAT).ravel()[:dstCount].view(wanted)

    def DownloadAsync(self, dstCount: int, dtype: DTypeLike = np.float32) -> Awaitable[Array]:
        """Download without the wait. It gives the numbers as of this call, whatever becomes of the storage."""
        wanted, readback = self._checked_download(dstCount, dtype), self._snapshot()
        shape = self._shape
        return Awaitable.when_done(
            readback.is_done, readback.wait, lambda: readback.read(shape, wanted).ravel()[:dstCount]
        )

    def ReadbackRequest(self) -> None:
        """Starts to fetch the numbers, and does not wait. Downloads use them until the storage is written again."""
        self._request()

    def IsReadbackRequestDone(self) -> bool:
        """Whether the requested numbers have arrived. Under a fixed clock this waits for them."""
        return self._poll(if_unrequested=False)

    def CompleteAllPendingOperations(self) -> None:
        """Waits for the GPU, or for the jobs in `fence` and `reuse`."""
        if self._data.layout.medium != "host":
            device().finish()
        deliver_due()

    def Dispose(self) -> None:
        """Waits for the jobs that use the storage, and frees it."""
        if self._held:
            self._check_disposing_thread()
        self._retire()

    def ToString(self) -> str:
        """The same as `str(storage)`."""
        return str(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'disposed' if self._held is None else math.prod(self._shape)})"

    @classmethod
    def _over(cls, data: Data, clear: bool = False) -> Self:
        storage = cls.__new__(cls)
        storage._hold(data, clear)
        return storage

    @classmethod
    def _pin(cls, tensor: StorageHolder, layout: Layout, clear: bool) -> Self:
        if not hasattr(tensor, "_live_cell"):
            raise InputError(f"Pin takes a Tensor, not {type(tensor).__name__}.")
        cell = tensor._live_cell()
        old = cell.storage
        if isinstance(old, cls) and old._data.layout == layout:
            return old
        if old is None:
            new = cls._over(Data.empty(cell.known_shape(), cell.word, layout), clear)
        else:
            old._wait_for_jobs()
            new = cls._over(cell.data().copied(layout))
            if old._data.memory.is_reserved:
                new._data.memory.reserve()
            old._abandon()
        cell.storage = new
        return new

    def _hold(self, data: Data, clear: bool = False, is_typed: bool = True) -> None:
        self._held, self._shape = data, data.shape
        self._word = word_type(data.dtype) if is_typed else None
        """The element type of the tensor that it serves. Bare storage has none."""
        self._note_thread()
        if clear:
            data.write(np.zeros(data.shape, word_type(data.dtype)))

    @property
    def _data(self) -> Data:
        if self._held is None:
            raise DisposedError(f"This {type(self).__name__} was used after it was disposed, or replaced by a Pin.")
        return self._held

    def _as(self, shape: Shape, word: DType) -> Data:
        """The storage as the tensor that owns it sees it."""
        return Data(shape, word, self._data.layout, self._data.memory)

    def _public(self) -> ITensorData:
        return self

    def _attach(self, shape: Shape, word: DType) -> None:
        """A tensor becomes its owner."""
        self._checked_count(math.prod(shape))
        self._as(shape, word)
        self._word, self._made_at = word, None

    def _detach(self) -> ITensorData:
        """The user becomes its owner."""
        self._give_to_user()
        return self

    def _converted(self, count: int, layout: Layout, kind: type[Storage]) -> Storage:
        words = self.Download(count, self._word or FLOAT)
        storage = kind._over(Data.on_host(words, words.dtype).moved(layout))
        storage._word = self._word
        storage._give_to_user()
        return storage

    def _write(self, words: Array) -> None:
        self._as(words.shape, words.dtype).write(words)

    def _download(self, shape: Shape, word: DType) -> Array:
        if self._held is None and self._requested:
            words = self._requested.read(shape, word)
        else:
            self._wait_for_jobs()
            self._data.memory.require_values()
            words = self._data.memory.read(self._data.layout, shape, word)
        self._is_collected = True
        deliver_due()
        return words

    def _snapshot(self) -> Readback:
        return self._requested if self._held is None and self._requested else self._data.request()

    def _request(self) -> Readback:
        self._requested, self._is_collected = self._data.request(), False
        return self._requested

    def _current_request(self) -> Readback | None:
        """What ReadbackRequest asked for, unless the storage was written since."""
        is_outdated = self._held and self._requested and self._requested.writes != self._held.memory.writes
        return None if is_outdated else self._requested

    def _poll(self, if_unrequested: bool) -> bool:
        is_ready = self._is_ready(if_unrequested)
        deliver_due()
        return is_ready

    def _is_ready(self, if_unrequested: bool) -> bool:
        readback = self._requested if self._held is None and self._requested else self._data.memory.readback
        return readback.poll() if readback else if_unrequested

    def _wait_for_jobs(self) -> None:
        pass

    def _retire(self) -> None:
        """Dispose, on any thread."""
        try:
            self._wait_for_jobs()
        finally:
            self._free()

    def _abandon(self) -> None:
        """Its tensor has moved to other storage."""
        if self._held:
            self._held.memory.is_abandoned = True
        self._requested = None
        self._free()

    def _free(self) -> None:
        """Finalizers call this, so it never waits."""
        self._requested = None if self._is_collected else self._current_request()
        self._held = self._made_at = None

    def _checked_count(self, count: int) -> int:
        if not isinstance(count, int | np.integer):
            raise InputError(f"A count of elements is a whole number, not {count!r}. For a shape, give its `length`.")
        if not 0 <= count <= self.maxCapacity:
            raise InputError(f"{count} elements do not fit storage of {self.maxCapacity}.")
        return count

    def _checked_download(self, count: int, dtype: DTypeLike) -> DType:
        if not (self._requested and 0 <= count <= math.prod(self._shape)):
            self._checked_count(count)
        wanted = word_type(np.dtype(dtype)) if dtype in (float, int) else np.dtype(dtype)
        if wanted.itemsize != 4:
            raise InputError(f"Storage holds 32-bit elements: download float32 or int32, not {wanted}.")
        return wanted


def converted(numbers: Array, dtype: DType) -> Array:
    """A row-major copy. Floats may round, but any other change to a number is an error."""
    if numbers.dtype.kind not in "fiub":
        raise InputError(f"A tensor holds real numbers or booleans, not {numbers.dtype}.")
    with np.errstate(all="ignore"):
        result = numbers.astype(dtype, order="C")
    if not np.can_cast(numbers.dtype, dtype):
        lost = np.isinf(result) & np.isfinite(numbers) if dtype == FLOAT else result != numbers
        if lost.any():
            raise InputError(f"{numbers[lost].flat[0]} does not fit a tensor of {dtype}.")
    return result


def flat_data(count: int, layout: Layout) -> Data:
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"Storage cannot hold {count!r} elements. Give a whole number, such as a shape's `length`.")
    return Data.empty((int(count),), FLOAT, layout)
