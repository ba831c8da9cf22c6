"""Third-party models against ONNX Runtime, on noise."""

import numpy as np
import onnx
import onnxruntime
import pytest
from oracle import assert_close, expected, noise, schedule

from sentis import DataType, ModelLoader, Tensor, Worker

MODELS = ["blazeface", "mnist-8", "mlagents-lstm", "dtln-1", "godot-ballchase"]


@pytest.mark.parametrize("name", [*MODELS, pytest.param("fastestdet", marks=pytest.mark.exhaustive)])
def test_model(test_data, name, backend):
    path = test_data / "models" / f"{name}.onnx"
    model, generator = ModelLoader.Load(path), np.random.default_rng(0)
    assert all(entry.dataType is DataType.Float for entry in model.inputs)
    feed = {entry.name: generator.random([abs(size) for size in entry.shape], np.float32) for entry in model.inputs}
    with Worker(model, backend) as worker:
        for result, answer in zip(schedule(worker, feed), expected(onnx.load(path), feed), strict=True):
            assert result.shape == answer.shape
            assert np.linalg.norm(result - answer) <= 1e-4 * np.linalg.norm(answer)
        assert worker.lastRun.hostOps == []


def test_a_denoiser_carries_its_peeked_state_over_many_steps(test_data, backend):
    path = test_data / "models" / "dtln-1.onnx"
    session = onnxruntime.InferenceSession(path)
    state = np.zeros((1, 2, 128, 2), np.float32)
    with Worker(ModelLoader.Load(path), backend) as worker, Tensor(state) as zeros:
        for step in range(200):
            spectrum = np.abs(np.fft.rfft(0.1 * noise(1, 1, 512, seed=step))).astype(np.float32)
            mask, state = session.run(None, {"input_2": spectrum, "input_3": state})
            with Tensor(spectrum) as block:
                worker.Schedule(block, worker.PeekOutput(1) if step else zeros)
            assert_close([np.asarray(worker.PeekOutput(place)) for place in range(2)], [mask, state])
