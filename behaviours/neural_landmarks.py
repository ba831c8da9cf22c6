from itertools import count
from typing import Any, NamedTuple

import numpy as np

from behaviours._neural.base import Defer
from behaviours._neural.crops import Crop as Crop
from behaviours._neural.crops import Subject, framing_of
from behaviours._neural.landmark_outputs import LandmarkFields, LandmarkReader, PointFormat
from behaviours._neural.overlay import NeuralOverlay
from behaviours._neural.results import Detection, draw_landmarks
from behaviours._neural.scores import Array
from behaviours._neural.tracks import Move, Steadier, Track, content_area, continued, is_twin
from behaviours.neural_detector import NeuralDetector
from engine import Camera, Color, Graphics, MonoBehaviour, Rect, RenderTexture, Time
from sentis import Model, Tensor, TextureFilter, TextureTransform

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.


class Landmarks(NamedTuple):
    """The points of one face, hand or body."""

    id: int
    """It stays the same for as long as the subject is followed."""
    score: float
    points: Array
    """Rows of x, y and z in the pixels of the camera's picture, from the top left. A larger z is further away."""
    visibility: Array
    """For each point, from 0 to 1. It is 1 where the model gives none."""
    crop: Crop
    """What the model saw."""
    detection: Detection
    """The detector's latest of this subject."""


class _Run(NamedTuple):
    track: Track
    transform: TextureTransform
    outputs: dict[str, Tensor[Any]]


class NeuralLandmarks(NeuralOverlay, MonoBehaviour):
    """Finds the points of each face, hand or body that the NeuralDetector beside it has boxed."""

    maxSubjects: int = 4
    """The model runs once for each."""
    threshold: float = 0.5
    """The least score with which a subject counts as there."""
    smoothing: float = 0.3
    """Over about so many seconds a point at rest is averaged. One that moves keeps up."""
    subject: Subject = "Auto"
    """How a crop is framed and turned upright. Auto goes by the number of the detector's key points."""
    cropScale: float | None = None
    """How many times larger a crop is than its box. By default as the subject's models are trained."""
    inputFilter: TextureFilter = TextureFilter.Average
    letterboxColor: Color = Color.black

    scoreOutput: str | None = None
    pointCount: int | None = None
    pointFormat: PointFormat = "Auto"
    """The order of a point's numbers. A third is its depth, unless this says Score."""
    outputRange: tuple[float, float] | None = None
    """What the model gives for the edges of its input, if that is neither pixels nor 0 and 1."""

    _set_up_fields = LandmarkFields._fields
    _landmarks: tuple[Landmarks, ...] = ()

    @property
    def landmarks(self) -> tuple[Landmarks, ...]:
        """The latest, with the longest followed first. Empty until the first results, and while it is disabled."""
        return self._landmarks

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        if not self._feed.has_fixed_size:
            raise ValueError("A crop needs a size of its own. Set inputSize to the model's, such as [192, 192].")
        self._detector = self._detector_before()
        fields = LandmarkFields(*(getattr(self, name) for name in LandmarkFields._fields))
        self._reader = LandmarkReader(model, fields, may_be_y_first=self._feed.seems_from_tensorflow(model))
        self._tracks: list[Track] = []
        self._awaited: list[_Run] = []
        self._numbers, self._picture_size, self._time, self._logged = count(1), (1, 1), 0.0, None
        self._area = Rect(0, 0, 1, 1)
        on_disable(self._forget)

    def _check_fields(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold is from 0 to 1, not {self.threshold}.")
        if self.maxSubjects < 1:
            raise ValueError(f"maxSubjects is 1 or more, not {self.maxSubjects}.")
        if not self.smoothing >= 0:
            raise ValueError(f"smoothing is 0 or more seconds, not {self.smoothing}.")
        if self.cropScale is not None and not self.cropScale > 0:
            raise ValueError(f"cropScale is above 0, such as 1.5, not {self.cropScale}.")

    def _detector_before(self) -> NeuralDetector:
        beside = self.gameObject.GetComponents(MonoBehaviour)
        detectors = [each for each in beside[: beside.index(self)] if isinstance(each, NeuralDetector)]
        if not detectors:
            raise ValueError("NeuralLandmarks looks where a NeuralDetector finds something. Put one before it.")
        return detectors[-1]

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        Graphics.Blit(source, destination)
        self._collect()
        if self._awaited:
            return
        self._follow_resize((source.width, source.height))
        detections = self._detector.detections
        if not detections or self._detector.pictureSize == self._picture_size:  # Others are from before a resize.
            self._tracks = continued(self._tracks, [*map(self._track_of, detections)], self.maxSubjects)
        self._time = Time.unscaledTime
        for track in self._tracks:
            transform = self._feed.encoding().SetSourceRect(track.crop.rect, angle=track.crop.angle)
            self._feed.run(source, transform)
            outputs = {name: self._worker.TakeOutputOwnership(name) for name in self._reader.names}
            self._awaited.append(_Run(track, transform, outputs))
            for output in outputs.values():
                output.ReadbackRequest()
        if not self._tracks:
            self._publish([])
        self._collect()  # Under a fixed clock polling waits, so there each frame shows its own results.

    def _follow_resize(self, size: tuple[int, int]) -> None:
        move = Move(self._area, content_area(self.GetComponent(Camera)))
        if size != self._picture_size:
            for track in self._tracks:
                track.crop, track.steadier = move.crop(track.crop), Steadier()
            self._landmarks = tuple(
                each._replace(points=move.points(each.points), crop=move.crop(each.crop)) for each in self._landmarks
            )
        self._picture_size, self._area = size, move.new

    def _track_of(self, detection: Detection) -> Track:
        framing = framing_of(self.subject, detection)
        tight = framing.around_detection(detection, np.array([tuple(point) for point in detection.keyPoints]))
        return Track(detection, framing, self._framed(tight, framing.scale))

    def _framed(self, tight: Crop, usual_scale: float) -> Crop:
        width, height = self._feed.size
        return tight.widened(self.cropScale or usual_scale, width / height)

    def _collect(self) -> None:
        runs = self._awaited
        if not runs or not all(output.IsReadbackRequestDone() for run in runs for output in run.outputs.values()):
            return
        self._tracks, found = [], []
        try:
            for run in runs:
                if landmarks := self._read(run):
                    self._tracks.append(run.track)
                    found.append(landmarks)
        finally:
            self._drop_runs()
        self._publish(found)

    def _read(self, run: _Run) -> Landmarks | None:
        """Moves the run's track on. None if its subject is gone."""
        track, crop, size = run.track, run.track.crop, self._feed.size
        first = 0 if self._feed.input.batch > 1 else ...
        reading = self._reader.read({name: each.DownloadToArray()[first] for name, each in run.outputs.items()}, size)
        if not np.isfinite(reading.points).all() or not (reading.score is None or reading.score >= self.threshold):
            return None
        places = run.transform.MapToTexture(reading.points[:, :2], self._picture_size, size)
        # With no score, nothing would say that the subject has left a crop that follows its own points.
        if reading.score is not None and (around := track.framing.around_landmarks.get(len(places))):
            track.crop, track.follows_itself = self._framed(around(places), track.framing.scale), True
        if is_twin(track, self._tracks):
            return None
        track.number = track.number or next(self._numbers)
        points = np.column_stack([places, reading.points[:, 2] * crop.size.x / size[0]])
        points = track.steadier.steadied(points, self._time, crop.size.y, self.smoothing)
        score = track.detection.score if reading.score is None else reading.score
        return Landmarks(track.number, score, points, reading.visibility, crop, track.detection)

    def _publish(self, found: list[Landmarks]) -> None:
        self._landmarks = tuple(found)
        self._log(", ".join(map(_described, found)) or "nothing")

    def _drop_runs(self) -> None:
        while self._awaited:
            for output in self._awaited.pop().outputs.values():
                output.Dispose()

    def _forget(self) -> None:
        self._drop_runs()
        self._landmarks = ()

    def _draw_results(self, view: Rect) -> None:
        for each in self._landmarks:
            draw_landmarks(each.points[:, :2], each.visibility, self._picture_size, view)


def _described(found: Landmarks) -> str:
    center = [round(part) for part in found.points[:, :2].mean(0)]
    return f"{found.detection.label} #{found.id} {found.score:.2f} at {center}"
