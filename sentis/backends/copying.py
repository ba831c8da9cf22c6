"""Copies of tensors that never leave the device."""

from functools import lru_cache

from engine.graphics.device import Limits, device
from sentis.backends.gpu.backend import GPUBackend
from sentis.backends.gpu.executable import GPUExecutable
from sentis.ir.dtypes import DType, Shape, word_type
from sentis.ir.value import placeholder
from sentis.memory.data import Data
from sentis.memory.layout import Layout


def copy_of(data: Data) -> Data:
    result = Data.empty(data.shape, data.dtype, data.layout)
    copy_into(result, data)
    return result


def copy_into(target: Data, source: Data) -> None:
    """Both have one shape. Between two layouts, the numbers go by way of the host."""
    if source.layout.medium == "host" or source.layout != target.layout:
        target.write(source.words())
    elif 0 in source.shape:
        target.memory.note_write()
    elif target.memory is not source.memory:
        plan = _plan(source.shape, word_type(source.dtype), source.layout, device().limits)
        assert plan.output_layouts == [target.layout]
        plan.run([source], [target])


@lru_cache(32)
def _plan(shape: Shape, word: DType, layout: Layout, limits: Limits) -> GPUExecutable:
    value = placeholder(shape, word)
    return GPUBackend("buffer" if layout.medium == "buffer" else "texture").compile({value: layout}, [value])
