"""Anti-aliasing: a stand-in for a surface that keeps several samples of each pixel."""

import numpy as np

from engine.graphics.blit import blit
from engine.graphics.device import Handle, device
from engine.graphics.gl import GL
from engine.graphics.surface import PixelFormat, Surface
from engine.graphics.textures import FilterMode


class Multisampled:
    def __init__(self, width: int, height: int, pixel_format: PixelFormat, samples: int) -> None:
        self.width, self.height = width, height
        self._framebuffer = Handle("Framebuffers")
        self._buffers = Handle("Renderbuffers"), Handle("Renderbuffers")
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer.name)
        formats = getattr(GL, f"GL_{pixel_format.internal}"), GL.GL_DEPTH_COMPONENT24
        places = GL.GL_COLOR_ATTACHMENT0, GL.GL_DEPTH_ATTACHMENT
        for buffer, internal, place in zip(self._buffers, formats, places, strict=True):
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer.name)
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, internal, width, height)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, place, GL.GL_RENDERBUFFER, buffer.name)
        contents = f"{width}x{height} {pixel_format.internal} pixels of {samples} samples"
        device().check(f"allocate {contents}")
        device().check_framebuffer(contents)

    def draw_here(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer.name)
        GL.glViewport(0, 0, self.width, self.height)

    def start_from(self, view: Surface, *, keep_depth: bool) -> None:
        reading = view.framebuffer_name()
        blit(view, self, FilterMode.Point)
        if keep_depth:
            self._copy_from(reading, GL.GL_DEPTH_BUFFER_BIT)
        else:
            GL.glClearBufferfv(GL.GL_DEPTH, 0, np.ones(1, np.float32))

    def resolve_into(self, view: Surface) -> None:
        """Each pixel gets the mean of its colours, and one of its depths."""
        view.draw_here()
        self._copy_from(self._framebuffer.name, GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)

    def _copy_from(self, framebuffer: int, buffers: int) -> None:
        area = (0, 0, self.width, self.height)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, framebuffer)
        device().before_copying_pixels()
        GL.glBlitFramebuffer(*area, *area, buffers, GL.GL_NEAREST)
