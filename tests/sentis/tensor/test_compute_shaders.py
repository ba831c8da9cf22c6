"""A user's compute shader between a worker's runs."""

import numpy as np
from oracle import noise, one_node

from engine import CommandBuffer, ComputeShader, Graphics
from engine.graphics.buffers import Buffer
from engine.graphics.gl import BARE_GL, GL
from engine.graphics.surface import Surface
from sentis import BackendType, ComputeTensorData, ModelLoader, Tensor, TextureTensorData, Worker

ON_BUFFER = """
layout(local_size_x = 64) in;
buffer Values { float values[]; };
void main() { if (gl_GlobalInvocationID.x < values.length()) values[gl_GlobalInvocationID.x] += values.length(); }
"""
ON_TEXTURE = """
layout(local_size_x = 1) in;
layout(rgba32f) uniform image2D values;
void main() { ivec2 at = ivec2(gl_GlobalInvocationID.xy); imageStore(values, at, imageLoad(values, at) + 15.0); }
"""
X = noise(3, 5)


def negator(backend):
    return Worker(ModelLoader.Load(one_node("Neg", X)[0].SerializeToString()), backend)


def bind(tensor, backend):
    """A shader that adds 15 to the tensor where it lies, and the groups to dispatch."""
    if backend is BackendType.GPUCompute:
        shader = ComputeShader(ON_BUFFER)
        shader.SetBuffer(0, "values", ComputeTensorData.Pin(tensor).buffer)
        return shader, (1, 1)
    texture = (
        tensor.dataOnBackend if tensor.backendType is backend else TextureTensorData.Pin(tensor, 1)
    ).bufferAsTexture
    shader = ComputeShader(ON_TEXTURE)
    shader.SetTexture(0, "values", texture)
    return shader, (texture.width, texture.height)


def test_it_changes_an_output_for_the_next_run_with_no_readback(gpu_backend, monkeypatch):
    with negator(gpu_backend) as worker, Tensor(X) as x:
        with monkeypatch.context() as patch:
            for resource in (Buffer, Surface):
                patch.delattr(resource, "read")
            worker.Schedule(x)
            shader, groups = bind(output := worker.PeekOutput(), gpu_backend)
            shader.Dispatch(0, *groups)
            worker.Schedule(output)
        np.testing.assert_allclose(worker.PeekOutput().DownloadToArray(), X - 15, rtol=1e-6)


def test_it_takes_its_turn_in_a_command_buffer(gpu_backend):
    with negator(gpu_backend) as worker, Tensor(X) as x, CommandBuffer() as commands:
        shader, groups = bind(x, gpu_backend)
        commands.DispatchCompute(shader, 0, *groups)
        commands.ScheduleWorker(worker, x)
        for added in (15, 30):
            Graphics.ExecuteCommandBuffer(commands)
            np.testing.assert_allclose(worker.PeekOutput().DownloadToArray(), -X - added, rtol=1e-6)


def test_an_earlier_readback_is_not_taken_for_what_it_wrote(gpu_backend):
    with Tensor(X) as x:
        shader, groups = bind(x, gpu_backend)
        x.ReadbackRequest()
        shader.Dispatch(0, *groups)
        np.testing.assert_allclose(x.DownloadToArray(), X + 15, rtol=1e-6)


def test_barriers_stand_on_both_sides_of_a_dispatch(monkeypatch):
    calls = []
    with Tensor(X) as x:
        shader, groups = bind(x, BackendType.GPUCompute)
        for functions in (GL, BARE_GL):
            monkeypatch.setattr(functions, "glMemoryBarrier", calls.append)
        monkeypatch.setattr(GL, "glDispatchCompute", lambda *groups: calls.append(groups))
        shader.Dispatch(0, *groups)
    before, dispatch, after = calls
    assert before & GL.GL_SHADER_STORAGE_BARRIER_BIT
    assert before & GL.GL_SHADER_IMAGE_ACCESS_BARRIER_BIT
    assert (dispatch, after) == ((1, 1, 1), GL.GL_ALL_BARRIER_BITS)
