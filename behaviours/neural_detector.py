import math
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from behaviours._neural.anchored import ANCHORED
from behaviours._neural.boxes import BoxFormat, BoxReader, BoxUnits, four_corners
from behaviours._neural.candidates import Boxes as Boxes
from behaviours._neural.candidates import Candidates, candidates_in
from behaviours._neural.checks import output_named
from behaviours._neural.decoder import Decoder, OutputFields
from behaviours._neural.detector_outputs import TENSORFLOW_BOXES, refusal
from behaviours._neural.heads import Format
from behaviours._neural.labels import name_of
from behaviours._neural.overlaps import without_overlaps
from behaviours._neural.reader import NeuralReader, Sizes
from behaviours._neural.results import Detection as Detection
from behaviours._neural.results import draw_detections, draw_key_points
from behaviours._neural.scores import Array
from engine import MonoBehaviour, Rect, Vector2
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
    showKeyPoints: bool = False

    format: Format = "Auto"
    boxFormat: BoxFormat = "Auto"
    boxUnits: BoxUnits = "Auto"
    backgroundClass: Literal["Auto"] | int | None = "Auto"
    """The class that means no object. -1 is the last."""
    classCount: int | None = None
    """How many class scores a row has, where key points or mask coefficients follow them."""
    keyPointShape: tuple[int, int] | None = None
    """How many key points end a row, and whether each has 2 numbers or 3. By default as the metadata says."""
    oriented: bool | None = None
    """Whether each row ends with its box's angle in radians. By default as the metadata says."""
    boxesOutput: str | None = None
    """Where scores and boxes come apart, outputName names the scores and this the boxes."""
    classesOutput: str | None = None

    _set_up_fields = ("labels", "boxFormat", "boxUnits", *OutputFields._fields)
    _detections: tuple[Detection, ...] = ()
    _picture_size = (1, 1)

    @property
    def detections(self) -> tuple[Detection, ...]:
        """The latest boxes, best first. Empty until the first results, and while it is disabled."""
        return self._detections

    @property
    def pictureSize(self) -> tuple[int, int]:
        """The width and height of the picture that `detections` are from. After a resize it lags as they do."""
        return self._picture_size

    def Decode(self, outputs: dict[str, Array], inputSize: tuple[int, int]) -> Boxes | None:
        """A subclass reads a head of its own here, from the outputs by name. None leaves them to `format`."""
        return None

    def _check_fields(self) -> None:
        for field, share in (("threshold", self.threshold), ("iouThreshold", self.iouThreshold)):
            if not 0 <= share <= 1:
                raise ValueError(f"{field} is from 0 to 1, not {share}.")
        for field, count in (("maxDetections", self.maxDetections), ("classCount", self.classCount)):
            if count is not None and count < 1:
                raise ValueError(f"{field} is 1 or more, not {count}.")

    def _choose_outputs(self, model: Model) -> Iterable[str]:
        for field in ("outputName", "boxesOutput", "classesOutput"):
            if name := getattr(self, field):
                output_named(model, name, field)
        fields = OutputFields(*(getattr(self, field) for field in OutputFields._fields))
        metadata, names = model.metadata.MetadataProps, [each.name for each in model.outputs]
        self._decoder = Decoder(fields, self._labels, metadata, self._feed.input.batch)
        has_tensorflows_boxes = any(name.startswith(TENSORFLOW_BOXES) for name in names)
        may_be_y_first = (has_tensorflows_boxes or self._feed.seems_from_tensorflow(model)) and "task" not in metadata
        form = "Centers" if self.boxFormat == "Auto" and self._decoder.is_oriented else self.boxFormat
        self._boxes = BoxReader(form, self.boxUnits, may_be_y_first=may_be_y_first)
        return names

    def _take_results(self, outputs: dict[str, Array], sizes: Sizes) -> str:
        self._detections, self._picture_size = (), sizes.picture
        decoded = self.Decode(outputs, sizes.tensor)
        if decoded is None:
            decoded = self._from_anchors(outputs, sizes.tensor)
        if decoded is None:
            found, reader = self._decoder.read(outputs, sizes.tensor, self.threshold), self._boxes
        else:
            found, reader = candidates_in(decoded), BoxReader("Centers", "Pixels", may_be_y_first=False)
        if found is not None:
            self._detections = tuple(self._best_of(found, reader, sizes))
        return ", ".join(map(_described, self._detections)) or "nothing"

    def _from_anchors(self, outputs: dict[str, Array], size: tuple[int, int]) -> Boxes | None:
        for name, (head, expected) in ANCHORED.items():
            if self.format in (name, "Auto") and (decoded := head(outputs, size)) is not None:
                return decoded
            if self.format == name:
                raise refusal(outputs, f"{name} gives {expected}. Check format, and that inputSize is the model's.")
        return None

    def _best_of(self, found: Candidates, reader: BoxReader, sizes: Sizes) -> Iterator[Detection]:
        def in_picture(points: Array) -> Array:
            return np.asarray(self._feed.encoding().MapToTexture(points, sizes.picture, sizes.tensor))

        names = self._labels.of(found.class_count, found.background)
        rows = np.flatnonzero((found.scores >= self.threshold) & np.isfinite(found.boxes).all(1))
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        boxes = reader.corners(found.boxes, rows, sizes.tensor, found.box_format, are_results=found.class_count is None)
        corners = in_picture(four_corners(boxes, None if found.angles is None else found.angles[rows]))
        low, high = corners.min(1).clip(0, sizes.picture), corners.max(1).clip(0, sizes.picture)
        shown = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1) & (high > low).all(1))
        most_overlap, turned = 1 if found.are_final else self.iouThreshold, found.angles is not None
        kept = without_overlaps(
            corners[shown], found.classes[rows[shown]], most_overlap, self.maxDetections, turned=turned
        )
        for place in shown[kept]:
            row, (across, down) = rows[place], corners[place, 1] - corners[place, 0]
            points = np.empty((0, 2)) if found.key_points is None else found.key_points[row]
            yield Detection(
                name_of(index := int(found.classes[row]), names),
                index,
                float(found.scores[row]),
                Rect.MinMaxRect(*low[place].tolist(), *high[place].tolist()),
                _vectors(corners[place]),
                math.degrees(math.atan2(down, across)),
                _vectors(in_picture(points[:, :2] * reader.unit(sizes.tensor))),
                tuple(points[:, 2].tolist()) if points.shape[1] == 3 else (1.0,) * len(points),
            )

    def _forget_results(self) -> None:
        self._detections = ()

    def _draw_results(self, view: Rect) -> None:
        draw_detections(self._detections, self._picture_size, view)
        if self.showKeyPoints:
            draw_key_points(self._detections, self._picture_size, view)


def _vectors(points: Array) -> tuple[Vector2, ...]:
    return tuple(Vector2(x, y) for x, y in points.tolist())


def _described(detection: Detection) -> str:
    return f"{detection.label} {detection.score:.2f} at {[round(part) for part in detection.rect]}"
