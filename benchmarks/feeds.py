"""Seeded inputs for a model."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Feed: TypeAlias = dict[str, Array]

OPEN_SIZE = 64
"""For each size but the batch that a model leaves open: a sentence's tokens, or a picture's sides."""


def feed_for(model: Path, open_size: int = OPEN_SIZE) -> Feed:
    import onnx

    graph, random, feed = onnx.load(model).graph, np.random.default_rng(0), {}
    weights = {weight.name for weight in graph.initializer}
    for name, tensor in ((each.name, each.type.tensor_type) for each in graph.input if each.name not in weights):
        sizes = [size.dim_value for size in tensor.shape.dim]
        shape = [size if size > 0 else open_size if axis else 1 for axis, size in enumerate(sizes)]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        numbers = random.random(shape, np.float32) if dtype.kind == "f" else _integers(name, shape, random)
        feed[name] = numbers.astype(dtype)
    return feed


def _integers(name: str, shape: list[int], random: np.random.Generator) -> Array:
    """Tokens, or else ones, which suit an attention mask and token types alike."""
    return random.integers(1000, 20000, shape) if name == "input_ids" else np.ones(shape)
