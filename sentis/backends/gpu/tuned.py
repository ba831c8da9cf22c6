"""The table that `sentis tune` found for this user's driver: what it may hold, and its file.

A file only picks among the candidates here, so nothing in it can ask a device for what that cannot do.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, TypeAlias

from engine.base.outputs import check_output, saving
from engine.frame import run_state
from engine.graphics.device import device
from sentis.backends.gpu import tuning
from sentis.backends.gpu.tuning import Tuning

Medium: TypeAlias = Literal["buffer", "texture"]
Changes: TypeAlias = dict[str, Any]
"""Fields of `Tuning` by name, to be laid over the device's default row."""

FOLDER_VARIABLE = "SENTIS_TUNING_FOLDER"
"""Names a folder to use in place of the user's own."""
VERSION = 1
MOST_BYTES = 2**16
BACKENDS: dict[Medium, str] = {"buffer": "GPUCompute", "texture": "GPUPixel"}

_on_trial: ContextVar[Tuning | None] = ContextVar("on_trial", default=None)


def candidates(medium: Medium) -> dict[str, tuple[Any, ...]]:
    """The fields that are tuned. Any mixture of these values gives right answers on this device."""
    shared: dict[str, tuple[Any, ...]] = {
        "least_invocations": (0, 2**12, 2**15, 2**17),
        "conv_tile": ((1, 2), (2, 2), (4, 2), (8, 2), (4, 4)),
        "depthwise_tile": ((1, 1), (2, 2), (1, 4), (2, 4)),
        "matmul_tile": ((2, 1), (4, 1), (4, 2), (8, 2)),
        "elementwise_points": (1, 2, 4),
        "reduce_steps": (32, 128, 1024),
        "reading": ("buffer textures", "textures", *(["storage buffers"] if device().has_compute else [])),
    }
    if medium == "texture":
        # A Mac has no compute shaders, and eight targets spill out of its GPU's own memory.
        return shared | {"render_targets": (4, 8) if device().has_compute else (4,)}
    return shared | {
        "group_size": (32, 64, 128, 256),
        "least_winograd_channels": (24, 64, math.inf),
        "least_enlarged_cost": (2**26, math.inf),
    }


def default_row() -> Tuning:
    return tuning.SOFTWARE if device().is_software else tuning.HARDWARE


def table_for(medium: Medium) -> Tuning:
    """A table changes how sums are rounded, so a scene under test keeps to the default, as other people's runs do."""
    if table := _on_trial.get():
        return table
    try:
        return default_row() if run_state.observer else replace(default_row(), **stored().get(medium, {}))
    except UnusableTable:
        return default_row()


@contextmanager
def trying(table: Tuning) -> Iterator[None]:
    """Workers that are made in the block keep this table, whatever is stored."""
    token = _on_trial.set(table)
    try:
        yield
    finally:
        _on_trial.reset(token)


class UnusableTable(Exception):
    """Its message is a reason that names no folder."""


def stored() -> dict[Medium, Changes]:
    """Empty if this driver was never tuned."""
    try:
        if not (path := file()).is_file():
            return {}
        with path.open("rb") as opened:
            content = json.loads(opened.read(MOST_BYTES))
        if content["version"] != VERSION or content["device"] != _identity():
            raise UnusableTable("it was written for another driver, or by another version of sentis-host")
        tables = content["tables"]
        return {medium: _chosen(tables[name], medium) for medium, name in BACKENDS.items() if name in tables}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
        raise UnusableTable("its file is damaged, or cannot be read") from None


def check_storable() -> None:
    check_output(file(), rewrites=True, makes_folders=True)


def store(found: Mapping[Medium, Changes]) -> None:
    """The table of a backend that is not among them stays."""
    try:
        kept = stored()
    except UnusableTable:
        kept = {}
    tables = {
        BACKENDS[medium]: {field: spelled(value) for field, value in changes.items()}
        for medium, changes in {**kept, **found}.items()
    }
    folder().mkdir(parents=True, exist_ok=True)
    with saving(file(), rewrites=True) as draft:
        draft.write_text(json.dumps({"version": VERSION, "device": _identity(), "tables": tables}, indent=1) + "\n")


def forget() -> int:
    """Deletes the tables of all drivers, and counts their files. It needs no driver."""
    paths = list(folder().glob(f"tuned-{'[0-9a-f]' * 16}.json"))
    for path in paths:
        path.unlink()
    return len(paths)


def spelled(value: object) -> str:
    """A field's value, in the file and on the screen."""
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return "never" if value == math.inf else str(value)


def described(changes: Changes) -> str:
    listed = ", ".join(f"{field} {spelled(value)}" for field, value in changes.items())
    return f"a tuned table: {listed}" if changes else "the default table, as tuning found none faster"


def folder() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen).absolute()
    from platformdirs import user_data_path

    return user_data_path("sentis-host", appauthor=False) / "tuning"


def file() -> Path:
    return folder() / f"tuned-{sha256(json.dumps(_identity()).encode()).hexdigest()[:16]}.json"


def _identity() -> dict[str, str]:
    gpu = device()
    return {"vendor": gpu.vendor, "renderer": gpu.renderer, "driver": gpu.driver}


def _chosen(table: Mapping[str, str], medium: Medium) -> Changes:
    allowed = {field: {spelled(value): value for value in values} for field, values in candidates(medium).items()}
    if any(text not in allowed.get(field, ()) for field, text in table.items()):
        raise UnusableTable("it holds a setting that is no candidate on this device")
    return {field: allowed[field][text] for field, text in table.items()}
