"""The limits of a number that a user gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """Limits what a scene may say, and gives a slider in the inspector, as in `Annotated[float, Range(0, 1)]`."""

    low: float
    high: float = float("inf")

    def __str__(self) -> str:
        return (
            f"of {self.low:.10g} or more" if self.high == float("inf") else f"from {self.low:.10g} to {self.high:.10g}"
        )
