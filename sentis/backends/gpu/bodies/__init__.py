"""Kernel bodies. A body reads through a Reader and returns expressions; it knows neither storage nor dispatch.

Each takes the points of one tile, whose index on the blocked axis counts blocks, and gives the lanes of each.
"""

from collections.abc import Mapping

from sentis.backends.gpu.bodies import convolution, matmul, reduction, search, winograd
from sentis.backends.gpu.bodies.base import Body
from sentis.backends.gpu.primitives import (
    Depthwise,
    FromPatches,
    Merge,
    PackedConv,
    PaddedMatMul,
    SortedScatter,
    ToPatches,
)
from sentis.backends.gpu.reader import Reader
from sentis.backends.gpu.separable import chain_below
from sentis.ir import primitives as p
from sentis.ir.value import Value

BODIES: dict[type[p.Primitive], type[Body]] = {
    PackedConv: convolution.DenseConvolution,
    ToPatches: winograd.InputTransform,
    FromPatches: winograd.OutputTransform,
    Depthwise: convolution.DepthwiseConvolution,
    p.Pool: convolution.Pooling,
    PaddedMatMul: matmul.MatrixProduct,
    p.Reduce: reduction.Reduction,
    Merge: search.MergePass,
    SortedScatter: search.RowUpdate,
}


def body_for(anchor: Value, reader: Reader, axes: Mapping[Value, int | None]) -> Body:
    chain = chain_below(anchor.operands[0])
    if isinstance(chain[-1].primitive, Depthwise) and all(map(reader.computes, chain)):
        return convolution.SeparableConvolution(anchor, convolution.DepthwiseConvolution(chain[-1], reader, axes))
    return BODIES[type(anchor.primitive)](anchor, reader, axes)
