"""Every function of the functional API, with arguments and its answer in NumPy or ONNX Runtime."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from oracle import expected, noise, one_node

from sentis import DataType


@dataclass
class Case:
    """Arrays among the arguments become inputs of the graph. A callable answer gets the same arguments."""

    name: str
    answer: Any
    arguments: tuple


CASES = []


def case(name, answer, *arguments):
    CASES.append(Case(name, answer, arguments))


def runtime(operator, *inputs, **attributes):
    return lambda *_: expected(*one_node(operator, *inputs, **attributes))[0]


def normalised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def assigned(x, key, value):
    x = x.copy()
    x[key] = value
    return x


def spectra(x, size, hop, window):
    frames = np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., ::hop, :]
    bins = np.fft.rfft(frames * window).swapaxes(-1, -2)
    return np.stack([bins.real, bins.imag], -1)


X, Y, ROW, CUBE = noise(3, 4) * 3, noise(3, 4, seed=1), noise(4), noise(2, 3, 4)
UNIT, POSITIVE, IMAGE = np.tanh(Y), abs(X) + 0.5, noise(2, 4, 6, 4)
N, M = np.int32([[7, -7, 0, 6], [-8, 9, 2, -1], [3, 3, 5, -4]]), np.int32([2, 3, -4, -3])
INDEX = np.int32([[2, 0], [1, 3], [0, 2]])
ODD = np.float32([0, 1, -1, np.inf, -np.inf, np.nan])
HALVES, TINY = np.float32([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 1.26]), np.float32([1e-9, -1e-6, 0.3, -0.6, 20])
erf = np.vectorize(math.erf)

for name in ["Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Exp", "Reciprocal", "Deg2Rad", "Rad2Deg"]:
    case(name, getattr(np, name.lower()), X)
for name in ["Abs", "Sign", "Square", "Positive", "Floor", "Ceil", "Trunc", "Round", "Ravel", "FlipLR", "FlipUD"]:
    case(name, getattr(np, name.lower()), X)
    case(name, lambda x, name=name: getattr(np, name.lower())(x).astype(int), N)
for name in ["Sqrt", "Log", "Log2", "Log10"]:
    case(name, getattr(np, name.lower()), POSITIVE)
for name in ["Asin", "Acos", "Atan", "Asinh", "Atanh"]:
    case(name, getattr(np, name.lower()), UNIT)
for name in ["IsFinite", "IsInf", "IsNaN"]:
    case(name, getattr(np, name.lower()), ODD)
for name, answer in {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "FloorDivide": np.floor_divide,
    "FMod": np.fmod,
    "Remainder": np.remainder,
    "Max": np.maximum,
    "Min": np.minimum,
    "Equals": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "LogicalXor": np.logical_xor,
}.items():
    case(name, answer, X, ROW)
    case(name, answer, N, M)
    case(name, answer, N, 3.0)
for name in ["And", "Or", "Xor"]:
    case(f"Bitwise{name}", getattr(np, f"bitwise_{name.lower()}"), N, M)
case("BitwiseNot", np.invert, N)
case("LogicalNot", np.logical_not, ODD[:5])
case("Neg", np.negative, N)
case("Sqrt", np.sqrt, abs(N))
case("Acosh", np.acosh, POSITIVE + 1)
case("Erf", erf, X)
case("RSqrt", POSITIVE**-0.5, POSITIVE)
case("Expm1", np.expm1, TINY)
case("Log1P", np.log1p, TINY)
case("LogAddExp", np.logaddexp, ODD[:5, None] * 200, ODD[:5])
case("Atan2", np.atan2, ODD[:5, None], ODD[:5] * 2)
case("Frac", np.modf(X)[0], X)
case("Round", np.round, HALVES)
case("Round", np.round, HALVES, 1)
case("Div", np.trunc(N / M).astype(int), N, M, "trunc")
case("Div", X // ROW, X, ROW, "floor")
case("Pow", np.power, POSITIVE, ROW)
case("Pow", np.power, N, 3)
case("FloatPower", np.float_power, N, 2)
case("Clamp", np.clip, X, -1, 2)
case("Clamp", np.clip, N, None, 2.5)
case("Lerp", X + (Y - X) * 0.25, X, Y, 0.25)
case("Where", np.where, N, X, 2)
case("Type", X.astype(int), X, DataType.Int)
case("Int", X.astype(int), X)
case("Float", N.astype(float), N)

for name, answer in {
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceMean": np.mean,
    "ReduceL1": lambda x, *axes, **how: abs(x).sum(*axes, **how),
    "ReduceL2": lambda x, *axes, **how: np.sqrt((x * x).sum(*axes, **how)),
    "ReduceSumSquare": lambda x, *axes, **how: (x * x).sum(*axes, **how),
    "ReduceLogSumExp": lambda x, *axes, **how: np.log(np.exp(x).sum(*axes, **how)),
}.items():
    case(name, answer, N, -1)
    case(name, answer(CUBE, (0, 2), keepdims=True), CUBE, [0, 2], True)
case("ReduceSum", np.sum, X)
case("ReduceVariance", CUBE.var((0, 2), ddof=1), CUBE, [0, 2])
case("ReduceVariance", N.var(1, keepdims=True), N, 1, 0, True)
case("ArgMax", X.argmax(0), X)
case("ArgMin", N.argmin(1, keepdims=True), N, 1, True)
case("TopK", [-np.sort(-X)[:, :2], np.argsort(-X)[:, :2]], X, 2)
case("TopK", [np.sort(X, 0)[:2], np.argsort(X, 0)[:2]], X, 2, 0, False)
case("CumSum", np.cumsum, N, -1)
case("MatMul", np.matmul, CUBE, ROW)
case("MatMul", np.matmul, N, Y.T)
case("AddBMM", 2 * Y[:, :3] + 3 * (CUBE @ CUBE.mT).sum(0), Y[:, :3], CUBE, CUBE.mT, 2, 3)
case("Einsum", np.einsum, "bij, ij -> bj", CUBE, N)

for given in (np.array(2.0), ROW, X, CUBE):
    for rank in (1, 2, 3):
        case(f"AtLeast{rank}D", getattr(np, f"atleast_{rank}d"), given)
case("AtLeast2D", [ROW[None], X], ROW, X)
case("Clone", X, X)
case("BroadcastTo", np.broadcast_to(X, (2, 3, 4)), X, [2, -1, 4])
case("Diagonal", np.diagonal, X)
case("Diagonal", np.diagonal, CUBE, -1, 2, 0)
case("Diagonal", np.diagonal, X, 2)
case("Flip", np.flip, CUBE, [0, -1])
case("TriL", np.tril, CUBE)
case("TriU", np.triu, N, 1)
case("Reshape", np.reshape, CUBE, [4, -1])
case("Squeeze", np.squeeze, CUBE[:, :1], 1)
case("Unsqueeze", np.expand_dims, X, -1)
case("Permute", np.transpose, CUBE, [2, 0, -2])
case("Transpose", np.swapaxes, CUBE, -1, 0)
case("MoveDim", np.moveaxis, IMAGE, [0, 1], [-1, 0])
case("Tile", np.tile, X, [2])
case("Tile", np.tile, X, [2, 1, 3])
case("Concat", np.concatenate, [X, N])
case("Stack", np.stack, [X, Y], -1)
case("Split", [X[:, :1], X[:, 1:]], X, [1, 3], 1)
case("Narrow", CUBE[:, :, 1:3], CUBE, 2, -3, 2)
case("Narrow", X[1:3], X, 0, np.array(1), 2)
case("Select", CUBE[:, -1], CUBE, 1, -1)
case("IndexSelect", X[:, [3, 0, 0]], X, 1, np.int32([3, 0, 0]))
case("Gather", np.take_along_axis(X, INDEX, 1), X, 1, INDEX)
case("Take", np.take, X, INDEX * 3)
case("NonZero", np.argwhere, N)
case("AsStrided", as_strided(X.ravel()[1:], (2, 3), (20, 8)), X, [2, 3], [5, 2], 1)
PICKED = (np.arange(3)[:, None], INDEX)
case("Scatter", assigned(X, PICKED, Y[:, :2]), X, 1, INDEX, Y)
case("Scatter", assigned(X, PICKED, 9), X, 1, INDEX, 9)
case("ScatterAdd", assigned(X, np.s_[:, 0], X[:, 0] + Y[:, :2].sum(1)), X, 1, INDEX * 0, Y[:, :2])
case("SelectScatter", assigned(X, 1, ROW), X, ROW, 0, 1)
case("SliceScatter", assigned(X, np.s_[:, 1::2], Y[:, :2]), X, Y[:, :2], 1, 1, None, 2)
case("Pad", np.pad(N, [(0, 0), (1, 2)]), N, [1, 2])
case("Pad", np.pad(X, [(3, 0), (1, 2)], constant_values=7), X, [1, 2, 3, 0], "constant", 7)
for mode, numpy_mode in {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}.items():
    case("Pad", np.pad(CUBE, [(0, 0), (2, 0), (1, 2)], numpy_mode), CUBE, [1, 2, 2, 0], mode)

case("Constant", np.int32([[1, 2], [3, 4]]), [2, 2], [1, 2, 3, 4])
case("Constant", np.array(2.5), 2.5)
case("Zeros", np.zeros((40, 40), int), [40, 40])
case("Ones", np.ones(3), [3], DataType.Float)
case("Full", np.full, [2, 3], 1.5)
case("ZerosLike", np.zeros((3, 4), int), X)
case("OnesLike", np.ones((3, 4), int), X)
case("FullLike", np.full_like, X, 7)
case("ARange", np.arange, 5)
case("ARange", np.arange, 1, -1, -0.25)
case("LinSpace", np.linspace, 0, 1, 5)
case("LogSpace", np.logspace, 0, 2, 5)
case("HannWindow", np.hanning(9)[:8], 8)
case("HammingWindow", np.hamming(8), 8, False)
case("BlackmanWindow", np.blackman(9)[:8], 8)
SOUND, TAPER = noise(2, 30), abs(noise(6))
case("STFT", spectra(np.pad(SOUND[0], 4, "reflect"), 8, 2, 1), SOUND[0], 8)
case("STFT", spectra(SOUND, 8, 3, np.pad(TAPER, 1)) / 8**0.5, SOUND, 8, 3, 6, TAPER, False, "reflect", True)

case("Relu", np.maximum(X, 0), X)
case("Relu6", np.clip(N, 0, 6), N)
case("LeakyRelu", np.where(X > 0, X, X / 100), X)
case("PRelu", np.where(IMAGE > 0, IMAGE, IMAGE * ROW[:, None, None]), IMAGE, ROW)
case("Elu", np.where(X > 0, X, 2 * np.expm1(X)), X, 2)
case("Celu", np.where(X > 0, X, 2 * np.expm1(X / 2)), X, 2)
case("Selu", 1.050701 * np.where(X > 0, X, 1.673263 * np.expm1(X)), X)
case("Gelu", Y * (1 + erf(Y / 2**0.5)) / 2, Y)
case("Mish", X * np.tanh(np.logaddexp(X, 0)), X)
case("Swish", X / (1 + np.exp(-X)), X)
case("Sigmoid", 1 / (1 + np.exp(-X)), X)
case("HardSigmoid", np.clip(X / 6 + 0.5, 0, 1), X)
case("HardSwish", X * np.clip(X / 6 + 0.5, 0, 1), X)
case("Softsign", X / (1 + abs(X)), X)
case("Softplus", np.logaddexp(X, 0), X)
case("Softmax", softmax, CUBE)
case("LogSoftmax", np.log(softmax(CUBE, 1)), CUBE, 1)
case("BatchNorm", (X - ROW) / np.sqrt(POSITIVE[0] + 1e-5) * Y[0] + Y[1], X, ROW, POSITIVE[0], Y[0], Y[1])
case("InstanceNorm", normalised(CUBE, 2) * X[:, :1] + Y[:, :1], CUBE, X[:, 0], Y[:, 0])
case("InstanceNorm", normalised(CUBE, 2), CUBE)
case("LayerNorm", normalised(CUBE, (1, 2)) * X + Y, CUBE, X, Y)
case("LayerNorm", normalised(CUBE, 2), CUBE)
case("RMSNorm", X / np.sqrt((X * X).mean(1, keepdims=True) + 1e-5) * ROW, X, ROW)
case("LocalResponseNorm", runtime("LRN", IMAGE, size=3, alpha=0.5), IMAGE, 3, 0.5)
case("LocalResponseNorm", CUBE / (1 + (CUBE**2 + np.pad(CUBE, 1)[1:-1, :-2, 1:-1] ** 2) / 2) ** 0.75, CUBE, 2, 1)

for axes in (1, 2, 3):
    x, w, b, ones = noise(2, 4, *[5] * axes), noise(4, 2, *[2] * axes), ROW, np.ones(axes, int)
    how = {"strides": 2 * ones, "pads": [1] * 2 * axes}
    case(f"Conv{axes}D", runtime("Conv", x, w, b, **how, dilations=3 * ones, group=2), x, w, b, 2, 1, 3, 2)
    answer = runtime("ConvTranspose", x, w, b, **how, output_padding=ones, group=2)
    case(f"ConvTranspose{axes}D", answer, x, w, b, 2, 1, 1, 2)
    answer = runtime("AveragePool", x, **how, kernel_shape=3 * ones, count_include_pad=1)
    case(f"AvgPool{axes}D", answer, x, 3, 2, 1)
    case(f"MaxPool{axes}D", runtime("MaxPool", x, kernel_shape=2 * ones, strides=2 * ones), x, 2)
KERNELS = noise(3, 4, 3, 1)
answer = runtime("Conv", IMAGE, KERNELS, strides=[2, 1], pads=[1, 0, 1, 0])
case("Conv2D", lambda *_, batch=answer: batch()[0], IMAGE[0], KERNELS, None, [2, 1], [1, 0])

case("OneHot", np.eye(4, dtype=int)[INDEX], INDEX)
case("OneHot", np.eye(6, dtype=int)[INDEX], INDEX, 6)
case("PixelShuffle", runtime("DepthToSpace", noise(1, 8, 2, 3), blocksize=2), noise(1, 8, 2, 3), 2)
case("PixelUnshuffle", runtime("SpaceToDepth", IMAGE, blocksize=2), IMAGE, 2)
case("Interpolate", IMAGE.repeat(2, 2).repeat(3, 3), IMAGE, None, [2, 3])
for mode, onnx_mode in {"linear": "linear", "bicubic": "cubic"}.items():
    answer = runtime("Resize", IMAGE, None, None, [2, 4, 4, 7], constant=[3], mode=onnx_mode)
    case("Interpolate", answer, IMAGE, [4, 7], None, mode)
GRID = noise(2, 3, 5, 2)
case("GridSample", runtime("GridSample", IMAGE, GRID), IMAGE, GRID)
answer = runtime("GridSample", IMAGE, GRID, mode="cubic", padding_mode="reflection", align_corners=1)
case("GridSample", answer, IMAGE, GRID, "bicubic", "reflection", True)
BOXES, SCORES = np.float32([[0, 0, 2, 2], [0, 0, 2, 2.2], [5, 5, 6, 6], [8, 8, 9, 9]]), np.float32([5, 9, 7, -1])
case("NMS", np.array([1, 2, 3]), BOXES, SCORES, 0.5)
case("NMS", np.array([1, 2]), BOXES, SCORES, 0.5, 0)


@dataclass
class Draws:
    """What a random function's numbers must look like."""

    shape: tuple
    kind: type
    mean: float
    deviation: float


MANY, WEIGHTS = np.full((100, 100), 0.25, np.float32), np.float32([1, 0, 3])
for name, like in {"": [100, 100], "Like": MANY}.items():
    case(f"Rand{name}", Draws(MANY.shape, float, 0.5, 12**-0.5), like, 1)
    case(f"RandN{name}", Draws(MANY.shape, float, 0, 1), like, 1)
    case(f"RandInt{name}", Draws(MANY.shape, int, -0.5, 1.25**0.5), like, -2, 2, 1)
    case(f"Normal{name}", Draws(MANY.shape, float, 3, 2), 3, 2, like, 1)
case("RandInt", Draws(MANY.shape, int, -0.5, 1.25**0.5), -2, 2, [100, 100], 1)
case("Bernoulli", Draws(MANY.shape, int, 0.25, 0.1875**0.5), MANY, DataType.Int, 1)
case("Multinomial", Draws((10000, 1), int, 1.5, 0.75**0.5), np.tile(WEIGHTS, (10000, 1)), 1, 1)
case("RandomChoice", Draws(MANY.shape, float, 4 / 3, WEIGHTS.std()), WEIGHTS, [100, 100], 1)
case("RandomChoice", Draws(MANY.shape, float, 2.5, 0.75**0.5), WEIGHTS, [100, 100], WEIGHTS, 1)
