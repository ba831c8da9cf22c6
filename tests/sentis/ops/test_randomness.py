import numpy as np
import pytest
from numpy import float32 as f32
from onnx import TensorProto
from oracle import make_worker, noise, one_node, run, schedule

from sentis import BackendType, Random
from sentis.errors import InputError
from sentis.randomness import global_stream

COUNT = 40_000


def test_uniform_numbers_fill_their_range_evenly(backend):
    (x,) = run(*one_node("RandomUniform", shape=[COUNT], low=2.0, high=6.0, seed=1.0), backend)
    assert 2 <= x.min() < x.max() <= 6
    np.testing.assert_allclose(np.histogram(x, 4, (2, 6))[0] / COUNT, 0.25, atol=0.01)


def test_normal_numbers_have_their_mean_spread_and_tails(backend):
    (x,) = run(*one_node("RandomNormal", shape=[2, COUNT], mean=3.0, scale=2.0, seed=1.0), backend)
    measured = [x.mean(), x.std(), np.mean(abs(x - 3) > 4) * 10, np.corrcoef(x)[0, 1]]
    np.testing.assert_allclose(measured, [3, 2, 0.455, 0], atol=0.03)


def test_bernoulli_follows_each_chance(backend):
    chances = np.repeat(f32([[0], [0.3], [1]]), COUNT, axis=1)
    never, sometimes, always = run(*one_node("Bernoulli", chances, dtype=TensorProto.BOOL, seed=1.0), backend)[0]
    assert (never.mean(), sometimes.mean(), always.mean()) == (0, pytest.approx(0.3, abs=0.01), 1)


def test_multinomial_follows_its_logits_and_never_picks_a_masked_class(backend):
    logits = f32([[-np.inf, 1000, 1000 + np.log(3), -np.inf], [0, -1e8, 0, 0]])
    (picks,) = run(*one_node("Multinomial", logits, sample_size=COUNT, seed=1.0), backend)
    shares = np.array([np.bincount(row, minlength=4) / COUNT for row in picks])
    np.testing.assert_allclose(shares, [[0, 0.25, 0.75, 0], [1 / 3, 0, 1 / 3, 1 / 3]], rtol=0.04)


def test_dropout_in_training_scales_what_its_mask_keeps(backend):
    x = noise(COUNT)
    result, mask = run(*one_node("Dropout", x, f32(0.25), np.True_, outputs=2, seed=1), backend)
    assert mask.mean() == pytest.approx(0.75, abs=0.01)
    np.testing.assert_allclose(result, x * mask / 0.75, rtol=1e-5)


@pytest.mark.parametrize("opset", [7, 10, 12])
def test_dropout_otherwise_keeps_everything(opset):
    result, mask = run(*one_node("Dropout", noise(5), opset=opset, outputs=2), BackendType.CPU)
    assert (result == noise(5)).all() and mask.all()


def two_runs(backend, **attributes):
    model, feed = one_node("RandomUniformLike", noise(8), **attributes)
    with make_worker(model, backend) as worker:
        return [schedule(worker, feed)[0].tolist() for _ in range(2)]


def test_runs_differ_and_the_global_seed_repeats_them_on_every_backend(backend):
    Random.SetSeed(5)
    first, second = two_runs(backend)
    Random.SetSeed(5)
    assert first != second
    assert [first, second] == two_runs(BackendType.CPU)


def test_a_seed_attribute_decides_alone():
    assert two_runs(BackendType.CPU, seed=0.5) == two_runs(BackendType.CPU, seed=0.5)
    assert two_runs(BackendType.CPU, seed=0.5) != two_runs(BackendType.CPU, seed=-0.25)


def test_any_whole_number_is_a_seed():
    draws = []
    for seed in (-5, np.int32(-5), np.int64(-5)):
        Random.SetSeed(seed)
        draws.append(global_stream().random())
    assert len(set(draws)) == 1
    with pytest.raises(InputError, match="whole number"):
        Random.SetSeed(1.5)
