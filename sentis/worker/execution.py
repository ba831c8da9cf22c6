"""Runs of one model on one backend. Recordings hold this, so it outlasts its worker's Dispose."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter

from engine.frame import run_state
from sentis.backends.copying import copy_of
from sentis.callers import caller_name
from sentis.errors import TensorStateError
from sentis.memory.data import Data, GPUMemory
from sentis.memory.layout import HOST
from sentis.ops.graph import Graph
from sentis.plan.backend import Backend
from sentis.plan.cache import Plan
from sentis.plan.pacing import Pacer
from sentis.plan.runner import Runner, RunReport, Stretch
from sentis.plan.work import RunParts, Work
from sentis.tensor.cell import Cell
from sentis.worker.outputs import hold, storage_of

OVERTAKEN = "Its worker has begun another run, so this one cannot go on. Drop the iterator, or use a second worker."


class Execution:
    def __init__(self, graph: Graph, backend: Backend) -> None:
        self._graph, self.runner = graph, Runner(backend)
        self._user_of_scratch: object = None
        self.label = caller_name()
        self.timed_runs, self.timed_seconds = 0, 0.0

    def run(self, inputs: Sequence[Data], outputs: Sequence[Cell]) -> RunReport:
        self._user_of_scratch = None
        reads_before = GPUMemory.total_reads
        with self._stopwatch():
            hold(outputs, self.runner.run_model(self._graph, inputs, list(map(storage_of, outputs))))
        self._report_transfers(reads_before)
        return self.runner.report

    def pacer(self, budget: float | None) -> Pacer:
        return Pacer(budget, None if run_state.current().fixed_clock else self.runner.backend.finish)

    def pauses(
        self, inputs: Sequence[Data], outputs: Sequence[Cell], pacer: Pacer, *, copies: bool = True
    ) -> Generator[None, None, RunReport]:
        """By default it works on copies of the inputs, as a user is likely to refill them before it is done."""

        def stretches() -> Iterator[Stretch]:
            into = list(map(storage_of, outputs))
            read = list(map(copy_of, inputs)) if copies else inputs
            hold(outputs, (yield from self.runner.stretches(self._graph, read, into)))

        self._user_of_scratch = pacer
        pauses = pacer.pauses(stretches())
        while True:
            reads_before = GPUMemory.total_reads  # What the caller reads between two steps is no part of the run.
            with self._stopwatch():
                is_done = next(pauses, False) is not None
            self._report_transfers(reads_before)
            if is_done:
                break
            yield
            if self._user_of_scratch is not pacer:
                raise TensorStateError(OVERTAKEN)
        self.runner.report.dispatches += pacer.dispatches
        return self.runner.report

    def foresee(self, inputs: Sequence[Cell], outputs: Sequence[Cell]) -> list[Plan]:
        """Gives the outputs storage and returns the run's plans, as far as data has no say in them."""
        if any(cell.shape is None for cell in inputs):
            return []
        stand_ins = [cell.data_if_any() or Data.empty(cell.known_shape(), cell.word, HOST) for cell in inputs]
        plans, storage = self.runner.foresee(self._graph, stand_ins)
        if storage is not None:
            hold(outputs, storage)
            for cell in outputs:
                cell.reserve()
        return plans

    @contextmanager
    def rehearsal(self, inputs: Sequence[Data]) -> Iterator[Iterator[tuple[Work, RunParts]]]:
        """The work of a run that leaves no trace but its plans."""
        self._user_of_scratch = None
        with self.runner.rehearsing():
            yield (each for stretch in self.runner.stretches(self._graph, inputs, ()) for each in stretch.work)

    def twin(self, backend: Backend) -> "Execution":
        """It shares no memory, plan or random stream with this one."""
        return Execution(self._graph, backend)

    def finish(self) -> None:
        self.runner.backend.finish()

    def _report_transfers(self, reads_before: int) -> None:
        if self.runner.is_on_gpu:
            self.runner.report.hostTransfers += GPUMemory.total_reads - reads_before

    def _stopwatch(self) -> AbstractContextManager[None]:
        totals = run_state.current().inference_seconds
        return nullcontext() if totals is None else self._timed(totals)

    @contextmanager
    def _timed(self, totals: defaultdict[str, float]) -> Iterator[None]:
        self.finish()
        start = perf_counter()
        yield
        self.finish()
        totals[self.label] += (seconds := perf_counter() - start)
        self.timed_seconds += seconds


def idle_stretches(plans: Sequence[Plan]) -> list[Stretch]:
    """The plans' work with nothing behind it, for counting steps."""
    return [Stretch([(work, lambda parts: 0) for work in plan.work], plan.trace.share) for plan in plans]
