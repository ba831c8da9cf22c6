"""Takes the measurements of one run, and prints them as they come.

Whatever opens the GPU does so in another process, so that each runtime has a driver to itself. A new process
imports this module, so it imports `sentis` late, after the clock for a first result has started.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from benchmarks.feeds import feed_for
from benchmarks.timing import CEILING, Result, new_process, side_by_side

Driver: TypeAlias = Literal["Debian 12's Mesa", "current Mesa", "hardware"]
Kind: TypeAlias = Literal["time", "start", "replay", "host", "memory", "frames"]
Table: TypeAlias = dict[str, dict[str, dict[str, float]]]
"""By model or frame size, and then by backend."""
COUNTED: tuple[Kind, ...] = ("replay", "host", "memory")


@dataclass
class Measurements:
    device: str
    driver: Driver
    times: dict[str, dict[str, Result]] = field(default_factory=dict)
    convolution_operations: dict[str, int] = field(default_factory=dict)
    counts: dict[Kind, Table] = field(default_factory=dict)
    frames: Table = field(default_factory=dict)

    @staticmethod
    def on_this_device() -> "Measurements":
        with new_process() as process:
            return Measurements(*process.submit(_describe_device).result())

    def take(self, model: Path, wanted: Mapping[Kind, Sequence[str]], seconds: float) -> None:
        """`wanted` names the runtimes for each kind of measurement."""
        print(f"\n{model.stem}", flush=True)
        if timed := list(dict.fromkeys([*wanted["time"], *wanted["start"]])):
            self.times[model.stem] = side_by_side(timed, model, seconds, wanted["start"])
            if CEILING in timed:
                from benchmarks.ceiling import convolution_operations

                self.convolution_operations[model.stem] = convolution_operations(model)
            for name in timed:
                print(f"  {name:12}{self._describe_time(model.stem, name)}", flush=True)
        if counted := [(kind, backend) for kind in COUNTED for backend in wanted[kind]]:
            with new_process() as process:
                for kind, backend in counted:
                    counts = process.submit(_count, kind, model, backend).result()
                    self.counts.setdefault(kind, {}).setdefault(model.stem, {})[backend] = counts
                    listed = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
                    print(f"  {backend:12}{listed}", flush=True)

    def take_frames(self, backend: str, seconds: float) -> None:
        from benchmarks.frames import time_frames

        print("\nWhole frames of the default scene", flush=True)
        with new_process() as process:
            for size, figures in process.submit(time_frames, backend, seconds).result().items():
                self.frames.setdefault(size, {})[backend] = figures

    def gigaflops(self, model: str, name: str) -> float | None:
        result = self.times[model][name]
        operations = result.operations or self.convolution_operations.get(model)
        return operations / result.milliseconds / 1e6 if operations and result.milliseconds else None

    def _describe_time(self, model: str, name: str) -> str:
        result, gigaflops = self.times[model][name], self.gigaflops(model, name)
        if result.problem:
            return f"left out: {result.problem}"
        rate = f", {gigaflops:.1f} GFLOP/s" if gigaflops else ""
        first = ""
        if result.cold_seconds and result.second_seconds:
            first = f", first result in {result.cold_seconds:.2f} s, and then in {result.second_seconds:.2f} s"
        return f"{result.milliseconds:8.1f} ms{rate}{first}"


def _describe_device() -> tuple[str, Driver]:
    from engine.graphics.device import device

    name = f"{device().renderer}, {device().driver}"
    if not device().is_software:
        return name, "hardware"
    return name, "Debian 12's Mesa" if re.search(r"Mesa 22\.", name) else "current Mesa"


def _count(kind: Kind, model: Path, backend: str) -> dict[str, float]:
    from benchmarks.activations import activations
    from benchmarks.host_time import host_time
    from benchmarks.replay_cost import schedule_cost

    counters: dict[Kind, Callable[..., Any]] = {"replay": schedule_cost, "host": host_time, "memory": activations}
    return asdict(counters[kind](model, feed_for(model), backend))
