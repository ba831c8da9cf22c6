"""The behaviour that puts a camera's picture through a model."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import ClassVar, Literal

from engine import Camera, Color, Debug, Graphics, Material, MonoBehaviour, RenderTexture, RenderTextureFormat
from sentis import (
    BackendType,
    ChannelSwizzle,
    Model,
    ModelAsset,
    ModelLoader,
    Tensor,
    TensorLayout,
    TextureConverter,
    TextureFit,
    TextureTransform,
    Worker,
)

from .picture_input import OPEN, PictureInput

Size = tuple[int, int]
"""A width and a height."""
SIZE_STEPS = (1, 8, 32, 64)
TO_GREY = "void main() { fragColor = vec4(dot(texture(_MainTex, uv).rgb, vec3(0.299, 0.587, 0.114))); }"


class Canvas:
    """A RenderTexture that follows the size asked of it."""

    def __init__(self, format: RenderTextureFormat) -> None:
        self._texture = RenderTexture(1, 1, 0, format)

    def sized(self, width: int, height: int) -> RenderTexture:
        if (self._texture.width, self._texture.height) != (width, height):
            self._texture.Dispose()
            self._texture = RenderTexture(width, height, 0, self._texture.format)
        return self._texture

    def close(self) -> None:
        self._texture.Dispose()


class NeuralBehaviour(MonoBehaviour):
    """It uses only OnEnable, OnRenderImage and OnDisable, so a subclass may have the other callbacks to itself.

    The stock classes also list MonoBehaviour as a base: the schema finds behaviours by parsing top-level files.
    """

    modelAsset: ModelAsset
    backend: BackendType = BackendType.GPUCompute
    inputRange: tuple[float, float] | None = None
    """What black and white are to the model. By default 0 and 1, or 0 and 255 if it takes whole numbers."""
    mean: float | tuple[float, ...] = 0.0
    """After the range, the model gets (value - mean) / std. Lists are in the model's order of channels."""
    std: float | tuple[float, ...] = 1.0
    channelOrder: Literal["RGB", "BGR"] = "RGB"
    layout: TensorLayout | None = None
    inputSize: Literal["Frame"] | tuple[int, int] | None = None
    """A width and height, or the frame's own, in place of the size that the model declares."""
    fit: TextureFit = TextureFit.Stretch
    letterboxColor: Color = Color(114 / 255, 114 / 255, 114 / 255)
    outputName: str | None = None

    _finest_step: ClassVar[int] = 32
    """A size that the model leaves open is the frame's, to a multiple of this: most networks halve it five times."""
    _held: ExitStack | None = None

    def OnEnable(self) -> None:
        if not self.GetComponent(Camera):
            Debug.LogWarning(f"{self!r} works on a camera's picture, but that object has no Camera. Move it to one.")
        model = ModelLoader.Load(self.modelAsset)
        self._picture_input = PictureInput.of(model, self.layout)
        self._check_input_fields()
        if self.inputSize is not None:
            self._picture_input.open_size(model)
        self._frame: Tensor[float] | None = None
        self._frame_size = self._tensor_size = (OPEN, OPEN)
        with ExitStack() as held:
            self._set_up(model, held.callback)
            self._worker = held.enter_context(Worker(self._picture_input.adapted(model), self.backend))
            self._grey, self._to_grey = Canvas(RenderTextureFormat.RFloat), Material(TO_GREY)
            held.callback(self._grey.close)
            held.callback(self._drop_frame)
            if OPEN not in (fixed := self._sizes_to_try((OPEN, OPEN)))[0]:
                self._tensor_size = self._warm_up(fixed)
            self._held = held.pop_all()

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        if self._held:
            self._render_picture(source, destination)
        else:
            Graphics.Blit(source, destination)

    def OnDisable(self) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def _set_up(self, model: Model, on_disable: Callable[[Callable[[], None]], object]) -> None:
        """Checks the model's outputs, and makes what `_render_picture` needs."""
        raise NotImplementedError

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        raise NotImplementedError

    def _run_model(self, source: RenderTexture) -> Size:
        """Returns the size that the model saw."""
        frame_size = (source.width, source.height)
        if self._frame is None or frame_size != self._frame_size:
            self._frame = self._prepare(frame_size)
        if self._picture_input.channels == 1:
            Graphics.Blit(source, grey := self._grey.sized(*frame_size), self._to_grey)
            source = grey
        TextureConverter.ToTensor(source, self._frame, self._encoding().SetFillColor(self.letterboxColor))
        self._worker.Schedule(self._frame)
        return self._tensor_size

    def _prepare(self, frame_size: Size) -> Tensor[float]:
        """Warms the worker up for such a frame, and makes the tensor to feed it."""
        self._drop_frame()
        sizes = self._sizes_to_try(frame_size)
        if self._tensor_size != sizes[0]:
            self._tensor_size = self._warm_up(sizes)
        self._frame_size = frame_size
        return Tensor[float](self._picture_input.shape(*self._tensor_size))

    def _warm_up(self, sizes: list[Size]) -> Size:
        """Returns the first size that the model accepts. A file does not say which sizes fit its strides."""
        errors = []
        for size in sizes:
            try:
                self._worker.WarmUp(self._picture_input.shape(*size))
            except ValueError as error:
                if size == (self._picture_input.width, self._picture_input.height):
                    raise
                errors.append(error)
            else:
                return size
        tried = " or ".join(f"{width}x{height}" for width, height in sizes)
        raise ValueError(f"The model does not run at {tried}. Set inputSize to a size it was made for. {errors[0]}")

    def _sizes_to_try(self, frame_size: Size) -> list[Size]:
        wanted = (OPEN, OPEN) if self.inputSize == "Frame" else self.inputSize
        width, height = wanted or (self._picture_input.width, self._picture_input.height)

        def side(given: int, frame: int, step: int) -> int:
            return max(round(frame / step), 1) * step if given == OPEN and frame != OPEN else given

        steps = (step for step in SIZE_STEPS if wanted or step >= self._finest_step)
        return list(dict.fromkeys((side(width, frame_size[0], s), side(height, frame_size[1], s)) for s in steps))

    def _encoding(self) -> TextureTransform:
        return (
            TextureTransform()
            .SetTensorLayout(self._picture_input.layout)
            .SetChannelSwizzle(ChannelSwizzle.BGRA if self.channelOrder == "BGR" else ChannelSwizzle.RGBA)
            .SetValueRange(*self.inputRange or (0, 255 if self._picture_input.takes_bytes else 1))
            .SetNormalization(self.mean, self.std)
            .SetFit(self.fit)
        )

    def _check_input_fields(self) -> None:
        if self.inputSize is not None and self.inputSize != "Frame" and min(self.inputSize) < 1:
            raise ValueError(f"inputSize is Frame, or a width and height of 1 or more, not {list(self.inputSize)}.")
        check_range("inputRange", self.inputRange)
        channels = self._picture_input.channels
        for field, numbers in (("mean", self.mean), ("std", self.std)):
            listed = [numbers] if isinstance(numbers, int | float) else list(numbers)
            if len(listed) not in (1, channels, min(channels, 3)):
                raise ValueError(f"{field} is {listed}, but the model takes {channels} channel(s). Give one for each.")
            if field == "std" and 0 in listed:
                raise ValueError(f"std divides the picture, so it cannot hold a 0, as {listed} does.")

    def _drop_frame(self) -> None:
        if self._frame is not None:
            self._frame.Dispose()
        self._frame = None


def check_range(field: str, ends: object) -> None:
    if isinstance(ends, tuple | list) and ends[0] == ends[1]:
        raise ValueError(f"{field} needs two different numbers, such as [0, 255], not {list(ends)}.")


def output_named(model: Model, name: str | None, field: str = "outputName") -> str:
    """`name` once it is checked, or else the model's only output."""
    names = [each.name for each in model.outputs]
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        problem = "several outputs" if name is None else f"no output {name!r}"
        raise ValueError(f"The model has {problem}. Set {field} to one of {', '.join(map(repr, names))}.")
    return name
