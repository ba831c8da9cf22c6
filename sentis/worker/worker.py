"""Worker's public face."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy as shallow_copy
from copy import deepcopy
from functools import partial
from importlib import import_module
from numbers import Real
from typing import TYPE_CHECKING, Any

from engine.base.errors import DisposedError
from engine.base.idioms import Disposable, Steps
from engine.frame import run_state
from engine.frame.awaitable import deliver_all
from engine.graphics import seam
from sentis.backends import choice
from sentis.enums import BackendType, DeviceType
from sentis.errors import InputError, TensorStateError
from sentis.model.model import Model
from sentis.plan.pacing import Pacer
from sentis.plan.runner import RunReport
from sentis.plan.work import RunParts, Work
from sentis.shapes import TensorShape
from sentis.tensor import Tensor
from sentis.tensor.cell import Cell
from sentis.worker.execution import OVERTAKEN, Execution, idle_stretches
from sentis.worker.inputs import Feed, Inputs
from sentis.worker.outputs import Copy, Outputs
from sentis.worker.steps import RecordedSteps

if TYPE_CHECKING:
    from engine.graphics.commands import CommandBuffer

SHORTEST_BUDGET = 0.0001


class Worker(Disposable):
    """Runs a model on one backend. The first run builds a plan, which later ones replay while their shapes fit it.

    It runs the model as that was when the worker was made.
    """

    def __init__(self, model: Model, backendType: BackendType | DeviceType) -> None:
        if not isinstance(model, Model):
            raise InputError(f"Worker(model, backendType) takes a Model first, not {model!r}. Use ModelLoader.Load.")
        self._model = model
        self._backend_type = checked_backend(backendType)
        self._execution: Execution | None = Execution(model.runnable_graph, choice.create(self._backend_type))
        self._inputs, self._outputs = Inputs(deepcopy(model.inputs)), Outputs(deepcopy(model.outputs))
        self._last_run = RunReport()
        self._pacer = Pacer(None, None)
        """That of the latest run."""
        self._watched: list[Cell | None] | None = None
        """While runs are timed, the inputs and outputs of the latest, which a script may dispose at once."""
        seam.workers[self] = None

    @property
    def backendType(self) -> BackendType:
        """The backend really in use, which differs from the one asked for if the machine lacks that."""
        return self._backend_type

    @property
    def lastRun(self) -> RunReport:
        """`dispatches` counts the last run's GPU dispatches and draws; `hostOps` lists what it computed on the CPU.

        `hostTransfers` counts the times that a GPU worker read numbers back from the GPU in that run: for a shape or a
        branch that depends on data, a loop's condition, a host operator, or a change of layout by way of the host.
        """
        return self._last_run

    @property
    def scheduleProgress(self) -> float:
        """How much of the latest run is scheduled or recorded, from 0 to 1, by estimated cost."""
        return 1.0 if self._outputs.are_published else min(self._pacer.progress, math.nextafter(1, 0))

    def SetInput(self, input: int | str, tensor: Tensor[Any]) -> None:
        """Keeps a reference for this and later runs. The tensor stays the caller's, and is never moved or changed."""
        self.live_execution()
        self._inputs.set(input, tensor)

    def Schedule(self, *inputs: Feed) -> None:
        """Starts a run, on all the inputs in order or by name if any are given. It does not wait for the GPU."""
        execution, cells, outputs = self.live_execution(), self._inputs.cells(inputs), self._outputs.new_cells()
        self._run(execution, cells, outputs)
        self._outputs.publish(outputs)

    def ScheduleIterable(self, *inputs: Feed, timeBudget: float | None = None) -> Steps:
        """A run that the caller advances, with `next` or `MoveNext`. The inputs are read at the first step.

        A step is one layer, with those fused into it. With a `timeBudget` in seconds, the steps are even slices of
        at most about that long.
        """
        execution, cells, outputs = self.live_execution(), self._inputs.cells(inputs), self._outputs.new_cells()
        pacer = execution.pacer(checked_budget(timeBudget))
        return self._steps(pacer, self._pauses(execution, cells, outputs, pacer), outputs)

    def WarmUp(self, *inputs: Feed | TensorShape | Mapping[str, TensorShape]) -> None:
        """Plans and compiles now, so that the first real run is as quick as the rest.

        It takes what Schedule takes, or a TensorShape in the place of a tensor. An input that is neither given nor set
        has its declared shape. Inputs, outputs and random streams stay as they were.
        """
        with self.rehearse_run(inputs) as kernels:
            for work, run in kernels:
                run(range(work.parts))
        self.live_execution().finish()

    def PeekOutput(self, output: int | str = 0) -> Tensor[Any]:
        """The worker's own tensor, valid until the next run is scheduled or recorded. It may be that run's input."""
        self.live_execution()
        return self._outputs.peek(output)

    def CopyOutput(self, output: int | str = 0, tensor: Tensor[Any] | None = None) -> Tensor[Any]:
        """Copies an output on the worker's backend, and returns the copy, which the caller disposes.

        A given `tensor` needs the output's type and enough room. It is reshaped, and moves to that backend.
        """
        (source := self.PeekOutput(output).live_cell()).values()  # Any refusal comes before `tensor` is touched.
        copy = Copy(source, tensor)
        copy.make()
        return copy.tensor

    def TakeOutputOwnership(self, output: int | str = 0) -> Tensor[Any]:
        """Gives an output away with no copy. It outlasts later runs and the worker, and the caller disposes it."""
        self.live_execution()
        return self._outputs.take(output)

    def Execute(self, *inputs: Feed) -> Worker:
        """The Sentis 1.x name of Schedule. It returns the worker."""
        self.Schedule(*inputs)
        return self

    def ExecuteLayerByLayer(self, *inputs: Feed) -> Steps:
        """The Sentis 1.x name of ScheduleIterable."""
        return self.ScheduleIterable(*inputs)

    StartManualSchedule = ExecuteLayerByLayer

    def Dispose(self) -> None:
        """Frees its memory and the outputs peeked from it. Outside a scene, it first makes any readback's callback."""
        try:
            deliver_all()
        finally:
            self._outputs.withdraw("its worker was disposed")
            self._inputs.clear()
            self._execution = self._watched = None
            seam.workers.pop(self, None)

    def __repr__(self) -> str:
        return f"Worker({self._model!r}, {self.backendType})"

    def record_run(self, commands: CommandBuffer, *inputs: Feed) -> None:
        execution, cells, outputs = self.live_execution(), self._inputs.cells(inputs), self._outputs.new_cells()
        execution.foresee(cells, outputs)
        commands.add_call(partial(self._run, execution, cells, outputs))
        self._outputs.publish(outputs)

    def record_in_steps(self, commands: CommandBuffer, *inputs: Feed, timeBudget: float | None = None) -> Steps:
        budget = checked_budget(timeBudget)
        execution, cells, outputs = self.live_execution(), self._inputs.cells(inputs), self._outputs.new_cells()
        foreseen = idle_stretches(execution.foresee(cells, outputs))
        # Nothing can be timed while recording, so the count of steps comes from estimates.
        count = 1 + sum(1 for _ in Pacer(budget, None).pauses(foreseen))
        run = RecordedSteps(lambda: self._pauses(execution, cells, outputs, Pacer(budget, None)), count)
        pacer = Pacer(budget, None)

        def pauses() -> Iterator[None]:
            for step, _ in enumerate(pacer.pauses(foreseen)):
                commands.add_call(partial(run.take, step))
                yield
            commands.add_call(partial(run.take, count - 1))

        return self._steps(pacer, pauses(), outputs)

    def record_copy(self, commands: CommandBuffer, output: int | str, tensor: Tensor[Any] | None) -> Tensor[Any]:
        copy = Copy(self.PeekOutput(output).live_cell(), tensor)
        commands.add_call(copy.make)
        return copy.tensor

    def rehearse_run(self, inputs: Sequence[Any]) -> AbstractContextManager[Iterator[tuple[Work, RunParts]]]:
        """The kernels of a run on what WarmUp takes, for the caller to run in order."""
        return self.live_execution().rehearsal(self._inputs.examples(inputs))

    def take_sighting(self) -> seam.Sighting:
        from sentis.worker.sightings import port_of, retained_bytes

        execution, cells = self.live_execution(), self._latest_cells()
        names = enumerate([*self._inputs.names, *self._outputs.names])
        ports = [port_of(name, place < len(self._inputs.names), cells[place]) for place, name in names]
        memory = retained_bytes([*(plan.executable for plan in execution.runner.plans.kept()), *cells])
        times = execution.timed_runs, execution.timed_seconds
        return seam.Sighting(execution.label, self.backendType.name, *times, memory, list(filter(None, ports)))

    def layer_seconds(self) -> list[tuple[str, float]]:
        cells = self._latest_cells()[: len(self._inputs.names)]
        if None in cells:
            raise InputError("Its layers can be measured once it has run.")
        twin = shallow_copy(self)
        twin._execution = self.live_execution().twin(choice.create(self._backend_type))  # noqa: SLF001
        profile = import_module("sentis.profiling").profile  # That floor lies above this one.
        kernels = profile(twin, [Tensor.from_cell(cell) for cell in cells if cell], 3)
        return [(", ".join(each.nodes).replace("node ", "") or each.kind, each.seconds) for each in kernels]

    def _latest_cells(self) -> list[Cell | None]:
        return self._watched or [*self._inputs.held(), *self._outputs.held()]

    def _note_run(self, execution: Execution, inputs: Sequence[Cell], outputs: Sequence[Cell]) -> None:
        is_timed = run_state.current().inference_seconds is not None and self._execution is not None
        self._watched = [*inputs, *outputs] if is_timed else None
        execution.timed_runs += is_timed

    def _run(self, execution: Execution, inputs: Sequence[Cell], outputs: Sequence[Cell]) -> None:
        self._last_run = execution.run(self._inputs.data(inputs), outputs)
        self._note_run(execution, inputs, outputs)

    def _pauses(
        self, execution: Execution, inputs: Sequence[Cell], outputs: Sequence[Cell], pacer: Pacer
    ) -> Iterator[None]:
        self._last_run = yield from execution.pauses(self._inputs.data(inputs), outputs, pacer)
        self._note_run(execution, inputs, outputs)

    def _steps(self, pacer: Pacer, pauses: Iterator[None], outputs: Sequence[Cell]) -> Steps:
        """One step more than there are pauses. The outputs are there when the last one returns."""

        def is_paused() -> bool:
            self.live_execution()
            if self._pacer is not pacer or self._outputs.are_published:
                raise TensorStateError(OVERTAKEN)
            return next(pauses, False) is None

        def steps() -> Iterator[None]:
            while is_paused():
                yield
            self._outputs.publish(outputs)
            yield

        self._pacer = pacer
        self._outputs.withdraw()
        return Steps(steps())

    def live_execution(self) -> Execution:
        if self._execution is None:
            raise DisposedError("This worker was used after its Dispose. Pair OnEnable, not Start, with OnDisable.")
        return self._execution


def checked_backend(wanted: BackendType | DeviceType) -> BackendType:
    if isinstance(wanted, DeviceType):
        wanted = choice.best_for(wanted)
    if not isinstance(wanted, BackendType):
        raise InputError(f"{wanted!r} is not a backend. Give one such as BackendType.GPUCompute.")
    return choice.choose(wanted)


def checked_budget(seconds: float | None) -> float | None:
    if seconds is not None and not (isinstance(seconds, Real) and SHORTEST_BUDGET <= seconds < math.inf):
        raise InputError(f"A timeBudget is in seconds, from {SHORTEST_BUDGET} up, such as 0.005; not {seconds!r}.")
    return seconds
