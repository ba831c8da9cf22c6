"""Checks of fields, whose messages name the field."""

from sentis import Model


def check_range(field: str, ends: object) -> None:
    if isinstance(ends, tuple | list) and ends[0] == ends[1]:
        raise ValueError(f"{field} needs two different numbers, such as [0, 255], not {list(ends)}.")


def output_named(model: Model, name: str | None, field: str = "outputName") -> str:
    """`name` once it is checked, or else the model's only output."""
    names = [each.name for each in model.outputs]
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        problem = "several outputs" if name is None else f"no output {name!r}"
        raise ValueError(f"The model has {problem}. Set {field} to one of {', '.join(map(repr, names))}.")
    return name
