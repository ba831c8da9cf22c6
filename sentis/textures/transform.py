"""TextureTransform and its enums."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from engine.idioms import NamedEnum
from sentis.errors import InputError


class TensorLayout(NamedEnum):
    NCHW = 0
    NHWC = 1


class CoordOrigin(NamedEnum):
    TopLeft = 0
    BottomLeft = 1


class ChannelSwizzle(NamedEnum):
    RGBA = 0
    BGRA = 1


class Channel(NamedEnum):
    R = 0
    G = 1
    B = 2
    A = 3


@dataclass(frozen=True)
class Settings:
    dimensions: tuple[int, ...] = (-1, -1, -1)
    """Width, height and channels."""
    axes: tuple[int, ...] = (0, 1, 2, 3)
    """Where the tensor has its batch, channels, height and width."""
    origin: CoordOrigin = CoordOrigin.TopLeft
    swizzle: tuple[int, ...] = (0, 1, 2, 3)
    broadcast: bool = False
    masks: tuple[bool | None, ...] = (None,) * 4
    colors: tuple[float, ...] = (0, 0, 0, 1)
    value_range: tuple[float, float] = (0, 1)
    mean: tuple[float, ...] = (0,) * 4
    std: tuple[float, ...] = (1,) * 4


class TextureTransform:
    """Settings for TextureConverter. As with a C# struct, each setter changes it and returns a copy to chain on."""

    def __init__(self) -> None:
        self._settings = Settings()

    def SetDimensions(self, width: int = -1, height: int = -1, channels: int = -1) -> TextureTransform:
        """The size of a tensor or texture that the converter makes. -1 keeps that of the source."""
        if any(size < 1 and size != -1 for size in (width, height, channels)) or channels > 4:
            raise InputError(f"Sizes {width}, {height} and {channels} must be positive or -1, with 1 to 4 channels.")
        return self._with(dimensions=(width, height, channels))

    def SetTensorLayout(self, *layout: TensorLayout | int) -> TextureTransform:
        """Takes a TensorLayout, or the tensor's axes for batch, channels, height and width."""
        named: dict[object, Any] = {(TensorLayout.NCHW,): (0, 1, 2, 3), (TensorLayout.NHWC,): (0, 3, 1, 2)}
        axes = named.get(layout, layout)
        if len(axes) != 4 or set(axes) != {0, 1, 2, 3}:
            raise InputError(f"SetTensorLayout takes a TensorLayout or the axes 0 to 3 in some order, not {layout}.")
        return self._with(axes=axes)

    def SetCoordOrigin(self, origin: CoordOrigin) -> TextureTransform:
        """With TopLeft, the default, the tensor's row 0 is the top of the picture."""
        return self._with(origin=CoordOrigin(origin))

    def SetChannelSwizzle(
        self, r: ChannelSwizzle | Channel | int = 0, g: int = 1, b: int = 2, a: int = 3
    ) -> TextureTransform:
        """Which source channel each destination channel reads: a ChannelSwizzle, four numbers, or (Channel, number)."""
        if isinstance(r, ChannelSwizzle):
            swizzle = (2, 1, 0, 3) if r is ChannelSwizzle.BGRA else (0, 1, 2, 3)
        else:
            swizzle = _replaced(self._settings.swizzle, r, g) if isinstance(r, Channel) else (r, g, b, a)
        if not set(swizzle) <= {0, 1, 2, 3}:
            raise InputError(f"The swizzle {swizzle} must name channels from 0 to 3.")
        return self._with(swizzle=swizzle)

    def SetBroadcastChannels(self, broadcast: bool) -> TextureTransform:
        """Whether channels that the tensor lacks repeat its last one, alpha too, instead of being 0, 0, 0, 1."""
        return self._with(broadcast=broadcast)

    def SetChannelColorMask(self, *arguments: Any) -> TextureTransform:
        """Fills texture channels with a constant: (channel, mask, value), or (maskR, maskG, maskB, maskA, color)."""
        match arguments:
            case (Channel() as channel, mask, value):
                masks, colors = self._settings.masks, self._settings.colors
                return self._with(masks=_replaced(masks, channel, bool(mask)), colors=_replaced(colors, channel, value))
            case (r, g, b, a, color) if len(tuple(color)) == 4:
                return self._with(masks=tuple(map(bool, (r, g, b, a))), colors=tuple(color))
        raise InputError("SetChannelColorMask takes (channel, mask, value) or (maskR, maskG, maskB, maskA, color).")

    def SetValueRange(self, low: float, high: float) -> TextureTransform:
        """A texture's 0..1 becomes low..high in the tensor, and back."""
        if low == high:
            raise InputError(f"The value range {low}..{high} is empty. Give two different numbers.")
        return self._with(value_range=(low, high))

    def SetNormalization(self, mean: float | Iterable[float], std: float | Iterable[float]) -> TextureTransform:
        """After the value range, tensor channel c holds (value - mean[c]) / std[c]. One number serves all channels."""
        if 0 in (deviations := _per_channel(std, 1)):
            raise InputError(f"The standard deviations {deviations} must not be 0.")
        return self._with(mean=_per_channel(mean, 0), std=deviations)

    def __repr__(self) -> str:
        changed = {name: value for name, value in vars(self._settings).items() if value != getattr(Settings, name)}
        return f"TextureTransform({', '.join(f'{name}={value}' for name, value in changed.items())})"

    def _with(self, **changes: Any) -> TextureTransform:
        self._settings = replace(self._settings, **changes)
        return copy.copy(self)


def _replaced(entries: tuple[Any, ...], channel: Channel, entry: object) -> tuple[Any, ...]:
    return tuple(entry if place == channel.value else old for place, old in enumerate(entries))


def _per_channel(numbers: float | Iterable[float], default: float) -> tuple[float, ...]:
    listed = tuple(map(float, numbers)) if isinstance(numbers, Iterable) else (float(numbers),)
    if not 1 <= len(listed) <= 4:
        raise InputError(f"{listed} must hold one number, or one for each channel.")
    return listed * 4 if len(listed) == 1 else listed + (default,) * (4 - len(listed))
