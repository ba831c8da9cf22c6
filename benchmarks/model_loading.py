"""Times loading a model and its first run at two sizes, ten times apart. Run `python -m benchmarks.model_loading`."""

import argparse
import gc
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node

from sentis import BackendType, ModelLoader, Tensor, Worker

SHAPE = (4, 4)
BACKENDS = [str(backend) for backend in BackendType]
LARGEST_RATIO = 20
"""Linear work gives 10, and quadratic work 100."""


def chain(count: int) -> bytes:
    return _model(_chained(["Tanh"] * count), [f"v{count}"])


def out_of_order(count: int) -> bytes:
    return _model(_chained(["Tanh"] * count)[::-1], [f"v{count}"])


def views(count: int) -> bytes:
    nodes = [make_node("Gather", [f"v{n}", "order"], [f"v{n + 1}"]) for n in range(count)]
    product = make_node("MatMul", [f"v{count}", "v0"], ["y"])
    return _model([*nodes, product], ["y"], order=np.array([1, 3, 0, 2]))


def layers(count: int) -> bytes:
    nodes = [make_node("MatMul", [f"v{n}", f"w{n}"], [f"v{n + 1}"]) for n in range(count)]
    return _model(nodes, [f"v{count}"], **_weights(count))


def wide(count: int) -> bytes:
    """Every branch is alive at once."""
    nodes = [make_node("MatMul", ["v0", f"w{n}"], [f"b{n}"]) for n in range(count)]
    branches = [f"b{n}" for n in range(count)]
    joins = [make_node("Concat", branches, ["joined"], axis=0), make_node("Sum", branches, ["total"])]
    more = [make_node("MatMul", [f"v{n}" if n else "total", f"w{n}"], [f"v{n + 1}"]) for n in range(count)]
    return _model([*nodes, *joins, *more], ["joined", f"v{count}"], **_weights(count))


def constants(count: int) -> bytes:
    nodes = []
    for n, (name, weights) in enumerate(_weights(count).items()):
        nodes.append(make_node("Constant", [], [name], value=numpy_helper.from_array(weights)))
        nodes.append(make_node("Add", [f"v{n}", name], [f"v{n + 1}"]))
    return _model(nodes, [f"v{count}"])


def outputs(count: int) -> bytes:
    nodes = [make_node("Add", ["v0", f"w{n}"], [f"y{n}"]) for n in range(count)]
    return _model(nodes, [f"y{n}" for n in range(count)], **_weights(count))


def branches(count: int) -> bytes:
    """Every branch uses the same name for its result."""
    nodes = []
    for n in range(count):
        body = helper.make_graph([make_node("Tanh", [f"v{n}"], ["result"])], "branch", [], [_declared("result")])
        nodes.append(make_node("If", ["yes"], [f"v{n + 1}"], then_branch=body, else_branch=body))
    return _model(nodes, [f"v{count}"], yes=np.array(True))


def stages(count: int) -> bytes:
    """Every node's shape depends on data, so each ends a plan."""
    nodes = []
    for n in range(count):
        nodes.append(make_node("Unique", [f"v{n}"], [f"u{n}"]))
        nodes.append(make_node("Add", [f"u{n}", f"w{n}"], [f"v{n + 1}"]))
    return _model(nodes, [f"v{count}"], **{f"w{n}": np.array([n], np.float32) for n in range(count)})


MODELS: Sequence[Callable[[int], bytes]] = (
    chain, out_of_order, views, layers, wide, constants, outputs, branches, stages,
)  # fmt: skip


def load_and_run(content: bytes, backend: BackendType) -> None:
    model = ModelLoader.Load(content)
    with Worker(model, backend) as worker, Tensor[float](np.ones(SHAPE, np.float32)) as x:
        worker.Schedule(x)
        for output in model.outputs:
            worker.PeekOutput(output.name).DownloadToArray()


def _seconds(content: bytes, backend: BackendType) -> float:
    load_and_run(content, backend)  # Compiles the shaders, which are as many at either size.
    gc.collect()
    start = time.process_time()
    load_and_run(content, backend)
    return time.process_time() - start


def _chained(operators: Sequence[str]) -> list[NodeProto]:
    return [make_node(operator, [f"v{n}"], [f"v{n + 1}"]) for n, operator in enumerate(operators)]


def _weights(count: int) -> dict[str, Any]:
    return {f"w{n}": np.full(SHAPE, 1 / (n + 4), np.float32) for n in range(count)}


def _declared(name: str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)


def _model(nodes: Sequence[NodeProto], results: Sequence[str], **weights: Any) -> bytes:
    stored = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes, "scaling", [_declared("v0")], list(map(_declared, results)), stored)
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500, help="the size of the smaller models")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    options = parser.parse_args()
    ratios = []
    print(f"CPU seconds for {options.nodes} and {10 * options.nodes} nodes, with shaders compiled already")
    for backend in map(BackendType.__getitem__, options.backends):
        for build in MODELS:
            small, large = build(options.nodes), build(10 * options.nodes)
            first, second = _seconds(small, backend), _seconds(large, backend)
            ratios.append(second / first)
            print(f"{backend!s:12}{build.__name__:14}{first:7.2f}{second:7.2f}{ratios[-1]:7.1f} times", flush=True)
    if max(ratios) > LARGEST_RATIO:
        raise SystemExit(f"A model ten times larger took more than {LARGEST_RATIO} times as long.")


if __name__ == "__main__":
    main()
