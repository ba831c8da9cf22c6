import numpy as np
import pytest
from oracle import assert_close, check, noise, one_node, run

from sentis import BackendType


def statistics(*shape):
    return [abs(noise(*shape, seed=seed)) for seed in range(4)]


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [11, 13])
def test_the_softmax_family_changed_its_meaning(operator, opset):
    check(*one_node(operator, 100 * noise(2, 3, 4), opset=opset, axis=1), BackendType.CPU)


@pytest.mark.parametrize("shape", [(4, 3), (2, 3, 4, 2, 2)])
def test_batch_normalization(backend, shape):
    check(*one_node("BatchNormalization", noise(*shape), *statistics(3), opset=9), backend)


def test_batch_normalization_with_statistics_for_each_pixel():
    check(*one_node("BatchNormalization", noise(2, 3, 4), *statistics(3, 4), opset=7, spatial=0), BackendType.CPU)


def test_old_batch_normalization_trains_when_asked_for_statistics():
    check(*one_node("BatchNormalization", noise(2, 3, 4), *statistics(3), opset=9, outputs=5), BackendType.CPU)


def test_a_large_mean_does_not_swallow_the_variance(backend):
    x = np.float32([[[4095, 4097, 4095, 4097]]])
    case = one_node("InstanceNormalization", x, np.float32([1]), np.float32([0]))
    assert_close(run(*case, backend), [x - 4096])


@pytest.mark.parametrize(("opset", "count"), [(18, 2), (21, 6)])
def test_group_normalization_scales_groups_and_later_channels(opset, count):
    case = one_node("GroupNormalization", noise(2, 6, 3, 2), *statistics(count)[:2], opset=opset, num_groups=2)
    check(*case, BackendType.CPU)


@pytest.mark.parametrize("operator", ["LayerNormalization", "SimplifiedLayerNormalization"])
def test_what_onnx_runtime_adds_to_the_default_domain(operator):
    check(*one_node(operator, noise(2, 3, 4), noise(3, 4), opset=14, axis=1, epsilon=0.1), BackendType.CPU)


def test_lrn_with_an_even_size(backend):
    check(*one_node("LRN", noise(5, 5, 2, 3), size=4, alpha=2.0), backend, reference=True)


def test_an_ignored_label_may_meet_an_infinite_score(backend):
    scores = np.float32([[-np.inf, -1], [-2, -3]])
    case = one_node("NegativeLogLikelihoodLoss", scores, [-100, 1], ignore_index=-100)
    assert_close(run(*case, backend), [np.float32(3)])
