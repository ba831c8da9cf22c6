"""Functions of images, detections, classes and signals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from sentis.functional.emit import (
    Family,
    Ints,
    Operand,
    broadcast,
    cast,
    chosen,
    count_to,
    ints,
    is_real,
    long,
    longs,
    node,
    rank_of,
    real,
    shape_of,
    size_of,
    tensor,
    whole,
    with_shape,
)
from sentis.functional.layout import PadMode
from sentis.ir.dtypes import FLOAT, INT32

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


RESIZE_MODES = {"nearest": "nearest", "bicubic": "cubic"} | dict.fromkeys(["linear", "bilinear", "trilinear"], "linear")
EDGES = ("zeros", "border", "reflection")


def _moved(name: str, input: Operand, block: int) -> FunctionalTensor:
    """ONNX Runtime has these operators for floats only, so an Int moves as two halves that floats can hold."""
    rank_of(input, 4)
    if is_real(input):
        return node(name, input, blocksize=block)
    x = tensor(input)
    high, low = (_moved(name, real(half), block).Int() for half in (x // 2**16, x % 2**16))
    return high * 2**16 + low


class Media(Family):
    def PixelShuffle(input: Operand, upscaleFactor: int) -> FunctionalTensor:
        """Moves channels into blocks of pixels, in ONNX's DCR order as Unity does. PyTorch's order is CRD."""
        return _moved("DepthToSpace", input, upscaleFactor)

    def PixelUnshuffle(input: Operand, downscaleFactor: int) -> FunctionalTensor:
        """Undoes PixelShuffle."""
        return _moved("SpaceToDepth", input, downscaleFactor)

    def Interpolate(
        input: Operand,
        size: Ints | None = None,
        scaleFactor: float | Sequence[float] | None = None,
        mode: Literal["nearest", "linear", "bicubic"] = "nearest",
    ) -> FunctionalTensor:
        """Resizes the axes from 2 on, between pixel centres. A tie for the nearest pixel goes to the lower one."""
        count, kind = rank_of(input, 3, 4, 5) - 2, chosen(mode, RESIZE_MODES)
        if (size is None) == (scaleFactor is None):
            raise ValueError("it needs either size or scaleFactor")
        sizes = None if size is None else longs(ints(size, count))
        scales = None if scaleFactor is None else np.full(count, scaleFactor, FLOAT)
        how = {"mode": kind, "axes": list(range(2, 2 + count)), "coordinate_transformation_mode": "pytorch_half_pixel"}
        return node("Resize", input if kind == "nearest" else real(input), None, scales, sizes, **how)

    def GridSample(
        input: Operand,
        grid: Operand,
        mode: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
        paddingMode: Literal["zeros", "border", "reflection"] = "zeros",
        alignCorners: bool = False,
    ) -> FunctionalTensor:
        """Samples at the (x, y) or (x, y, z) on the last axis of `grid`, where -1 and 1 are the edges."""
        rank_of(grid, rank_of(input, 4, 5))
        kind, edges = chosen(mode, RESIZE_MODES), chosen(paddingMode, {name: name for name in EDGES})
        return node(
            "GridSample", real(input), real(grid), mode=kind, padding_mode=edges, align_corners=int(alignCorners)
        )

    def NMS(
        boxes: Operand, scores: Operand, iouThreshold: Operand, scoreThreshold: Operand | None = None
    ) -> FunctionalTensor:
        """The indices of the boxes (N, 4), given by their corners, that no better one overlaps. It runs on the CPU."""
        rank_of(boxes, 2)
        rank_of(scores, 1)
        thresholds = [None if given is None else real(given).Reshape(1) for given in (iouThreshold, scoreThreshold)]
        limit = longs([size_of(scores, 0)])
        kept = node("NonMaxSuppression", real(boxes)[None], real(scores)[None, None], limit, *thresholds)
        return cast(kept, INT32)[:, 2]

    def OneHot(input: Operand, numClasses: int = -1) -> FunctionalTensor:
        """Appends an axis of classes. With -1 they end at the largest index, which each run must read back."""
        if numClasses < -1:
            raise ValueError("numClasses is a count, or -1")
        classes = count_to(whole(input).ReduceMax() + 1 if numClasses == -1 else numClasses)
        return whole(input).Unsqueeze(-1).Equals(classes).Int()

    def STFT(
        input: Operand,
        nFFT: int,
        hopLength: int | None = None,
        winLength: int | None = None,
        window: Operand | None = None,
        center: bool = True,
        padMode: PadMode = "reflect",
        normalized: bool = False,
        onesided: bool = True,
    ) -> FunctionalTensor:
        """Turns signals ([batch,] time) into ([batch,] frequencies, frames, 2): real and imaginary parts."""
        x, length = real(input).AtLeast2D(), winLength or nFFT
        rank_of(input, 1, 2)
        if length > nFFT:
            raise ValueError("winLength may be at most nFFT")
        taper = broadcast(real(1 if window is None else window), [length]) / (nFFT**0.5 if normalized else 1)
        taper = taper.Pad([(nFFT - length) // 2, (nFFT - length + 1) // 2])
        x, hop = x.Pad([nFFT // 2] * 2, padMode) if center else x, nFFT // 4 if hopLength is None else hopLength
        frames = node("STFT", x[..., None], long(hop), taper, long(nFFT), onesided=int(onesided))
        shape = [shape_of(x)[0], (size_of(x, 1) - nFFT) // hop + 1, nFFT // 2 + 1 if onesided else nFFT, 2]
        spectra = with_shape(frames, shape).Transpose(1, 2)
        return spectra if rank_of(input) == 2 else spectra[0]
