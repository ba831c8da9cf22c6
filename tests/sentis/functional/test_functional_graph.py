"""FunctionalGraph and FunctionalTensor: inputs and outputs, operators, indexing, mistakes, and the GPU."""

import inspect
import operator

import numpy as np
import pytest
from oracle import assert_close, expected, noise, schedule

from sentis import (
    BackendType,
    DataType,
    DynamicTensorShape,
    Functional,
    FunctionalExtensions,
    FunctionalGraph,
    Tensor,
    TensorShape,
    Worker,
)
from sentis.errors import InputError
from sentis.model.writer import to_proto

X, N = noise(3, 4, 5), np.int32([7, -7, 2, 5, -1])


def compiled(function, *arrays, is_open=False):
    graph = FunctionalGraph()
    kinds = [float if array.dtype.kind == "f" else int for array in arrays]
    inputs = [graph.AddInput[k]([-1] * a.ndim if is_open else a.shape) for k, a in zip(kinds, arrays, strict=True)]
    return graph.Compile(function(*inputs)), {f"input_{place}": array for place, array in enumerate(arrays)}


def computed(function, *arrays, is_open=False):
    model, feed = compiled(function, *arrays, is_open=is_open)
    with Worker(model, BackendType.CPU) as worker:
        return schedule(worker, feed)


def test_every_form_of_input():
    first = FunctionalGraph()
    x = first.AddInput(DataType.Float, TensorShape(2, 3))
    n = first.AddInput[int](DynamicTensorShape(-1, 3), "counts")
    model = first.Compile(x + n)
    second = FunctionalGraph()
    inputs = [*second.AddInputs(model), second.AddInput(model, 1, "again"), second.AddInput(model, "counts")]
    assert [x.ToString() for x in inputs] == ["Float(2, 3)", "Int(?, 3)", "Int(?, 3)", "Int(?, 3)"]
    assert [entry.name for entry in second.Compile(inputs).inputs] == ["input_0", "input_1", "again", "input_3"]


def test_outputs_may_be_inputs_constants_and_repeats():
    graph = FunctionalGraph()
    x = graph.AddInput(DataType.Int, [5], "Add")
    y = x + 1
    graph.AddOutput(y, "output_1")
    graph.AddOutputs(y, x, Functional.Constant([1.5]))
    model = graph.Compile()
    assert [entry.name for entry in model.outputs] == ["output_1", "output_1_1", "output_2", "output_3"]
    with Worker(model, BackendType.CPU) as worker:
        assert_close(schedule(worker, {"Add": N}), [N + 1, N + 1, N, [1.5]])
    assert_close(expected(to_proto(model), {"Add": N}), [N + 1, N + 1, N, [1.5]])


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "gt", "ge"])
def test_operators_take_numbers_on_either_side(name):
    apply, others = getattr(operator, name), [3, 2.5, np.float64(-1.5), np.int64(2), N[::-1]]

    def both_ways(x):
        return [result for other in others for result in (apply(x, other), apply(other, x))]

    results, answers = computed(both_ways, N), both_ways(N)
    assert_close(results, answers)
    assert [result.dtype.kind == "f" for result in results] == [answer.dtype.kind == "f" for answer in answers]


def test_other_operators():
    def others(x, n):
        return [-x, +x, abs(x), x**2, 2.0**x, x @ n, ~n, n & 6, 6 | n, 3 ^ n, x * 2**40, *x]

    assert_close(computed(others, X, N), others(X, N))


def test_a_mask_inverts_as_booleans_do():
    def masks(x):
        edited = x > 0
        edited[0] = 1
        return [~edited, ~(x > 0), ~((x > 0) & (x < 1))[0, None], ~~(x > 0)]

    assert_close(computed(masks, X), masks(X))
    assert_close(computed(lambda x: ~(x > 0).Int(), X), [~(X > 0).astype(int)])


def test_small_arguments_keep_their_precision():
    tiny = np.float32([1e-9, -1e-6])
    np.testing.assert_allclose(computed(lambda x: [x.Expm1(), x.Log1P()], tiny), [tiny, tiny], rtol=1e-5)


KEYS = np.s_[1, -1, 1:, ::-1, 5:, -9::-1, ..., None] + (
    np.s_[0, -2, 3],
    np.s_[..., 1::2],
    np.s_[:, None, -1, 4:0:-2],
    np.s_[None, ..., np.int64(2), None],
    np.s_[1:99, :-1, -99:2],
    np.s_[:, 2:2],
)


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing_is_numpys(key, is_open):
    def edit(x, new):
        whole, scalar, row = x + 0, x + 0, x + 0
        whole[key], scalar[key] = new, 7
        row[key] += 1
        return [x[key], whole, scalar, row]

    new = noise(*X[key].shape, seed=1)
    assert_close(computed(edit, X, new, is_open=is_open), edit(X, new))
    model, feed = compiled(edit, X, new, is_open=is_open)
    assert_close(expected(to_proto(model), feed), edit(X, new))


def test_assignment_changes_only_its_tensor():
    def edit(x, n):
        before, copy = x * 2, x.Clone()
        x[:, 0] = n
        n[0] = 2.7
        return [before, copy, x, n]

    x, n = X.copy(), N.copy()
    x[:, 0], n[0] = N, 2
    assert_close(computed(edit, X, N), [X * 2, X, x, n])


def test_constants_are_copies():
    array = np.ones(2000, np.float32)
    with Tensor(array) as tensor:
        total = Functional.Constant(array) + Functional.Constant(tensor)
    array[:] = 0
    assert_close(computed(lambda: total), [np.full(2000, 2.0)])


def test_methods_are_the_functions():
    x = FunctionalGraph().AddInput(DataType.Float, [3, 4])
    assert Functional.Reshape is FunctionalExtensions.Reshape
    assert [str(part) for part in x.Reshape(2, -1).Split(4, dim=1)] == ["Float(2, 4)", "Float(2, 2)"]
    assert (x.ArgMax().shape, x.ArgMax().dataType) == (DynamicTensorShape(4), DataType.Int)
    assert list(inspect.signature(Functional.TopK).parameters) == ["input", "k", "dim", "largest", "sorted"]


def test_draws_without_replacement_differ():
    (drawn,) = computed(lambda weights: weights.Multinomial(3), np.tile(np.float32([1, 0, 5, 2]), (50, 1)))
    assert (np.sort(drawn) == [0, 2, 3]).all()


def test_a_long_chain():
    def chain(x):
        for _ in range(3000):
            x = x + 1
        return x

    assert_close(computed(chain, N), [N + 3000])


def other_graphs():
    return FunctionalGraph().AddInput(DataType.Float, [4])


MISTAKES = {
    r"Add\(Float\(3, 4\), Float\(3\)\): the shapes .* do not broadcast": lambda g, x: x + x[:, 0],
    r"Mul\(Float\(\?, 5\), .*ncompatible": lambda g, x: g.AddInput[float]([-1, 5]) * x,
    "Reshape.*cannot be reshaped": lambda g, x: x.Reshape([5]),
    "Softmax.*axis 2 does not exist": lambda g, x: x.Softmax(2),
    "Conv2D.*rank 3 or 4 where it got rank 2": lambda g, x: x.Conv2D(x),
    "3 channel.* take 2": lambda g, x: g.AddInput[float]([-1, 3, -1]).Conv1D(noise(4, 2, 1)),
    "MatMul.*cannot be multiplied": lambda g, x: x @ x,
    "smaller than the kernel": lambda g, x: x.MaxPool1D(9),
    "an axis twice": lambda g, x: x.MoveDim([0, 1], [0, 0]),
    r"float32\(5,\)\): the shapes": lambda g, x: x * noise(5),
    "different graphs": lambda g, x: x + other_graphs(),
    "another graph": lambda g, x: g.Compile(other_graphs()),
    "needs an Int tensor": lambda g, x: x & 1,
    "Did you mean 'reflect'": lambda g, x: x.Pad([1, 1], "reflection"),
    "Functional.Constant makes": lambda g, x: x + [1, 2],  # noqa: RUF005
    "does not fit the 32-bit": lambda g, x: x.Int() + 2**40,
    "index 3 is outside axis 0": lambda g, x: x[3],
    "too many indices": lambda g, x: x[0, 0, 0],
    "use IndexSelect, Gather or Where": lambda g, x: x[x > 0],
    "does not broadcast": lambda g, x: x.__setitem__(0, x),
    "Use Functional.Where": lambda g, x: 0 < x < 1,
    "Use Functional.Equals": lambda g, x: x == 1,
    "or NotEqual": lambda g, x: x != x,
    "'input_0' is taken": lambda g, x: g.AddOutput(x, "input_0"),
    "either to Compile": lambda g, x: (g.AddOutput(x), g.Compile(x)),
    "or to AddOutput": lambda g, x: g.Compile(),
    "not DataType.Byte": lambda g, x: g.AddInput(DataType.Byte, [1]),
    "start is outside axis 0": lambda g, x: x.Narrow(0, -5, 1),
    "length must be 0 or more": lambda g, x: x.Narrow(0, 1, -1),
    "Pass replacement=True": lambda g, x: x.Multinomial(5),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_reported_at_its_call(message):
    graph = FunctionalGraph()
    x = graph.AddInput(DataType.Float, [3, 4])
    with pytest.raises(InputError, match=message):
        MISTAKES[message](graph, x)


def test_a_simulation_feeds_its_state_back(backend):
    def heat(field):
        ring = field.Pad([1, 1, 1, 1], "replicate")
        field = field + 0.2 * (ring[:-2, 1:-1] + ring[2:, 1:-1] + ring[1:-1, :-2] + ring[1:-1, 2:] - 4 * field)
        field[0], field[2:5:2, -3:] = 1, field[1:3, :3]
        return Functional.Where(field > 1.5, 1.5, field)

    answer = noise(6, 9)
    model, feed = compiled(heat, answer, is_open=True)
    with Worker(model, backend) as worker:
        schedule(worker, feed)
        for _ in range(3):
            worker.Schedule(worker.PeekOutput())
        for _ in range(4):
            (answer,) = expected(to_proto(model), {"input_0": answer})
        assert_close([worker.PeekOutput().DownloadToArray()], [answer])
        assert worker.lastRun.hostOps == []
        assert worker.lastRun.dispatches in ([0] if backend == BackendType.CPU else [1, 2, 3])


def test_functions_on_the_gpu(gpu_backend):
    def mixed(image, n):
        x = image.Conv2D(noise(4, 3, 3, 3), padding=1).Swish().AvgPool2D(2).Interpolate([3, 5], mode="linear")
        angles = x.Atan2(n) + x.Tanh().Expm1() % 0.7 + abs(x).Log1P().LogAddExp(n // 2)
        return [angles.RMSNorm(), angles.ArgMax(1).OneHot(4)[..., ::-1] ^ 2]

    model, feed = compiled(mixed, noise(1, 3, 4, 6), N)
    with Worker(model, gpu_backend) as worker:
        assert_close(schedule(worker, feed), expected(to_proto(model), feed))
        assert worker.lastRun.hostOps == []
        assert worker.lastRun.dispatches > 0


def test_masks_stay_masks():
    def flipped(n):
        a, b = n > 0, n < 6
        return [~(a * b), ~a.Max(b), ~a.Pad([1, 0]), ~a.ReduceMax(), ~(a * 2), ~a.Pad([1, 0], 2)]

    a, b = N > 0, N < 6
    answers = [~(a * b), a & ~a, ~np.pad(a, (1, 0)), ~a.any(), ~(a * 2), ~np.append(2, a)]
    assert_close(computed(flipped, N), answers)


def test_large_integers_keep_every_bit():
    n = np.int32([2**31 - 8, -(2**31) + 9, 2**24 + 1, -1, 15, 25, -15, -25])
    image = n.reshape(1, 4, 1, 2)
    results = computed(lambda n, x: [n.Round(-1), x.PixelShuffle(2), x.PixelShuffle(2).PixelUnshuffle(2)], n, image)
    shuffled = n.reshape(2, 2, 2).transpose(0, 2, 1).reshape(1, 1, 2, 4)
    assert_close(results, [[round(each, -1) for each in n.tolist()], shuffled, image])
