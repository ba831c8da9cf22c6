"""The static classes through which C# reaches a worker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.base.idioms import Steps
from sentis.backends import choice
from sentis.enums import BackendType, DeviceType
from sentis.model.model import Model
from sentis.worker.inputs import Feed
from sentis.worker.worker import Worker

if TYPE_CHECKING:
    from engine.graphics.commands import CommandBuffer


class WorkerFactory:
    """The Sentis 1.x way to make a worker."""

    @staticmethod
    def CreateWorker(first: BackendType | Model, second: Model | DeviceType) -> Worker:
        """Takes (backendType, model) or (model, deviceType)."""
        model, backend = (first, second) if isinstance(first, Model) else (second, first)
        return Worker(model, backend)  # type: ignore[arg-type]

    @staticmethod
    def GetBestTypeForDevice(deviceType: DeviceType) -> BackendType:
        return choice.best_for(deviceType)

    @staticmethod
    def IsType(backendType: BackendType, deviceType: DeviceType) -> bool:
        return (backendType is BackendType.CPU) == (deviceType is DeviceType.CPU)


class CommandBufferWorkerExtensions:
    """CommandBuffer's methods for workers, as the static functions that they are in C#."""

    @staticmethod
    def ScheduleWorker(cb: CommandBuffer, worker: Worker, *inputs: Feed) -> None:
        cb.ScheduleWorker(worker, *inputs)

    @staticmethod
    def ScheduleWorkerIterable(cb: CommandBuffer, worker: Worker, *inputs: Feed) -> Steps:
        return cb.ScheduleWorkerIterable(worker, *inputs)

    ExecuteWorker = ScheduleWorker
