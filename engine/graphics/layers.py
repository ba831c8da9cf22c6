"""A stack of equal textures, all of which one draw fills."""

import numpy as np

from engine.graphics.device import Handle, device
from engine.graphics.gl import GL
from engine.graphics.surface import PixelFormat


class Layers:
    """A shader writes layer n through its output at location n, and samples them, unfiltered, as one array."""

    def __init__(self, width: int, height: int, count: int, pixel_format: PixelFormat) -> None:
        self.texels = width * height * count
        self.handle, self._framebuffer = Handle("Textures"), Handle("Framebuffers")
        target, internal = GL.GL_TEXTURE_2D_ARRAY, getattr(GL, f"GL_{pixel_format.internal}")
        GL.glBindTexture(target, self.handle.name)
        for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(target, name, GL.GL_NEAREST)
        for name in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(target, name, GL.GL_CLAMP_TO_EDGE)
        GL.glTexImage3D(target, 0, internal, width, height, count, 0, *pixel_format.transfer, None)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer.name)
        attachments = GL.GL_COLOR_ATTACHMENT0 + np.arange(count, dtype=np.uint32)
        for layer, attachment in enumerate(attachments.tolist()):
            GL.glFramebufferTextureLayer(GL.GL_FRAMEBUFFER, attachment, self.handle.name, 0, layer)
        GL.glDrawBuffers(count, attachments)
        device().check(f"allocate {count} textures of {width}x{height}")
        device().check_framebuffer(f"{count} {pixel_format.internal} textures of {width}x{height} at once")

    def framebuffer_name(self) -> int:
        return self._framebuffer.name
