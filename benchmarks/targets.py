"""The table of targets: what each row needs measured, how its figures follow, and what they must reach."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, get_args

from benchmarks.measurements import Driver, Kind, Measurements
from benchmarks.runtimes import OURS
from benchmarks.timing import CEILING

SUITE = ("blazeface", "ultraface-rfb320", "fastestdet", "face-landmark", "superres-espcn")
GPU_BACKENDS = ("GPUCompute", "GPUPixel")
OLD_MESA, NEW_MESA, HARDWARE = get_args(Driver)
MOST_CALLS_PER_DISPATCH = 8
MOST_MEMORY = 1.5
MOST_HOST_TIME = {"GPUCompute": 620, "GPUPixel": 700}

Bounds: TypeAlias = Mapping[Driver, float]


@dataclass(frozen=True)
class Figure:
    title: str
    value: float | None
    bounds: Bounds
    at_least: bool = False

    def target(self, driver: Driver) -> str:
        return f"{'>=' if self.at_least else '<='} {self.bounds[driver]:g}" if driver in self.bounds else ""

    def verdict(self, driver: Driver) -> str:
        if self.value is None:
            return "NOT MEASURED"
        if driver not in self.bounds:
            return "no target"
        is_met = self.value >= self.bounds[driver] if self.at_least else self.value <= self.bounds[driver]
        return "met" if is_met else "MISSED"

    def falls_short(self, driver: Driver) -> bool:
        return driver in self.bounds and self.verdict(driver) != "met"


def print_figures(figures: Sequence[tuple[str, Figure]], driver: Driver) -> list[dict[str, object]]:
    """Takes each with the name of its row, and returns the table for a JSON file."""
    table: list[dict[str, object]] = []
    print(f"\n{'Row':9}{'':60}{'Figure':>8}  {'Target':8}Verdict")
    for name, figure in figures:
        target, verdict = figure.target(driver), figure.verdict(driver)
        table.append({"row": name, "title": figure.title, "figure": figure.value, "target": target, "verdict": verdict})
        print(
            f"{name:9}{figure.title:60}{'-' if figure.value is None else f'{figure.value:.2f}':>8}  {target:8}{verdict}"
        )
    return table


Figures: TypeAlias = Callable[[Measurements, Sequence[str], Sequence[str]], Iterator[Figure]]
"""Takes the models and the runtimes that were measured for the row."""


@dataclass(frozen=True)
class Row:
    kind: Kind
    runtimes: Sequence[str]
    figures: Figures
    models: Sequence[str] = SUITE

    @property
    def compares_runtimes(self) -> bool:
        return self.kind in ("time", "start")


def _any_mesa(bound: float) -> Bounds:
    return {OLD_MESA: bound, NEW_MESA: bound}


def _ratios(
    run: Measurements, models: Sequence[str], first: str, second: str, of: str = "milliseconds"
) -> Iterator[float]:
    """A model that either runtime got wrong is left out."""
    pairs = ((getattr(run.times[model][first], of), getattr(run.times[model][second], of)) for model in models)
    return (above / below for above, below in pairs if above and below)


def _mean(title: str, ratios: Sequence[float], bounds: Bounds, at_least: bool = False) -> Figure:
    """The title counts the models, as a peer's wrong answers leave some out."""
    return Figure(f"{title} (n={len(ratios)})", statistics.geometric_mean(ratios) if ratios else None, bounds, at_least)


def _faster(title: str, bounds: Bounds, every_model: Bounds | None = None) -> Figures:
    def figures(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
        ours, peer = runtimes
        ratios = list(_ratios(run, models, peer, ours))
        yield _mean(f"{ours}'s speed over {title}", ratios, bounds, at_least=True)
        if every_model:
            yield Figure("The same, on its worst model", min(ratios, default=None), every_model, at_least=True)

    return figures


def _time(title: str, bounds: Bounds, of: str = "milliseconds") -> Figures:
    def figures(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
        ours, other = runtimes
        yield _mean(title, list(_ratios(run, models, ours, other, of)), bounds)

    return figures


def _ceiling(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for model in models:
        reached, ceiling = (run.gigaflops(model, name) for name in runtimes)
        share = 100 * reached / ceiling if reached and ceiling else None
        yield Figure(f"Percent of the multiply-add ceiling, {model}", share, _any_mesa(40), at_least=True)


def _replay(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for backend in runtimes:
        costs = [run.counts["replay"][model][backend] for model in models]
        calls = max(cost["gl_calls"] / max(cost["dispatches"], 1) for cost in costs)
        yield Figure(f"GL calls per dispatch on {backend}, worst model", calls, _any_mesa(MOST_CALLS_PER_DISPATCH))
        others = sum(cost["allocations"] + cost["traces"] + cost["shader_lookups"] for cost in costs)
        yield Figure(f"Allocations, traces and shader lookups on {backend}", others, _any_mesa(0))


def _starts(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for title, of, bound in (("empty caches", "cold_seconds", 1), ("second process", "second_seconds", 0.67)):
        yield from _time(f"Time to a first result over ncnn's, {title}", _any_mesa(bound), of)(run, models, runtimes)


def _host(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for backend in runtimes:
        calls = [run.counts["host"][model][backend]["plain_calls"] for model in models]
        yield _mean(f"Host's time in plain PyOpenGL calls, {backend}", calls, _any_mesa(MOST_HOST_TIME[backend]))


def _memory(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for backend in runtimes:
        sizes = (run.counts["memory"][model][backend] for model in models)
        ratios = [size["peak_bytes"] / size["alive_bytes"] for size in sizes]
        yield _mean(f"Peak memory over tensors alive at once, {backend}", ratios, _any_mesa(MOST_MEMORY))


def _frames(run: Measurements, models: Sequence[str], runtimes: Sequence[str]) -> Iterator[Figure]:
    for backend in runtimes:
        small, large = (run.frames[size][backend]["nanoseconds_per_pixel"] for size in ("360p", "1080p"))
        yield Figure("A frame's time per pixel, 1080p over 360p", large / small, {})


ROWS = {
    "ncnn": Row("time", ("GPUCompute", "ncnn"), _faster("ncnn Vulkan's", {OLD_MESA: 10, NEW_MESA: 6}, {NEW_MESA: 1})),
    "webgpu": Row("time", ("GPUCompute", "webgpu"), _faster("ONNX Runtime WebGPU's", {NEW_MESA: 16})),
    "minilm": Row("time", ("GPUCompute", "webgpu"), _faster("WebGPU's on MiniLM", {NEW_MESA: 4}), ["minilm"]),
    "pytorch": Row("time", ("GPUCompute", "pytorch"), _faster("PyTorch's on CUDA", {HARDWARE: 1})),
    "ceiling": Row("time", ("GPUCompute", CEILING), _ceiling, ["superres-espcn", "style-ingame"]),
    "pixel": Row("time", ("GPUPixel", "GPUCompute"), _time("GPUPixel's time over GPUCompute's", _any_mesa(1.5))),
    "cpu": Row("time", ("CPU", "onnxruntime"), _time("CPU's time over ONNX Runtime's", _any_mesa(2))),
    "start": Row("start", ("GPUCompute", "ncnn"), _starts),
    "host": Row("host", GPU_BACKENDS, _host),
    "replay": Row("replay", GPU_BACKENDS, _replay),
    "memory": Row("memory", OURS, _memory),
    "frames": Row("frames", ["GPUCompute"], _frames, models=()),
}
