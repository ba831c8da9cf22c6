"""Runs a policy on a batch of agents, and works out what each of its inputs and outputs is for."""

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentis import BackendType, DataType, Model, Tensor, Worker

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.

Rows = NDArray[Any]
"""One row for each agent."""

MASKS = "action_masks"
USUAL_MEMORY = {"recurrent_in": "recurrent_out", "state_ins": "state_outs"}
ML_AGENTS_CONSTANTS = ("version_number", "memory_size", "is_continuous_control", "_output_shape")


@dataclass(frozen=True)
class Port:
    """An input, as one agent sees it."""

    batch_axis: int
    fixed_batch: int | None
    shape: tuple[int, ...]
    dtype: type

    @staticmethod
    def of(declared: Model.Input) -> "Port":
        sizes = [] if declared.shape.isRankDynamic else declared.shape.ToIntArray()
        if not sizes or sizes.count(-1) > 1:
            raise ValueError(
                f"The input {declared.name!r} has the shape {declared.shape}, but needs a batch axis and fixed sizes "
                "for the others. Export the model with only its batch size open."
            )
        axis = sizes.index(-1) if -1 in sizes else 0
        batch = sizes.pop(axis)
        dtype = np.float32 if declared.dataType is DataType.Float else np.int32
        return Port(axis, None if batch == -1 else batch, tuple(sizes), dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def batched(self, batch: int) -> tuple[int, ...]:
        return (*self.shape[: self.batch_axis], batch, *self.shape[self.batch_axis :])

    def pack(self, rows: Rows, batch: int) -> NDArray[Any]:
        padded: Rows = np.pad(rows, [(0, batch - len(rows)), (0, 0)], mode="edge").astype(self.dtype)
        return np.moveaxis(padded.reshape(batch, *self.shape), 0, self.batch_axis)

    def unpack(self, packed: NDArray[Any], batch: int) -> Rows:
        return np.moveaxis(packed.reshape(self.batched(batch)), self.batch_axis, 0)


class PolicyNetwork:
    def __init__(
        self,
        model: Model,
        backend: BackendType,
        *,
        continuous: str | None,
        discrete: str | None,
        memory: Mapping[str, str],
        fixed: Mapping[str, float],
    ) -> None:
        self.ports = {each.name: Port.of(each) for each in model.inputs}
        outputs = {each.name: each.dataType for each in model.outputs}
        _require([*memory, *fixed], self.ports, "input")
        _require(filter(None, [continuous, discrete, *memory.values()]), outputs, "output")

        usual = {new: old for new, old in USUAL_MEMORY.items() if new in self.ports and old in outputs}
        self._memory = {new: old for new, old in (usual | dict(memory)).items() if new not in fixed}
        self._fixed = dict(fixed)
        self.sensors = {name: port for name, port in self.ports.items() if name not in (MASKS, *self._memory, *fixed)}
        self.blank_memory = np.zeros(sum(self.ports[name].size for name in self._memory), np.float32)
        self.is_from_ml_agents = "version_number" in outputs

        self._continuous = continuous or ("continuous_actions" if "continuous_actions" in outputs else None)
        self._discrete = discrete or ("discrete_actions" if "discrete_actions" in outputs else None)
        if not (self._continuous or self._discrete):
            name = next(name for name in outputs if self._could_be_actions(name))
            self._continuous, self._discrete = (name, None) if outputs[name] is DataType.Float else (None, name)
        self.worker = Worker(model, backend)
        self._fixed_batch = next(iter(self.ports.values())).fixed_batch

    def run(self, observations: Rows, masks: Rows | None, memories: Rows) -> tuple[Rows, Rows, Rows]:
        """Returns the continuous actions, the discrete ones or their scores, and the new memories."""
        count = len(observations)
        feeds = self._share_out(observations, self.sensors) | self._share_out(memories, self._memory)
        if MASKS in self.ports:
            feeds[MASKS] = np.ones((count, self.ports[MASKS].size)) if masks is None else masks
        feeds |= {name: np.full((count, self.ports[name].size), value) for name, value in self._fixed.items()}

        # A worker plans anew for each batch size, so sizes are rounded up: agents then come and go for nothing.
        batch = self._fixed_batch or 1 << (count - 1).bit_length()
        runs = [
            self._run_batch({name: rows[start : start + batch] for name, rows in feeds.items()}, batch)
            for start in range(0, count, batch)
        ]
        continuous, discrete, memories = (np.concatenate(parts)[:count] for parts in zip(*runs, strict=True))
        return continuous, discrete, memories

    def _schedule(self, feeds: dict[str, Rows], batch: int) -> None:
        with ExitStack() as tensors:
            for name, rows in feeds.items():
                self.worker.SetInput(name, tensors.enter_context(Tensor(self.ports[name].pack(rows, batch))))
            self.worker.Schedule()

    def _run_batch(self, feeds: dict[str, Rows], batch: int) -> tuple[Rows, Rows, Rows]:
        self._schedule(feeds, batch)
        memories = [
            self.ports[new].unpack(self.worker.PeekOutput(old).DownloadToArray(), batch).reshape(batch, -1)
            for new, old in self._memory.items()
        ]
        nothing = np.empty((batch, 0), np.float32)
        continuous, discrete = (
            self._actions(name, batch) if name else nothing for name in (self._continuous, self._discrete)
        )
        return continuous, discrete, np.hstack([nothing, *memories])

    def _actions(self, name: str, batch: int) -> Rows:
        actions = self.worker.PeekOutput(name).DownloadToArray()
        if actions.shape[:1] != (batch,):
            raise ValueError(
                f"The output {name!r} has the shape {actions.shape} for a batch of {batch}, so it has no row for "
                "each agent. Name the right one in continuousOutput or discreteOutput."
            )
        return actions.reshape(batch, -1)

    def _share_out(self, rows: Rows, names: Iterable[str]) -> dict[str, Rows]:
        ends = np.cumsum([self.ports[name].size for name in names], dtype=int)
        return dict(zip(names, np.split(rows, ends, axis=1)[:-1], strict=True))

    def _could_be_actions(self, name: str) -> bool:
        return name not in self._memory.values() and not name.endswith(ML_AGENTS_CONSTANTS)


def choose(scores: Rows, branches: list[int], *, deterministic: bool, normalised: bool) -> Rows:
    """Picks one option in each branch from logits. `normalised` ones are log-probabilities, which can be checked."""
    parts = np.split(scores, np.cumsum(branches)[:-1], axis=1)
    sums_to_one = all(np.allclose(np.exp(part).sum(axis=1), 1, atol=0.01) for part in parts) if normalised else True
    if sum(branches) != scores.shape[1] or min(branches) < 1 or not sums_to_one:
        raise ValueError(
            f"The model scores {scores.shape[1]} discrete options, and they are not in branches of {branches}. "
            "Set branches to the sizes that it was trained with, such as [2, 3]."
        )
    if not deterministic:  # The greatest logit plus Gumbel noise is a fair draw.
        parts = [part + np.random.gumbel(size=part.shape) for part in parts]
    return np.stack([part.argmax(axis=1) for part in parts], axis=1)


def _require(names: Iterable[str], known: Mapping[str, object], kind: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"The model has no {kind} {name!r}. Its {kind}s are: {', '.join(known)}.")
