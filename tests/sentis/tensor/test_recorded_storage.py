"""A tensor's storage, between the recording of a command buffer and its executions."""

import numpy as np
import pytest
from oracle import make_worker, parse_model
from storages import PINS, negation

from engine import CommandBuffer, ComputeBuffer, ComputeShader, Graphics, RenderTexture, RenderTextureFormat
from sentis import BackendType, ComputeTensorData, CPUTensorData, Tensor, TextureTensorData, Worker
from sentis.errors import TensorStateError

ROW = np.array([[1, 2, 3, 4]], np.float32)
COPY = """
layout(local_size_x = 4) in;
readonly buffer Source { float source[]; };
buffer Target { float target[]; };
void main() { target[gl_LocalInvocationIndex] = source[gl_LocalInvocationIndex]; }
"""


def through_its_buffer(commands, tensor):
    """Records a copy of four numbers, and returns the function that reads it."""
    shader, target = ComputeShader(COPY), ComputeBuffer(4)
    commands.SetComputeBufferParam(shader, 0, "source", ComputeTensorData.Pin(tensor).buffer)
    commands.SetComputeBufferParam(shader, 0, "target", target)
    commands.DispatchCompute(shader, 0, 1)
    return target.GetData


def through_its_texture(commands, tensor):
    target = RenderTexture(1, 1, format=RenderTextureFormat.ARGBFloat)
    commands.Blit(TextureTensorData.Pin(tensor, 1).bufferAsTexture, target)
    return lambda: target.GetPixelData().ravel()


@pytest.fixture(params=[through_its_buffer, through_its_texture])
def record_copy(request):
    return request.param


@pytest.fixture
def commands():
    with CommandBuffer() as commands:
        yield commands


@pytest.fixture
def x():
    with Tensor(ROW) as tensor:
        yield tensor


@pytest.mark.parametrize("copied", [False, True])
def test_a_recorded_buffer_or_texture_gets_the_output_of_any_backend(backend, record_copy, commands, copied, x):
    with Worker(negation(), backend) as worker:
        commands.ScheduleWorker(worker, x)
        with commands.CopyOutput(worker) if copied else worker.PeekOutput() as output:
            read = record_copy(commands, output)
        for factor in (1, 5):
            x.Upload(factor * ROW)
            Graphics.ExecuteCommandBuffer(commands)
            np.testing.assert_array_equal(read(), -factor * ROW[0])


def test_recorded_memory_stays_out_of_the_pool(record_copy, commands):
    with Tensor(ROW) as first:
        read = record_copy(commands, first)
    with Tensor(9 * ROW) as second:
        record_copy(CommandBuffer(), second)
        Graphics.ExecuteCommandBuffer(commands)
    np.testing.assert_array_equal(read(), ROW[0])


def test_a_tensor_that_moved_stops_the_recording(record_copy, commands, x):
    record_copy(commands, x)
    x.CompleteOperationsAndDownload()
    with pytest.raises(TensorStateError, match="Record it again"):
        Graphics.ExecuteCommandBuffer(commands)


def test_a_tensor_may_move_again_once_the_recording_is_gone(commands, x):
    through_its_texture(commands, x)
    with Worker(negation(), BackendType.CPU) as worker:
        assert worker.Execute(x).CopyOutput(0, x).backendType is BackendType.GPUPixel
        commands.Clear()
        assert worker.Execute(x).CopyOutput(0, x).backendType is BackendType.CPU
    np.testing.assert_array_equal(x, ROW)


@pytest.mark.parametrize("place", PINS, ids=str)
def test_neither_pinning_nor_the_storage_gives_numbers_before_the_execution(backend, place, commands, x):
    with Worker(negation(), backend) as worker:
        commands.ScheduleWorker(worker, x)
        storage = PINS[place](output := worker.PeekOutput())
        for read in (output.DownloadToArray, storage.ReadbackRequest, lambda: storage.Download(4)):
            with pytest.raises(TensorStateError, match="has not run"):
                read()
        Graphics.ExecuteCommandBuffer(commands)
        np.testing.assert_array_equal(output, -ROW)


def test_a_recorded_copy_of_nothing_can_be_read(backend, commands):
    model = parse_model("g (float[N] x) => (float[N] y) { y = Neg(x) }")
    with make_worker(model, backend) as worker, Tensor(np.zeros(0)) as empty:
        commands.ScheduleWorker(worker, empty)
        with commands.CopyOutput(worker) as copy:
            Graphics.ExecuteCommandBuffer(commands)
            assert copy.DownloadToArray().shape == (0,)


def test_a_reshaped_output_keeps_its_shape_for_later_commands(backend, commands, x):
    transposing = parse_model("g (float[N, M] x) => (float[M, N] y) { y = Transpose(x) }")
    with Worker(negation(), backend) as first, make_worker(transposing, backend) as second:
        commands.ScheduleWorker(first, x)
        if backend is BackendType.GPUPixel:
            CPUTensorData.Pin(first.PeekOutput())
        first.PeekOutput().Reshape((2, 2))
        commands.ScheduleWorker(second, first.PeekOutput())
        for _ in range(2):
            Graphics.ExecuteCommandBuffer(commands)
            assert second.PeekOutput().DownloadToArray().tolist() == [[-1, -3], [-2, -4]]
