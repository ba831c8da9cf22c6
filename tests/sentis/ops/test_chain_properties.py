"""Random reductions, chains of views and chains of elementwise operators, which the GPU backends fuse."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper
from oracle import check, expected, make_model, noise, one_node

shapes = st.lists(st.integers(1, 6), min_size=1, max_size=5)
REDUCTIONS = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]


class Chain:
    """A model that grows by one node at a time, each reading the one before."""

    def __init__(self, shape):
        self.nodes, self.feed, self.weights, self.names = [], {"x": noise(*shape)}, {}, ["x"]

    def append(self, name, *operands, **attributes):
        """An operand is the name of a value, or numbers that become an initializer."""
        inputs = [operand if isinstance(operand, str) else self._weight(operand) for operand in operands]
        output = f"v{len(self.names)}"
        self.nodes.append(helper.make_node(name, [self.names[-1], *inputs], [output], **attributes))
        self.names.append(output)

    def _weight(self, numbers):
        self.weights[name := f"w{len(self.weights)}"] = np.array(numbers)
        return name

    def model(self, *more_outputs):
        return make_model(self.nodes, self.feed, sorted({self.names[-1], *more_outputs}), self.weights)

    @property
    def shape(self):
        return expected(self.model(), self.feed)[0].shape


def append_view(draw, chain, shape):
    axis = draw(st.integers(0, len(shape) - 1))
    size, kinds = shape[axis], ["Transpose", "Slice", "Pad", "Reshape", "Concat", "Gather", "Tile", "Expand"]
    match draw(st.sampled_from(kinds)):
        case "Transpose":
            chain.append("Transpose", perm=draw(st.permutations(range(len(shape)))))
        case "Slice":
            start, step = draw(st.integers(0, size - 1)), draw(st.sampled_from([1, 2, -1, -3]))
            chain.append("Slice", [start], [size if step > 0 else -size - 1], [axis], [step])
        case "Pad":
            amounts = [draw(st.integers(0, min(size - 1, 3))) for _ in range(2)]
            mode = draw(st.sampled_from(["constant", "edge", "reflect", "wrap"]))
            chain.append("Pad", amounts, np.float32(1.5), [axis], mode=mode)
        case "Reshape":
            chain.append("Reshape", [*draw(st.permutations(shape))[:axis], -1])
        case "Concat":
            chain.append("Concat", chain.names[-1], axis=axis)
        case "Gather":
            chain.append("Gather", draw(st.lists(st.integers(-size, size - 1), min_size=1, max_size=5)), axis=axis)
        case "Tile":
            chain.append("Tile", [1 + (other == axis) for other in range(len(shape))])
        case "Expand":
            chain.append("Expand", [2, *(3 if length == 1 else 1 for length in shape)][len(shape) > 5 :])


@settings(max_examples=12)
@given(data=st.data(), shape=shapes, name=st.sampled_from(REDUCTIONS), keepdims=st.integers(0, 1))
def test_reductions(backend, data, shape, name, keepdims):
    axes = data.draw(st.lists(st.integers(-len(shape), len(shape) - 1), unique_by=lambda axis: axis % len(shape)))
    x = noise(*shape) / 20 + 1 if name == "Prod" else noise(*shape)
    check(*one_node(f"Reduce{name}", x, np.int64(axes), constant=[1], keepdims=keepdims), backend)


@settings(max_examples=12)
@given(data=st.data(), shape=shapes, length=st.integers(2, 5), summed=st.booleans())
def test_chains_of_views(backend, data, shape, length, summed):
    chain = Chain(shape)
    for _ in range(length):
        append_view(data.draw, chain, shape)
        shape = chain.shape
    if summed:
        chain.append("ReduceSum", [data.draw(st.integers(0, len(shape) - 1))])
    check(chain.model(), chain.feed, backend)


@settings(max_examples=12)
@given(data=st.data(), shape=shapes, length=st.integers(2, 8))
def test_chains_of_elementwise_operators(backend, data, shape, length):
    unary = ["Neg", "Abs", "Relu", "Sigmoid", "Tanh", "Softplus", "Elu", "HardSwish", "Gelu", "LeakyRelu"]
    chain = Chain(shape)
    for step in range(length):
        name = data.draw(st.sampled_from(["Add", "Sub", "Mul", "Max", "Min", "PRelu"]) | st.sampled_from(unary))
        if name in unary:
            chain.append(name)
            continue
        trailing = shape[data.draw(st.integers(0, len(shape))) :]
        numbers = noise(*(data.draw(st.sampled_from([size, 1])) for size in trailing), seed=step + 1)
        source = data.draw(st.sampled_from(["input", "weight", "earlier"]))
        if source == "input":
            chain.feed[f"x{step}"] = numbers
        earlier = data.draw(st.sampled_from(chain.names))
        chain.append(name, {"input": f"x{step}", "weight": numbers, "earlier": earlier}[source])
    check(chain.model(data.draw(st.sampled_from(chain.names[1:]))), chain.feed, backend)
