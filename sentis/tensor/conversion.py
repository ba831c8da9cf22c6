"""Converts a user's numbers to a tensor's element type."""

import numpy as np

from sentis.errors import InputError
from sentis.ir.dtypes import FLOAT, Array, DType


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
