"""Improves a table one field at a time."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from statistics import geometric_mean
from time import perf_counter

from engine.base.errors import UserError
from engine.graphics.device import device
from sentis.backends.gpu import tuned
from sentis.backends.gpu.tuning import Tuning
from sentis.cli.doctor.judging import WrongAnswer
from sentis.cli.printing import say
from sentis.cli.tune.timing import Entrant, checked, race
from sentis.cli.tune.workloads import Workload, workloads
from sentis.enums import BackendType

MEDIA: dict[BackendType, tuned.Medium] = {BackendType.GPUCompute: "buffer", BackendType.GPUPixel: "texture"}
MARGIN = 1.03
"""How many times as fast a candidate must be, in each of two races."""
SOFTWARE_SIDE, HARDWARE_SIDE = 256, 640
MOST_PASSES = 3
JUDGES = {
    "least_invocations": ("detector", "filter", "transformer", "decoder"),
    "render_targets": ("detector", "filter"),
    "conv_tile": ("detector", "filter"),
    "depthwise_tile": ("detector",),
    "matmul_tile": ("transformer", "decoder"),
    "least_winograd_channels": ("upscaler",),
    "least_enlarged_cost": ("filter", "upscaler", "transformer"),
    "elementwise_points": ("blend",),
    "reduce_steps": ("normalisation",),
    "reading": ("detector", "transformer"),
    "group_size": ("detector", "transformer"),
}
"""The workloads that judge each field. Fields come before those that depend on them most."""
FAULTS = (WrongAnswer, UserError)
"""A driver may also refuse a shader, or the memory for it."""


def workloads_here() -> dict[str, Workload]:
    """It takes larger pictures to keep hardware busy."""
    return workloads(SOFTWARE_SIDE if device().is_software else HARDWARE_SIDE)


def search(backend: BackendType, row: Tuning, loads: Mapping[str, Workload], seconds: float) -> Tuning:
    """Starts with the tuned fields of `row`, and prints each step. After `seconds` it begins no other.

    The best value of one field depends on the others, so a field is tried again once another has changed.
    """
    candidates, deadline = tuned.candidates(MEDIA[backend]), perf_counter() + seconds
    start = {field: getattr(row, field) for field, values in candidates.items() if getattr(row, field) in values}
    table = replace(tuned.default_row(), **start)
    fields = [field for field in JUDGES if len(candidates.get(field, ())) > 1]
    settled: dict[str, Tuning] = {}
    for done, (place, field) in product(range(MOST_PASSES), enumerate(fields, 1)):
        if settled.get(field) == table:
            continue
        if perf_counter() >= deadline:
            say("  The time is up, so the search ends here. --seconds allows more.")
            break
        print(f"  pass {done + 1}, {place:2}/{len(fields)}  {field:24}", end="", flush=True)
        table = _step(table, field, candidates[field], backend, [loads[name] for name in JUDGES[field]])
        settled[field] = table
    return table


def fault_of(error: Exception) -> str:
    kind = "a wrong answer" if isinstance(error, WrongAnswer) else "an error"
    return f"it gave {kind}: {' '.join(str(error).splitlines())}"


def _step(
    table: Tuning, field: str, values: Sequence[object], backend: BackendType, loads: Sequence[Workload]
) -> Tuning:
    options = dict.fromkeys([table, *(replace(table, **{field: value}) for value in values)])  # type: ignore[arg-type]
    entrants, dropped = {}, []
    with ExitStack() as held:
        for option in options:
            try:
                entrants[option] = held.enter_context(checked(option, backend, loads))
            except FAULTS as error:
                dropped.append(f"{tuned.spelled(getattr(option, field))} is dropped, as {fault_of(error)}")
        winner, gain = _winner(table, entrants)
    old, new = (tuned.spelled(getattr(each, field)) for each in (table, winner))
    say(f"stays {old}" if winner == table else f"{old} becomes {new}" + (f", {gain:.2f} times as fast" if gain else ""))
    for line in dropped:
        say(f"    {line}")
    return winner


def _winner(holder: Tuning, entrants: Mapping[Tuning, Entrant]) -> tuple[Tuning, float | None]:
    """With its gain, if it beat the holder. The best of several may be the luckiest, so it has to win again."""
    if not entrants:
        return holder, None
    times = _mean_times(entrants)
    best = min(times, key=times.__getitem__)
    if holder not in entrants:
        return best, None
    if times[holder] >= MARGIN * times[best]:
        times = _mean_times({each: entrants[each] for each in (holder, best)})
    gain = times[holder] / times[best]
    return (best, gain) if gain >= MARGIN else (holder, None)


def _mean_times(entrants: Mapping[Tuning, Entrant]) -> dict[Tuning, float]:
    return {table: geometric_mean(seconds) for table, seconds in race(entrants).items()}
