"""Measures real models beside other runtimes: float32, array in to array out, answers checked first.

Run `python -m benchmarks.models FOLDER`. It fails if a target for this driver is not met, or if any answer of ours is
wrong. Naming models or runtimes times just those, unless --rows asks for more.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.measurements import Driver, Kind, Measurements
from benchmarks.runtimes import OURS, PEERS, has_pytorch_on_cuda
from benchmarks.targets import OLD_MESA, ROWS, SUITE, Figure, Row, print_figures
from benchmarks.timing import CEILING

TIMES_OF_THE_SUITE = ("ncnn", "webgpu", "pytorch", "pixel", "cpu")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the ONNX files are")
    parser.add_argument("models", nargs="*", help="file names without .onnx, in the place of each row's own")
    parser.add_argument("--seconds", type=float, default=1.5, help="how long to time each model on each runtime")
    parser.add_argument("--runtimes", nargs="+", choices=OURS + PEERS)
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), help="measure only what these rows need")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here too")
    arguments = parser.parse_args(words)
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    for model in arguments.models or (() if arguments.rows else SUITE):
        if not (arguments.folder / f"{model}.onnx").is_file():
            parser.error(f"{arguments.folder} has no {model}.onnx")
    return arguments


def chosen_rows(arguments: argparse.Namespace, driver: Driver) -> Iterator[tuple[str, Row]]:
    """Each with the models and the runtimes to measure for it."""
    is_default = not (arguments.rows or arguments.runtimes)
    can_run = {"webgpu": driver != OLD_MESA, "pytorch": has_pytorch_on_cuda()} if is_default else {}
    for name in arguments.rows or (TIMES_OF_THE_SUITE if arguments.models or arguments.runtimes else ROWS):
        row = ROWS[name]
        runtimes = [each for each in row.runtimes if each in (CEILING, *(arguments.runtimes or row.runtimes))]
        if row.kind == "host" and sys.platform != "linux":
            continue  # It calls OpenGL with no context, which other systems need not survive.
        if runtimes and all(can_run.get(each, True) for each in runtimes):
            yield name, replace(row, runtimes=runtimes, models=row.models and (arguments.models or row.models))


def measure(run: Measurements, rows: Mapping[str, Row], folder: Path, seconds: float) -> Iterator[tuple[str, Figure]]:
    wanted: dict[str, dict[Kind, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in rows.values():
        for model in row.models:
            wanted[model][row.kind] += row.runtimes
    if missing := [f"{model}.onnx" for model in wanted if not (folder / f"{model}.onnx").is_file()]:
        print(f"{folder} lacks {', '.join(missing)}, so the rows that need that are left out.")
    for model in wanted:
        if f"{model}.onnx" not in missing:
            run.take(folder / f"{model}.onnx", wanted[model], seconds)
    if "frames" in rows:
        run.take_frames("GPUCompute", seconds)
    for name, row in rows.items():
        if absent := [file for file in missing if Path(file).stem in row.models]:
            yield name, Figure(f"The folder lacks {', '.join(absent)}", None, {})
        elif row.runtimes == list(ROWS[name].runtimes) or not row.compares_runtimes:
            yield from ((name, figure) for figure in row.figures(run, row.models, row.runtimes))


def main(words: Sequence[str]) -> None:
    arguments, run = parse(words), Measurements.on_this_device()
    print(f"{run.device}: the targets are those for {run.driver}")
    figures = list(measure(run, dict(chosen_rows(arguments, run.driver)), arguments.folder, arguments.seconds))
    results = [(name, result) for row in run.times.values() for name, result in row.items()]
    print("", *dict.fromkeys(f"{name}: {result.device}" for name, result in results if result.device), sep="\n")

    table = print_figures(figures, run.driver)
    if arguments.json:
        saved = asdict(run)
        for model, row in run.times.items():
            for name, result in row.items():
                saved["times"][model][name] |= {"milliseconds": result.milliseconds}
        arguments.json.write_text(json.dumps({**saved, "table": table}, indent=1) + "\n", "utf-8")

    if any(result.problem for name, result in results if name in OURS):
        sys.exit("One of our backends failed.")
    if short := dict.fromkeys(name for name, figure in figures if figure.falls_short(run.driver)):
        sys.exit(f"Not met: {', '.join(short)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
