import numpy as np

from engine.graphics import progress
from engine.graphics.device import device
from engine.graphics.progress import Task
from sentis import BackendType, DataType, FunctionalGraph, Tensor, Worker


def test_the_first_run_after_a_warm_up_reports_and_no_later_one_does(monkeypatch):
    graph, shares = FunctionalGraph(), []
    model = graph.Compile(graph.AddInput(DataType.Float, [4]) + 1)
    with Worker(model, BackendType.GPUPixel) as worker, Tensor(np.ones(4, "f")) as tensor:
        worker.WarmUp(tensor)
        monkeypatch.setattr(progress, "listener", shares.append)
        worker.Schedule(tensor)
        assert min(shares) >= 0.75
        shares.clear()
        worker.Schedule(tensor)
        worker.WarmUp(tensor)
        assert not shares


def test_only_another_model_sets_the_share_back(monkeypatch):
    device()
    monkeypatch.setattr(progress, "listener", (shares := []).append)
    for task in (Task.TRACING, Task.FIRST_RUN, Task.GENERATING, Task.TRACING):
        progress.report(task, 0.5)
    assert shares == [0.125, 0.875, 0.875, 0.125]
