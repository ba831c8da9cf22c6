"""Whatever is done to a model, it runs or gives one of our errors."""

from collections import Counter
from pathlib import Path
from random import Random

import onnx
import pytest
from mutants import mutant, outcome
from oracle import parse_model

from sentis import BackendType

STOCK = sorted((Path(__file__).parents[3] / "scenes" / "models").glob("*.onnx"))
BUILT = {
    "picture": parse_model("""
        g (float[1, 2, 6, 6] x) => (float y)
        <float[2, 1, 2, 2] w = {1, 2, 3, 4, 5, 6, 7, 8}, int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1},
         float[4] scales = {1, 1, 2, 2}, int64[2] rows = {2, -1}> {
            padded = Pad<mode = "reflect">(x, pads)
            features = Conv<group = 2, strides = [1, 1], pads = [0, 0, 1, 1]>(padded, w)
            pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(features)
            larger = Resize<mode = "linear">(pooled, "", scales)
            flat = Reshape(larger, rows)
            y = Softmax<axis = 1>(flat)
        }"""),
    "indices": parse_model("""
        g (float[3, 4] x, int64[2] at) => (float y, int64 places)
        <int64[1] k = {2}, int64[2] twice = {2, 1}, int64 zero = {0}, int64 one = {1}, int64 four = {4}> {
            rows = Gather<axis = 0>(x, at)
            best, order = TopK<axis = 1>(rows, k)
            written = ScatterElements<axis = 1, reduction = "add">(x, order, best)
            tiled = Tile(written, twice)
            counted = Range(zero, four, one)
            offsets = Cast<to = 1>(counted)
            y = Add(tiled, offsets)
            places = NonZero(y)
        }"""),
    "control": parse_model("""
        g (float[2, 2] x) => (float y, float trail) <int64 trips = {3}, bool yes = {1}> {
            last, trail = Loop<body = b (int64 i, bool go, float[2, 2] a) => (bool on, float next, float seen) {
                on = Identity(go)
                next = local.Leak<slope = 0.5>(a)
                seen = MatMul(a, x)
            }>(trips, yes, x)
            y = If<then_branch = t () => (float r) { r = Neg(last) },
                   else_branch = e () => (float r) { r = Transpose<perm = [1, 0]>(x) }>(yes)
        }
        <domain: "local", opset_import: ["": 21]>
        Leak <slope> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }"""),
}


def outcomes(model, backend, seeds):
    counts = Counter()
    for seed in seeds:
        try:
            counts[outcome(mutant(model, Random(seed)), backend)] += 1
        except Exception as error:
            error.add_note(f"The mutant's seed is {seed}.")
            raise
    return counts


@pytest.mark.parametrize("name", BUILT)
def test_mutants_of_built_models(name, backend):
    assert outcome(BUILT[name].SerializeToString(), backend) == "ran"
    counts = outcomes(BUILT[name], backend, range(150 if backend is BackendType.CPU else 15))
    assert counts["ran"] and counts["refused"]


@pytest.mark.parametrize("path", STOCK, ids=lambda path: path.stem)
def test_mutants_of_stock_models(path):
    assert outcomes(onnx.load(path), BackendType.CPU, range(15))["refused"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", BUILT)
def test_more_mutants(name):
    assert outcomes(BUILT[name], BackendType.CPU, range(150, 1000))["ran"]
