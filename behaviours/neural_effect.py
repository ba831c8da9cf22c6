import dis
import inspect
from collections.abc import Set
from typing import Any, ClassVar, Literal

from behaviours._neural.base import Defer, NeuralBehaviour
from behaviours._neural.checks import check_range, output_named
from behaviours._neural.feed import InputFields
from behaviours._neural.picture_output import MOST_CHANNELS, Finisher, extremes, no_picture, planes_of
from engine import Color, MonoBehaviour, RenderTexture
from sentis import Channel, DataType, Functional, FunctionalTensor, Model, TensorLayout, TextureConverter

LATER_FIELDS = {*inspect.get_annotations(InputFields), "outputName", "outputRange"}


class NeuralEffect(NeuralBehaviour, MonoBehaviour):
    """Passes the camera's picture through a model that gives a picture back. One channel shows as grey."""

    outputRange: Literal["Auto"] | tuple[float, float] | None = None
    """What black and white are in the output. Auto takes each frame's extremes; by default it is as in the input."""

    _finest_step: ClassVar[int] = 1
    _taken_names: ClassVar[Set[str]] = frozenset()

    def __init_subclass__(cls, **options: Any) -> None:
        """Subclasses are older than most fields, so one that has a `mean`, say, means something else by it."""
        super().__init_subclass__(**options)
        theirs = [kind for kind in cls.__mro__ if kind not in NeuralEffect.__mro__]
        declared = {name for kind in theirs for name in inspect.get_annotations(kind)}
        cls._taken_names = LATER_FIELDS & declared.union(*map(_attributes_of, theirs))
        # What they do not declare is no field, for a scene to set or Instantiate to copy.
        cls.__annotations__ = inspect.get_annotations(cls) | dict.fromkeys(cls._taken_names - declared, ClassVar)

    def _stock_field(self, name: str) -> Any:
        return getattr(NeuralEffect if name in self._taken_names else self, name)

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        self._output_range = self._stock_field("outputRange")
        check_range("outputRange", self._output_range)
        self._output_name = output_named(model, self._stock_field("outputName") or model.outputs[0].name)
        self._finisher = Finisher(_drawable)
        on_disable(self._finisher.close)

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        width, height = self._feed.run(source)
        output = self._worker.PeekOutput(self._output_name)
        layout, channels = planes_of(output, self._feed.input.layout, width / height)
        if channels > MOST_CHANNELS:
            raise no_picture(output)
        stretches = self._output_range == "Auto"
        if stretches or output.shape.rank != 4 or output.dataType is not DataType.Float:
            output, layout = self._finisher.run(output, layout, self._worker.backendType, stretches), TensorLayout.NCHW
        decoding = self._feed.encoding().SetTensorLayout(layout).SetFillColor(Color.black)
        if self._output_range is not None:
            decoding.SetValueRange(*(0, 1) if stretches else self._output_range)
            decoding.SetNormalization(0, 1)
        if channels == 1:
            decoding = decoding.SetBroadcastChannels(True).SetChannelColorMask(Channel.A, True, 1)
        TextureConverter.RenderToTexture(output, destination, decoding)


def _attributes_of(kind: type) -> set[str]:
    """Those in the body of a class, and those that its methods assign."""
    methods = [inspect.unwrap(member) for member in vars(kind).values() if inspect.isfunction(member)]
    assigned = (step.argval for each in methods for step in dis.get_instructions(each) if step.opname == "STORE_ATTR")
    return {*vars(kind), *assigned}


def _drawable(planes: FunctionalTensor, stretches: bool) -> FunctionalTensor:
    planes = planes.Float()
    if not stretches:
        return planes
    low, high = extremes(planes)
    return (planes - low) / Functional.Max(high - low, 1e-20)
