import numpy as np
import pytest
from oracle import assert_close, check, expected, make_worker, noise, parse_model, schedule

from sentis.plan import cache

BRANCH = """g (float[N] x) => (float[M] y) <float zero = {0}> {
    total = ReduceSum<keepdims = 0>(x)  positive = Greater(total, zero)
    y = If(positive) <then_branch = t () => (float[M] a) { a = Mul(x, total) },
                      else_branch = e () => (float[M] b) { b = Concat<axis = 0>(x, x) }> }"""

WHILE = """g (float[N] x, int64 most) => (float[N] y, float[T] totals) <bool go = {1}, float limit = {100}> {
    y, totals = Loop(most, go, x) <body = b (int64 i, bool on, float[N] old) => (bool more, float[N] new, float total) {
        step = Cast<to = 1>(i)  grown = Add(old, x)  new = Add(grown, step)
        total = ReduceSum<keepdims = 0>(new)  more = Less(total, limit) }> }"""


def assert_runs_agree(text, backend, feeds):
    model = parse_model(text)
    with make_worker(model, backend) as worker:
        for feed in feeds:
            assert_close(schedule(worker, feed), expected(model, feed))
            assert worker.lastRun.hostOps == []


@pytest.fixture
def traces(monkeypatch):
    calls, trace = [], cache.trace
    monkeypatch.setattr(cache, "trace", lambda *arguments: calls.append(arguments) or trace(*arguments))
    return calls


def test_a_branch_on_computed_data_is_traced_once_each_way(backend, traces):
    assert_runs_agree(BRANCH, backend, [{"x": np.float32([1, n])} for n in (1, -5, 2, -7, 3)])
    assert len(traces) == 3


def test_a_loop_stops_by_its_count_or_its_condition(backend):
    feeds = [{"x": np.float32([1, 2]), "most": np.array(most)} for most in (3, 50, 0)]
    assert_runs_agree(WHILE, backend, feeds)


def test_a_long_loop_repeats_one_plan(backend, traces):
    assert_runs_agree(WHILE, backend, [{"x": np.float32([-500, 0]), "most": np.array(200)}])
    assert len(traces) < 15


def test_a_shape_that_comes_from_an_input_follows_its_numbers(backend):
    text = "g (float[N] x, int64[2] half) => (float[A, B] y) { shape = Add(half, half)  y = Reshape(x, shape) }"
    assert_runs_agree(text, backend, [{"x": noise(24), "half": np.array(half)} for half in ([1, 6], [3, 2], [1, 6])])


def test_scan_walks_any_axis_in_either_direction(backend):
    model = parse_model("""g (float[2] start, float[2, T] x) => (float[2] last, float[2, T] all) {
        last, all = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [-1], body = b (float[2] s, float[2] row) => (float[2] t, float[2] out) {
                t = Sub(row, s)  out = Neg(t) }> }""")
    check(model, {"start": noise(2), "x": noise(2, 9)}, backend)
