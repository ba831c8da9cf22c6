"""The benchmark's counts, held on the stock models: what a warm Schedule asks for, and the memory that a run takes."""

from pathlib import Path

import pytest

from benchmarks.activations import activations, most_alive
from benchmarks.feeds import feed_for
from benchmarks.replay_cost import schedule_cost
from benchmarks.targets import MOST_CALLS_PER_DISPATCH, MOST_MEMORY
from sentis.ir.dtypes import FLOAT
from sentis.ir.value import placeholder

MODELS = Path(__file__).resolve().parents[3] / "scenes" / "models"


@pytest.fixture(autouse=True)
def poisoned_pools():
    """Replaces the usual fixture, whose writes would be counted."""


def stock(name):
    return MODELS / f"{name}.onnx", feed_for(MODELS / f"{name}.onnx")


@pytest.mark.parametrize("name", ["digits", "ink-wash", "islands", "koi", "neon", "upscaler"])
def test_a_warm_schedule_only_issues_calls(name, gpu_backend):
    cost = schedule_cost(*stock(name), gpu_backend.name)
    assert (cost.allocations, cost.traces, cost.shader_lookups) == (0, 0, 0)
    assert 0 < cost.dispatches < cost.gl_calls
    assert cost.gl_calls <= MOST_CALLS_PER_DISPATCH * cost.dispatches


def test_the_counters_see_what_a_first_schedule_does(gpu_backend, monkeypatch):
    monkeypatch.setattr("sentis.memory.pool.Pool.take", lambda pool, key: pool._make(key))
    cost = schedule_cost(*stock("koi"), gpu_backend.name, earlier_runs=0)
    assert min(cost.allocations, cost.traces, cost.shader_lookups) > 0


@pytest.mark.above_least_limits  # With only eight storage bindings, less is fused.
@pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, backend) for name in ("digits", "koi", "neon", "upscaler") for backend in ("GPUCompute", "GPUPixel")),
        ("islands", "GPUPixel"),
        ("islands", "CPU"),
    ],
)
def test_a_run_takes_little_more_memory_than_its_live_tensors(name, backend):
    model, feed = stock(name)
    memory = activations(model, feed, backend)
    assert sum(array.nbytes for array in feed.values()) < memory.peak_bytes <= MOST_MEMORY * memory.alive_bytes


def test_a_tensor_is_alive_until_its_last_reader():
    x = placeholder((10, 10), FLOAT)
    first = x.exp()
    second = first @ x
    assert most_alive([first.exp().exp()]) == 100
    assert most_alive([second @ x]) == 200
    assert most_alive([second @ x + first]) == 300
