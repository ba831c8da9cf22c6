"""`sentis compare`."""

import copy
import itertools
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
from onnx import ModelProto, defs, helper

from sentis.backends import choice
from sentis.cli.feeding import add_input_flags, input_arrays, tensors_of
from sentis.cli.flags import add_model_argument, at_least, member_of, worker_on
from sentis.cli.printing import say, table
from sentis.enums import BackendType, DeviceType
from sentis.errors import ModelError
from sentis.ir.dtypes import Array
from sentis.model.importer import DEFAULT_DOMAINS
from sentis.model.model import Model
from sentis.model.onnx_file import model_from_proto, read_proto
from sentis.model.protos import graphs_in, label
from sentis.randomness import Random

SUMMARY = "Finds the first layer where two backends part, or the first NaN. Exits with 1 if there is one."
EXPOSED_AT_ONCE = 16
"""An exposed value keeps memory of its own for the whole run, so a large model cannot expose them all."""


def add_flags(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add, tolerance = parser.add_argument, at_least(0, float)
    add("--backends", type=_backends, metavar="A[,B]", help="CPU and the best GPU by default; one alone finds NaN")
    add("--rtol", type=tolerance, default=1e-3, metavar="X", help="as a share of a tensor's largest value; 1e-3")
    add("--atol", type=tolerance, default=1e-5, metavar="X", help="added to that; 1e-5")
    add_input_flags(parser)


def run(options: Namespace) -> int:
    proto = read_proto(options.model)
    _seed_random_nodes(proto, options.seed)
    model = model_from_proto(proto, str(options.model))
    backends = options.backends or [BackendType.CPU, choice.best_for(DeviceType.GPU)]
    comparison = _Comparison(backends, input_arrays(model, options), options)
    # Exposing values changes what is fused, so the model's own outputs are judged first, with nothing exposed.
    outputs = comparison.findings(model)
    rows = zip(model.outputs, outputs, strict=True)
    table(f"Outputs on {' and '.join(map(str, backends))}", ((entry.name, found.text) for entry, found in rows))
    layers = _layer_values(model)
    faults = (
        (name, finding)
        for start in range(0, len(layers), EXPOSED_AT_ONCE)
        for name, finding in comparison.exposed(model, list(layers)[start : start + EXPOSED_AT_ONCE])
        if finding.is_fault
    )
    first, outputs_fail = next(faults, None), any(finding.is_fault for finding in outputs)
    table("Not compared", comparison.unreadable)
    if first:
        say(f"The first fault is in {layers[first[0]]}, value {first[0]!r}: {first[1].text}.")
        if not outputs_fail:
            say("It does not show in the outputs.")
    elif outputs_fail:
        say("No layer has a fault once its value is exposed, so look in a fused kernel. `sentis profile` lists them.")
    else:
        count = len(layers) - len(comparison.unreadable)
        say(f"No NaN{' and no difference' * (len(backends) > 1)} in the {count} values that layers give.")
    return int(bool(first or outputs_fail))


@dataclass(frozen=True)
class _Finding:
    text: str
    is_fault: bool


@dataclass
class _Comparison:
    backends: Sequence[BackendType]
    inputs: Sequence[Array]
    options: Namespace
    unreadable: list[tuple[str, object]] = field(default_factory=list)

    def findings(self, model: Model) -> list[_Finding]:
        """One for each output."""
        with tensors_of(self.inputs) as tensors, ExitStack() as stack:
            workers = [stack.enter_context(worker_on(model, backend)) for backend in self.backends]
            for worker in workers:
                Random.SetSeed(self.options.seed)
                worker.Schedule(*tensors)
            places = range(len(model.outputs))
            return [self._judge([worker.PeekOutput(place).DownloadToArray() for worker in workers]) for place in places]

    def exposed(self, model: Model, names: Sequence[str]) -> Iterator[tuple[str, _Finding]]:
        probe = copy.copy(model)
        probe.outputs = []
        for name in names:
            probe.AddOutput(name)
        try:
            yield from zip(names, self.findings(probe), strict=True)
        except (ModelError, OverflowError) as error:  # A sequence, or an integer beyond 32 bits, cannot be an output.
            if len(names) == 1:
                self.unreadable.append((names[0], error))
            else:
                for name in names:
                    yield from self.exposed(model, [name])

    def _judge(self, arrays: Sequence[Array]) -> _Finding:
        pairs = list(zip(self.backends, arrays, strict=True))
        if broken := [str(backend) for backend, array in pairs if np.isnan(array).any()]:
            return _Finding(f"NaN on {' and '.join(broken)}", True)
        if len(arrays) == 1:
            return _Finding("no NaN", False)
        first, second = (array.astype(np.float64) for array in arrays)
        if first.shape != second.shape:
            return _Finding(" but ".join(f"shaped {array.shape} on {backend}" for backend, array in pairs), True)
        errors = np.abs(np.subtract(first, second, out=np.zeros_like(first), where=first != second))
        largest = np.abs(first[np.isfinite(first)]).max(initial=0)
        allowed = self.options.atol + self.options.rtol * largest if arrays[0].dtype.kind == "f" else 0
        if errors.max(initial=0) <= allowed:
            return _Finding(f"agree: largest error {errors.max(initial=0):.3g}, largest value {largest:.3g}", False)
        worst = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
        numbers = " but ".join(f"{array[worst]!s} on {backend}" for backend, array in pairs)
        return _Finding(f"differ by {errors.max():.3g} where {allowed:.3g} is allowed: at {worst}, {numbers}", True)


def _layer_values(model: Model) -> dict[str, str]:
    """The name of each value that a layer gives, with that layer, in running order."""
    nodes = model.assemble_onnx().skeleton.graph.node
    return {name: label(node) for node in nodes for name in node.output if name}


def _seed_random_nodes(proto: ModelProto, seed: int) -> None:
    """With a stream of its own, a node draws the same numbers whichever others run, and in whatever order."""
    seeds = itertools.count(seed % 2**12 * 2**12 + 1)  # Most are float32, which is exact up to 2^24.
    opset = max((entry.version for entry in proto.opset_import if entry.domain in DEFAULT_DOMAINS), default=0)
    for node in (node for graph in graphs_in(proto.graph) for node in graph.node):
        is_known = node.domain in DEFAULT_DOMAINS and defs.has(node.op_type, opset)
        wanted = defs.get_schema(node.op_type, opset).attributes.get("seed") if is_known else None
        if wanted and all(attribute.name != "seed" for attribute in node.attribute):
            kind = float if wanted.type == defs.OpSchema.AttrType.FLOAT else int
            node.attribute.append(helper.make_attribute("seed", kind(next(seeds))))


def _backends(text: str) -> list[BackendType]:
    backends = [member_of(BackendType)(name.strip()) for name in text.split(",")]
    if len(backends) > 2 or len(set(backends)) < len(backends):
        raise ArgumentTypeError(f"expected one backend or two different ones, such as CPU,GPUPixel, not {text!r}")
    return backends
