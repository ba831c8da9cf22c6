"""Each function against its answer, with fixed and with open sizes, here and in ONNX Runtime."""

import re

import numpy as np
import onnx
import pytest
from functional_cases import CASES, Draws
from oracle import expected, schedule

from sentis import BackendType, Functional, FunctionalGraph, FunctionalTensor, Worker
from sentis.model.writer import to_proto

FUNCTIONS = {name for name in dir(Functional) if not name.startswith("_")}


def build(case, is_open):
    graph, feed = FunctionalGraph(), {}

    def symbolic(argument):
        if isinstance(argument, list):
            return list(map(symbolic, argument))
        if not isinstance(argument, np.ndarray):
            return argument
        kind = float if argument.dtype.kind == "f" else int
        feed[f"input_{len(feed)}"] = argument.astype(np.float32 if kind is float else np.int32)
        return graph.AddInput[kind]([-1] * argument.ndim if is_open else argument.shape)

    results = getattr(Functional, case.name)(*map(symbolic, case.arguments))
    results = [results] if isinstance(results, FunctionalTensor) else results
    return graph.Compile(results), feed, results


def assert_answers(results, answers):
    for result, answer in zip(results, answers, strict=True):
        if isinstance(answer, Draws):
            assert (result.shape, result.dtype.kind) == (answer.shape, np.dtype(answer.kind).kind)
            assert [result.mean(), result.std()] == pytest.approx([answer.mean, answer.deviation], abs=0.07)
        else:
            assert (result.shape, result.dtype.kind == "f") == (answer.shape, answer.dtype.kind == "f")
            np.testing.assert_allclose(result, answer, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_function(case):
    with np.errstate(all="ignore"):
        answers = case.answer(*case.arguments) if callable(case.answer) else case.answer
    answers = answers if isinstance(answers, list) else [answers]
    for is_open in (False, True):
        model, feed, tensors = build(case, is_open)
        with Worker(model, BackendType.CPU) as worker:
            results = schedule(worker, feed)
        assert_answers(results, answers)
        assert all(tensor.shape.admits_shape(result.shape) for tensor, result in zip(tensors, results, strict=True))
        onnx.checker.check_model(to_proto(model), full_check=True)
        assert_answers(expected(to_proto(model), feed), answers)


def test_the_table_has_every_function():
    assert {case.name for case in CASES} == FUNCTIONS - {"Forward", "ForwardWithCopy"}
    assert len(FUNCTIONS) == 188


def test_the_functions_are_unitys(test_data):
    groups = re.findall(r"^- \*\*[\w.]+\*\* \(\d+\): (.*)", (test_data / "unity-facts.md").read_text("utf-8"), re.M)
    assert {*", ".join(groups).split(", "), "Swish", "RMSNorm"} == FUNCTIONS
