"""Each tiled kernel, with each device's tiles, against ONNX Runtime."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper
from oracle import assert_close, check, expected, make_model, make_worker, noise, one_node, parse_model, run, schedule

from engine.graphics.device import device
from engine.graphics.gl import BARE_GL
from sentis import BackendType
from sentis.backends.cpu import convolution
from sentis.backends.gpu import lower, tuning
from sentis.backends.gpu.shader import Shader

TILINGS = {
    "software": replace(tuning.SOFTWARE, least_tiled_cost=0),
    "hardware": replace(tuning.HARDWARE, least_tiled_cost=0, least_invocations=0),
    "untiled": replace(tuning.SOFTWARE, least_tiled_cost=np.inf),
}


@pytest.fixture(
    params=[
        (BackendType.CPU, "untiled"),
        *((backend, name) for backend in (BackendType.GPUCompute, BackendType.GPUPixel) for name in TILINGS),
    ],
    ids=lambda pair: f"{pair[0]}-{pair[1]}",
)
def tiled_backend(request, monkeypatch):
    backend, tiling = request.param
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, TILINGS[tiling])
    return backend


@pytest.fixture
def anchors(monkeypatch):
    """The kinds of primitive that shaders were built around."""
    found, source = [], Shader.source

    def recorded(shader, *arguments):
        found.append(shader.body and type(shader.body.value.primitive).__name__)
        return source(shader, *arguments)

    monkeypatch.setattr(Shader, "source", recorded)
    return found


@st.composite
def convolutions(draw, operator, groups, reads):
    rank, groups, reads, writes = draw(st.sampled_from([2, 1, 3])), draw(groups), draw(reads), draw(st.integers(1, 12))

    def each_axis(low, high, count=rank):
        return draw(st.lists(st.integers(low, high), min_size=count, max_size=count))

    kernel, attributes = each_axis(1, 3), {"strides": each_axis(1, 3), "group": groups}
    attributes |= {"pads": each_axis(0, 2, 2 * rank), "dilations": each_axis(1, 2)}
    x = noise(draw(st.integers(1, 2)), groups * reads, *each_axis(5, 7, rank - 1), draw(st.integers(5, 24)))
    filters = (groups * writes, reads) if operator == "Conv" else (groups * reads, writes)
    constant = draw(st.sampled_from([(1, 2), ()]))
    return one_node(operator, x, noise(*filters, *kernel), noise(groups * writes), constant=constant, **attributes)


@pytest.mark.parametrize(
    "cases",
    [
        convolutions("Conv", st.just(1), st.integers(1, 3)),
        convolutions("Conv", st.just(1), st.integers(4, 13)),
        convolutions("Conv", st.integers(2, 9), st.just(1)),
        convolutions("Conv", st.integers(2, 3), st.integers(2, 8)),
        convolutions("ConvTranspose", st.integers(1, 2), st.integers(1, 5)),
    ],
    ids=["few channels", "dense", "depthwise", "grouped", "transposed"],
)
@settings(max_examples=5)
@given(data=st.data())
def test_random_convolutions(tiled_backend, cases, data):
    check(*data.draw(cases), tiled_backend)


@pytest.mark.parametrize("band", [1, 500, 2**20])
@settings(max_examples=60)
@given(
    channels=st.sampled_from([(1, 3, 5), (1, 7, 4), (1, 5, 11), (6, 1, 1)]),
    kernel=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    strides=st.tuples(st.integers(1, 3), st.integers(1, 3)),
    dilations=st.tuples(st.integers(1, 2), st.integers(1, 2)),
    pads=st.tuples(*[st.integers(0, 5)] * 4),
)
def test_prepared_numpy_convolutions_in_bands(monkeypatch, band, channels, kernel, strides, dilations, pads):
    monkeypatch.setattr(convolution, "BAND_ELEMENTS", band)
    (groups, reads, writes), attributes = channels, {"strides": strides, "dilations": dilations, "pads": pads}
    operands = noise(2, groups * reads, 9, 8), noise(groups * writes, reads, *kernel), noise(groups * writes)
    check(*one_node("Conv", *operands, constant=[1, 2], group=groups, **attributes), BackendType.CPU)


@pytest.mark.parametrize(
    ("shape", "filters", "pads"), [((1, 24, 12, 12), 24, [1] * 4), ((2, 27, 13, 18), 30, [2, 0, 1, 3])]
)
def test_winograd_convolutions(monkeypatch, shape, filters, pads):
    monkeypatch.setattr(tuning, "HARDWARE", tuning.SOFTWARE)
    weights = noise(filters, shape[1], 3, 3), noise(filters)
    model, feed = one_node("Conv", noise(*shape), *weights, constant=[1, 2], pads=pads)
    with make_worker(model, BackendType.GPUCompute) as worker:
        assert_close(schedule(worker, feed), expected(model, feed))
        assert worker.lastRun.dispatches == 4  # The input's copy, two transforms, and the products between them.


@pytest.mark.parametrize(
    ("shape", "filters", "size", "pads"),
    [((1, 12, 24, 27), 13, 5, [2] * 4), ((2, 6, 41, 38), 7, 7, [0, 3, 1, 2]), ((1, 3, 50, 57), 4, 9, [4, 0, 4, 1])],
)
def test_wide_winograd_convolutions(monkeypatch, anchors, shape, filters, size, pads):
    monkeypatch.setattr(tuning, "HARDWARE", tuning.SOFTWARE)
    weights = noise(filters, shape[1], size, size) / size, noise(filters)
    check(*one_node("Conv", noise(*shape), *weights, constant=[1, 2], pads=pads), BackendType.GPUCompute)
    assert "FromPatches" in anchors


@pytest.mark.parametrize("shape", [(1, 5, 11, 11), (2, 8, 4, 5), (1, 4, 37, 30)])
def test_pointwise_tiles_run_across_row_ends(tiled_backend, shape):
    model = parse_model("""g (float[N, C, H, W] x, float[C, C, 1, 1] w, float[H, 1] rows) => (float[N, C, H, W] y) {
        c = Conv(x, w)  sum = Add(c, x)  y = Mul(sum, rows) }""")
    check(model, {"x": noise(*shape), "w": noise(shape[1], shape[1], 1, 1), "rows": noise(shape[2], 1)}, tiled_backend)


@pytest.mark.parametrize(("stride", "before"), [(1, 2), (2, 1), (3, 5), (4, 0)])
def test_a_first_layer_reads_planes_without_a_copy(tiled_backend, stride, before):
    attributes = {"strides": [stride] * 2, "pads": [1, before, 0, 2]}
    model, feed = one_node("Conv", noise(2, 3, 7, 44), noise(6, 3, 3, 5), constant=[1], **attributes)
    with make_worker(model, tiled_backend) as worker:
        assert_close(schedule(worker, feed), expected(model, feed))
        assert tiled_backend is not BackendType.GPUCompute or worker.lastRun.dispatches == 1


@pytest.mark.parametrize(
    "case",
    [
        one_node("Conv", noise(1, 6, 5, 47), noise(8, 6, 3, 3), constant=[1], pads=[1] * 4),
        one_node("Conv", noise(1, 6, 9, 21), noise(8, 6, 1, 1), constant=[1]),
        one_node("MatMul", noise(2, 45, 7), noise(7, 29)),
    ],
    ids=["conv", "pointwise", "matmul"],
)
def test_enlarged_tiles(monkeypatch, case):
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, replace(TILINGS["software"], least_enlarged_cost=0))
    check(*case, BackendType.GPUCompute)


@pytest.fixture
def on_hardware(monkeypatch):
    monkeypatch.setattr(tuning, "SOFTWARE", tuning.HARDWARE)


def test_a_matrix_times_a_vector_keeps_a_gpu_busy(on_hardware, monkeypatch):
    groups, dispatch = [], BARE_GL.glDispatchCompute
    monkeypatch.setattr(BARE_GL, "glDispatchCompute", lambda *counts: groups.append(counts[0]) or dispatch(*counts))
    check(*one_node("MatMul", noise(1, 4096), noise(4096, 1000), constant=[1]), BackendType.GPUCompute)
    assert [count * tuning.HARDWARE.group_size for count in groups] == [32000, 256]


@pytest.mark.parametrize(
    "case",
    [
        one_node("MatMul", noise(3, 1001), noise(1001, 131), constant=[1]),
        one_node("MatMul", noise(2, 1, 5, 515), noise(3, 515, 2)),
        one_node("MatMul", noise(600), noise(600)),
        one_node("Conv", noise(2, 61, 5, 6), noise(7, 61, 3, 3), noise(7), constant=[1, 2], pads=[1] * 4),
        one_node("Conv", noise(1, 512, 1, 1), noise(16, 512, 1, 1)),
        one_node("Conv", noise(1, 9, 90), noise(4, 9, 64), constant=[1], strides=[3]),
    ],
    ids=["panels", "batches", "dot", "ragged", "pointwise", "long taps"],
)
def test_long_sums_with_few_results_are_shared_out(gpu_backend, on_hardware, anchors, case):
    check(*case, gpu_backend)
    assert "Reduce" in anchors


@pytest.mark.parametrize(
    "case",
    [
        one_node("MatMul", noise(1, 516), noise(516, 8), constant=[1]),
        one_node("Conv", noise(1, 516, 1, 1), noise(8, 516, 1, 1), constant=[1]),
    ],
    ids=["matmul", "conv"],
)
def test_a_sum_stays_whole_where_its_padded_shares_would_not_fit(on_hardware, monkeypatch, case):
    monkeypatch.setattr(device(), "limits", replace(device().limits, storage_bytes=4 * 516 * 8))
    check(*case, BackendType.GPUCompute)


@pytest.fixture
def main_functions(monkeypatch):
    """That of each shader, without the functions that it calls."""
    found, source = [], Shader.source

    def recorded(*arguments):
        text = source(*arguments)
        found.append(text.partition("void main")[2])
        return text

    monkeypatch.setattr(Shader, "source", recorded)
    return found


@pytest.mark.parametrize(("operator", "function"), [("Max", np.maximum), ("Min", np.minimum)])
def test_an_extreme_with_zero_keeps_every_nan_and_infinity(backend, operator, function):
    sizes = np.array([0, 0x00800000, 0x3F800000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 0x7FFFFFFF], np.uint32)
    x = np.concatenate([sizes, sizes | 0x80000000]).view(np.float32)
    model = parse_model(f"g (float[N] x) => (float[1, N] y) <float[1, 1] zero = {{0}}> {{ y = {operator}(x, zero) }}")
    np.testing.assert_array_equal(*run(model, {"x": x}, backend), function(x, 0)[None], strict=True)


@pytest.mark.parametrize(("operator", "call", "calls"), [("Relu", "positivePart(", 256), ("Asinh", "asinhF(", 64)])
def test_only_short_maps_follow_an_enlarged_tile(monkeypatch, main_functions, operator, call, calls):
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, replace(TILINGS["software"], least_enlarged_cost=0))
    model = parse_model(f"""g (float[M, K] a, float[K, N] b) => (float[M, N] y) {{
        product = MatMul(a, b)  y = {operator}(product) }}""")
    check(model, {"a": noise(32, 8), "b": noise(8, 32)}, BackendType.GPUCompute)
    assert main_functions[-1].count(call) == calls


@pytest.mark.parametrize(
    ("ending", "is_exact"),
    [("y = Neg(q)", True), ("y = MatMul(q, b)", False), ("sum = MatMul(q, b)  y = Floor(sum)", True)],
)
def test_a_quotient_is_exact_unless_a_layer_blurs_it_and_nothing_jumps(main_functions, ending, is_exact):
    model = parse_model(f"g (float[N, N] a, float[N, N] b) => (float[N, N] y) {{ q = Div(a, b)  {ending} }}")
    check(model, {"a": np.full((4, 4), 41, "f"), "b": np.full((4, 4), 41, "f")}, BackendType.GPUCompute)
    assert any("divF(" in main for main in main_functions) == is_exact


def test_a_function_that_loops_stays_out_of_a_convolutions_tile(monkeypatch, anchors, main_functions):
    monkeypatch.setattr(tuning, "HARDWARE", tuning.SOFTWARE)
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["convolved"], pads=[1] * 4),
        helper.make_node("Relu", ["convolved"], ["positive"]),
        helper.make_node("Mod", ["positive", "divisor"], ["y"], fmod=1),
    ]
    feed, weights = {"x": noise(1, 24, 12, 12)}, {"w": noise(24, 24, 3, 3), "divisor": np.float32(1000)}
    check(make_model(nodes, feed, ["y"], weights), feed, BackendType.GPUCompute)
    assert "PackedConv" in anchors
    assert max(main.count("fmodF(") for main in main_functions) == 4


@pytest.mark.parametrize("shape", [(511, 1025), (3, 174761), (174761, 3), (1021, 1031)])
def test_positions_stay_exact_on_both_sides_of_float_division(gpu_backend, shape):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    model = parse_model("""g (float[H, W] x) => (float[N] y) <int64[1] flat = {-1}> {
        turned = Transpose(x)  y = Reshape(turned, flat) }""")
    np.testing.assert_array_equal(run(model, {"x": x}, gpu_backend)[0], x.T.ravel())


@pytest.mark.parametrize("width", [9, 10])
def test_a_wide_kernel_with_few_filters(tiled_backend, width):
    weights = noise(3, 8, 4, width)
    check(*one_node("Conv", noise(1, 8, 8, 24), weights, constant=[1], pads=[1, 4, 1, 4]), tiled_backend)


@pytest.mark.parametrize(("operator", "attributes"), [("Pow", {}), ("Mod", {"fmod": 1})])
def test_a_tile_holds_few_calls_of_a_function_that_loops(gpu_backend, monkeypatch, operator, attributes):
    sources, source = [], Shader.source
    monkeypatch.setattr(Shader, "source", lambda *given: sources.append(source(*given)) or sources[-1])
    check(*one_node(operator, abs(noise(64, 256)) + 1, abs(noise(64, 256, seed=1)) + 1, **attributes), gpu_backend)
    library, _, main = sources[-1].partition("void main")
    assert not re.search(r"\b(for|while) \(", library) or len(re.findall(r"(pow|fmod)F\(", main)) <= 4


def test_a_tile_of_one_column_stays_within_its_group(tiled_backend):
    check(*one_node("Conv", noise(1, 32, 1, 1), noise(64, 4, 1, 1), constant=[1], group=8), tiled_backend)


@settings(max_examples=10)
@given(
    sizes=st.tuples(*[st.integers(1, 21)] * 3),
    batches=st.sampled_from([((), ()), ((2,), ()), ((2, 1), (3,))]),
    constant=st.sampled_from([(), (0,), (1,)]),
)
def test_random_matrix_products(tiled_backend, sizes, batches, constant):
    left, right = noise(*batches[0], *sizes[:2]), noise(*batches[1], *sizes[1:])
    check(*one_node("MatMul", left, right, constant=constant), tiled_backend)


@pytest.mark.parametrize(
    ("left", "right"), [((1, 9), (9, 128)), ((2, 19, 6), (6, 203)), ((2, 1, 5, 7), (3, 7, 129)), ((5,), (5, 190))]
)
def test_wide_weights_are_read_in_panels(tiled_backend, left, right):
    check(*one_node("MatMul", noise(*left), noise(*right), constant=[1]), tiled_backend)


@settings(max_examples=5)
@given(
    operator=st.sampled_from(["MaxPool", "AveragePool"]),
    shape=st.tuples(st.integers(1, 2), st.integers(1, 9), st.integers(4, 9), st.integers(4, 21)),
    kernel=st.tuples(st.integers(2, 4), st.integers(2, 4)),
    stride=st.integers(1, 2),
)
def test_random_pools(tiled_backend, operator, shape, kernel, stride):
    case = one_node(operator, noise(*shape), kernel_shape=kernel, strides=[stride] * 2, pads=[1, 0, 0, 1])
    check(*case, tiled_backend)


@pytest.mark.parametrize("shape", [(2, 5, 3, 19), (1, 8, 18, 4)])
def test_maps_and_views(tiled_backend, shape):
    model = parse_model("""g (float[N, C, H, W] x) => (float[N, H, V, C] y) {
        a = Abs(x)  joined = Concat<axis = 3>(a, x)  y = Transpose<perm = [0, 2, 3, 1]>(joined) }""")
    check(model, {"x": noise(*shape)}, tiled_backend)


@pytest.mark.parametrize(
    "case",
    [
        one_node("Conv", noise(1, 3, 9, 17), noise(5, 3, 7, 7), constant=[1], pads=[3] * 4),
        one_node("Conv", noise(1, 90, 3, 3), noise(6, 45, 1, 1), constant=[1], group=2),
        one_node("AveragePool", noise(1, 5, 9, 9), kernel_shape=[4, 6], pads=[1, 2, 1, 2]),
        one_node("MatMul", noise(3, 90), noise(90, 5)),
        one_node("ScatterElements", noise(3), np.arange(20) % 3, noise(20), reduction="add"),
    ],
    ids=["wide kernel", "deep groups", "pool", "matmul", "scatter"],
)
def test_long_loops_are_split(gpu_backend, case, monkeypatch):
    monkeypatch.setattr(lower, "MOST_LOOP_STEPS", 8)
    check(*case, gpu_backend)


BLOCK = """g (float[N, 6, H, W] x, float[6, 6, 3, 3] w) => (float[N, 6, H, W] y)
    <float[6] scale = {1, 2, 3, 4, 5, 6}, float[6] shift = {6, 5, 4, 3, 2, 1},
     int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}> {
    padded = Pad(x, pads)  c = Conv(padded, w)  n = BatchNormalization(c, scale, shift, shift, scale)
    gate = Sigmoid(n)  swish = Mul(n, gate)  y = Add(swish, x) }"""


def test_one_worker_serves_shapes_a_b_a(tiled_backend):
    model = parse_model(BLOCK)
    with make_worker(model, tiled_backend) as worker:
        for seed, shape in enumerate([(1, 6, 5, 16), (2, 6, 9, 3), (1, 6, 5, 16)]):
            feed = {"x": noise(*shape, seed=seed), "w": noise(6, 6, 3, 3, seed=seed)}
            assert_close(schedule(worker, feed), expected(model, feed))


def test_a_convolution_and_all_that_surrounds_it_are_one_kernel(gpu_backend):
    with make_worker(parse_model(BLOCK), gpu_backend) as worker:
        schedule(worker, {"x": noise(1, 6, 8, 8), "w": noise(6, 6, 3, 3)})
        assert worker.lastRun.dispatches == 3  # The other two put the inputs into blocks of channels.


def test_nan_in_one_channel_or_pixel_reaches_no_other(gpu_backend):
    model = parse_model("""g (float[1, 6, 2, 5] x, float[5, 5, 1, 1] w) => (float[1, 5, 2, 5] y)
        <int64[1] start = {0}, int64[1] end = {5}, int64[1] axis = {1}> {
        l = Log(x)  pooled = MaxPool<kernel_shape = [1, 1]>(l)
        kept = Slice(pooled, start, end, axis)  y = Conv(kept, w) }""")
    x = np.abs(noise(1, 6, 2, 5))
    x[:, 5] = x[0, 0, 1, 2] = np.nan
    (y,) = run(model, {"x": x, "w": noise(5, 5, 1, 1)}, gpu_backend)
    assert np.isnan(y[..., 1, 2]).all() and np.isnan(y).sum() == 5
