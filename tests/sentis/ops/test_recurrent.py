import numpy as np
import pytest
from oracle import assert_close, check, expected, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
BATCH, WIDTH, SIZE = 3, 2, 5


def layer(operator, steps, lengths=None, **attributes):
    ways, rows = 2 if attributes.get("direction") == "bidirectional" else 1, GATES[operator] * SIZE
    weights = [0.5 * noise(ways, *shape) for shape in [(rows, WIDTH), (rows, SIZE), (2 * rows,)]]
    inputs = [noise(steps, BATCH, WIDTH), *weights, lengths and np.int32(lengths), noise(ways, BATCH, SIZE)]
    if operator == "LSTM":
        inputs += [noise(ways, BATCH, SIZE, seed=1), noise(ways, 3 * SIZE)]
    outputs = 3 if operator == "LSTM" else 2
    return one_node(operator, *inputs, outputs=outputs, constant=[1, 2, 3], hidden_size=SIZE, **attributes)


@pytest.mark.parametrize("operator", GATES)
def test_both_directions_over_sequences_of_different_lengths(operator):
    check(*layer(operator, 2, [2, 0, 1], direction="bidirectional", clip=0.8), BackendType.CPU)


def test_a_sequence_too_long_to_unroll(backend):
    check(*layer("RNN", 35, direction="reverse"), backend)


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1, "direction": "bidirectional"}),
        (
            "GRU",
            {"activations": ["HardSigmoid", "LeakyRelu"], "activation_alpha": [0.3, 0.1], "activation_beta": [0.4]},
        ),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"activations": ["Sigmoid", "Softsign", "Elu"], "activation_alpha": [0.5], "direction": "reverse"}),
        ("RNN", {"activations": ["ScaledTanh"], "activation_alpha": [0.7], "activation_beta": [1.5]}),
    ],
)
@pytest.mark.parametrize("steps", [3, 40])
def test_attributes(operator, attributes, steps):
    check(*layer(operator, steps, [steps, 1, steps - 1], **attributes), BackendType.CPU)


def test_batch_first_is_the_same_transposed():
    model, feed = layer("LSTM", 4, direction="bidirectional")
    history, *last = expected(model, feed)
    swapped = {name: array.swapaxes(0, 1) if array.ndim == 3 else array for name, array in feed.items()}
    results = run(layer("LSTM", 4, direction="bidirectional", layout=1)[0], swapped, BackendType.CPU)
    assert_close(results, [history.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in last)])


def test_an_empty_sequence_keeps_the_state():
    model, feed = layer("GRU", 0)
    assert_close(run(model, feed, BackendType.CPU), [noise(0, 1, BATCH, SIZE), feed["x5"]])


@pytest.mark.parametrize(
    ("activations", "message"),
    [(["Sigmoid", "Tanhh"], "Tanh"), (["Sigmoid"], "2 activation"), (["Sigmoid", "ScaledTanh"], "alpha")],
)
def test_bad_activations(activations, message):
    with pytest.raises(ModelError, match=message):
        run(*layer("GRU", 1, activations=activations), BackendType.CPU)


def test_an_initial_state_with_the_batch_first_keeps_its_rows_apart_or_is_refused():
    model, feed = layer("GRU", 2)
    assert_close(run(model, feed | {"x5": feed["x5"].swapaxes(0, 1)}, BackendType.CPU), expected(model, feed))
    model, feed = layer("GRU", 2, direction="bidirectional")
    with pytest.raises(ModelError, match="2 direction"):
        run(model, feed | {"x5": noise(BATCH, 1, SIZE)}, BackendType.CPU)
