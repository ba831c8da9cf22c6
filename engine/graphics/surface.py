"""Two-dimensional GPU memory. Row 0 is the bottom one, as OpenGL has it."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.base.errors import GraphicsError
from engine.graphics.device import Handle, device
from engine.graphics.gl import GL


@dataclass(frozen=True)
class PixelFormat:
    internal: str
    channels: int
    dtype: type[np.generic]
    """The type in which pixels are uploaded and read back."""

    @property
    def transfer(self) -> tuple[int, int]:
        layout = ("RED", "RG", "RGB", "RGBA")[self.channels - 1] + ("_INTEGER" if self.dtype is np.int32 else "")
        kind = {np.uint8: "UNSIGNED_BYTE", np.int32: "INT", np.float32: "FLOAT"}[self.dtype]
        return getattr(GL, f"GL_{layout}"), getattr(GL, f"GL_{kind}")


class Drawable(Protocol):
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    def draw_here(self) -> None: ...


class Surface:
    def __init__(self, width: int, height: int, pixel_format: PixelFormat, *, depth: bool = False) -> None:
        largest = device().limits.texture_size
        if max(width, height) > largest:
            raise GraphicsError(f"A {width}x{height} texture is too large: this device allows {largest} a side.")
        self.width, self.height, self.format = width, height, pixel_format
        self.handle = Handle("Textures")
        self.writes = 0
        self.depth_buffer = Handle("Renderbuffers") if depth else None
        self._framebuffer: Handle | None = None
        self._mipmaps_of_write: int | None = None
        self.set_sampling(smooth=False)
        internal = getattr(GL, f"GL_{pixel_format.internal}")
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, internal, width, height, 0, *pixel_format.transfer, None)
        device().check(f"allocate a {width}x{height} texture")

    def bind(self, unit: int = 0) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.handle.name)

    def set_sampling(self, *, smooth: bool, wrap: str = "CLAMP_TO_EDGE") -> None:
        self._smooth, self._wrap = smooth, wrap
        self.bind()
        for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_LINEAR if smooth else GL.GL_NEAREST)
        for name in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, getattr(GL, f"GL_{wrap}"))

    def note_write(self) -> None:
        """Whatever may change the pixels calls this, so that an earlier readback is not taken for them."""
        self.writes += 1

    def write(self, pixels: NDArray[Any]) -> None:
        """Fills the lowest rows from a height x width x channels array."""
        device()  # Refuses another thread, where the calls below would do nothing.
        self.note_write()
        self.bind()
        pixels = np.ascontiguousarray(pixels, self.format.dtype)
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, pixels.shape[1], len(pixels), *self.format.transfer, pixels)

    def read(self) -> NDArray[Any]:
        device()  # Refuses another thread, where the call below would leave the array unwritten.
        self.bind()
        pixels = np.empty((self.height, self.width, self.format.channels), self.format.dtype)
        device().before_copying_pixels()
        GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, *self.format.transfer, pixels)
        return pixels

    def draw_here(self) -> None:
        """Makes the whole surface the target of later draws."""
        self.note_write()
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer_name())
        GL.glViewport(0, 0, self.width, self.height)

    def clear(self, color: tuple[float, ...] = (0, 0, 0, 0)) -> None:
        self.draw_here()
        if self.format.dtype is np.int32:
            GL.glClearBufferiv(GL.GL_COLOR, 0, np.array(color, np.int32))
        else:
            GL.glClearBufferfv(GL.GL_COLOR, 0, np.array(color, np.float32))
        self.clear_depth()

    def clear_depth(self) -> None:
        if self.depth_buffer:
            self.draw_here()
            GL.glClearBufferfv(GL.GL_DEPTH, 0, np.ones(1, np.float32))

    def paste(self, source: "Surface", x: int = 0, y: int = 0, *, color: bool = True, depth: bool = False) -> None:
        """Copies `source` with its lowest corner at x, y. What falls outside is dropped."""
        buffers = GL.GL_COLOR_BUFFER_BIT if color else 0
        if depth and self.depth_buffer and source.depth_buffer:
            buffers |= GL.GL_DEPTH_BUFFER_BIT
        reading = source.framebuffer_name()
        self.draw_here()
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, reading)
        left, bottom = max(x, 0), max(y, 0)
        right, top = min(x + source.width, self.width), min(y + source.height, self.height)
        device().before_copying_pixels()
        GL.glBlitFramebuffer(left - x, bottom - y, right - x, top - y, left, bottom, right, top, buffers, GL.GL_NEAREST)

    def copy_to_window(self, region: tuple[int, int, int, int]) -> None:
        """`region` is the left, bottom, width and height to fill."""
        (left, bottom, width, height), size = region, (self.width, self.height)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.framebuffer_name())
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        smoothing = GL.GL_NEAREST if (width, height) == size else GL.GL_LINEAR
        device().before_copying_pixels()
        GL.glBlitFramebuffer(
            0, 0, *size, left, bottom, left + width, bottom + height, GL.GL_COLOR_BUFFER_BIT, smoothing
        )

    def copied(self, reusing: "Surface | None") -> "Surface":
        """A surface with the same pixels and sampling, which is `reusing` if that fits."""
        shape = (self.width, self.height, self.format)
        copy = reusing if reusing and (reusing.width, reusing.height, reusing.format) == shape else Surface(*shape)
        copy.set_sampling(smooth=self._smooth, wrap=self._wrap)
        copy.paste(self)
        return copy

    def refresh_mipmaps(self, unit: int) -> None:
        """Only a sampler that asks for the smaller copies reads them."""
        if self._mipmaps_of_write != self.writes:
            self._mipmaps_of_write = self.writes
            self.bind(unit)
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)

    def framebuffer_name(self) -> int:
        if self._framebuffer is None:
            self._framebuffer = self._make_framebuffer()
        return self._framebuffer.name

    def _make_framebuffer(self) -> Handle:
        framebuffer = Handle("Framebuffers")
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer.name)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, self.handle.name, 0)
        if self.depth_buffer:
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, self.depth_buffer.name)
            GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_DEPTH_COMPONENT24, self.width, self.height)
            GL.glFramebufferRenderbuffer(
                GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, GL.GL_RENDERBUFFER, self.depth_buffer.name
            )
        device().check_framebuffer(f"a {self.width}x{self.height} {self.format.internal} texture")
        return framebuffer


def clear_window() -> None:
    GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
    GL.glClearBufferfv(GL.GL_COLOR, 0, (0, 0, 0, 1))
