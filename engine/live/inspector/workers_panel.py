"""Each live worker's backend, time, memory, costliest layers and pictures."""

from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from engine.graphics import seam
from engine.graphics.texture_2d import Texture2D
from engine.gui import theme
from engine.gui.anchors import TextAnchor
from engine.gui.gui import GUI, ScaleMode
from engine.live.inspector.widgets import BACKDROP, DIM, GAP, ROW, Column, Desk, button, cut, label
from engine.live.statistics import SECONDS_PER_READING
from engine.maths.rect import Rect

LAYERS_SHOWN, LINE, THUMBNAIL_HEIGHT, THUMBNAIL_PIXELS = 5, 15, 80, 320
MEASURED_UNASKED_BYTES, MEASURED_UNASKED_SECONDS = 128 * 2**20, 0.25
"""Measuring needs as much memory again, and holds up the window for several runs."""


@dataclass
class Reading:
    """It must not refer to its worker."""

    sighting: seam.Sighting
    due: float = 0.0
    run_seconds: float | None = None
    thumbnails: list[tuple[seam.Port, Texture2D]] = field(default_factory=list)
    layers: list[tuple[str, float]] | None = None
    problem: str = ""


class WorkersPanel:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._column = desk, Column()
        self._readings: WeakKeyDictionary[seam.Inspectable, Reading] = WeakKeyDictionary()

    def draw(self, rect: Rect) -> None:
        self._column.begin(rect)
        for worker in list(seam.workers):
            if worker not in self._readings or monotonic() >= self._readings[worker].due:
                self._read(worker)
            self._draw_worker(worker, self._readings[worker])
        if not seam.workers:
            self._column.note("No worker is alive, so no model is running.")
        self._column.end()

    def _read(self, worker: seam.Inspectable) -> None:
        start, sighting = monotonic(), worker.take_sighting()
        reading = self._readings.setdefault(worker, Reading(sighting))
        if runs := sighting.runs - reading.sighting.runs:
            reading.run_seconds = (sighting.seconds - reading.sighting.seconds) / runs
        reading.sighting = sighting
        reading.thumbnails = [(port, _thumbnail(port.planes)) for port in sighting.ports if port.planes is not None]
        reading.due = monotonic() + max(SECONDS_PER_READING, 10 * (monotonic() - start))
        is_harmless = sighting.memory_bytes <= MEASURED_UNASKED_BYTES and not seam.custom_operators
        is_quick = reading.run_seconds is not None and reading.run_seconds <= MEASURED_UNASKED_SECONDS
        if is_harmless and is_quick and reading.layers is None:
            self._desk.ask(partial(_measure, worker, reading))

    def _draw_worker(self, worker: seam.Inspectable, reading: Reading) -> None:
        column, sighting = self._column, reading.sighting
        _pair(column.heading(), f" {sighting.maker}", f"{sighting.backend} ", theme.TEXT)
        seconds = reading.run_seconds
        _pair(column.row(LINE), "Time of a run", "no run yet" if seconds is None else _milliseconds(seconds))
        _pair(column.row(LINE), "Memory", f"{sighting.memory_bytes / 1e6:,.2f} MB")
        for first in range(0, len(reading.thumbnails), 2):
            row = column.row(THUMBNAIL_HEIGHT + 2 * (LINE + GAP))
            for cell, (port, texture) in zip(cut(row, row.width / 2), reading.thumbnails[first:], strict=False):
                GUI.DrawRect(frame := Rect(cell.x, cell.y, cell.width, THUMBNAIL_HEIGHT), BACKDROP)
                GUI.DrawTexture(frame, texture, ScaleMode.ScaleToFit, alphaBlend=False)
                for line, text in enumerate(_caption(port)):
                    label(Rect(cell.x, frame.yMax + GAP + line * LINE, cell.width, LINE), text, DIM)
        for port in [port for port in sighting.ports if port.planes is None][:LAYERS_SHOWN]:
            _pair(column.row(LINE), *_caption(port))
        title, place = cut(column.row(), -4 * ROW)
        label(title, "Costliest layers")
        if button(place, "Measure"):
            self._desk.ask(partial(_measure, worker, reading))
        if reading.problem:
            column.note(reading.problem)
        total = sum(seconds for _, seconds in reading.layers or ())
        for name, seconds in (reading.layers or [])[:LAYERS_SHOWN]:
            row = column.row(LINE)
            GUI.DrawRect(cut(row, row.width * seconds / (total or 1))[0], theme.CHOSEN, borderRadius=3)
            _pair(row, name, _milliseconds(seconds), theme.TEXT)


def _measure(worker: seam.Inspectable, reading: Reading) -> None:
    try:
        reading.layers, reading.problem = sorted(worker.layer_seconds(), key=lambda layer: -layer[1]), ""
    except Exception as error:  # A custom operator is the user's code.
        reading.layers, reading.problem = [], str(error)


def _pair(rect: Rect, name: str, figure: str, color: Any = DIM) -> None:
    left, right = cut(rect, -min(GUI.CalcSize(figure).x, rect.width * 0.6))
    label(left, name, color)
    label(right, figure, anchor=TextAnchor.MiddleRight)


def _caption(port: seam.Port) -> tuple[str, str]:
    return f"{'In' if port.is_input else 'Out'}: {port.name}", str(port.shape)


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.2f} ms"


def _thumbnail(planes: NDArray[Any]) -> Texture2D:
    """Numbers beyond 0 and 1 are stretched to fit."""
    step = -(-max(planes.shape) // THUMBNAIL_PIXELS)
    colors = np.nan_to_num(planes[::step, ::step, :3].astype(float), posinf=0, neginf=0)
    low, high = min(colors.min(), 0), max(colors.max(), 1)
    pixels = np.full((*colors.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = np.rint(255 * (colors - low) / (high - low))
    texture = Texture2D(pixels.shape[1], pixels.shape[0])
    texture.SetPixelData(pixels)
    return texture
