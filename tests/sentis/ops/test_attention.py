import numpy as np
import pytest
from oracle import assert_close, check, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError


def test_a_masked_key_may_be_anything(backend):
    query, key, value = noise(1, 2, 3, 4), noise(1, 1, 2, 4), noise(1, 1, 2, 5)
    key[:, :, 1] = np.nan
    case = one_node("Attention", query, key, value, [[True, False]], opset=23)
    assert_close(run(*case, backend), [np.broadcast_to(value[:, :, :1], (1, 2, 3, 5))])


def test_heads_that_cannot_be_shared_evenly():
    with pytest.raises(ModelError, match="3 heads cannot share 2"):
        run(*one_node("Attention", noise(1, 3, 2, 4), *[noise(1, 2, 2, 4)] * 2, opset=23), BackendType.CPU)


@pytest.mark.parametrize("steps", [0, 37])
def test_linear_attention_over_no_steps_and_many(steps):
    query, key, value, decay, beta = (0.3 * noise(2, steps, width) for width in (6, 6, 8, 12, 4))
    inputs = query, key, value, noise(2, 4, 3, 2), -abs(decay), beta
    case = one_node("LinearAttention", *inputs, opset=29, outputs=3, q_num_heads=2, kv_num_heads=2, v_num_heads=4)
    check(*case, BackendType.CPU, reference=True)
