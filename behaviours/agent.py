from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine import MonoBehaviour, Transform, Vector3

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.


class ActionBuffers(NamedTuple):
    """One agent's part of a decision. A kind of action that the model lacks is empty."""

    continuousActions: NDArray[np.float32]
    discreteActions: NDArray[np.int32]
    """The option chosen in each branch."""


class Agent(MonoBehaviour):
    """Lets the AgentPolicy on its object, or the nearest above it, steer this object.

    Derive from it to observe and to act in ways of your own.
    """

    target: Transform | None = None
    """Replaces the policy's."""
    constants: list[float] | None = None
    """Replace the policy's."""
    velocity: Vector3 = Vector3.zero
    """In its parent's space. Move and Accelerate keep it up to date."""

    policy_memory: NDArray[np.float32] | None = None

    def OnEnable(self) -> None:
        self.ResetMemory()

    def CollectObservations(self) -> Iterable[ArrayLike]:
        """Override it to return or yield numbers, vectors and arrays, which follow the built-in observations."""
        return ()

    def CollectActionMask(self) -> ArrayLike | None:
        """Override it to return whether each discrete option is allowed, branch after branch."""
        return None

    def OnActionReceived(self, actions: ActionBuffers) -> None:
        """Override it to act on each decision."""

    def ResetMemory(self) -> None:
        """Has a recurrent model start afresh with this agent, as at the start of an episode."""
        self.policy_memory = None
