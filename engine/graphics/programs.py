"""Shader programs. Ours are cached by their source, on disk too. Any other goes once nothing refers to it."""

import weakref
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from engine.base import disk_cache
from engine.base.errors import GraphicsError
from engine.graphics.device import device
from engine.graphics.gl import GL

FULL_SCREEN_VERTICES = """#version 330 core
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
"""
FORMAT_BYTES = 4

_dead_programs: deque[int] = deque()
"""A finalizer can run on any thread, so it only queues the deletion."""


class BuildError(GraphicsError):
    def __init__(self, what: str, log: bytes | str) -> None:
        self.log = log if isinstance(log, str) else log.decode(errors="replace")
        super().__init__(f"{what}:\n{self.log}")


class Program:
    def __init__(self, **sources: str) -> None:
        """Each keyword is a stage: vertex, fragment or compute.

        This only begins the work. Most drivers compile on threads of their own, until they are asked for the result.
        """
        _delete_dead_programs()
        self.name = int(GL.glCreateProgram())
        weakref.finalize(self, _dead_programs.append, self.name)
        self._locations: dict[str, int] = {}
        self._unconfirmed: dict[str, int] = {}
        """The shader of each stage, until it is known to have compiled."""
        self._begin(sources)

    def wait(self) -> None:
        """Until it is built. Any use waits too."""
        if self._unconfirmed:
            self._confirm()

    def use(self) -> None:
        _delete_dead_programs()
        self.wait()
        GL.glUseProgram(self.name)

    def location(self, uniform: str) -> int:
        if uniform not in self._locations:
            self.wait()
            self._locations[uniform] = int(GL.glGetUniformLocation(self.name, uniform))
        return self._locations[uniform]

    def set(self, uniforms: Mapping[str, ArrayLike]) -> None:
        """While it is in use. An int is one, a 4 x 4 NumPy array is a mat4, and anything else is vectors of floats."""
        for name, value in uniforms.items():
            if (location := self.location(name)) < 0:
                continue
            if isinstance(value, int):
                GL.glUniform1i(location, value)
                continue
            floats = np.array(value, np.float32, ndmin=2, order="C")
            if isinstance(value, np.ndarray) and value.shape == (4, 4):
                GL.glUniformMatrix4fv(location, 1, True, floats)
            else:
                getattr(GL, f"glUniform{floats.shape[1]}fv")(location, len(floats), floats)

    def _begin(self, sources: Mapping[str, str]) -> None:
        for stage, source in sources.items():
            self._unconfirmed[stage] = shader = GL.glCreateShader(getattr(GL, f"GL_{stage.upper()}_SHADER"))
            GL.glShaderSource(shader, source)
            GL.glCompileShader(shader)
            GL.glAttachShader(self.name, shader)
            GL.glDeleteShader(shader)  # It lasts for as long as its program.
        GL.glLinkProgram(self.name)

    def _confirm(self) -> None:
        for stage, shader in self._unconfirmed.items():
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise BuildError(f"A {stage} shader did not compile", GL.glGetShaderInfoLog(shader))
        if not GL.glGetProgramiv(self.name, GL.GL_LINK_STATUS):
            raise BuildError("A shader did not link", GL.glGetProgramInfoLog(self.name))
        self._unconfirmed = {}


class _StoredProgram(Program):
    """Its entry in the disk cache is the number of the driver's format, and then the driver's binary."""

    def _begin(self, sources: Mapping[str, str]) -> None:
        gpu = device()
        self._key = ("program", gpu.vendor, gpu.renderer, gpu.driver, *chain(*sources.items()))
        if not ((stored := disk_cache.read(*self._key)) and self._takes(stored)):
            GL.glProgramParameteri(self.name, GL.GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL.GL_TRUE)
            super()._begin(sources)

    def _takes(self, stored: bytes) -> bool:
        """A driver may refuse any binary, such as after an update that kept its version."""
        kind, binary = int.from_bytes(stored[:FORMAT_BYTES]), stored[FORMAT_BYTES:]
        if kind not in device().binary_formats:
            return False
        GL.glProgramBinary(self.name, kind, binary, len(binary))
        return bool(GL.glGetProgramiv(self.name, GL.GL_LINK_STATUS))

    def _confirm(self) -> None:
        super()._confirm()
        if room := int(GL.glGetProgramiv(self.name, GL.GL_PROGRAM_BINARY_LENGTH)):
            binary, length, kind = np.empty(room, np.uint8), GL.GLsizei(), GL.GLenum()
            GL.glGetProgramBinary(self.name, room, length, kind, binary)
            disk_cache.write(kind.value.to_bytes(FORMAT_BYTES) + binary[: length.value].tobytes(), *self._key)


def _delete_dead_programs() -> None:
    device()  # Refuses another thread.
    while _dead_programs:
        GL.glDeleteProgram(_dead_programs.popleft())


@lru_cache(1024)
def cached_program(**sources: str) -> Program:
    return (_StoredProgram if device().binary_formats else Program)(**sources)


def full_screen_program(fragment: str) -> Program:
    """A program for `draw_full_screen`. Its fragment shader may read `in vec2 uv`."""
    return cached_program(vertex=FULL_SCREEN_VERTICES, fragment=fragment)


def begin_draws() -> None:
    """Full-screen draws take no vertices, but a core context still wants a vertex array bound."""
    GL.glBindVertexArray(device().empty_vertex_array)


def draw_full_screen() -> None:
    """Covers the viewport. Code that turns on blending, culling or the depth test turns it off again."""
    begin_draws()
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
