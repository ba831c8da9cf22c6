"""Times real models beside ncnn's Vulkan path and ONNX Runtime: float32, array in to array out, answers checked first.

Run `python -m benchmarks.models FOLDER`. It fails if GPUCompute misses its target, or if any answer of ours is wrong.
"""

import argparse
import statistics
import sys
from pathlib import Path

from benchmarks.timing import Result, side_by_side

SUITE = ("blazeface", "ultraface-rfb320", "fastestdet", "face-landmark", "superres-espcn")
OURS = ("GPUCompute", "GPUPixel", "CPU")
PEERS = ("ncnn", "onnxruntime")
TIMES_FASTER_THAN_NCNN = 5


def times_faster(results: dict[str, dict[str, Result]], ours: str, peer: str) -> float | None:
    pairs = [(row[peer].milliseconds, row[ours].milliseconds) for row in results.values() if {ours, peer} <= row.keys()]
    ratios = [theirs / own for theirs, own in pairs if theirs and own]
    return statistics.geometric_mean(ratios) if ratios else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the ONNX files are")
    parser.add_argument("models", nargs="*", default=SUITE, help="file names without .onnx; each takes one image")
    parser.add_argument("--seconds", type=float, default=2, help="how long to time each model on each runtime")
    parser.add_argument("--runtimes", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    arguments = parser.parse_args()

    names, results = arguments.runtimes, {}
    print(f"{'milliseconds':20}" + "".join(f"{name:>13}" for name in names))
    for model in arguments.models:
        path = arguments.folder / f"{model}.onnx"
        results[model] = row = side_by_side(names, path, arguments.seconds)
        cells = (f"{result.milliseconds:.1f}" if result.milliseconds else "-" for result in row.values())
        print(f"{model:20}" + "".join(f"{cell:>13}" for cell in cells), flush=True)

    print()
    for name in names:
        print(f"{name}: {max(row[name].device for row in results.values())}")
        for model, row in results.items():
            if row[name].problem:
                print(f"  {model} is left out: {row[name].problem}")
    print()
    for ours, peer in (("GPUCompute", "ncnn"), ("GPUCompute", "GPUPixel"), ("CPU", "onnxruntime")):
        if ratio := times_faster(results, ours, peer):
            print(f"{ours} runs at {ratio:.2f}x the speed of {peer}, by geometric mean")
    if any(result.problem for row in results.values() for name, result in row.items() if name in OURS):
        sys.exit("One of our backends failed.")
    if {"GPUCompute", "ncnn"} <= set(names) and (
        times_faster(results, "GPUCompute", "ncnn") or 0
    ) < TIMES_FASTER_THAN_NCNN:
        sys.exit(f"GPUCompute has not been shown to be {TIMES_FASTER_THAN_NCNN}x faster than ncnn.")


if __name__ == "__main__":
    main()
