import os
import subprocess
import sys

import numpy as np
import pytest
from oracle import make_worker, noise, parse_model, schedule

from engine import CommandBuffer, Graphics
from engine.base.errors import DisposedError
from engine.frame import run_state
from engine.graphics.device import device
from engine.graphics.programs import cached_program
from sentis import BackendType, ComputeTensorData, ModelLoader, Tensor, TextureTensorData, Worker, WorkerFactory
from sentis.errors import InputError, TensorStateError

DOUBLE = parse_model("g (float[N, 3] x) => (float[N, 3] y) { y = Add(x, x) }")
NONZERO = parse_model("g (float[N] x) => (int64[1, M] y) { found = NonZero(x)  y = Neg(found) }")


def test_a_run_neither_moves_nor_changes_its_input(backend):
    with make_worker(DOUBLE, backend) as worker, Tensor(noise(2, 3)) as x:
        worker.Schedule(x)
        assert (x.backendType, worker.PeekOutput("y").backendType) == (BackendType.CPU, backend)
        np.testing.assert_array_equal(x.DownloadToArray(), noise(2, 3))
        np.testing.assert_array_equal(worker.PeekOutput().DownloadToArray(), 2 * noise(2, 3))


@pytest.mark.parametrize(
    "pin", [ComputeTensorData.Pin, lambda x: TextureTensorData.Pin(x, 0)], ids=["buffer", "texture"]
)
def test_every_backend_reads_every_storage(backend, pin):
    with make_worker(DOUBLE, backend) as worker, Tensor(noise(6, 3)) as x:
        storage = pin(x)
        np.testing.assert_array_equal(worker.Execute(x).PeekOutput().DownloadToArray(), 2 * noise(6, 3))
        assert x.dataOnBackend is storage


def test_a_peeked_output_can_be_fed_back_and_is_stale_after(backend):
    with make_worker(DOUBLE, backend) as worker, Tensor(np.ones((5, 3))) as x:
        worker.Schedule(x)
        for _ in range(4):
            fed = worker.PeekOutput()
            worker.Schedule(fed)
        assert (worker.PeekOutput().DownloadToArray() == 32).all()
        with pytest.raises(DisposedError, match="another run"):
            fed.DownloadToArray()


def test_outputs_that_are_inputs_constants_or_each_other_get_storage_of_their_own(backend):
    model = parse_model("""g (float[2] x) => (float[2] a, float[2] b, int64[1] c) {
        a = Identity(x)  b = Identity(a)  c = Shape(x) }""")
    with make_worker(model, backend) as worker, Tensor(np.ones(2)) as x:
        worker.Schedule(x)
        worker.PeekOutput("a").Upload([5, 5])
        worker.PeekOutput("c").Upload([9])
        assert x.DownloadToArray().tolist() == worker.PeekOutput("b").DownloadToArray().tolist() == [1, 1]
        assert worker.Execute().PeekOutput("c").DownloadToArray().tolist() == [2]


def test_any_integer_tensor_feeds_an_integer_or_bool_input(backend):
    model = parse_model("g (bool[2] flag, int64[2] n) => (int64[2] y) { m = Neg(n)  y = Where(flag, n, m) }")
    with make_worker(model, backend) as worker:
        (y,) = schedule(worker, {"flag": np.array([7, 0], np.int16), "n": np.array([200, 3], np.uint8)})
    assert y.tolist() == [200, -3]


def test_mistakes_name_the_input_and_the_fix():
    with make_worker(DOUBLE, BackendType.CPU) as worker, Tensor(noise(2, 4)) as wide, Tensor([[1, 2, 3]]) as whole:
        for mistake, message in [
            (lambda: worker.Schedule(wide), r"'x' takes the shape \(d0, 3\), but got \(2, 4\).*channels"),
            (lambda: worker.Schedule(whole), "'x' takes Float"),
            (lambda: worker.Schedule(), "'x' was not set"),
            (lambda: worker.Schedule(wide, wide), "1 input"),
            (lambda: worker.Schedule(noise(2, 3)), r"Tensor\(array\)"),
            (lambda: worker.SetInput("X", wide), "Did you mean 'x'"),
            (lambda: worker.PeekOutput(3), "no output 3"),
            (lambda: Worker(BackendType.CPU, worker._model), "Model first"),
        ]:
            with pytest.raises(InputError, match=message):
                mistake()
        with pytest.raises(TensorStateError, match="Call Schedule"):
            worker.PeekOutput()
    with pytest.raises(DisposedError):
        worker.Schedule()


def test_a_recording_computes_nothing_and_reads_its_inputs_at_each_execution(backend):
    commands = CommandBuffer()
    with make_worker(DOUBLE, backend) as worker, Tensor(np.ones((2, 3))) as x:
        commands.ScheduleWorker(worker, x)
        output = worker.PeekOutput()
        storage = output.dataOnBackend
        assert (output.shape, worker.lastRun.dispatches) == ((2, 3), 0)
        for number in (3, 4):
            x.Upload(np.full(6, number))
            Graphics.ExecuteCommandBuffer(commands)
            assert (output.DownloadToArray() == 2 * number).all()
            assert output.dataOnBackend is storage


def test_a_recording_keeps_alive_what_it_recorded(backend):
    commands = CommandBuffer()
    with make_worker(DOUBLE, backend) as last:
        with make_worker(DOUBLE, backend) as first, Tensor(np.ones((2, 3))) as x:
            commands.ExecuteWorker(first, {"x": x})
            commands.ExecuteWorker(first, first.PeekOutput())
            commands.ExecuteWorker(last, first.PeekOutput())
        Graphics.ExecuteCommandBuffer(commands)
        assert (last.PeekOutput().DownloadToArray() == 8).all()


def test_a_recorded_output_whose_shape_depends_on_data_has_none_until_execution(backend):
    commands = CommandBuffer()
    with make_worker(NONZERO, backend) as worker, Tensor([0.0, 2.0, 3.0]) as x:
        commands.ScheduleWorker(worker, x)
        output = worker.PeekOutput()
        with pytest.raises(TensorStateError, match="depends on data"):
            output.shape  # noqa: B018
        for numbers, answer in ([0, 2, 3], [[-1, -2]]), ([0, 0, 0], [[]]), ([0, 0, 1], [[-2]]):
            x.Upload(numbers)
            Graphics.ExecuteCommandBuffer(commands)
            assert output.DownloadToArray().tolist() == answer
        assert worker.lastRun.hostOps == ([] if backend is BackendType.CPU else ["NonZero"])


def test_new_lengths_compile_nothing_and_memory_stays_bounded(gpu_backend):
    model = parse_model("""g (float[1, N, 8] x) => (float[1, N, 8] y) {
        t = Transpose<perm = [0, 2, 1]>(x)  scores = MatMul(x, t)  weights = Softmax(scores)
        y = MatMul(weights, x) }""")

    def run_lengths(lengths):
        for length in lengths:
            (y,) = schedule(worker, {"x": np.ones((1, length, 8), np.float32)})
            np.testing.assert_allclose(y, 1, rtol=1e-5)
        device().collect()
        return cached_program.cache_info().currsize, device().live_objects["Buffers"] + device().live_objects[
            "Textures"
        ]

    with make_worker(model, gpu_backend) as worker:
        programs, objects = run_lengths(range(104, 136))  # From 128 on, GPUPixel computes the output in tiles.
        later_programs, later_objects = run_lengths(range(136, 236))
    assert later_programs == programs
    assert later_objects < objects + 100


def test_a_forced_backend_wins(backend):
    run_state.reset(forced_backend=backend.name)
    model = ModelLoader.Load(DOUBLE.SerializeToString())
    assert WorkerFactory.CreateWorker(BackendType.GPUCommandBuffer, model).backendType == backend


@pytest.mark.skipif(sys.platform != "linux", reason="it imitates other machines through Mesa's variables")
@pytest.mark.parametrize(
    ("machine", "fallback", "reason"),
    [
        ({"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}, "GPUPixel", "needs OpenGL 4.4"),
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}, "CPU", "apt-get install"),
    ],
)
def test_a_missing_backend_falls_back_with_one_warning(tmp_path, machine, fallback, reason):
    if fallback == "GPUPixel" and "Mesa" not in device().driver:
        machine = machine | {"__EGL_VENDOR_LIBRARY_FILENAMES": "/usr/share/glvnd/egl_vendor.d/50_mesa.json"}
    (tmp_path / "m.onnx").write_bytes(DOUBLE.SerializeToString())
    script = """
import sys, sentis
for _ in range(2):
    worker = sentis.Worker(sentis.ModelLoader.Load(sys.argv[1]), sentis.BackendType.GPUCompute)
with sentis.Tensor([[1.0, 2.0, 3.0]]) as x:
    if worker.backendType is sentis.BackendType.GPUPixel:
        sentis.ComputeTensorData.Pin(x)  # It reads a buffer without compute shaders too.
    print(worker.backendType, worker.Execute(x).PeekOutput().DownloadToArray())
"""
    command = [sys.executable, "-c", script, tmp_path / "m.onnx"]
    result = subprocess.run(command, env=os.environ | machine, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == f"{fallback} [[2. 4. 6.]]"
    assert result.stderr.count("GPUCompute is not available") == 1
    assert reason in result.stderr
