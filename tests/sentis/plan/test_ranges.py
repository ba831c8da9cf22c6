"""One plan serves a range of sizes, and every size on either side of a guard gets ONNX Runtime's answer."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import numpy_helper
from oracle import assert_close, expected, make_worker, noise, one_node, parse_model, schedule

from sentis import BackendType, Tensor, TensorShape
from sentis.backends.gpu import backend as gpu
from sentis.backends.gpu import tuning
from sentis.errors import ModelError
from sentis.plan import cache


@pytest.fixture
def built(monkeypatch):
    """For each plan that was begun, whether it was one for a range."""
    plans, build = [], cache.Plans._build

    def recorded(self, stage, form, tape, is_model):
        plan = build(self, stage, form, tape, is_model)
        plans.append(tape is not None)
        return plan

    monkeypatch.setattr(cache.Plans, "_build", recorded)
    return plans


def model_of(text, **weights):
    model = parse_model(text)
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(x), name) for name, x in weights.items())
    return model


def ints(*numbers):
    return np.int64(numbers)


ENCODER = model_of(
    """g (int64[1, N] ids) => (float[1, N, 8] y) <int64 zero = {0}, int64 one = {1}, float far = {-1e9}> {
    shape = Shape(ids)  n = Gather(shape, one)  steps = Range(zero, n, one)
    end = Unsqueeze(n, first)  places = Slice(positions, first, end)
    words = Gather(table, ids)  x = Add(words, places)
    split = Concat<axis = 0>(shape, heads)  r = Reshape(x, split)
    q = Transpose<perm = [0, 2, 1, 3]>(r)  k = Transpose<perm = [0, 2, 3, 1]>(r)  scores = MatMul(q, k)
    column = Unsqueeze(steps, second)  seen = LessOrEqual(steps, column)  masked = Where(seen, scores, far)
    shares = Softmax(masked)  mixed = MatMul(shares, q)  t = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(t, flat)  mean = ReduceMean(joined, second)  centred = Sub(joined, mean)
        y = MatMul(centred, w) }""",
    table=noise(50, 8),
    positions=noise(600, 8),
    w=noise(8, 8),
    first=ints(0),
    second=ints(1),
    heads=ints(2, 4),
    flat=ints(0, 0, 8),
)
PICTURES = model_of(
    """g (float[1, 3, H, W] x) => (float[1, 4, H, W] y, float[1, 6, 1, 1] mean) {
    p = Pad<mode = "reflect">(x, pads)  a = Conv<strides = [2, 2]>(p, w)  r = Relu(a)
    b = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(r)
    c = MaxPool<kernel_shape = [2, 2], pads = [0, 0, 1, 1]>(b)
    mean = GlobalAveragePool(c)  up = Resize(c, , twice)  d = ConvTranspose<strides = [2, 1]>(up, u)
    small = Shape<start = 2>(d)  sides = Add(small, small)
    y = Resize<mode = "linear", axes = [2, 3]>(d, , , sides) }""",
    pads=ints(0, 0, 1, 1, 0, 0, 1, 1),
    w=noise(6, 3, 3, 3),
    u=noise(6, 4, 3, 1),
    twice=np.float32([1, 1, 2, 1.5]),
)
SORTING = model_of(
    """g (float[N] x) => (float[M] y) <int64 axis = {0}, float least = {-9}> {
    n = Shape(x)  k = Div(n, two)  best, places = TopK(x, k)  totals = CumSum(best, axis)
    back = Slice(x, last, before, first, last)  both = Concat<axis = 0>(totals, back)
    kept = Greater(both, least)  found = NonZero(kept)  i = Squeeze(found, first)  y = Gather(both, i) }""",
    two=ints(2),
    last=ints(-1),
    before=ints(-(2**62)),
    first=ints(0),
)
COUNTED = model_of(
    """g (float[N] x) => (float[M] y) <float zero = {0}, float one = {1}> {
    a = Abs(x)  c = Ceil(a)  total = ReduceSum<keepdims = 0>(c)  n = Cast<to = 7>(total)
    f = Cast<to = 1>(n)  steps = Range(zero, f, one)  y = Sin(steps) }"""
)
DECODER = model_of(
    """g (float[1, 2, S, 4] x, float[1, 2, P, 4] past) => (float[1, 2, S, 4] y, float[1, 2, T, 4] present) {
    present = Concat<axis = 2>(past, x)  k = Transpose<perm = [0, 1, 3, 2]>(present)
    scores = MatMul(x, k)  shares = Softmax(scores)  y = MatMul(shares, present) }"""
)
FEEDS = {
    "encoder": (ENCODER, lambda n: {"ids": np.arange(n)[None] * 7 % 50}),
    "pictures": (PICTURES, lambda n: {"x": noise(1, 3, n // 3 + 3, n + 2)}),
    "sorting": (SORTING, lambda n: {"x": noise(n + 2)}),
    "counted": (COUNTED, lambda n: {"x": noise(n)}),
    "decoder": (DECODER, lambda n: {"x": noise(1, 2, 1, 4), "past": noise(1, 2, n, 4)}),
    "prompts": (DECODER, lambda n: {"x": noise(1, 2, n + 1, 4), "past": noise(1, 2, 2 * n, 4)}),
}


def assert_agrees(worker, model, feed):
    assert_close(schedule(worker, feed), expected(model, feed))


@pytest.mark.parametrize("case", ["encoder", "pictures", "sorting", "decoder", "prompts"])
def test_new_lengths_need_no_new_plan(case, backend, built):
    model, feed_of = FEEDS[case]
    with make_worker(model, backend) as worker:
        for length in (35, 41):
            assert_agrees(worker, model, feed_of(length))
        assert not built[0] and built[-1]
        built.clear()
        for length in (42, 43, 44, 45, 48, 39):
            assert_agrees(worker, model, feed_of(length))
    assert not built


@pytest.mark.parametrize("case", FEEDS)
def test_every_guard_is_crossed(case, backend, monkeypatch):
    monkeypatch.setattr(gpu, "AMPLE_WORDS", 0)  # So that memory runs out at each doubling.
    model, feed_of = FEEDS[case]
    least = 1 if case == "encoder" else 0  # ONNX Runtime cannot reshape that one when it is empty.
    with make_worker(model, backend) as worker:
        for length in (5, 6, least, 7, 1, 8, 2, 3, 4, 12, 13, 16, 27, 64, 256, 257, 9, least):
            assert_agrees(worker, model, feed_of(length))


@pytest.mark.parametrize("axis", [1, 2])
def test_an_axis_that_becomes_empty_while_others_vary_gives_neutral_elements(axis, backend, built):
    model = model_of(
        """g (float[A, B, C] x) => (float[A, ?, ?] total, float[A, ?, ?] product, float[A, ?, ?] peak,
        float[A, A] inner, float[A, B, ?] pooled) {
        total = ReduceSum(x, axes)  product = ReduceProd(x, axes)  peak = ReduceMax(x, axes)
        rows = Flatten(x)  inner = Gemm<transB = 1>(rows, rows)
        pooled = MaxPool<kernel_shape = [2], pads = [1, 1]>(x) }""",
        axes=ints(axis),
    )
    with make_worker(model, backend) as worker:
        for batch, length in ((2, 5), (3, 6)):
            assert_agrees(worker, model, {"x": noise(batch, length, length + 1)})
        for batch, length in ((4, 8), (5, 7)):
            shape = (batch, 0, length) if axis == 1 else (batch, length, 0)
            kept, pooled = (*shape[:axis], 1, *shape[axis + 1 :]), (*shape[:2], shape[2] + 1)
            fills = [(kept, 0.0), (kept, 1.0), (kept, -np.inf), ((batch, batch), 0.0), (pooled, -np.inf)]
            assert_close(schedule(worker, {"x": noise(*shape)}), [np.full(*fill) for fill in fills])
    assert built[-1]


@pytest.mark.exhaustive
@pytest.mark.parametrize("table", ["SOFTWARE", "HARDWARE"])
@pytest.mark.parametrize("case", FEEDS)
def test_every_length_with_tiles_and_split_launches(case, table, gpu_backend, monkeypatch):
    tiled = replace(getattr(tuning, table), least_tiled_cost=0, submission_cost=3e5, reduce_steps=16)
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, tiled)
    model, feed_of = FEEDS[case]
    with make_worker(model, gpu_backend) as worker:
        for length in range(17, 70):
            assert_agrees(worker, model, feed_of(length))


def test_a_length_that_data_decides_needs_no_new_plan(backend, built):
    with make_worker(COUNTED, backend) as worker:
        for count in range(20, 30):
            if count == 22:
                built.clear()
            assert_agrees(worker, COUNTED, {"x": np.float32([count, 3.5])})
    assert not built


def test_sizes_that_stay_get_a_plan_of_their_own(backend, built):
    model, feed_of = FEEDS["decoder"]
    with make_worker(model, backend) as worker:
        for length in (5, *[6] * 2 * cache.SETTLING_RUNS, 7, 6):
            assert_agrees(worker, model, feed_of(length))
    assert built == [False, True, False]


def test_warming_up_leaves_nothing_to_settle(backend, built):
    model, feed_of = FEEDS["decoder"]
    with make_worker(model, backend) as worker:
        for length in (5, 6):
            worker.WarmUp(TensorShape(1, 2, 1, 4), TensorShape(1, 2, length, 4))
        for _ in range(2 * cache.SETTLING_RUNS):
            assert_agrees(worker, model, feed_of(6))
    assert built == [False, False]


def test_a_run_in_steps_takes_its_own_sizes(backend):
    model, feed_of = FEEDS["pictures"]
    with make_worker(model, backend) as worker:
        for length in (30, 40, 21, 55):
            feed = feed_of(length)
            with Tensor(feed["x"]) as x:
                assert sum(1 for _ in worker.ScheduleIterable(x, timeBudget=0.0001)) > 3
            assert_close([worker.PeekOutput().DownloadToArray()], expected(model, feed)[:1])


def test_sizes_that_the_model_cannot_take_get_the_usual_error(backend):
    model, feed_of = FEEDS["encoder"]
    with make_worker(model, backend) as worker:
        for length in (500, 590):
            schedule(worker, feed_of(length))
        with pytest.raises(ModelError, match=r"\(Add\) cannot run on inputs shaped \(1, 601, 8\), \(600, 8\)"):
            schedule(worker, feed_of(601))
        assert_agrees(worker, model, feed_of(600))


@pytest.mark.parametrize(
    ("name", "others"), [("ReduceSum", []), ("Squeeze", []), ("Pad", [ints(1, 2), None]), ("Unsqueeze", [])]
)
def test_an_axis_that_a_run_names_is_no_size(name, others):
    x = noise(2, 3, 1, 1, 1) if name == "Squeeze" else noise(2, 3, 4, 5, 6)
    cases = [one_node(name, x, *others, ints(axis)) for axis in (2, 3, 4)]
    with make_worker(cases[0][0], BackendType.CPU) as worker:
        for model, feed in cases:
            assert_agrees(worker, model, feed)


def test_a_long_recurrence_takes_new_lengths(backend):
    weights = noise(1, 12, 3), noise(1, 12, 3, seed=1)
    cases = [one_node("LSTM", noise(n, 1, 3), *weights, constant=[1, 2], hidden_size=3) for n in (17, 18, 34)]
    with make_worker(cases[0][0], backend) as worker:
        for model, feed in cases:
            assert_agrees(worker, model, feed)


def test_keyed_numbers_keep_their_own_arrangement():
    model = model_of(
        """g (float[1] x, int64[A, B] table) => (float[N] y) {
        second_row = Gather(table, second)  n = ReduceMin(second_row)  size = Reshape(n, second)
        y = Expand(x, size) }""",
        second=ints(1),
    )
    with make_worker(model, BackendType.CPU) as worker:
        for rows in (2, 3, 4, 6):
            assert_agrees(worker, model, {"x": noise(1), "table": np.arange(2, 14).reshape(rows, -1)})
