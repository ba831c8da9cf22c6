"""Third-party models against ONNX Runtime, on noise."""

import numpy as np
import onnx
import pytest
from oracle import expected, schedule

from sentis import DataType, ModelLoader, Worker

MODELS = ["blazeface", "fastestdet", "mnist-8", "mlagents-lstm", "dtln-1", "godot-ballchase"]


@pytest.mark.parametrize("name", MODELS)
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
