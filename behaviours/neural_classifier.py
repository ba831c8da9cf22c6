from collections.abc import Iterable

import numpy as np

from behaviours._neural.checks import output_named
from behaviours._neural.labels import name_of
from behaviours._neural.origins import CHANCES, CHOICES, WEIGHTED_SUMS, origin_of
from behaviours._neural.reader import NeuralReader, Sizes
from behaviours._neural.results import Prediction as Prediction
from behaviours._neural.results import draw_predictions, panel_height
from behaviours._neural.scores import Array, activated, are_chances, are_distributions
from engine import MonoBehaviour, Rect
from sentis import Model, TextureFit

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.


class NeuralClassifier(NeuralReader, MonoBehaviour):
    """Ranks the classes that a model sees in the camera's picture."""

    topCount: int = 5
    fit: TextureFit = TextureFit.Crop

    _set_up_fields = ("labels",)
    _predictions: tuple[Prediction, ...] = ()

    @property
    def predictions(self) -> tuple[Prediction, ...]:
        """The latest top classes, best first. Empty until the first results, and while it is disabled."""
        return self._predictions

    def _check_fields(self) -> None:
        if self.topCount < 1:
            raise ValueError(f"topCount is 1 or more, not {self.topCount}.")

    def _choose_outputs(self, model: Model) -> Iterable[str]:
        self._gives_logits = False
        name = output_named(model, self.outputName)
        self._origin = origin_of(model, name)
        if self._origin in ("TopK", *CHOICES):
            raise ValueError(
                f"The output {name!r} comes from {self._origin}, so it is not a score for each class. Set outputName "
                "to one that is, or export the model without that step."
            )
        return [name]

    def _take_results(self, outputs: dict[str, Array], sizes: Sizes) -> str:
        ((name, output),) = outputs.items()
        scores = self._scores(name, output)
        names = self._labels.of(len(scores))
        best = np.argsort(-scores, kind="stable")[: self.topCount].tolist()
        self._predictions = tuple(Prediction(name_of(index, names), index, float(scores[index])) for index in best)
        return ", ".join(f"{each.label} {each.score:.2f}" for each in self._predictions)

    def _scores(self, name: str, output: Array) -> Array:
        scores = np.atleast_1d((output[0] if self._feed.input.batch > 1 else output).squeeze())
        if scores.ndim > 1 or not scores.size or (scores.size == 1 and scores.dtype.kind != "f"):
            raise ValueError(
                f"The output {name!r} is {output.dtype} {list(output.shape)}, not a score for each class. Set "
                "outputName to another, or use NeuralDetector for boxes and NeuralEffect or NeuralMask for a picture."
            )
        if np.isnan(scores).any():
            raise ValueError(f"The output {name!r} holds NaN. Check inputRange, mean and std.")
        if self.activation != "Auto":
            return activated(scores, self.activation)
        if scores.size == 1 and self._origin not in CHANCES:
            raise ValueError("The model gives one score. Set activation to Sigmoid if that is a logit, or to None.")
        # Logits may all lie from 0 to 1 on one frame by chance. Whole numbers are quantised, on an unknown scale.
        self._gives_logits |= scores.dtype.kind == "f" and self._are_logits(scores)
        return activated(scores, "Softmax") if self._gives_logits else scores

    def _are_logits(self, scores: Array) -> bool:
        # Probabilities, which may be percentages or bytes, add up to their whole.
        is_shared_out = scores.min() >= 0 and any(are_distributions(scores / whole) for whole in (1, 100, 255))
        if self._origin in CHANCES or is_shared_out:
            return False
        return self._origin in WEIGHTED_SUMS or not are_chances(scores)

    def _forget_results(self) -> None:
        self._predictions = ()

    def _draw_results(self, view: Rect) -> None:
        classifiers = self.gameObject.GetComponents(NeuralClassifier)
        above = sum(
            panel_height(each.predictions) for each in classifiers[: classifiers.index(self)] if each.showResults
        )
        draw_predictions(self._predictions, Rect(view.x, view.y + above, view.width, view.height - above))
