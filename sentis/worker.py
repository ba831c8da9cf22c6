"""Worker, which runs a model, and the Sentis 1.x way of making one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.errors import DisposedError, suggest
from engine.idioms import Disposable
from sentis.backends import choice
from sentis.enums import BackendType, DataType, DeviceType
from sentis.errors import InputError, TensorStateError
from sentis.ir.dtypes import FLOAT, INT32, word_type
from sentis.model.model import Model
from sentis.plan.runner import Runner, RunReport
from sentis.shapes import TensorShape
from sentis.storage.cell import Cell
from sentis.storage.layout import HOST
from sentis.storage.memory import Data
from sentis.tensor import Tensor

if TYPE_CHECKING:
    from engine.graphics.commands import CommandBuffer

STALE = "its worker has scheduled another run since it was peeked. To keep an output, take its ReadbackAndClone"


class Worker(Disposable):
    """Runs a model on one backend. The first run at each set of input shapes builds a plan; later ones replay it."""

    def __init__(self, model: Model, backendType: BackendType | DeviceType) -> None:
        if not isinstance(model, Model):
            raise InputError(f"Worker(model, backendType) takes a Model first, not {model!r}. Use ModelLoader.Load.")
        if isinstance(backendType, DeviceType):
            backendType = WorkerFactory.GetBestTypeForDevice(backendType)
        if not isinstance(backendType, BackendType):
            raise InputError(f"{backendType!r} is not a backend. Give one such as BackendType.GPUCompute.")
        self._model = model
        self._backend_type = choice.choose(backendType)
        self._runner: Runner | None = Runner(choice.create(self._backend_type))
        self._inputs: list[Tensor[Any] | None] = [None] * len(model.inputs)
        self._outputs: list[Tensor[Any]] = []
        self._last_run = RunReport()

    @property
    def backendType(self) -> BackendType:
        """The backend really in use, which differs from the one asked for if the machine lacks that."""
        return self._backend_type

    @property
    def lastRun(self) -> RunReport:
        """`dispatches` counts the last run's GPU dispatches and draws; `hostOps` lists what it computed on the CPU."""
        return self._last_run

    def SetInput(self, input: int | str, tensor: Tensor[Any]) -> None:
        """Keeps a reference for this and later runs. The tensor stays the caller's, and is never moved or changed."""
        self._live_runner()
        place = _place(input, self._model.inputs, "input")
        if not isinstance(tensor, Tensor):
            name = self._model.inputs[place].name
            raise InputError(f"The input {name!r} takes a Tensor, not {type(tensor).__name__}. Use Tensor(array).")
        self._check(place, tensor._live_cell())
        self._inputs[place] = tensor

    def Schedule(self, *inputs: Tensor[Any] | Mapping[str, Tensor[Any]]) -> None:
        """Starts a run, on all the inputs in order if any are given. It does not wait for the GPU."""
        runner, cells = self._live_runner(), self._input_cells(inputs)
        outputs = self._pending_outputs()
        self._execute(runner, cells, outputs)
        self._publish(outputs)

    def Execute(self, *inputs: Tensor[Any] | Mapping[str, Tensor[Any]]) -> Worker:
        """The Sentis 1.x name of Schedule. It returns the worker."""
        self.Schedule(*inputs)
        return self

    def PeekOutput(self, output: int | str = 0) -> Tensor[Any]:
        """The worker's own tensor, valid until the next run is scheduled or recorded. It may be that run's input."""
        self._live_runner()
        place = _place(output, self._model.outputs, "output")
        if not self._outputs:
            raise TensorStateError("There is no output yet. Call Schedule before PeekOutput.")
        return self._outputs[place]

    def Dispose(self) -> None:
        for output in self._outputs:
            output._retire("its worker was disposed")
        self._runner, self._inputs, self._outputs = None, [], []

    def __repr__(self) -> str:
        return f"Worker({self._model!r}, {self.backendType})"

    def _record(self, commands: CommandBuffer, *inputs: Any) -> None:
        runner, cells = self._live_runner(), self._input_cells(inputs)
        outputs = self._pending_outputs()
        if all(cell.shape is not None for cell in cells):
            stand_ins = [cell.data_if_any() or Data.empty(cell.known_shape(), cell.word, HOST) for cell in cells]
            _hold(outputs, runner.allocate_outputs(self._model._graph, stand_ins) or [])
        commands._add(lambda: self._execute(runner, cells, outputs))
        self._publish(outputs)

    def _execute(self, runner: Runner, inputs: Sequence[Cell], outputs: Sequence[Cell]) -> None:
        for place, cell in enumerate(inputs):
            self._check(place, cell)
        into = [cell.data_if_any() for cell in outputs]
        _hold(outputs, runner.run_model(self._model._graph, [cell.data() for cell in inputs], into))
        self._last_run = runner.report

    def _input_cells(self, given: Sequence[Any]) -> list[Cell]:
        if len(given) == 1 and isinstance(given[0], list | tuple):  # C# passes an array as `params`.
            given = given[0]
        if len(given) == 1 and isinstance(given[0], Mapping):
            named = list(given[0].items())
        elif len(given) in (0, len(self._inputs)):
            named = list(enumerate(given))
        else:
            names = ", ".join(entry.name for entry in self._model.inputs)
            raise InputError(f"The model has {len(self._inputs)} input(s) ({names}), but got {len(given)}.")
        for name, tensor in named:
            self.SetInput(name, tensor)
        for entry, tensor in zip(self._model.inputs, self._inputs, strict=True):
            if tensor is None:
                raise InputError(f"The input {entry.name!r} was not set. Call SetInput, or pass it to Schedule.")
        return [tensor._live_cell() for tensor in self._inputs if tensor is not None]

    def _check(self, place: int, cell: Cell) -> None:
        entry = self._model.inputs[place]
        if (cell.word == FLOAT) != (entry.dataType is DataType.Float):
            given, fix = ("a Float", "int32") if cell.word == FLOAT else ("an integer", "float32")
            raise InputError(f"The input {entry.name!r} takes {entry.dataType}, but got {given} tensor. Use {fix}.")
        if cell.shape is not None and not entry.shape._admits(cell.shape):
            raise InputError(
                f"The input {entry.name!r} takes the shape {entry.shape}, but got {TensorShape(cell.shape)}. "
                "Make the tensor in that shape: from a texture, TextureConverter.ToTensor takes width, height and "
                "channels. If the model works at other sizes, pass inputShapes to ModelLoader.Load."
            )

    def _pending_outputs(self) -> list[Cell]:
        return [Cell(FLOAT if entry.dataType is DataType.Float else INT32) for entry in self._model.outputs]

    def _publish(self, cells: Sequence[Cell]) -> None:
        for output in self._outputs:
            output._retire(STALE)
        self._outputs = [Tensor._over(cell) for cell in cells]

    def _live_runner(self) -> Runner:
        if self._runner is None:
            raise DisposedError("This worker was used after its Dispose. Pair OnEnable, not Start, with OnDisable.")
        return self._runner


class WorkerFactory:
    """The Sentis 1.x way to make a worker."""

    @staticmethod
    def CreateWorker(first: BackendType | Model, second: Model | DeviceType) -> Worker:
        """Takes (backendType, model) or (model, deviceType)."""
        model, backend = (first, second) if isinstance(first, Model) else (second, first)
        return Worker(model, backend)  # type: ignore[arg-type]

    @staticmethod
    def GetBestTypeForDevice(deviceType: DeviceType) -> BackendType:
        if deviceType is DeviceType.CPU:
            return BackendType.CPU
        return BackendType.GPUCompute if choice.best_available()[0] is BackendType.GPUCompute else BackendType.GPUPixel

    @staticmethod
    def IsType(backendType: BackendType, deviceType: DeviceType) -> bool:
        return (backendType is BackendType.CPU) == (deviceType is DeviceType.CPU)


def _hold(cells: Sequence[Cell], results: Sequence[Data]) -> None:
    for cell, data in zip(cells, results, strict=False):
        cell.word = word_type(data.dtype)  # A file's declared types can be wrong or missing.
        cell.hold(data)


def _place(key: int | str, entries: Sequence[Model.Input | Model.Output], kind: str) -> int:
    names = [entry.name for entry in entries]
    if key in names or key in range(len(names)):
        return names.index(key) if isinstance(key, str) else key
    raise InputError(f"The model has no {kind} {key!r}. {suggest(str(key), names)}")
