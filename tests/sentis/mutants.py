"""Damages models, in their bytes or their structure, and runs what is left. Import it as `from mutants import ...`."""

import math
import warnings
from contextlib import ExitStack

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from engine.base.errors import GraphicsError, UserError
from sentis import DataType, ModelLoader, Tensor, Worker
from sentis.model.protos import defined_in, graphs_in
from sentis.ops.registry import OPERATORS

INTEGERS = [0, 1, -1, 2, 3, -2, 4, 5, 7, -9, 64, 2**31, -(2**31) - 1, 2**40, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.5, 2.0, 1e-30, 1e30, math.inf, -math.inf, math.nan]
TEXTS = ["", "x", "linear", "reflect", "SAME_UPPER", "\x1b[2J\n", "0); discard; //", "名前"]
LARGEST_FEED = 2**18


def mutant(model, random):
    """The bytes of `model` after one to three changes."""
    if random.random() < 0.2:
        return _with_other_bytes(bytearray(model.SerializeToString()), random)
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for _ in range(random.choice([1, 1, 2, 3])):
        graph = random.choice(list(graphs_in(changed.graph)))
        nodes = [*graph.node, *(node for function in changed.functions for node in function.node)]
        if nodes:
            random.choice(CHANGES)(changed, graph, random.choice(nodes), random)
    return changed.SerializeToString()


def outcome(content, backend, examples=()):
    """Returns "ran" or "refused". Any error but ours is raised, and so is a shader that the driver refuses."""
    try:
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            model = ModelLoader.Load(content)
            feed = [stack.enter_context(Tensor(_fed(entry, dict(examples)))) for entry in model.inputs]
            worker = stack.enter_context(Worker(model, backend))
            worker.Schedule(*feed)
            for place in range(len(model.outputs)):
                worker.PeekOutput(place).DownloadToArray()
    except GraphicsError:
        raise
    except UserError as error:
        assert all(line.isprintable() for line in str(error).split("\n  "))
        return "refused"
    return "ran"


def _fed(entry, examples):
    dtype = np.float32 if entry.dataType is DataType.Float else np.int32
    example = examples.get(entry.name, np.arange(3))
    shape = example.shape if entry.shape.isRankDynamic else [8 if size < 0 else size for size in entry.shape]
    return np.resize(example, shape if math.prod(shape) <= LARGEST_FEED else [1]).astype(dtype)


def _with_other_bytes(content, random):
    # In a real model the structure lies at both ends, with the weights between.
    place = int(random.betavariate(0.2, 0.2) * (len(content) - 1))
    match random.randrange(5):
        case 0:
            del content[place:]
        case 1:
            del content[place : place + random.randrange(1, 9)]
        case 2:
            content[place] ^= 1 << random.randrange(8)
        case _:
            content[random.randrange(min(len(content), 4000))] = random.randrange(256)
    return bytes(content)


def _integers(random):
    return [random.choice(INTEGERS[: random.choice([5, 8, None])]) for _ in range(random.randrange(1, 6))]


def _tensor(random, name=""):
    numbers = np.array(random.choice([_integers(random), random.choices(FLOATS, k=4)]))
    array = np.resize(numbers, random.choice([(), (0,), (1,), (2,), (4,), (2, 2), (1, 0, 3), (1,) * 9]))
    with np.errstate(all="ignore"):
        return numpy_helper.from_array(array.astype(random.choice([array.dtype] * 3 + ["f", "i", "?", "B"])), name)


def _attribute(model, graph, node, random):
    known = [name for version in OPERATORS.get(node.op_type, ()) for name in version.attributes]
    name = random.choice([*known, *(entry.name for entry in node.attribute)] or ["axis"])
    others = [entry for entry in node.attribute if entry.name != name]
    whole, real, text = random.choice(INTEGERS), random.choice(FLOATS), random.choice(TEXTS)
    value = random.choice([whole, whole, whole, _integers(random), real, [real], text, [text], _tensor(random), None])
    del node.attribute[:]
    node.attribute.extend(others if value is None else [*others, helper.make_attribute(name, value)])


def _number_in_attribute(model, graph, node, random):
    for entry in random.sample(list(node.attribute), min(1, len(node.attribute))):
        if entry.ints:
            entry.ints[random.randrange(len(entry.ints))] = random.choice(INTEGERS)
        elif random.random() < 0.1:
            entry.type = random.choice(AttributeProto.AttributeType.values())
        else:
            entry.i, entry.f = random.choice(INTEGERS), random.choice(FLOATS)


def _number_in_constant(model, graph, node, random):
    for tensor in (tensor for tensor in graph.initializer if tensor.name in node.input and random.random() < 0.5):
        try:
            array = numpy_helper.to_array(tensor).copy()
            number = np.array(random.choice(INTEGERS if array.dtype.kind in "iu" else FLOATS))
            with np.errstate(all="ignore"):
                array.flat[random.randrange(array.size)] = number.astype(array.dtype)
        except (ValueError, TypeError, KeyError):  # It is empty, or an earlier change broke it.
            continue
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def _new_constant(model, graph, node, random):
    graph.initializer.append(_tensor(random, name := f"new{len(graph.initializer)}"))
    place = random.randrange(len(node.input) + 1)
    node.input[place : place + 1] = [name]


def _shape(model, graph, node, random):
    if graph.initializer and random.random() < 0.3:
        dims = random.choice(graph.initializer).dims
        dims[:] = random.choice([dims[::-1], [*dims, 1], dims[1:], _integers(random)])
    elif graph.input:
        dims = random.choice(graph.input).type.tensor_type.shape.dim
        if dims and random.random() < 0.3:
            del dims[random.randrange(len(dims))]
        else:
            if not dims or random.random() < 0.3:
                dims.add(dim_value=1)
            random.choice(dims).dim_value = random.choice([0, 0, 1, 2, *INTEGERS])


def _type(model, graph, node, random):
    code = random.choice([1, 6, 7, 9, random.randrange(30)])
    if graph.initializer and random.random() < 0.3:
        random.choice(graph.initializer).data_type = code
    elif ends := [*graph.input, *graph.input, *graph.output]:
        random.choice(ends).type.tensor_type.elem_type = code


def _wiring(model, graph, node, random):
    names = random.choice([node.input, node.input, node.output])
    place, name = random.randrange(len(names) + 1), random.choice(["", "nowhere", *defined_in(graph)])
    names[place : place + random.randrange(2)] = random.choice([[], [name], [name]])


def _ends(model, graph, node, random):
    entries = random.choice([graph.input, graph.output, graph.output, graph.node, graph.initializer])
    if entries:
        place = random.randrange(len(entries))
        match random.randrange(3):
            case 0:
                del entries[place]
            case 1:
                entries.append(entries[place])
            case _:
                entries[place].name = random.choice([*TEXTS, *defined_in(graph)])


def _operator(model, graph, node, random):
    node.op_type = random.choice([*OPERATORS, *TEXTS])
    if random.random() < 0.7:
        del node.attribute[:]


def _opset(model, graph, node, random):
    random.choice(model.opset_import).version = random.choice([*range(-1, 30), *INTEGERS])


CHANGES = [
    *[_attribute, _number_in_attribute, _number_in_constant, _new_constant, _shape, _wiring] * 2,
    *[_type, _ends, _operator, _opset],
]
