"""Shader programs, cached by their source."""

from functools import cache

from engine.errors import GraphicsError
from engine.graphics.device import device
from engine.graphics.gl import GL

FULL_SCREEN_VERTICES = """#version 330 core
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
"""


class Program:
    def __init__(self, **sources: str) -> None:
        """Each keyword is a stage: vertex, fragment or compute."""
        device()
        self.name = int(GL.glCreateProgram())
        self._locations: dict[str, int] = {}
        for stage, source in sources.items():
            shader = GL.glCreateShader(getattr(GL, f"GL_{stage.upper()}_SHADER"))
            GL.glShaderSource(shader, source)
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise GraphicsError(f"A {stage} shader did not compile:\n{GL.glGetShaderInfoLog(shader).decode()}")
            GL.glAttachShader(self.name, shader)
            GL.glDeleteShader(shader)
        GL.glLinkProgram(self.name)
        if not GL.glGetProgramiv(self.name, GL.GL_LINK_STATUS):
            raise GraphicsError(f"A shader did not link:\n{GL.glGetProgramInfoLog(self.name).decode()}")

    def use(self) -> None:
        GL.glUseProgram(self.name)

    def location(self, uniform: str) -> int:
        if uniform not in self._locations:
            self._locations[uniform] = int(GL.glGetUniformLocation(self.name, uniform))
        return self._locations[uniform]


@cache
def cached_program(**sources: str) -> Program:
    return Program(**sources)


def full_screen_program(fragment: str) -> Program:
    """A program for `draw_full_screen`. Its fragment shader may read `in vec2 uv`."""
    return cached_program(vertex=FULL_SCREEN_VERTICES, fragment=fragment)


def draw_full_screen() -> None:
    """Covers the viewport. Code that turns on blending, culling or the depth test turns it off again."""
    GL.glBindVertexArray(device().empty_vertex_array)
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
