"""Nodes that break ONNX's rules are refused by name, alike on every backend."""

import pytest
from oracle import noise, parse_model, run

from sentis import BackendType
from sentis.errors import ModelError

FUNCTION = '<domain: "local", opset_import: ["": 21]>'
BRANCH = "b () => (float[N] r) { r = Neg(x) }"
BRANCH_WITH_INPUT = "b (float[N] q) => (float[N] r) { r = Neg(q) }"
BODY_WITHOUT_STATE = "b (int64 i, bool c) => (bool c, float[N] r) { r = Neg(x) }"


def run_nodes(nodes, backend, function=""):
    text = f"g (float[N] x) => (float[N] y) {{ {nodes} }}\n{FUNCTION + function if function else ''}"
    return run(parse_model(text), {"x": noise(3)}, backend)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ('y = Add("", x)', r"\(Add\).*omitted"),
        ("s = SequenceConstruct(x, x) y = Relu(s)", r"\(Relu\).*sequence"),
        ("y = Not(x)", r"\(Not\).*not defined for float32"),
        ("i = Cast<to = 7>(x) y = Sqrt(i)", r"\(Sqrt\).*not defined for int64"),
        ("b = Less(x, x) y = Neg(b)", r"\(Neg\).*not defined for bool"),
        (f"c = Less(x, x) y = If(c)<then_branch = {BRANCH}, else_branch = {BRANCH}>", r"\(If\).*3 elements"),
        (
            f"c = Constant<value = bool {{1}}>() y = If(c)<then_branch = {BRANCH_WITH_INPUT}, else_branch = {BRANCH}>",
            r"\(If\).*takes 1 input",
        ),
        (f'n = Size(x) y = Loop(n, "", x)<body = {BODY_WITHOUT_STATE}>', r"\(Loop\).*takes 2 input.*given 3"),
    ],
)
def test_a_node_with_operands_that_make_no_sense(backend, nodes, message):
    with pytest.raises(ModelError, match=message):
        run_nodes(nodes, backend)


@pytest.mark.parametrize(
    ("call", "function", "message"),
    [
        ("f(x, x)", "f (a) => (r) { r = Neg(a) }", r"\(f\): it has 2 inputs"),
        ("f(x)", "f (a) => (r) { r = Add(a, x) }", r"\(f\): its function reads 'x'"),
        ("f(x)", "f (a, b) => (r) { r = Add(a, b) }", r"\(Add\).*omitted"),
    ],
)
def test_a_call_that_does_not_fit_its_function(call, function, message):
    with pytest.raises(ModelError, match=message):
        run_nodes(f"y = local.{call}", BackendType.CPU, function)


@pytest.mark.parametrize(
    "nodes",
    [
        "s = Constant<value_ints = [1000000000, 100000000, 3]>() e = Expand(x, s) y = Neg(e)",
        "a = Constant<value_float = 1.0>() b = Constant<value_float = 1e17>() y = Range(a, b, a)",
    ],
)
def test_a_tensor_larger_than_any_memory(nodes):
    with pytest.raises(ModelError, match="the limit is 2,147,483,647 elements"):
        run_nodes(nodes, BackendType.CPU)
