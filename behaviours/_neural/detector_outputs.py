"""Reads the forms in which detectors give their boxes."""

import dataclasses
import math
from typing import Literal, NamedTuple

import numpy as np

from .boxes import BoxFormat, are_corners
from .scores import Activation, Array, activated, are_chances, are_distributions

Format = Literal["Auto", "ScoresAndBoxes", "YOLOv5", "YOLOv8", "YOLOX", "EndToEnd"]
STRIDE_SETS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
ANCHORS_IN_A_CELL = 3
ENOUGH_ROWS = 20
"""With fewer, a class that wins most of them is no sign of a background."""
TENSORFLOW_BOXES = ("detection_boxes", "TFLite_Detection_PostProcess")
"""How the names of the outputs begin in which TensorFlow's detectors put y before x."""
ROW_FORMS = (
    "YOLOv5 (box, objectness, class scores), YOLOv8 (box, class scores), YOLOX (as YOLOv5, with the grid not "
    "decoded) or EndToEnd (box, score, class)"
)


class Candidates(NamedTuple):
    """A row for each box, with its best class."""

    boxes: Array
    scores: Array
    classes: Array
    class_count: int | None = None
    background: int | None = None
    box_format: BoxFormat | None = None
    """None where the form does not say."""
    are_final: bool = False
    """Whether the model has removed overlaps itself."""


@dataclasses.dataclass
class Decoder:
    """Once the format is worked out, it holds for later frames."""

    format: Format
    activation: Activation
    background: Literal["Auto"] | int | None
    label_count: int
    main_name: str | None
    boxes_name: str | None
    classes_name: str | None
    is_doubtful: bool = dataclasses.field(default=False, init=False)
    """The format was guessed from a row's length alone, which does not tell corners from centres."""

    def read(self, outputs: dict[str, Array], size: tuple[int, int]) -> Candidates:
        """`size` is the width and height of the model's input."""
        is_split = self.boxes_name is not None or (len(outputs) > 1 and self.main_name is None)
        if self.format == "ScoresAndBoxes" or (self.format == "Auto" and is_split):
            return self._read_split(outputs)
        if self.main_name is None and len(outputs) > 1:
            raise _refusal(outputs, f"Set outputName to the one that holds the {self.format} rows.")
        name = self.main_name or next(iter(outputs))
        return self._read_rows(outputs[name], size, {name: outputs[name]})

    def _read_rows(self, output: Array, size: tuple[int, int], seen: dict[str, Array]) -> Candidates:
        rows = _table(output)
        if rows.ndim != 2:
            raise _refusal(seen, f"That is no table of boxes. The formats with one output are {ROW_FORMS}.")
        grids = {_cell_count(size, strides): strides for strides in STRIDE_SETS}
        row_counts = {*grids, *(ANCHORS_IN_A_CELL * count for count in grids)}
        rows, was_turned = self._upright(rows, row_counts)
        form = self.format if self.format != "Auto" else self._guess(rows, was_turned, set(grids), seen)
        first_class = 4 if form == "YOLOv8" else 5
        if rows.shape[1] <= first_class or (form == "EndToEnd" and not _are_final_rows(rows)):
            raise _refusal(seen, f"Those are not {form} rows. Set format to {ROW_FORMS}.")
        if form == "YOLOX" and len(rows) not in grids:
            raise _refusal(seen, f"A YOLOX grid at {size[0]}x{size[1]} has {next(iter(grids))} rows. Change format.")
        if self.format == "Auto":
            self.format, self.is_doubtful = form, len(rows) not in row_counts
        if form == "EndToEnd":
            scores = self._chances(rows[:, 4:5])[:, 0]
            return Candidates(rows[:, :4], scores, rows[:, 5].astype(int), box_format="Corners", are_final=True)
        boxes = _off_grid(rows[:, :4], size, grids[len(rows)]) if form == "YOLOX" else rows[:, :4]
        background = None if self.background == "Auto" else self.background
        best = _best(boxes, self._chances(rows[:, first_class:]), background)
        objectness = 1 if form == "YOLOv8" else self._chances(rows[:, 4:5], is_objectness=True)[:, 0]
        return best._replace(scores=best.scores * objectness, box_format=None if self.is_doubtful else "Centers")

    def _upright(self, rows: Array, box_counts: set[int]) -> tuple[Array, bool]:
        """With a row for each box, and whether that took turning it."""

        def likelihood(count: int, length: int) -> tuple[int, ...]:
            fits_labels = self.label_count > 0 and length - self.label_count in (4, 5)
            return length > 4, count in box_counts, fits_labels, length == 6, count

        is_final = self.format in ("Auto", "EndToEnd") and _are_final_rows(rows)
        is_turned = not is_final and likelihood(*rows.shape[::-1]) > likelihood(*rows.shape)
        return (rows.T if is_turned else rows), is_turned

    def _guess(self, rows: Array, was_turned: bool, cell_counts: set[int], seen: dict[str, Array]) -> Format:
        count, length = rows.shape
        if _are_final_rows(rows) and are_corners(rows[:, :4]):
            return "EndToEnd"
        if count in cell_counts and (rows[:, 2:4] < 0).any():
            return "YOLOX"  # Only the logarithm of a size can be negative.
        if count / ANCHORS_IN_A_CELL in cell_counts and length != self.label_count + 4:
            return "YOLOv5"
        if length in (5, self.label_count + 4):
            return "YOLOv8"
        if self.label_count and length == self.label_count + 5 and rows[:, :2].max(initial=0) > 8:
            return "YOLOv5"  # Its centres are pixels, so they are no offsets in a YOLOX grid.
        if count in cell_counts and was_turned and length != self.label_count + 5:
            return "YOLOv8"
        raise _refusal(seen, f"The shape does not say what a row holds. Set format to {ROW_FORMS}.")

    def _read_split(self, outputs: dict[str, Array]) -> Candidates:
        named = {self.main_name, self.boxes_name, self.classes_name}
        free = {name: array for name, array in outputs.items() if name not in named}
        ending_in_four = [name for name, array in free.items() if array.ndim > 1 and array.shape[-1] == 4]
        with_fours = ending_in_four or [name for name, array in free.items() if array.shape[-2:-1] == (4,)]
        boxes_name = self.boxes_name or _only(with_fours, "box", outputs, "boxesOutput", "boxes")
        boxes = _table(outputs[boxes_name])
        if boxes.ndim != 2 or 4 not in boxes.shape:
            raise _refusal(outputs, f"{boxes_name!r} lacks four numbers for each box. Set boxesOutput to another.")
        boxes = boxes if boxes.shape[1] == 4 else boxes.T
        tables = {name: _beside(array, len(boxes)) for name, array in outputs.items() if name != boxes_name}
        fitting = {name: table for name, table in tables.items() if table is not None}
        ids = [
            name for name in fitting if name in free and fitting[name].shape[1] == 1 and _holds_ids(name, free[name])
        ]
        others = [name for name in fitting if name in free and name not in ids]
        scores_name = self.main_name or _only(others, "score", outputs, "outputName", "scores")
        classes_name = self.classes_name or (_only(ids, "class", outputs, "classesOutput", "classes") if ids else None)
        for name, field in ((scores_name, "outputName"), (classes_name, "classesOutput")):
            if name is not None and name not in fitting:
                raise _refusal(outputs, f"{name!r} lacks a row for each box. Set {field} to another.")
        scores = self._chances(fitting[scores_name])
        if classes_name is not None:
            found = Candidates(boxes, scores.max(1), fitting[classes_name][:, 0].astype(int), are_final=True)
        else:
            found = _best(boxes, scores, _background_of(scores) if self.background == "Auto" else self.background)
        return found._replace(box_format="CornersYX" if boxes_name.startswith(TENSORFLOW_BOXES) else None)

    def _chances(self, scores: Array, *, is_objectness: bool = False) -> Array:
        if self.activation == "Auto" and not are_chances(scores):
            raise ValueError(
                f"The model's scores run from {np.nanmin(scores):.3g} to {np.nanmax(scores):.3g}, not from 0 to 1. If "
                "they are logits, set activation to Sigmoid or Softmax. Otherwise check format."
            )
        return activated(scores, "Sigmoid" if is_objectness and self.activation == "Softmax" else self.activation)


def _refusal(outputs: dict[str, Array], advice: str) -> ValueError:
    shapes = ", ".join(f"{name!r} {list(array.shape)}" for name, array in outputs.items())
    return ValueError(f"Boxes cannot be read from the model's {shapes}. {advice}")


def _only(names: list[str], hint: str, outputs: dict[str, Array], field: str, what: str) -> str:
    chosen = names if len(names) == 1 else [name for name in names if hint in name.lower()]
    if len(chosen) != 1:
        raise _refusal(
            outputs,
            f"Set {field} to the output that holds all the {what}. A model that splits them by scale, or gives "
            "offsets from anchors, needs a behaviour of your own.",
        )
    return chosen[0]


def _table(output: Array) -> Array:
    """Without the batch axis, and without a spare axis of 1 where there is still one too many."""
    table = output[0] if output.ndim > 2 else output
    return table.squeeze(table.shape.index(1)) if table.ndim == 3 and 1 in table.shape else table


def _beside(output: Array, count: int) -> Array | None:
    """As a table with `count` rows, if it is one."""
    table = _table(output)
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or count not in table.shape:
        return None
    return table if len(table) == count else table.T


def _holds_ids(name: str, output: Array) -> bool:
    """TensorFlow's class numbers are floats, and its count of boxes is no class."""
    words = name.lower()
    is_named_so = ("class" in words or "label" in words) and "score" not in words and not (output % 1).any()
    return is_named_so or (output.dtype.kind != "f" and "num" not in words)


def _are_final_rows(rows: Array) -> bool:
    return rows.shape[1] == 6 and not (rows[:, 5] % 1).any()


def _cell_count(size: tuple[int, int], strides: tuple[int, ...]) -> int:
    return sum(math.ceil(size[0] / stride) * math.ceil(size[1] / stride) for stride in strides)


def _off_grid(offsets: Array, size: tuple[int, int], strides: tuple[int, ...]) -> Array:
    cells = [np.mgrid[: math.ceil(size[1] / step), : math.ceil(size[0] / step)].reshape(2, -1).T for step in strides]
    steps = np.repeat(strides, [len(each) for each in cells])[:, None]
    centers, sizes = offsets[:, :2] + np.vstack(cells)[:, ::-1], np.exp(offsets[:, 2:].clip(max=20))
    return np.hstack([centers * steps, sizes * steps])


def _background_of(scores: Array) -> int | None:
    """A softmax needs a class for "nothing", which is the first or the last and wins most rows."""
    if scores.shape[1] == 1 or not len(scores) or not are_distributions(scores):
        return None
    for column in (0, scores.shape[1] - 1):
        if len(scores) >= ENOUGH_ROWS and scores[:, column].mean() > 0.5:
            return column
    raise ValueError("Each box's scores add up to 1, so one may mean no object. Set backgroundClass to it, or to null.")


def _best(boxes: Array, scores: Array, background: int | None) -> Candidates:
    count = scores.shape[1]
    if background is not None:
        if not -count <= background < count:
            raise ValueError(f"backgroundClass is {background}, but the model's classes are 0 to {count - 1}.")
        background %= count
        scores = np.where(np.arange(count) == background, -np.inf, scores)
    return Candidates(boxes, scores.max(1), scores.argmax(1), count, background)
