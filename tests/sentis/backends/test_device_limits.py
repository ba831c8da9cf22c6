"""Plans on devices smaller than this one, and the care that only hardware needs."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import helper
from oracle import assert_close, check, expected, make_model, make_worker, noise, one_node, parse_model, run, schedule

from engine import RenderTextureFormat
from engine.base.errors import GraphicsError
from engine.graphics.device import device
from engine.graphics.gl import BARE_GL, GL
from engine.graphics.layers import Layers
from sentis import BackendType, ComputeTensorData, Tensor
from sentis.backends.gpu import tuning
from sentis.backends.gpu.shader import Shader
from sentis.errors import ModelError


@pytest.fixture
def limit(monkeypatch):
    return lambda **limits: monkeypatch.setattr(device(), "limits", replace(device().limits, **limits))


@pytest.fixture
def shaders(monkeypatch):
    made, source = [], Shader.source
    monkeypatch.setattr(Shader, "source", lambda shader, *arguments: made.append(shader) or source(shader, *arguments))
    return made


def residual_network():
    nodes, weights, previous = [], {}, "x"
    for layer in range(4):
        weights[f"w{layer}"] = noise(6, 6, 3, 3, seed=layer) / 6
        nodes += [
            helper.make_node("Conv", [previous, f"w{layer}"], [f"c{layer}"], pads=[1] * 4, name=f"conv{layer}"),
            helper.make_node("Add", [f"c{layer}", previous], [previous := f"sum{layer}"], name=f"add{layer}"),
        ]
    feed = {"x": noise(1, 6, 30, 30)}
    return make_model(nodes, feed, ["sum1", previous], weights), feed


def test_a_long_row_fits_small_textures(limit):
    limit(texture_size=8192)
    check(*one_node("Relu", noise(1, 20000)), BackendType.GPUPixel)


def test_work_is_split_to_fit_the_group_limit(limit, monkeypatch):
    limit(work_groups=2)
    counts, dispatch = [], BARE_GL.glDispatchCompute
    monkeypatch.setattr(BARE_GL, "glDispatchCompute", lambda *groups: counts.append(groups[0]) or dispatch(*groups))
    check(*one_node("Relu", noise(5, 4001)), BackendType.GPUCompute)
    assert len(counts) > 1 and max(counts) == 2


def test_costly_work_is_split_before_a_watchdog_could_fire(gpu_backend, monkeypatch):
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, replace(getattr(tuning, name), submission_cost=1e5))
    model, feed = residual_network()
    with make_worker(model, gpu_backend) as worker:
        assert_close(schedule(worker, feed), expected(model, feed))
        assert worker.lastRun.dispatches > 10


def test_buffers_above_the_texel_limit_are_read_as_storage(gpu_backend, limit, shaders):
    limit(buffer_texels=256)
    model, feed = residual_network()
    with make_worker(model, gpu_backend) as worker, Tensor(feed["x"]) as x:
        ComputeTensorData.Pin(x)
        worker.Schedule(x)
        assert_close([worker.PeekOutput(place).DownloadToArray() for place in (0, 1)], expected(model, feed))
    assert any(shader.loads.blocks for shader in shaders)


@pytest.mark.parametrize("texels", [2**16, 4])
@pytest.mark.parametrize("operator", ["Sum", "Concat"])
def test_fusion_stops_at_the_binding_limits(gpu_backend, operator, texels, limit, shaders):
    limit(texture_units=16, storage_bindings=8, buffer_texels=texels)
    attributes = {"axis": 1} if operator == "Concat" else {}
    check(*one_node(operator, *(noise(3, 5, seed=seed) for seed in range(40)), **attributes), gpu_backend)
    assert all(len(shader.loads.sampled) <= 16 and len(shader.loads.blocks) < 8 for shader in shaders)


def test_values_past_the_buffer_limits_go_into_textures(gpu_backend, limit):
    limit(storage_bytes=2**14, buffer_texels=2**10)
    model, feed = residual_network()
    check(model, feed, gpu_backend)
    check(*one_node("Gather", noise(300, 40), np.int64([299, 0, 7]), constant=[0]), gpu_backend)
    check(*one_node("MatMul", noise(3, 40), noise(40, 300), constant=[1]), gpu_backend)


def test_a_plan_may_pass_between_buffers_and_textures(limit, shaders):
    limit(storage_bytes=2**14)
    model = parse_model("""g (float[100, 4] x, float[4, 100] w) => (float[100, 4] y) {
        a = Softmax(x)  wide = MatMul(a, w)  b = Softmax(wide)  c = MatMul(b, x)  y = Softmax(c) }""")
    check(model, {"x": noise(100, 4), "w": noise(4, 100)}, BackendType.GPUCompute)
    assert {type(shader).__name__ for shader in shaders} == {"ComputeShader", "PixelShader"}


def test_what_cannot_fit_is_refused_by_name(gpu_backend, limit):
    limit(texture_size=64, storage_bytes=2**16)
    model = make_model(
        [helper.make_node("MatMul", ["a", "b"], ["y"], name="outer")], feed := {"a": noise(300, 1), "b": noise(1, 300)}
    )
    with pytest.raises(ModelError, match=r"\(300, 300\) in the model's node 'outer'.*allows"):
        run(model, feed, gpu_backend)


def test_many_short_runs_are_flushed_before_a_watchdog_could_fire(gpu_backend, monkeypatch):
    for name in ("SOFTWARE", "HARDWARE"):
        monkeypatch.setattr(tuning, name, replace(getattr(tuning, name), submission_cost=2e6))
    calls = []
    for name, mark in {"glFlush": "|", "glDispatchCompute": "x", "glDrawArrays": "x"}.items():
        real = getattr(BARE_GL, name)
        monkeypatch.setattr(BARE_GL, name, lambda *given, real=real, mark=mark: calls.append(mark) or real(*given))
    model, feed = one_node("MatMul", noise(64, 64), noise(64, 64), constant=[1])
    with make_worker(model, gpu_backend) as worker, Tensor(feed["x0"]) as x:
        for _ in range(100):
            worker.Schedule(x)
        submissions = [len(each) / worker.lastRun.dispatches for each in "".join(calls).split("|")]
    assert 3 < max(submissions) <= 2e6 / 64**3


def test_a_stack_of_targets_that_the_driver_refuses_is_an_error(monkeypatch):
    monkeypatch.setattr(GL, "glCheckFramebufferStatus", lambda target: GL.GL_FRAMEBUFFER_UNSUPPORTED)
    with pytest.raises(GraphicsError, match="cannot draw into 4 RGBA32F textures of 8x2 at once"):
        Layers(8, 2, 4, RenderTextureFormat.ARGBFloat.value)
