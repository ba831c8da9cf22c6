from typing import ClassVar, Literal

from behaviours._neural.base import Defer, NeuralBehaviour
from behaviours._neural.checks import check_range, output_named
from behaviours._neural.output_range import confirms_range
from behaviours._neural.picture_output import MOST_CHANNELS, Finisher, extremes, no_picture, planes_of
from engine import Color, MonoBehaviour, RenderTexture
from sentis import Channel, DataType, Functional, FunctionalTensor, Model, TensorLayout, TextureConverter

__stock__ = True  # Messages leave this code's lines out, as they do the engine's.

FIRST_CHECKS, CHECK_PERIOD = 8, 60
"""In frames. Checking the output's range waits for the GPU, so it grows rare while the picture cannot settle it."""


class NeuralEffect(NeuralBehaviour, MonoBehaviour):
    """Passes the camera's picture through a model that gives a picture back. One channel shows as grey."""

    outputRange: Literal["Auto"] | tuple[float, float] | None = None
    """What black and white are in the output. Auto takes each frame's extremes; by default it is as in the input."""

    _finest_step: ClassVar[int] = 1
    _set_up_fields = ("outputRange",)

    def _check_fields(self) -> None:
        check_range("outputRange", self.outputRange)

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        self._output_name = output_named(model, self.outputName or model.outputs[0].name)
        self._is_range_sure, self._frames_drawn = self.outputRange is not None, 0
        self._finisher = Finisher(_drawable)
        on_disable(self._finisher.close)

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        width, height = self._feed.run(source)
        output = self._worker.PeekOutput(self._output_name)
        layout, channels = planes_of(output, self._feed.input.layout, width / height)
        if channels > MOST_CHANNELS:
            raise no_picture(output)
        if not self._is_range_sure and (self._frames_drawn < FIRST_CHECKS or self._frames_drawn % CHECK_PERIOD == 0):
            given, drawn = self._feed.last_input(), output.DownloadToArray()
            self._is_range_sure = confirms_range(given, drawn, *self._feed.black_and_white())
        self._frames_drawn += 1
        stretches = self.outputRange == "Auto"
        if stretches or output.shape.rank != 4 or output.dataType is not DataType.Float:
            output, layout = self._finisher.run(output, layout, self._worker.backendType, stretches), TensorLayout.NCHW
        decoding = self._feed.encoding().SetTensorLayout(layout).SetFillColor(Color.black)
        if self.outputRange is not None:
            decoding.SetValueRange(*(0, 1) if stretches else self.outputRange)
            decoding.SetNormalization(0, 1)
        if channels == 1:
            decoding = decoding.SetBroadcastChannels(True).SetChannelColorMask(Channel.A, True, 1)
        TextureConverter.RenderToTexture(output, destination, decoding)


def _drawable(planes: FunctionalTensor, stretches: bool) -> FunctionalTensor:
    planes = planes.Float()
    if not stretches:
        return planes
    low, high = extremes(planes)
    return (planes - low) / Functional.Max(high - low, 1e-20)
