import traceback
from typing import Literal

import numpy as np
import pytest
from oracle import assert_close, expected, make_worker, noise, parse_model, run, schedule

from engine import CommandBuffer, Graphics
from sentis import BackendType, CustomOperator, DataType, Functional, FunctionalGraph, ModelLoader, Tensor, Worker
from sentis.errors import InputError, ModelError
from sentis.model.writer import to_proto
from sentis.ops.registry import USER_OPERATORS

X = noise(2, 3)
CPU = BackendType.CPU


@pytest.fixture(autouse=True)
def no_operators_left():
    yield
    USER_OPERATORS.clear()


def model_of(body, outputs="float[2, 3] y"):
    return parse_model(f"g (float[2, 3] x) => ({outputs}) {{ {body} }}")


def affine(x, scale=None, shift=None, *, gain: float, sign: Literal["plus", "minus"] = "plus"):
    y = x * gain * (1 if scale is None else scale) + (0 if shift is None else shift)
    return y if sign == "plus" else -y, x > 0


@pytest.fixture(params=[CustomOperator.FromFunctional, CustomOperator.FromNumPy], ids=["functional", "numpy"])
def register(request):
    return request.param


def test_an_operator_in_a_file(register, backend):
    register("local", "Affine")(affine)
    body = 'a, b = local.Affine <gain = 2.0, sign = "minus"> (x, "", x) y = Relu(a) z = Not(b)'
    is_numpy = register is CustomOperator.FromNumPy
    results = run(model_of(body, "float[2, 3] y, bool[2, 3] z"), {"x": X}, backend, ["Affine"] * is_numpy)
    assert_close(results, [np.maximum(-3 * X, 0), X <= 0])


def test_a_functional_operator_fuses(gpu_backend):
    CustomOperator.FromFunctional("local", "Affine")(affine)
    with make_worker(model_of("a = Exp(x) b = local.Affine <gain = 2.0> (a) y = Neg(b)"), gpu_backend) as worker:
        assert_close(schedule(worker, {"x": X}), [-2 * np.exp(X)])
        assert worker.lastRun.dispatches == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("<gian = 2.0> (x)", "Did you mean 'gain'"),
        ("(x)", "missing a required .*argument: 'gain'"),
        ('<gain = 1.0, sign = "neither"> (x)', "sign='neither' is not supported"),
        ("<gain = 1.0> (x, x, x, x)", "too many positional"),
        ("<gain = 1.0, scale = 2.0> (x)", r"Put attributes after a `\*`"),
    ],
)
def test_the_signature_is_checked_at_load(register, call, message):
    register("local", "Affine")(affine)
    with pytest.raises(ModelError, match=message):
        make_worker(model_of(f"y = local.Affine {call}"), CPU)


def test_attributes_arrive_as_plain_values(register):
    @register("local", "Add")
    def add(x, **attributes):
        assert attributes["sizes"] == (1, 2)
        return x + attributes["table"]

    model = model_of("y = local.Add <table = float[3] {1, 2, 3}, sizes = [1, 2]> (x)")
    assert_close(run(model, {"x": X}, CPU), [X + np.float32([1, 2, 3])])


def test_an_exception_names_the_node_and_keeps_its_traceback(register):
    @register("local", "Broken")
    def broken(x):
        return {}["missing"]

    with pytest.raises(ModelError, match=r"node 'culprit' \(Broken\) failed with KeyError: 'missing'") as caught:
        run(model_of("[culprit] y = local.Broken(x)"), {"x": X}, CPU)
    assert traceback.extract_tb(caught.tb)[-1].name == "broken"
    assert isinstance(caught.value.__cause__, KeyError)


def test_registering_again_and_undoing(register):
    model = model_of("y = local.Scale(x)")
    old = register("local", "Scale")(lambda x: x * 2)
    with make_worker(model, CPU) as worker, register("local", "Scale")(lambda x: x * 3):
        old.Dispose()
        assert_close(run(model, {"x": X}, CPU), [X * 3])
        assert_close(schedule(worker, {"x": X}), [X * 2])
    with pytest.raises(ModelError, match=r"\(Scale\).*CustomOperator"):
        make_worker(model, CPU)


def test_built_in_operators_stay(register):
    with pytest.raises(InputError, match="Relu is built in"):
        register("ai.onnx", "Relu")
    register("ai.onnx", "Halve")(lambda x: x / 2)
    assert_close(run(model_of("y = Halve(x)"), {"x": X}, CPU), [X / 2])


def test_numpy_shares_no_memory_with_the_caller():
    kept = np.zeros_like(X)

    @CustomOperator.FromNumPy("local", "Total")
    def total(x):
        kept[...] += x
        x[...] = 0
        return kept

    with make_worker(model_of("a = local.Total(x) b = local.Total(x) y = Sub(b, a)"), CPU) as worker, Tensor(X) as x:
        worker.Schedule(x)
        assert_close([x.DownloadToArray(), worker.PeekOutput().DownloadToArray()], [X, X])


@pytest.mark.parametrize(
    ("result", "outputs", "message"),
    [
        (None, None, "returned None"),
        (X, [DataType.Float] * 2, r"1 result\(s\) where `outputs` has 2"),
        (X, [DataType.Int], "where `outputs` has int32"),
        (X.T, lambda x: x, r"float32\(3, 2\) where `outputs` has float32\(2, 3\)"),
        (np.array([2**40]), None, "does not fit"),
    ],
)
def test_wrong_results_are_refused(result, outputs, message):
    CustomOperator.FromNumPy("local", "Wrong", outputs)(lambda x: result)
    with pytest.raises(ModelError, match=message):
        run(model_of("y = local.Wrong(x)"), {"x": X}, CPU)


def test_numpy_in_a_command_buffer(backend):
    calls = []

    @CustomOperator.FromNumPy("local", "Sort", outputs=lambda x: x)
    def sort(x):
        calls.append(x)
        return np.sort(x)

    commands = CommandBuffer()
    with make_worker(model_of("a = local.Sort(x) y = Neg(a)"), backend) as worker, Tensor(X) as x:
        commands.ScheduleWorker(worker, x)
        assert (worker.PeekOutput().shape, calls) == ((2, 3), [])
        for numbers in (X, -X):
            x.Upload(numbers)
            Graphics.ExecuteCommandBuffer(commands)
            assert_close([worker.PeekOutput().DownloadToArray()], [-np.sort(numbers)])


def test_operators_in_a_functional_graph():
    scaled = CustomOperator.FromFunctional("local", "Affine")(affine)
    unique = CustomOperator.FromNumPy("local", "Unique", [DataType.Float, DataType.Int])(
        lambda x: tuple(np.unique_counts(x))
    )
    roll = CustomOperator.FromNumPy("local", "Roll", lambda x, *, by: x)(lambda x, *, by=1: np.roll(x, by))
    graph = FunctionalGraph()
    x = graph.AddInput(DataType.Float, [2, 3], "x")
    y, mask = scaled(x, gain=2)
    assert_close(expected(to_proto(graph.Compile(y)), {"x": X}), [2 * X])
    inside = Functional.Forward(ModelLoader.Load(model_of("y = local.Roll(x)").SerializeToString()), x)[0]
    with Worker(graph.Compile(roll(y, by=2)[0], unique(mask.Float())[1] + 1, inside[1]), CPU) as worker:
        answers = [np.roll(2 * X, 2)[0], np.unique_counts(X > 0)[1] + 1, np.roll(X, 1)[1]]
        assert_close(schedule(worker, {"x": X}), answers)
    with pytest.raises(InputError, match="Did you mean 'by'"):
        roll(x, bye=1)


@pytest.mark.parametrize(
    ("function", "outputs", "then", "answer"),
    [
        (lambda x: np.int64([1, 2]), None, lambda y: y / (y + y), [0.5, 0.5]),
        (lambda x: np.uint8([100, 200]), [DataType.Int], lambda y: y * y, [10000, 40000]),
        (lambda x: [1.0, 2.0], None, lambda y: y, [1.0, 2.0]),
    ],
)
def test_a_graph_gets_the_type_that_it_was_promised(function, outputs, then, answer, backend):
    graph, operator = FunctionalGraph(), CustomOperator.FromNumPy("local", "Any", outputs)(function)
    with Worker(graph.Compile(then(operator(graph.AddInput[float](X.shape)))), backend) as worker:
        assert_close(schedule(worker, {"input_0": X}), [answer])


@pytest.mark.parametrize("axis", [None, np.sin, {0: 1}])
def test_an_attribute_that_a_node_cannot_hold(axis):
    total = CustomOperator.FromNumPy("local", "Total")(lambda x, *, axis=-1: x.sum(axis))
    with pytest.raises(InputError, match="cannot hold axis="):
        total(X, axis=axis)


def test_an_operator_needs_a_function(register):
    with pytest.raises(InputError, match="needs a function"):
        register("local", "Three")(3)
