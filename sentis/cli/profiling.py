"""`sentis profile`."""

from argparse import ArgumentParser, Namespace

from sentis.backends import choice
from sentis.cli.feeding import add_input_flags, input_arrays, tensors_of
from sentis.cli.flags import add_model_argument, at_least, member_of, worker_on
from sentis.cli.printing import say, table
from sentis.enums import BackendType
from sentis.model.onnx_file import read_model
from sentis.profiling import profile
from sentis.randomness import Random

SUMMARY = "Times each kernel of a run, and names the nodes that it computes."


def add_flags(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add = parser.add_argument
    add("--backend", type=member_of(BackendType), metavar="CPU|GPUCompute|GPUPixel", help="the best here by default")
    add("--runs", type=at_least(1, int), default=5, metavar="N", help="take the median of N runs; 5")
    add("--top", type=at_least(1, int), metavar="N", help="only the N slowest, instead of all in running order")
    add_input_flags(parser)


def run(options: Namespace) -> int:
    model = read_model(options.model)
    backend = options.backend or choice.best_available()[0]
    with tensors_of(input_arrays(model, options)) as tensors, worker_on(model, backend) as worker:
        Random.SetSeed(options.seed)
        kernels = profile(worker, tensors, options.runs)
    total = sum(kernel.seconds for kernel in kernels)
    shown = sorted(kernels, key=lambda kernel: -kernel.seconds)[: options.top] if options.top else kernels
    rows = [
        (f"{k.seconds * 1e3:9.3f}", f"{k.seconds / (total or 1):6.1%}", k.kind, k.shape, ", ".join(k.nodes))
        for k in shown
    ]
    table(f"Kernels on {backend}", [(f"{'ms':>9}", f"{'share':>6}", "kind", "shape", "nodes"), *rows])
    say(f"{total * 1e3:.3f} ms in {len(kernels)} kernels, each timed alone.")
    if any(kernel.by_gpu_timers for kernel in kernels):
        say("The times are from the GPU's own timers.")
    elif backend is BackendType.CPU:
        say("The times are from the host's clock.")
    else:
        say("The times are from the host's clock, with a wait around each kernel, as the GPU's timers are of no use.")
    return 0
