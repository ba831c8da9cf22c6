"""Depth that a shader can read: the shadow maps of lights, and the distances in a camera's view."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.graphics.device import Handle, device
from engine.graphics.gl import GL
from engine.graphics.programs import draw_full_screen, full_screen_program
from engine.graphics.surface import Surface

DISTANCES = """#version 330 core
uniform sampler2DArray depths;
uniform vec3 lens;  // The near plane, the far plane, and 1 if it is orthographic.
out vec4 result;
void main() {
    float depth = texelFetch(depths, ivec3(gl_FragCoord.xy, 0), 0).r, near = lens.x, far = lens.y;
    float ahead = lens.z > 0.0 ? mix(near, far, depth) : near * far / mix(far, near, depth);
    result = vec4(depth < 1.0 ? ahead : far, 0.0, 0.0, 1.0);
}
"""


@dataclass(frozen=True)
class DepthMap:
    """One layer of a DepthMaps."""

    framebuffer: Handle
    width: int
    height: int

    def draw_here(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer.name)
        GL.glViewport(0, 0, self.width, self.height)

    def clear(self) -> None:
        self.draw_here()
        GL.glClearBufferfv(GL.GL_DEPTH, 0, np.ones(1, np.float32))


class DepthMaps:
    """An array texture of depths."""

    def __init__(self, width: int, height: int, count: int) -> None:
        self._handle = Handle("Textures")
        self._bind(0)
        for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(GL.GL_TEXTURE_2D_ARRAY, name, GL.GL_NEAREST)
        transfer = (GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, None)
        GL.glTexImage3D(GL.GL_TEXTURE_2D_ARRAY, 0, GL.GL_DEPTH_COMPONENT24, width, height, count, 0, *transfer)
        device().check(f"allocate {count} depth textures of {width}x{height}")
        self.layers = [DepthMap(self._make_framebuffer(layer), width, height) for layer in range(count)]

    def bind_for_comparing(self, unit: int) -> None:
        """The caller unbinds the unit's sampler."""
        self._bind(unit)
        GL.glBindSampler(unit, _comparing_sampler().name)

    def write_distances(self, view: Surface, target: Surface, near: float, far: float, orthographic: bool) -> None:
        """Turns the depth buffer of `view` into distances in front of its camera. All three have one size."""
        reading, area = view.framebuffer_name(), (0, 0, view.width, view.height)
        self.layers[0].draw_here()
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, reading)
        device().before_copying_pixels()
        GL.glBlitFramebuffer(*area, *area, GL.GL_DEPTH_BUFFER_BIT, GL.GL_NEAREST)
        target.draw_here()
        self._bind(0)
        program = full_screen_program(DISTANCES)
        program.use()
        program.set({"lens": (near, far, orthographic)})
        draw_full_screen()

    def _bind(self, unit: int) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D_ARRAY, self._handle.name)

    def _make_framebuffer(self, layer: int) -> Handle:
        framebuffer = Handle("Framebuffers")
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer.name)
        GL.glFramebufferTextureLayer(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, self._handle.name, 0, layer)
        # Before OpenGL 4.1, one that names a colour buffer which it lacks is incomplete.
        GL.glDrawBuffer(GL.GL_NONE)
        GL.glReadBuffer(GL.GL_NONE)
        device().check_framebuffer("a depth texture")
        return framebuffer


@cache
def _comparing_sampler() -> Handle:
    """It compares a depth with the four nearest texels, and blends the outcomes."""
    sampler = Handle("Samplers")
    for name, value in {
        GL.GL_TEXTURE_MIN_FILTER: GL.GL_LINEAR,
        GL.GL_TEXTURE_MAG_FILTER: GL.GL_LINEAR,
        GL.GL_TEXTURE_WRAP_S: GL.GL_CLAMP_TO_EDGE,
        GL.GL_TEXTURE_WRAP_T: GL.GL_CLAMP_TO_EDGE,
        GL.GL_TEXTURE_COMPARE_MODE: GL.GL_COMPARE_REF_TO_TEXTURE,
        GL.GL_TEXTURE_COMPARE_FUNC: GL.GL_LEQUAL,
    }.items():
        GL.glSamplerParameteri(sampler.name, name, value)
    return sampler
