"""TextureConverter: the forms of its calls, and their checks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.graphics.commands import CommandBuffer
from engine.graphics.screen import target_or_screen
from engine.graphics.textures import RenderTexture, RenderTextureFormat, Texture
from sentis.enums import DataType
from sentis.errors import InputError
from sentis.ir.dtypes import Shape
from sentis.shapes import TensorShape
from sentis.tensor import Tensor, TensorFloat
from sentis.tensor.cell import Cell
from sentis.textures.plans import draw_tensor, fill_tensor, reserve_tensor
from sentis.textures.transform import Settings, TextureTransform

FORMAT_BY_CHANNELS = {
    1: RenderTextureFormat.RFloat,
    2: RenderTextureFormat.RGFloat,
    3: RenderTextureFormat.RGB111110Float,
    4: RenderTextureFormat.ARGBFloat,
}


class TextureConverter:
    """Moves pictures between textures and float tensors of rank 4, on the GPU.

    With a CommandBuffer as its first argument, each call is recorded there instead of made at once.
    """

    @staticmethod
    def ToTensor(*arguments: Any, **options: Any) -> Tensor[float]:
        """`(texture, tensor, transform=None)` fills a tensor, resizing the picture to fit.

        `(texture, transform)` and `(texture, width=-1, height=-1, channels=-1)` return a new one to dispose.
        """
        issue, arguments = _issuer(arguments)
        fills = "tensor" in options or any(isinstance(argument, Tensor) for argument in arguments)
        return _fill_tensor(issue, *arguments, **options) if fills else _new_tensor(issue, *arguments, **options)

    @staticmethod
    def RenderToTexture(*arguments: Any, **options: Any) -> None:
        """`(tensor, renderTexture, transform=None)` draws the tensor over the whole texture. None is the screen."""
        issue, arguments = _issuer(arguments)
        _render(issue, *arguments, **options)

    @staticmethod
    def RenderToScreen(*arguments: Any, **options: Any) -> None:
        """`(tensor, transform=None)` draws the tensor over the whole screen.

        `(tensor, target, transform=None)` draws it over a RenderTexture instead.
        """
        issue, arguments = _issuer(arguments)
        has_target = len(arguments) > 2 or any(isinstance(argument, Texture) for argument in arguments)
        (_render if has_target else _render_to_screen)(issue, *arguments, **options)

    @staticmethod
    def ToTexture(*arguments: Any, **options: Any) -> RenderTexture:
        """`(tensor, transform)` and `(tensor, width=-1, height=-1, channels=-1, broadcastChannels=False)` return a
        new float texture.
        """
        issue, arguments = _issuer(arguments)
        return _new_texture(issue, *arguments, **options)


Issue = Callable[[Callable[[], None]], None]


def _issuer(arguments: tuple[Any, ...]) -> tuple[Issue, tuple[Any, ...]]:
    if arguments and isinstance(arguments[0], CommandBuffer):
        return arguments[0].add_call, arguments[1:]
    return lambda call: call(), arguments


def _new_tensor(
    issue: Issue,
    texture: Texture,
    width: int | TextureTransform = -1,
    height: int = -1,
    channels: int = -1,
    transform: TextureTransform | None = None,
) -> Tensor[float]:
    transform = _transform(width, height, channels, transform)
    settings = transform.current_settings
    size = (max(1, round(side)) for side in settings.region(_checked(texture).width, texture.height).size)
    width, height, channels = _dimensions(settings, *size, _channels(texture))
    shape = TensorShape((1, channels, height, width)[settings.axes.index(axis)] for axis in range(4))
    return _fill_tensor(issue, texture, TensorFloat.AllocNoData(shape), transform)


def _fill_tensor(
    issue: Issue, texture: Texture, tensor: Tensor[float], transform: TextureTransform | None = None
) -> Tensor[float]:
    settings, cell = _given(transform).current_settings, _float_cell(tensor)
    _check_fill(_checked(texture), cell.known_shape(), settings)
    pixels = texture.for_recording()
    reserve_tensor(pixels(), _channels(texture), cell, settings)

    def fill() -> None:
        _check_fill(texture, cell.known_shape(), settings)
        reserve_tensor(pixels(), _channels(texture), cell, settings)
        fill_tensor(pixels(), _channels(texture), cell, settings)

    issue(fill)
    return tensor


def _check_fill(texture: Texture, shape: Shape, settings: Settings) -> None:
    _, channels, height, width = _picture_sizes(shape, settings)
    if channels > _channels(texture):
        raise InputError(
            f"A tensor shaped {shape} takes a picture of {channels} channels, but {texture!r} is one of "
            f"{_channels(texture)}. Change the tensor's shape, or its layout with TextureTransform.SetTensorLayout."
        )
    if _dimensions(settings, width, height, channels) != (width, height, channels):
        raise InputError(f"SetDimensions{settings.dimensions} contradicts the tensor's shape {shape}. Leave it out.")


def _new_texture(
    issue: Issue,
    tensor: Tensor[float],
    width: int | TextureTransform = -1,
    height: int = -1,
    channels: int = -1,
    broadcastChannels: bool = False,
    transform: TextureTransform | None = None,
) -> RenderTexture:
    transform = _transform(width, height, channels, transform)
    transform = transform.SetBroadcastChannels(broadcastChannels or transform.current_settings.broadcast)
    _, channels, height, width = _picture_sizes(_float_cell(tensor).known_shape(), transform.current_settings)
    width, height, channels = _dimensions(transform.current_settings, width, height, channels)
    texture = RenderTexture(width, height, format=FORMAT_BY_CHANNELS[channels])
    _render(issue, tensor, texture, transform)
    return texture


def _render_to_screen(issue: Issue, tensor: Tensor[float], transform: TextureTransform | None = None) -> None:
    _render(issue, tensor, None, transform)


def _render(
    issue: Issue, tensor: Tensor[float], renderTexture: RenderTexture | None, transform: TextureTransform | None = None
) -> None:
    settings, cell = _given(transform).current_settings, _float_cell(tensor)
    if not isinstance(target := target_or_screen(renderTexture), RenderTexture):
        raise InputError(f"A tensor can be drawn only into a RenderTexture, not into {target!r}.")
    if cell.shape is not None:
        _picture_sizes(cell.shape, settings)
    destination = _checked(target).for_recording()

    def draw() -> None:
        data = cell.values()
        _picture_sizes(data.shape, settings)
        draw_tensor(data, destination(), settings)

    issue(draw)


def _transform(
    width: int | TextureTransform, height: int, channels: int, transform: TextureTransform | None
) -> TextureTransform:
    """A copy of the given transform, in which the given sizes are set."""
    if isinstance(width, TextureTransform):
        transform, width = width, -1
    if not isinstance(width, int | np.integer):
        raise InputError(f"Expected a Tensor, a TextureTransform or a width, not {type(width).__name__}.")
    result = _given(transform).with_settings()
    sizes = zip((width, height, channels), result.current_settings.dimensions, strict=True)
    return result.SetDimensions(*(old if size == -1 else size for size, old in sizes))


def _given(transform: TextureTransform | None) -> TextureTransform:
    if not isinstance(transform, TextureTransform | None):
        raise InputError(f"Settings come in a TextureTransform, not as {transform!r}. Use its Set... methods.")
    return transform or TextureTransform()


def _dimensions(settings: Settings, *of_source: int) -> tuple[int, ...]:
    return tuple(own if size == -1 else size for size, own in zip(settings.dimensions, of_source, strict=True))


def _picture_sizes(shape: Shape, settings: Settings) -> Shape:
    """Batch, channels, height and width."""
    if len(shape) != 4 or 0 in shape or shape[settings.axes[1]] > 4:
        raise InputError(
            f"A tensor shaped {shape} is no picture: that takes rank 4, with 1 to 4 channels on axis "
            f"{settings.axes[1]}. Reshape it, or name its layout with TextureTransform.SetTensorLayout."
        )
    if settings.batch_index >= shape[settings.axes[0]]:
        raise InputError(f"A tensor shaped {shape} has no picture {settings.batch_index}. Change SetBatchIndex.")
    return tuple(shape[axis] for axis in settings.axes)


def _channels(texture: Texture) -> int:
    return texture.pixel_format.channels


def _checked(texture: Texture) -> Texture:
    if not isinstance(texture, Texture) or texture.pixel_format.dtype is np.int32:
        raise InputError(f"TextureConverter takes a texture of colours, not {texture!r}.")
    return texture


def _float_cell(tensor: Tensor[Any]) -> Cell:
    if not isinstance(tensor, Tensor) or tensor.dataType is not DataType.Float:
        raise InputError(f"TextureConverter takes a Float tensor, not {tensor!r}.")
    return tensor.live_cell()
