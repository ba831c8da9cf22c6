"""What the inspector sees of a worker's tensors and memory."""

import gc
from collections.abc import Iterable
from contextlib import suppress
from types import FunctionType, ModuleType

import numpy as np

from engine.base.errors import UserError
from engine.graphics.buffers import Buffer
from engine.graphics.layers import Layers
from engine.graphics.seam import Port
from engine.graphics.surface import Surface
from sentis.ir.dtypes import Shape
from sentis.ir.value import Value
from sentis.tensor.cell import Cell
from sentis.tensor.foreign import ForeignTensorData

CHANNELS, SHORTEST_SIDE, LONGEST_ASPECT = (1, 3, 4), 6, 8
SHORTEST_SIDE_OF_A_MATRIX = 24
"""A smaller one is more likely a batch of rows."""
TEXEL_BYTES = 16


def port_of(name: str, is_input: bool, cell: Cell | None) -> Port | None:
    if cell is None or cell.shape is None:
        return None
    planes, order = None, _picture_axes(cell.shape)
    if order and not isinstance(cell.storage, ForeignTensorData):  # Reading that would run the user's code.
        with suppress(UserError):  # A run that failed tells the script that reads its results.
            words = cell.values().words()
            planes = np.array((words[0] if words.ndim == 4 else words.reshape(-1, *words.shape[-2:])).transpose(order))
    return Port(name, is_input, tuple(cell.shape), planes)


def _picture_axes(shape: Shape) -> tuple[int, int, int] | None:
    """Where the height, the width and the channels lie among the last three axes."""
    if len(shape) in (2, 3, 4) and min(shape) >= (SHORTEST_SIDE_OF_A_MATRIX if len(shape) == 2 else 1):
        last = (1, *shape)[-3:]
        for order in ((1, 2, 0), (0, 1, 2)):
            height, width, channels = (last[axis] for axis in order)
            if channels in CHANNELS and max(SHORTEST_SIDE, max(height, width) / LONGEST_ASPECT) <= min(height, width):
                return order
    return None


def retained_bytes(holders: Iterable[object]) -> int:
    """Of the arrays, buffers and textures that they lead to, each counted once. The model's own values are left out."""
    total, seen, waiting = 0, set(), list(holders)
    while waiting:
        if id(each := waiting.pop()) in seen or isinstance(each, type | ModuleType | FunctionType | Value):
            continue
        seen.add(id(each))
        if isinstance(each, np.ndarray):
            total += each.nbytes
        elif isinstance(each, Buffer):
            total += each.size
        elif isinstance(each, Surface | Layers):
            total += TEXEL_BYTES * (each.texels if isinstance(each, Layers) else each.width * each.height)
        else:
            waiting += gc.get_referents(each)
    return total
