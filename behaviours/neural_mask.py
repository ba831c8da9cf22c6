from typing import Any

from behaviours._neural.backdrop import Backdrop
from behaviours._neural.base import Defer, NeuralBehaviour
from behaviours._neural.canvas import Canvas
from behaviours._neural.checks import check_range, output_named
from behaviours._neural.mask_scale import RANGES, MaskScale
from behaviours._neural.origins import origin_of
from behaviours._neural.picture_output import Finisher, extremes, planes_of
from behaviours._neural.scores import Activation
from engine import Color, MonoBehaviour, RenderTexture, RenderTextureFormat, Texture
from sentis import (
    DataType,
    Functional,
    FunctionalTensor,
    Model,
    Tensor,
    TensorLayout,
    TextureConverter,
    TextureTransform,
)

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.


class NeuralMask(NeuralBehaviour, MonoBehaviour):
    """Keeps what a segmentation model finds in the camera's picture, and replaces the rest."""

    backgroundColor: Color = Color(0, 177 / 255, 64 / 255)
    backgroundTexture: Texture | None = None
    """A picture or video, cropped to fill the frame, in place of the colour or the blur."""
    blur: float = 0.0
    """Above 0, the background is the picture itself under a Gaussian blur, whose deviation is this many pixels."""
    threshold: float = 0.5
    softness: float = 0.3
    """The width of the band around the threshold in which the two blend."""
    invert: bool = False
    maskChannel: int | None = None
    """The output channel that is the mask, or the class to keep where the model gives class numbers."""
    activation: Activation = "Auto"
    """Auto applies a sigmoid to one channel of logits, or a softmax to several."""
    outputRange: tuple[float, float] = (0, 1)

    def _check_fields(self) -> None:
        check_range("outputRange", self.outputRange)
        for field, amount in (("blur", self.blur), ("softness", self.softness)):
            if amount < 0:
                raise ValueError(f"{field} is 0 or more, not {amount}.")

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        self._output_name = output_named(model, self.outputName)
        self._finisher, self._mask, self._backdrop = Finisher(_mask), Canvas(RenderTextureFormat.RFloat), Backdrop()
        self._origin, self._extremes = origin_of(model, self._output_name), Finisher(_extremes)
        self._scale: MaskScale | None = None
        for part in (self._finisher, self._extremes, self._mask, self._backdrop):
            on_disable(part.close)

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        width, height = self._feed.run(source)
        output = self._worker.PeekOutput(self._output_name)
        layout, channels = planes_of(output, self._feed.input.layout, width / height)
        settings = self._reading(output, layout, channels)
        plane = self._finisher.run(output, layout, self._worker.backendType, *settings)
        mask = self._mask.sized(source.width, source.height)
        TextureConverter.RenderToTexture(plane, mask, TextureTransform().SetFit(self._feed.fields.fit))
        self._backdrop.set_mask(mask, self.threshold, self.softness, self.invert)
        self._backdrop.draw(source, destination, self.backgroundColor, self.backgroundTexture, self.blur)

    def _reading(
        self, output: Tensor[Any], layout: TensorLayout, channels: int
    ) -> tuple[int | None, Activation | None, float, float]:
        """The channel, the activation and the range. Class numbers have no activation, and a class for a channel."""
        chosen, activation, (low, high) = self.maskChannel, self.activation, self.outputRange
        is_whole, has_range = output.dataType is not DataType.Float, (low, high) != (0, 1)
        if channels == 1 and not has_range and chosen is not None and (is_whole or chosen > 0):
            return chosen, None, low, high
        chosen = channels - 1 if chosen is None and channels <= 2 else chosen  # Of two, the first is the background.
        if chosen is None or not 0 <= chosen < channels:
            raise ValueError(
                f"The model's output has {channels} channel(s). Set maskChannel, from 0 to {channels - 1}."
            )
        if activation == "Softmax" and channels == 1:
            raise ValueError("A softmax of the model's only channel is always 1. Set activation to Sigmoid.")
        if activation != "Auto" or has_range:
            return chosen, "None" if activation == "Auto" else activation, low, high

        self._scale = self._scale or MaskScale(self._origin, is_whole=is_whole, channels=channels)
        scale = self._scale.of(lambda: self._extremes.run(output, layout, self._worker.backendType).DownloadToArray())
        if scale == "Logits":
            return chosen, "Sigmoid" if channels == 1 else "Softmax", 0, 1
        return (None, None, 0, 1) if scale == "Classes" else (chosen, "None", *RANGES[scale])


def _extremes(planes: FunctionalTensor) -> FunctionalTensor:
    return Functional.Stack(extremes(planes.Float()), 0)


def _mask(
    planes: FunctionalTensor, chosen: int | None, activation: Activation | None, low: float, high: float
) -> FunctionalTensor:
    if activation is None or chosen is None:
        return (planes > 0 if chosen is None else planes.Equals(chosen)).Float()
    planes = (planes.Float() - low) / (high - low)
    plane = (planes.Softmax(1) if activation == "Softmax" else planes)[:, chosen : chosen + 1]
    return plane.Sigmoid() if activation == "Sigmoid" else plane
