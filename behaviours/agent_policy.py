import math
from collections.abc import Iterator
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from engine import MonoBehaviour, Quaternion, Time, Transform, Vector3
from sentis import BackendType, ModelAsset, ModelLoader

from ._policy_network import MASKS, PolicyNetwork, Rows
from .agent import ActionBuffers, Agent

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.

Observation = Literal["Position", "Velocity", "TargetDirection", "TargetDistance", "Constants"]


class AgentPolicy(MonoBehaviour):
    """Steers every Agent on and below its object with one model, which runs once for all of them at each decision."""

    modelAsset: ModelAsset
    backend: BackendType = BackendType.CPU
    decisionPeriod: int = 5
    """How many FixedUpdates a decision lasts."""
    axes: Literal["XZ", "XY", "XYZ"] = "XZ"
    """The parts of a vector that agents observe and move along, each in its parent's space."""

    observations: tuple[Observation, ...] = ()
    """What the model is given, in order, before anything from an agent's CollectObservations."""
    scales: dict[Observation, float] | None = None
    """What to multiply an observation by."""
    target: Transform | None = None
    constants: tuple[float, ...] = ()

    action: Literal["None", "Move", "Accelerate"] = "None"
    """Takes the first continuous actions, held to -1..1 and times `strength`, as a velocity or an acceleration."""
    moves: tuple[Vector3, ...] = ()
    """A direction for each option of the first discrete branch, to use in place of continuous actions."""
    strength: float = 1.0
    drag: float = 0.0
    """How fast an agent that accelerates loses speed, for each second."""
    faceVelocity: bool = False
    """Turns each agent's z axis the way that it is going."""

    continuousOutput: str | None = None
    discreteOutput: str | None = None
    branches: tuple[int, ...] = ()
    """How many options each discrete branch has, where the model gives scores and not choices."""
    deterministic: bool = False
    """Takes the best of those scores and does not draw by them, or uses ML-Agents' deterministic outputs."""
    memory: dict[str, str] | None = None
    """Recurrent inputs, each with the output that feeds it."""
    fixedInputs: dict[str, float] | None = None
    """Inputs to fill with one number."""

    _network: PolicyNetwork | None = None

    def OnEnable(self) -> None:
        self._steps = 0
        self._steering: dict[Agent, list[float]] = {}
        if self.decisionPeriod < 1:
            raise ValueError(f"decisionPeriod counts FixedUpdates, so it is 1 or more, not {self.decisionPeriod}.")
        self._made_with = self._network_fields()
        self._network = PolicyNetwork(
            ModelLoader.Load(self.modelAsset),
            self.backend,
            continuous=self.continuousOutput,
            discrete=self.discreteOutput,
            memory=self.memory or {},
            fixed=self.fixedInputs or {},
            deterministic=self.deterministic,
        )

    def FixedUpdate(self) -> None:
        if self._network and self._steps % self.decisionPeriod == 0:
            self._steering = {}
            if agents := list(self._agents_under(self.transform)):
                self._decide(self._network, agents)
        self._steps += 1
        self._move(Time.deltaTime)

    def Update(self) -> None:
        if self.faceVelocity:
            for agent in self._steering:
                if agent.isActiveAndEnabled and agent.velocity != Vector3.zero:
                    agent.transform.localRotation = _facing(*agent.velocity, flat=self.axes == "XY")

    def OnValidate(self) -> None:
        may_go_on = self._network and self.decisionPeriod >= 1 and self._network_fields() == self._made_with
        if self.isActiveAndEnabled and not may_go_on:
            self.OnDisable()
            self.OnEnable()
            for agent in self._agents_under(self.transform):
                agent.ResetMemory()  # It may be another model's.

    def OnDisable(self) -> None:
        if self._network:
            self._network.worker.Dispose()
        self._network, self._steering = None, {}

    def _network_fields(self) -> tuple[object, ...]:
        ports = (self.continuousOutput, self.discreteOutput, self.memory, self.fixedInputs)
        return self.modelAsset, self.backend, self.deterministic, *ports

    @property
    def _columns(self) -> list[int]:
        return ["XYZ".index(axis) for axis in self.axes]

    def _agents_under(self, parent: Transform) -> Iterator[Agent]:
        yield from (agent for agent in parent.gameObject.GetComponents(Agent) if agent.isActiveAndEnabled)
        for child in parent:
            if not child.gameObject.GetComponents(AgentPolicy):
                yield from self._agents_under(child)

    def _decide(self, network: PolicyNetwork, agents: list[Agent]) -> None:
        masks = [agent.CollectActionMask() for agent in agents]
        continuous, discrete, memories = network.run(
            self._observe(network, agents),
            _allowed(agents, masks, network.ports[MASKS].size) if MASKS in network.ports else None,
            np.array(
                [network.blank_memory if agent.policy_memory is None else agent.policy_memory for agent in agents]
            ),
        )
        if not discrete.size and (self.branches or self.moves):
            raise ValueError(
                f"{'moves' if self.moves else 'branches'} is for discrete actions, but the model's output is taken as "
                "continuous ones. If it scores options, name it in discreteOutput."
            )
        chosen = network.choices(discrete, self.branches, lambda options: _allowed(agents, masks, options))
        if chosen is not None:
            discrete = chosen
        elif MASKS not in network.ports and any(mask is not None for mask in masks):
            raise ValueError(
                f"CollectActionMask needs a model that has an input {MASKS!r}, or that scores its options in the "
                "output that discreteOutput names."
            )

        if self.action != "None":
            self._steering = dict(zip(agents, self._directions(continuous, discrete).tolist(), strict=True))
        for agent, memory in zip(agents, memories, strict=True):
            agent.policy_memory = memory
        for agent, *actions in zip(agents, continuous, discrete.astype(np.int32), strict=True):
            if agent.isActiveAndEnabled:  # Another's action may have removed it.
                agent.OnActionReceived(ActionBuffers(*actions))

    def _observe(self, network: PolicyNetwork, agents: list[Agent]) -> Rows:
        built_in = [self._sense(kind, agents) * (self.scales or {}).get(kind, 1) for kind in self.observations]
        known, wanted = sum(part.shape[1] for part in built_in), sum(port.size for port in network.sensors.values())
        own = np.empty((len(agents), max(wanted - known, 0)), np.float32)
        for row, agent in zip(own, agents, strict=True):
            parts = [np.asarray(part, np.float32) for part in agent.CollectObservations()]
            count = sum(part.size for part in parts)
            pictures = [part.shape for part in parts if part.ndim > 2]
            if known + count != wanted or not set(pictures) <= {port.shape for port in network.sensors.values()}:
                inputs = ", ".join(f"{name} {list(port.shape)}" for name, port in network.sensors.items())
                sizes = [f"{kind} {part.shape[1]}" for kind, part in zip(self.observations, built_in, strict=True)]
                given = ", ".join([*sizes, f"CollectObservations {count}", *(f"as {list(each)}" for each in pictures)])
                raise ValueError(
                    f"The model observes {wanted} numbers ({inputs}), but {agent.name!r} gives {known + count} "
                    f"({given}). Change observations, axes or CollectObservations, or list an input in memory or "
                    "fixedInputs."
                )
            if parts:
                row[:] = np.concatenate(parts, axis=None)
        return np.hstack([*built_in, own])

    def _sense(self, kind: Observation, agents: list[Agent]) -> Rows:
        if kind == "Position":
            return self._along_axes([agent.transform.localPosition for agent in agents])
        if kind == "Velocity":
            return self._along_axes([agent.velocity for agent in agents])
        if kind == "Constants":
            constants = [self.constants if agent.constants is None else agent.constants for agent in agents]
            if len(lengths := {len(each) for each in constants}) > 1:
                raise ValueError(f"Every agent needs as many constants, but these have {sorted(lengths)}.")
            return np.array(constants)
        offsets = self._along_axes(self._targets(agents)) - self._sense("Position", agents)
        distances: Rows = np.linalg.norm(offsets, axis=1, keepdims=True)
        return distances if kind == "TargetDistance" else offsets / np.where(distances > 0, distances, 1)

    def _targets(self, agents: list[Agent]) -> list[Vector3]:
        @cache
        def place(target: Transform | None, parent: Transform | None) -> Vector3:
            if not target:
                raise ValueError(
                    "An agent observes a target, but has none. Set target on AgentPolicy or on each Agent."
                )
            return parent.InverseTransformPoint(target.position) if parent else target.position

        return [place(agent.target or self.target, agent.transform.parent) for agent in agents]

    def _along_axes(self, vectors: list[Vector3]) -> Rows:
        return np.array([(vector.x, vector.y, vector.z) for vector in vectors], float)[:, self._columns]

    def _directions(self, continuous: Rows, discrete: Rows) -> Rows:
        if self.moves:
            if discrete[:, 0].min() < 0 or discrete[:, 0].max() >= len(self.moves):
                raise ValueError(f"moves has {len(self.moves)} directions, but needs one for each discrete option.")
            return np.array(self.moves)[discrete[:, 0]]
        if continuous.shape[1] < len(self.axes):
            raise ValueError(
                f"{self.action} along {self.axes} takes {len(self.axes)} continuous actions, but the model gives "
                f"{continuous.shape[1]}. Change axes, or list moves for discrete actions."
            )
        directions = np.zeros((len(continuous), 3))
        directions[:, self._columns] = continuous[:, : len(self.axes)].clip(-1, 1)
        return directions

    def _move(self, seconds: float) -> None:
        # In plain floats, since this is the one loop that runs for every agent at every step.
        slowing = 1 / (1 + self.drag * seconds)
        kept, push = (slowing, self.strength * seconds * slowing) if self.action == "Accelerate" else (0, self.strength)
        for agent, (x, y, z) in self._steering.items():
            if agent.isActiveAndEnabled:
                transform, old = agent.transform, agent.velocity
                x, y, z = old.x * kept + x * push, old.y * kept + y * push, old.z * kept + z * push
                agent.velocity, at = Vector3(x, y, z), transform.localPosition
                transform.localPosition = Vector3(at.x + x * seconds, at.y + y * seconds, at.z + z * seconds)


def _facing(x: float, y: float, z: float, *, flat: bool) -> Quaternion:
    """LookRotation at a tenth of the cost, with y up or, for agents `flat` in the XY plane, towards -z."""
    if flat:
        turn = math.atan2(x, y) / 2
        return Quaternion(-math.cos(turn), math.sin(turn), -math.sin(turn), math.cos(turn))
    yaw, pitch = math.atan2(x, z) / 2, math.atan2(-y, math.hypot(x, z)) / 2
    sin_yaw, cos_yaw, sin_pitch, cos_pitch = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    return Quaternion(cos_yaw * sin_pitch, sin_yaw * cos_pitch, -sin_yaw * sin_pitch, cos_yaw * cos_pitch)


def _allowed(agents: list[Agent], masks: list[ArrayLike | None], options: int) -> Rows:
    allowed = np.ones((len(agents), options), bool)
    for row, agent, mask in zip(allowed, agents, masks, strict=True):
        if mask is not None:
            if np.shape(mask) != row.shape or not np.any(mask):
                raise ValueError(f"The action mask of {agent.name!r} needs {options} flags, some true, not {mask}.")
            row[:] = mask
    return allowed
