"""A component's fields: its annotated class attributes."""

import inspect
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Range:
    """Limits what a scene file may say, as in `Annotated[float, Range(0, 1)]`."""

    low: float
    high: float = float("inf")

    def __str__(self) -> str:
        return (
            f"of {self.low:.10g} or more" if self.high == float("inf") else f"from {self.low:.10g} to {self.high:.10g}"
        )


@cache
def annotated_names(kind: type) -> tuple[str, ...]:
    """Inherited and private ones too, but no ClassVar."""
    annotations = {
        name: hint for base in reversed(kind.__mro__) for name, hint in inspect.get_annotations(base).items()
    }
    return tuple(name for name, hint in annotations.items() if "ClassVar" not in str(hint))


def field_names(kind: type) -> list[str]:
    return [name for name in annotated_names(kind) if not name.startswith("_")]
