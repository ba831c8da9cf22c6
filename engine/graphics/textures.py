"""The public textures. Arrays of their pixels are height x width x channels, top row first."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.base import watched
from engine.base.errors import DisposedError
from engine.base.idioms import Disposable, NamedEnum
from engine.base.pictures import read_picture
from engine.graphics.surface import PixelFormat, Surface


class TextureFormat(NamedEnum):
    R8 = PixelFormat("R8", 1, np.uint8)
    RG16 = PixelFormat("RG8", 2, np.uint8)
    RGB24 = PixelFormat("RGB8", 3, np.uint8)
    RGBA32 = PixelFormat("RGBA8", 4, np.uint8)
    RFloat = PixelFormat("R32F", 1, np.float32)
    RGFloat = PixelFormat("RG32F", 2, np.float32)
    RGBAFloat = PixelFormat("RGBA32F", 4, np.float32)


class RenderTextureFormat(NamedEnum):
    R8 = PixelFormat("R8", 1, np.uint8)
    ARGB32 = PixelFormat("RGBA8", 4, np.uint8)
    ARGBHalf = PixelFormat("RGBA16F", 4, np.float32)
    ARGBFloat = PixelFormat("RGBA32F", 4, np.float32)
    ARGBInt = PixelFormat("RGBA32I", 4, np.int32)
    RFloat = PixelFormat("R32F", 1, np.float32)
    RGFloat = PixelFormat("RG32F", 2, np.float32)
    RGB111110Float = PixelFormat("R11F_G11F_B10F", 3, np.float32)


class FilterMode(NamedEnum):
    Point = 0
    Bilinear = 1


class Texture(Disposable):
    """A picture on the GPU. Its memory is made on first use, so holding one needs no driver."""

    def __init__(self, width: int, height: int, pixel_format: PixelFormat) -> None:
        """Internal: make a Texture2D or a RenderTexture."""
        if width < 1 or height < 1:
            raise ValueError(f"A texture needs at least one pixel a side, not {width}x{height}.")
        self._size, self.pixel_format = (int(width), int(height)), pixel_format
        self._filter_mode = FilterMode.Bilinear
        self.made_surface: Surface | None = None
        self._disposed = False

    @property
    def width(self) -> int:
        return self._size[0]

    @property
    def height(self) -> int:
        return self._size[1]

    @property
    def filterMode(self) -> FilterMode:
        return self._filter_mode

    @filterMode.setter
    def filterMode(self, mode: FilterMode) -> None:
        self._filter_mode = mode
        if self.made_surface:
            self._apply_filter(self.made_surface)

    def GetPixelData(self) -> NDArray[Any]:
        """Waits for the GPU and returns a copy of the pixels: uint8 for 8-bit formats, else float32 or int32."""
        return self.gpu_surface().read()[::-1].copy()

    def Dispose(self) -> None:
        self.made_surface, self._disposed = None, True

    def gpu_surface(self) -> Surface:
        if self._disposed:
            raise DisposedError(f"{self!r} was used after its Dispose. Make a new one.")
        if self.made_surface is None:
            self.made_surface = self._make_surface()
            self._apply_filter(self.made_surface)
        return self.made_surface

    def for_recording(self) -> Callable[[], Surface]:
        """Gives a recording this texture's memory at execution, even if the texture was disposed meanwhile."""
        kept = self.gpu_surface()
        return lambda: kept if self._disposed else self.gpu_surface()

    def _make_surface(self) -> Surface:
        raise NotImplementedError

    def _apply_filter(self, surface: Surface) -> None:
        can_filter = self.pixel_format.dtype is not np.int32
        surface.set_sampling(smooth=can_filter and self._filter_mode is FilterMode.Bilinear)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.width}x{self.height})"


class Texture2D(Texture):
    """A texture whose pixels come from a file or an array."""

    def __init__(
        self, width: int, height: int, format: TextureFormat = TextureFormat.RGBA32, mipChain: bool = False
    ) -> None:
        """`mipChain` is there for ported scripts. It changes nothing, as meshes and sprites always use mipmaps."""
        super().__init__(width, height, format.value)
        self._format = format
        self._pixels = np.zeros((self.height, self.width, format.value.channels), format.value.dtype)

    @classmethod
    def Load(cls, path: str | Path) -> "Texture2D":
        """Reads a picture file as RGB24, or as RGBA32 if it has transparency."""
        if watched.scene_is_starting:  # Later ones are data, such as a slide show's, and may come and go.
            watched.note_file(Path(path), check=read_picture)
        pixels = read_picture(Path(path))
        height, width, channels = pixels.shape
        texture = cls(width, height, TextureFormat.RGBA32 if channels == 4 else TextureFormat.RGB24)
        texture.SetPixelData(pixels)
        return texture

    @property
    def format(self) -> TextureFormat:
        return self._format

    def SetPixelData(self, pixels: ArrayLike) -> None:
        """Replaces every pixel. An 8-bit format takes whole numbers from 0 to 255."""
        given = np.atleast_3d(pixels)
        if given.shape != self._pixels.shape:
            raise ValueError(f"{self!r} in {self.format} takes pixels shaped {self._pixels.shape}, not {given.shape}.")
        if self._pixels.dtype == np.uint8 and (given.dtype.kind == "f" or given.min() < 0 or given.max() > 255):
            raise ValueError(f"{self.format} takes whole numbers from 0 to 255. Convert them, or use a Float format.")
        self._pixels[...] = given
        if self.made_surface:
            self.made_surface.write(self._pixels[::-1])

    def Apply(self) -> None:
        """Kept so that Unity scripts port line by line: SetPixelData has already uploaded the pixels."""

    def flip_sideways(self) -> None:
        self.SetPixelData(self._pixels[:, ::-1])

    def _make_surface(self) -> Surface:
        surface = Surface(self.width, self.height, self.pixel_format)
        surface.write(self._pixels[::-1])
        return surface


class RenderTexture(Texture):
    """A texture that can be drawn into. It starts transparent black; `depth` above 0 adds a depth buffer."""

    def __init__(
        self, width: int, height: int, depth: int = 0, format: RenderTextureFormat = RenderTextureFormat.ARGB32
    ) -> None:
        super().__init__(width, height, format.value)
        if isinstance(depth, NamedEnum):
            raise TypeError(f"The depth comes before the format: RenderTexture({width}, {height}, 0, {depth!r}).")
        self._depth, self._format = depth, format

    @property
    def format(self) -> RenderTextureFormat:
        return self._format

    @property
    def depth(self) -> int:
        return self._depth

    def Create(self) -> None:
        """Makes the GPU memory now, rather than on first use."""
        self.gpu_surface()

    def Release(self) -> None:
        """Frees the GPU memory. As in Unity, the next use makes it anew."""
        self.made_surface = None

    def resize_lazily(self, width: int, height: int) -> None:
        if (width, height) != self._size:
            self._size = (width, height)
            self.Release()

    def _make_surface(self) -> Surface:
        surface = Surface(self.width, self.height, self.pixel_format, depth=self._depth > 0)
        surface.clear()
        return surface


def check_holds_colours(texture: object, who_uses: str) -> None:
    if not isinstance(texture, Texture):
        raise TypeError(f"{who_uses} a Texture, not {texture!r}.")
    if texture.pixel_format.dtype is np.int32:
        raise ValueError(f"{who_uses} colours, but {texture!r} holds integers. Read it with GetPixelData.")
