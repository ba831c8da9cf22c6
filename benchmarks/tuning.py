"""Tunes from the hardware row, and times the table that it finds beside both default rows, on real models.

Run `python -m benchmarks.tuning FOLDER`. It stores nothing. On a software driver it fails if the table takes over 10%
longer than the software row.
"""

import argparse
import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

from benchmarks.feeds import feed_for
from benchmarks.runtimes import open_runtime
from benchmarks.targets import GPU_BACKENDS, SUITE
from benchmarks.timing import LARGEST_ERROR, relative_error
from engine.graphics.device import device
from sentis import BackendType
from sentis.backends.gpu import tuned
from sentis.backends.gpu.tuning import HARDWARE, SOFTWARE, Tuning
from sentis.cli.tune import SECONDS
from sentis.cli.tune.searching import search, workloads_here

TARGET = 1.1
FEWEST_ROUNDS = 5


def best_seconds(model: Path, backend: str, tables: Mapping[str, Tuning], seconds: float) -> dict[str, float]:
    """Array in to array out, with the tables taking turns. Their answers are checked first."""
    feed, runs = feed_for(model), {}
    expected = open_runtime("onnxruntime", model).run(feed)
    for name, table in tables.items():
        with tuned.trying(table):
            runs[name] = open_runtime(backend, model).run
        if not relative_error(runs[name](feed), expected) <= LARGEST_ERROR:
            sys.exit(f"{model.stem} is wrong on {backend} with the {name} table.")
    best, rounds, end = dict.fromkeys(tables, math.inf), 0, perf_counter() + seconds * len(tables)
    while (rounds := rounds + 1) <= FEWEST_ROUNDS or perf_counter() < end:
        for name, run in runs.items():
            start = perf_counter()
            run(feed)
            best[name] = min(best[name], perf_counter() - start)
    return best


def found_over_software(backend: str, models: Sequence[Path], seconds: float) -> float:
    print(f"\nTuning {backend} from the hardware row", flush=True)
    start = perf_counter()
    found = search(BackendType[backend], HARDWARE, workloads_here(), SECONDS)
    print(f"  The search took {perf_counter() - start:.0f} s.")
    tables, times = {"software": SOFTWARE, "hardware": HARDWARE, "found": found}, []
    for model in models:
        times.append(best_seconds(model, backend, tables, seconds))
        print(f"  {model.stem:20}", *(f"{name} {1e3 * each:7.1f} ms " for name, each in times[-1].items()), flush=True)
    ratios = {name: geometric_mean(row[name] / row["software"] for row in times) for name in tables}
    print(f"  Time over the software row's: found {ratios['found']:.2f}, hardware row {ratios['hardware']:.2f}")
    return ratios["found"]


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the ONNX files are")
    parser.add_argument("models", nargs="*", default=SUITE, help="file names without .onnx")
    parser.add_argument("--seconds", type=float, default=1.5, help="how long to time each model with each table")
    parser.add_argument("--backends", nargs="+", choices=GPU_BACKENDS, help="all that are here by default")
    arguments = parser.parse_args(words)
    models = [arguments.folder / f"{name}.onnx" for name in arguments.models]
    if missing := [model.name for model in models if not model.is_file()]:
        parser.error(f"{arguments.folder} lacks {', '.join(missing)}")
    print(f"{device().renderer}, {device().driver}")
    backends = arguments.backends or (GPU_BACKENDS if device().has_compute else ["GPUPixel"])
    short = [backend for backend in backends if found_over_software(backend, models, arguments.seconds) > TARGET]
    if short and device().is_software:
        sys.exit(f"Not met on {' and '.join(short)}: the target is {TARGET}.")


if __name__ == "__main__":
    main(sys.argv[1:])
