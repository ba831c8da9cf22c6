from collections.abc import Iterable
from typing import Literal

import numpy as np

from behaviours._neural.boxes import BoxFormat, BoxUnits, as_corners, format_of, without_overlaps
from behaviours._neural.checks import output_named
from behaviours._neural.detector_outputs import Candidates, Decoder, Format
from behaviours._neural.labels import name_of
from behaviours._neural.reader import NeuralReader, Sizes
from behaviours._neural.results import Detection as Detection
from behaviours._neural.results import draw_detections
from behaviours._neural.scores import Array
from engine import MonoBehaviour, Rect
from sentis import Model, TextureFit

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.


class NeuralDetector(NeuralReader, MonoBehaviour):
    """Boxes the objects that a model finds in the camera's picture."""

    threshold: float = 0.5
    """The least score of a box that counts."""
    iouThreshold: float = 0.45
    """Of two boxes of one class whose intersection over union is more than this, the weaker goes."""
    maxDetections: int = 100
    fit: TextureFit = TextureFit.Letterbox

    format: Format = "Auto"
    boxFormat: BoxFormat = "Auto"
    boxUnits: BoxUnits = "Auto"
    backgroundClass: Literal["Auto"] | int | None = "Auto"
    """The class that means no object. -1 is the last."""
    boxesOutput: str | None = None
    """Where scores and boxes come apart, outputName names the scores and this the boxes."""
    classesOutput: str | None = None

    _detections: tuple[Detection, ...] = ()
    _picture_size = (1, 1)

    @property
    def detections(self) -> tuple[Detection, ...]:
        """The latest boxes, best first. Empty until the first results, and while it is disabled."""
        return self._detections

    def _choose_outputs(self, model: Model) -> Iterable[str]:
        for field, share in (("threshold", self.threshold), ("iouThreshold", self.iouThreshold)):
            if not 0 <= share <= 1:
                raise ValueError(f"{field} is from 0 to 1, not {share}.")
        if self.maxDetections < 1:
            raise ValueError(f"maxDetections is 1 or more, not {self.maxDetections}.")
        fields = {"outputName": self.outputName, "boxesOutput": self.boxesOutput, "classesOutput": self.classesOutput}
        names = (name and output_named(model, name, field) for field, name in fields.items())
        self._decoder = Decoder(self.format, self.activation, self.backgroundClass, len(self._labels.names), *names)
        is_one_table = self.outputName and not self.boxesOutput and self.format != "ScoresAndBoxes"
        return [each.name for each in model.outputs if each.name == self.outputName or not is_one_table]

    def _take_results(self, outputs: dict[str, Array], sizes: Sizes) -> str:
        found = self._decoder.read(outputs, sizes.tensor)
        names = self._labels.of(found.class_count, found.background)
        rows, boxes = self._confident(found, sizes)
        most_overlap = 1 if found.are_final else self.iouThreshold
        kept = without_overlaps(boxes, found.classes[rows], most_overlap, self.maxDetections)
        chosen = zip(found.classes[rows[kept]].tolist(), found.scores[rows[kept]].tolist(), boxes[kept], strict=True)
        self._picture_size = sizes.picture
        self._detections = tuple(
            Detection(name_of(index, names), index, score, Rect.MinMaxRect(*box.clip(0, sizes.picture * 2).tolist()))
            for index, score, box in chosen
        )
        return ", ".join(map(_described, self._detections)) or "nothing"

    def _confident(self, found: Candidates, sizes: Sizes) -> tuple[Array, Array]:
        """The rows that count, best first, and their corners in the picture."""
        rows = np.flatnonzero((found.scores >= self.threshold) & np.isfinite(found.boxes).all(1))
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        form = (found.box_format or format_of(found.boxes)) if self.boxFormat == "Auto" else self.boxFormat
        corners = as_corners(found.boxes[rows], form, self.boxUnits, sizes.tensor)
        boxes = self._feed.encoding().MapToTexture(corners, sizes.picture, sizes.tensor)
        inside = boxes.clip(0, sizes.picture * 2)
        shows = (inside[:, 2:] > inside[:, :2]).all(1)
        return rows[shows], boxes[shows]

    def _forget_results(self) -> None:
        self._detections = ()

    def _draw_results(self, view: Rect) -> None:
        draw_detections(self._detections, self._picture_size, view)


def _described(detection: Detection) -> str:
    return f"{detection.label} {detection.score:.2f} at {[round(part) for part in detection.rect]}"
