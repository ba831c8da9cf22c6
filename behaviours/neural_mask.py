from behaviours._neural.backdrop import Backdrop
from behaviours._neural.base import Defer, NeuralBehaviour
from behaviours._neural.canvas import Canvas
from behaviours._neural.checks import check_range, output_named
from behaviours._neural.picture_output import Finisher, extremes, planes_of
from behaviours._neural.scores import Activation
from engine import Color, MonoBehaviour, RenderTexture, RenderTextureFormat, Texture
from sentis import DataType, Functional, FunctionalTensor, Model, TextureConverter, TextureTransform

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.

OVERSHOOT = 0.1
"""How far outside 0..1 a model's own resizing may take its probabilities."""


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
    """Auto applies a sigmoid to one channel or a softmax to several, unless all lie from 0 to 1 already."""
    outputRange: tuple[float, float] = (0, 1)

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        check_range("outputRange", self.outputRange)
        for field, amount in (("blur", self.blur), ("softness", self.softness)):
            if amount < 0:
                raise ValueError(f"{field} is 0 or more, not {amount}.")
        self._output_name = output_named(model, self.outputName)
        self._finisher, self._mask, self._backdrop = Finisher(_mask), Canvas(RenderTextureFormat.RFloat), Backdrop()
        for part in (self._finisher, self._mask, self._backdrop):
            on_disable(part.close)

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        width, height = self._feed.run(source)
        output = self._worker.PeekOutput(self._output_name)
        layout, channels = planes_of(output, self._feed.input.layout, width / height)
        settings = (channels, self.maskChannel, self.activation, *self.outputRange)
        plane = self._finisher.run(output, layout, self._worker.backendType, *settings)
        mask = self._mask.sized(source.width, source.height)
        TextureConverter.RenderToTexture(plane, mask, TextureTransform().SetFit(self._feed.fields.fit))
        self._backdrop.set_mask(mask, self.threshold, self.softness, self.invert)
        self._backdrop.draw(source, destination, self.backgroundColor, self.backgroundTexture, self.blur)


def _mask(
    planes: FunctionalTensor, channels: int, chosen: int | None, activation: Activation, low: float, high: float
) -> FunctionalTensor:
    if planes.dataType is not DataType.Float and channels == 1 and (low, high) == (0, 1):
        return (planes > 0 if chosen is None else planes.Equals(chosen)).Float()
    if chosen is None and channels <= 2:
        chosen = channels - 1  # Of two, the first is the background.
    if chosen is None or not 0 <= chosen < channels:
        raise ValueError(f"The model's output has {channels} channel(s). Set maskChannel, from 0 to {channels - 1}.")
    planes = (planes.Float() - low) / (high - low)
    plane = planes[:, chosen : chosen + 1]
    if activation == "None":
        return plane
    is_sigmoid = activation == "Sigmoid" or (activation == "Auto" and channels == 1)
    chances = plane.Sigmoid() if is_sigmoid else planes.Softmax(1)[:, chosen : chosen + 1]
    if activation != "Auto":
        return chances
    least, most = extremes(planes)
    return Functional.Where((least < -OVERSHOOT) | (most > 1 + OVERSHOOT), chances, plane)
