"""Kernel bodies. A body reads through a Reader and returns expressions; it knows neither storage nor dispatch.

Each takes the points of one tile, whose index on the blocked axis counts blocks, and gives the lanes of each.
"""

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
from sentis.ir import primitives as p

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
