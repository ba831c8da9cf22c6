"""Stands in for `onnxruntime` on a Python that has no wheel of it yet, by asking one that has.

SENTIS_ORACLE_PYTHON names that interpreter. It runs this file, and answers pickled requests on its standard streams.
"""

import atexit
import os
import pickle
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

SessionOptions = SimpleNamespace
GraphOptimizationLevel = SimpleNamespace(ORT_DISABLE_ALL=0)


def set_default_logger_severity(severity):
    """The other process is always quiet."""


class InferenceSession:
    def __init__(self, model, options=None):
        self._source = model if isinstance(model, bytes) else os.path.abspath(model), options is None  # noqa: PTH100
        self._inputs, self._outputs = _ask(self._source, None)

    def get_inputs(self):
        return self._inputs

    def get_outputs(self):
        return self._outputs

    def run(self, outputs, feed):
        return _ask(self._source, (outputs, feed))


def _ask(source, arguments):
    oracle = _oracle()
    pickle.dump((source, arguments), oracle.stdin, protocol=4)
    oracle.stdin.flush()
    if isinstance(answer := pickle.load(oracle.stdout), Exception):
        raise answer
    return answer


@cache
def _oracle():
    import pytest

    if not (python := os.environ.get("SENTIS_ORACLE_PYTHON")):
        reason = "This Python has no onnxruntime. Set SENTIS_ORACLE_PYTHON to one that has."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    oracle = subprocess.Popen([python, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(oracle.communicate)
    return oracle


def _answer(source, arguments):
    import onnxruntime

    (model, optimises), options = source, onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimises:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model, options)
        if arguments:
            return session.run(*arguments)
        ends = session.get_inputs(), session.get_outputs()
        return [[SimpleNamespace(name=each.name, shape=each.shape, type=each.type) for each in end] for end in ends]
    except Exception as error:  # Its own kinds of error cannot be unpickled without it.
        return RuntimeError(str(error))


if __name__ == "__main__":
    while sys.stdin.buffer.peek():
        pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer, protocol=4)
        sys.stdout.buffer.flush()
