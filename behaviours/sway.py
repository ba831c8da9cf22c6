import math

from engine import MonoBehaviour, Quaternion, Time, Vector3


class Sway(MonoBehaviour):
    """Swings its object to and fro about where it starts: a rocking boat, or a beating wing."""

    distance: Vector3 = Vector3.zero
    degrees: Vector3 = Vector3.zero
    period: float = 4.0
    """Seconds for one swing there and back."""
    phase: float = 0.0
    """How much of a period it is ahead."""

    def Start(self) -> None:
        self._position, self._rotation = self.transform.localPosition, self.transform.localRotation

    def Update(self) -> None:
        swing = math.sin(math.tau * (Time.time / self.period + self.phase))
        self.transform.localPosition = self._position + self.distance * swing
        self.transform.localRotation = self._rotation * Quaternion.Euler(self.degrees * swing)
