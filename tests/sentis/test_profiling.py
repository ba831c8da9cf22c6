"""Which clock times the kernels. The driver's queries really run, but what they report is replaced."""

import pytest

from engine.graphics import timers
from engine.graphics.gl import GL
from sentis import BackendType, DataType, Functional, FunctionalGraph, ModelWriter, Worker
from sentis.cli import main
from sentis.profiling import profile


def two_kernels():
    graph = FunctionalGraph()
    x = graph.AddInput(DataType.Float, (1, 4, 8, 8))
    return graph.Compile(Functional.MaxPool2D(Functional.MaxPool2D(x, 2, 2), 2, 2))


@pytest.fixture
def timers_report(monkeypatch):
    """Returns the list of the queries that are then read."""

    def replace(nanoseconds, bits=64):
        queries = []
        timers.has_timers()  # Opens the driver.

        def read(query, name, result):
            result.value = nanoseconds(len(queries))
            queries.append(query)

        monkeypatch.setattr(GL, "glGetQueryiv", lambda target, name, result: setattr(result, "value", bits))
        monkeypatch.setattr(GL, "glGetQueryObjecti64v", read)
        return queries

    return replace


def test_each_kernel_gets_its_own_timer_and_none_is_left(gpu_backend, timers_report):
    queries = timers_report(lambda place: 1000 * (place + 1))
    with Worker(two_kernels(), gpu_backend) as worker:
        kernels = profile(worker, [], runs=1)
    assert len(kernels) >= 2
    assert [(k.seconds, k.by_gpu_timers) for k in kernels] == [((n + 1) / 1e6, True) for n in range(len(kernels))]
    assert not any(map(GL.glIsQuery, queries))


@pytest.mark.parametrize(
    ("nanoseconds", "bits"),
    [(lambda _: 1000, 0), (lambda _: 0, 64), (lambda place: 1 if place == 1 else 1000, 64), (lambda _: 2**50, 64)],
    ids=["no bits", "always zero", "blind to one kernel", "longer than the run"],
)
def test_useless_timers_give_way_to_the_host(nanoseconds, bits, timers_report):
    queries = timers_report(nanoseconds, bits)
    with Worker(two_kernels(), BackendType.GPUPixel) as worker:
        kernels = profile(worker, [], runs=3)
    assert {(k.by_gpu_timers, k.seconds > 0) for k in kernels} == {(False, True)}
    assert len(queries) <= len(kernels)
    assert not any(map(GL.glIsQuery, queries))


def test_the_drivers_own_timers_never_give_an_impossible_time(backend):
    with Worker(two_kernels(), backend) as worker:
        assert min(kernel.seconds for kernel in profile(worker, [], runs=2)) >= timers.SHORTEST_SECONDS


def test_a_lap_that_fails_still_ends():
    with timers.Stopwatch() as stopwatch, pytest.raises(ZeroDivisionError), stopwatch.lap():
        _ = 1 / 0
    running = GL.GLint()
    GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_CURRENT_QUERY, running)
    assert running.value == 0


@pytest.mark.parametrize(("nanoseconds", "clock"), [(1000, "from the GPU's own timers"), (1, "from the host's clock")])
def test_the_command_names_its_clock(nanoseconds, clock, timers_report, tmp_path, capsys):
    timers_report(lambda _: nanoseconds)
    ModelWriter.Save(tmp_path / "model.onnx", two_kernels())
    assert main(["profile", str(tmp_path / "model.onnx"), "--backend", "GPUPixel"]) == 0
    assert clock in capsys.readouterr().out
