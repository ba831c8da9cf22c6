"""`sentis tune`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import ExitStack
from statistics import geometric_mean

from engine.base.errors import UserError
from engine.graphics.device import device
from sentis.backends import choice
from sentis.backends.gpu import tuned, tuning
from sentis.backends.gpu.tuning import Tuning
from sentis.cli.doctor.kernels import KERNEL_CASES, check_kernel
from sentis.cli.flags import at_least, member_of
from sentis.cli.printing import complain, say, table
from sentis.cli.tune.searching import FAULTS, MARGIN, MEDIA, fault_of, search, workloads_here
from sentis.cli.tune.timing import checked, race
from sentis.cli.tune.workloads import Workload
from sentis.enums import BackendType

SUMMARY = "Measures this GPU's best tile sizes and ways of reading, and keeps them for later runs."
SECONDS = 75
LAST_RACE_SECONDS = 20


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--backend", type=member_of(BackendType), metavar="GPUCompute|GPUPixel", help="all that are here by default")
    add("--start", choices=("hardware", "software"), help="the default table to start from; that of this device")
    add("--seconds", type=at_least(1, float), default=SECONDS, metavar="N", help=f"for a backend's search; {SECONDS}")
    add("--forget", action="store_true", help="delete the stored tables, and measure nothing")


def run(options: Namespace) -> int:
    if options.forget:
        if options.backend or options.start:
            raise UserError("--forget deletes the tables of all backends, and measures nothing. Give it alone.")
        say("The tuned tables are forgotten." if tuned.forget() else "No tuned table is stored.")
        return 0
    backends = _backends(options.backend)
    tuned.check_storable()
    row = getattr(tuning, options.start.upper()) if options.start else tuned.default_row()
    say(f"Tuning {device().renderer}. It takes a few minutes, and is most exact while no other program is busy.")
    loads, found = workloads_here(), {}
    try:
        for backend in backends:
            say(f"Searching on {backend}")
            best = search(backend, row, loads, options.seconds)
            try:
                found[MEDIA[backend]] = _changes_worth_keeping(best, backend, loads)
            except FAULTS as error:
                complain(f"Nothing is stored. The table for {backend} failed its last check, as {fault_of(error)}")
                complain("Run `sentis doctor`, which checks the driver.")
                return 1
    except KeyboardInterrupt:
        print(flush=True)  # Ends the line of the step.
        complain("Stopped. Nothing is stored.")
        raise
    tuned.store(found)
    say(f"The result is stored in {tuned.file()}")
    return 0


def _backends(wanted: BackendType | None) -> list[BackendType]:
    if wanted is BackendType.CPU:
        raise UserError("The CPU backend has nothing to tune. Choose GPUCompute or GPUPixel.")
    best, reason = choice.best_available()
    if best is BackendType.CPU:
        raise UserError(f"There is no GPU to tune. {reason}")
    if wanted is BackendType.GPUCompute and best is not wanted:
        raise UserError(f"{wanted} cannot be used here. {reason} Choose GPUPixel.")
    return [wanted] if wanted else list(dict.fromkeys([best, BackendType.GPUPixel]))


def _changes_worth_keeping(best: Tuning, backend: BackendType, loads: Mapping[str, Workload]) -> tuned.Changes:
    """Each field was judged on a few workloads, so the whole table now meets them all, and the doctor's checks."""
    default, is_better = tuned.default_row(), False
    print("  Checking the whole table", flush=True)
    with tuned.trying(best):
        for case in KERNEL_CASES.values():
            check_kernel(case, backend)
    with ExitStack() as held:
        entrants = {best: held.enter_context(checked(best, backend, list(loads.values())))}
        try:
            if best != default:
                entrants[default] = held.enter_context(checked(default, backend, list(loads.values())))
        except FAULTS as error:
            say(f"  The default table is dropped, as {fault_of(error)}")
            is_better = True
        if len(entrants) > 1:
            times = race(entrants, LAST_RACE_SECONDS)
            rows = zip(loads, times[default], times[best], strict=True)
            cells = [(name, f"{old * 1e3:9.3f}", f"{new * 1e3:9.3f}") for name, old, new in rows]
            table(f"Milliseconds on {backend}", [("", f"{'default':>9}", f"{'found':>9}"), *cells])
            gain = geometric_mean(times[default]) / geometric_mean(times[best])
            say(f"  The table that was found is {gain:.2f} times as fast as the default.")
            is_better = gain >= MARGIN
    values = {field: getattr(best, field) for field in tuned.candidates(MEDIA[backend])}
    changes = {field: value for field, value in values.items() if is_better and value != getattr(default, field)}
    say(f"{backend} will use {tuned.described(changes)}.")
    return changes
