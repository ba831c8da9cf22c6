"""Constants, ranges, windows and random tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sentis.enums import DataType
from sentis.functional.emit import (
    Family,
    Ints,
    Operand,
    broadcast,
    cast,
    dtype_of,
    filled_like,
    ints,
    node,
    promoted,
    rank_of,
    real,
    shape_of,
    size_of,
    tensor,
)
from sentis.ir.dtypes import Array
from sentis.shapes import TensorShape
from sentis.tensor import Tensor

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _window(symmetric: Callable[[int], Array], length: int, periodic: bool) -> FunctionalTensor:
    if length < 0:
        raise ValueError("the length must be 0 or more")
    return tensor(symmetric(length + (periodic and length > 1))[:length])


def _drawn(name: str, like: Operand, seed: int | None, **attributes: float) -> FunctionalTensor:
    if isinstance(seed, bool):
        raise TypeError(f"{seed} is not a seed")
    # ONNX keeps a seed in a float32, where large neighbours would become one.
    if seed is not None and abs(seed) > 2**24:
        seed = int(np.random.default_rng(seed % 2**64).integers(2**24))
    return node(name, real(like), seed=None if seed is None else float(seed), **attributes)


class Likes(Family):
    """Tensors in the shape of another. Random ones are fresh on each run, and a `seed` makes the series repeatable."""

    def ZerosLike(input: Operand, dataType: DataType = DataType.Int) -> FunctionalTensor:
        return filled_like(input, cast(0, dtype_of(dataType)))

    def OnesLike(input: Operand, dataType: DataType = DataType.Int) -> FunctionalTensor:
        return filled_like(input, cast(1, dtype_of(dataType)))

    def FullLike(input: Operand, fillValue: float) -> FunctionalTensor:
        """Float if either argument is."""
        return filled_like(input, promoted(input, fillValue)[1])

    def RandLike(input: Operand, seed: int | None = None) -> FunctionalTensor:
        """Uniform between 0 and 1."""
        return _drawn("RandomUniformLike", input, seed)

    def RandNLike(input: Operand, seed: int | None = None) -> FunctionalTensor:
        """Normal, with mean 0 and deviation 1."""
        return _drawn("RandomNormalLike", input, seed)

    def RandIntLike(input: Operand, low: int, high: int, seed: int | None = None) -> FunctionalTensor:
        """Integers from `low` to `high` - 1."""
        if low >= high:
            raise ValueError("low must be below high")
        return (tensor(input).RandLike(seed) * (high - low)).Int().Min(high - low - 1) + low

    def Bernoulli(input: Operand, dataType: DataType = DataType.Int, seed: int | None = None) -> FunctionalTensor:
        """1 with the probability that `input` gives, and else 0."""
        return cast(tensor(input).RandLike(seed) < input, dtype_of(dataType))

    def Multinomial(
        input: Operand, numSamples: int, seed: int | None = None, *, replacement: bool = False
    ) -> FunctionalTensor:
        """Draws indices from each row of weights, which need not add up to 1."""
        weights, classes = real(input), shape_of(input, 1, 2)[-1]
        if replacement:
            rows = weights.AtLeast2D().Log()
            drawn = _drawn("Multinomial", rows, seed, sample_size=numSamples)
            return drawn if rank_of(input) == 2 else drawn[0]
        if 0 <= classes < numSamples:
            raise ValueError(f"{classes} classes cannot give {numSamples} different samples. Pass replacement=True")
        # The winners of a race between exponential clocks, each at its weight's rate.
        return (weights / abs(weights.RandLike(seed).Log()).Max(1e-30)).TopK(numSamples)[1]

    def RandomChoice(input: Operand, size: Ints, p: Operand | None = None, seed: int | None = None) -> FunctionalTensor:
        """Draws elements of a vector with replacement, evenly or by the weights `p`."""
        p, seed = (None, p) if isinstance(p, int) else (p, seed)  # Unity's overload without weights.
        count, shape = size_of(input, rank_of(input, 1) - 1), TensorShape(ints(size))
        if p is None:
            return tensor(input).Take((Creation.Rand(shape, seed) * count).Int().Min(count - 1))
        drawn = broadcast(p, [count]).Multinomial(shape.length, seed, replacement=True)
        return tensor(input).Take(drawn.Reshape(shape))


class Creation(Family):
    @staticmethod
    def Constant(value: ArrayLike | Tensor[Any] | TensorShape, values: ArrayLike | None = None) -> FunctionalTensor:
        """Copies a number, a list, an array or a Tensor. `Constant(shape, values)` puts flat values into a shape."""
        if values is not None:
            return tensor(np.reshape(values, ints(value)))  # type: ignore[arg-type]
        if isinstance(value, TensorShape):
            raise ValueError("a shape needs its values")
        return tensor(value if isinstance(value, Tensor | Family) else np.asarray(value))

    @staticmethod
    def Full(size: Ints, fillValue: float) -> FunctionalTensor:
        """Its type is that of `fillValue`."""
        return broadcast(fillValue, list(TensorShape(ints(size))))

    @staticmethod
    def Zeros(size: Ints, dataType: DataType = DataType.Int) -> FunctionalTensor:
        return Creation.Full(size, dtype_of(dataType).type(0))

    @staticmethod
    def Ones(size: Ints, dataType: DataType = DataType.Int) -> FunctionalTensor:
        return Creation.Full(size, dtype_of(dataType).type(1))

    @staticmethod
    def ARange(start: float, end: float | None = None, step: float = 1) -> FunctionalTensor:
        """As Python's range, so one argument is the end. Float if any argument is."""
        if step == 0:
            raise ValueError("the step is 0")
        return tensor(np.arange(0, start, step) if end is None else np.arange(start, end, step))

    @staticmethod
    def LinSpace(start: float, end: float, steps: int) -> FunctionalTensor:
        """`steps` even steps, with both ends."""
        return tensor(np.linspace(start, end, steps))

    @staticmethod
    def LogSpace(start: float, end: float, steps: int, logBase: float = 10) -> FunctionalTensor:
        """`logBase` to the power of LinSpace."""
        return tensor(np.logspace(start, end, steps, base=logBase))

    @staticmethod
    def HannWindow(windowLength: int, periodic: bool = True) -> FunctionalTensor:
        return _window(np.hanning, windowLength, periodic)

    @staticmethod
    def HammingWindow(windowLength: int, periodic: bool = True) -> FunctionalTensor:
        return _window(np.hamming, windowLength, periodic)

    @staticmethod
    def BlackmanWindow(windowLength: int, periodic: bool = True) -> FunctionalTensor:
        return _window(np.blackman, windowLength, periodic)

    @staticmethod
    def Rand(size: Ints, seed: int | None = None) -> FunctionalTensor:
        """Uniform between 0 and 1."""
        return Creation.Full(size, 0.0).RandLike(seed)

    @staticmethod
    def RandN(size: Ints, seed: int | None = None) -> FunctionalTensor:
        """Normal, with mean 0 and deviation 1."""
        return Creation.Full(size, 0.0).RandNLike(seed)

    @staticmethod
    def RandInt(size: Ints, low: int, high: Ints, seed: int | None = None) -> FunctionalTensor:
        """Integers from `low` to `high` - 1. PyTorch's order, (low, high, size), works too."""
        if isinstance(high, Iterable):
            size, low, high = high, ints(size, 1)[0], low
        return Creation.Full(size, 0.0).RandIntLike(low, high, seed)

    @staticmethod
    def Normal(mean: Operand, std: Operand, size: Ints, seed: int | None = None) -> FunctionalTensor:
        return Creation.RandN(size, seed) * std + mean

    @staticmethod
    def NormalLike(mean: Operand, std: Operand, input: Operand, seed: int | None = None) -> FunctionalTensor:
        return tensor(input).RandNLike(seed) * std + mean
