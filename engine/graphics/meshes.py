"""Lit triangles. All copies of a mesh are drawn at once, as instances."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.graphics.buffers import Buffer
from engine.graphics.device import Handle
from engine.graphics.gl import GL
from engine.graphics.programs import cached_program
from engine.graphics.surface import Surface

# Lights are directional and matte, so lighting each vertex looks the same as lighting each pixel, and costs less.
VERTEX = """#version 330 core
const int LIGHTS = %d;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 vertex_color;
layout(location = 3) in mat3x4 to_world_rows;
layout(location = 6) in vec4 look;
uniform mat4 world_to_clip;
uniform vec3 ambient, to_lights[LIGHTS], light_colors[LIGHTS];
out vec3 world, shade;
flat out float unlit;
void main() {
    world = vec4(position, 1.0) * to_world_rows;
    gl_Position = world_to_clip * vec4(world, 1.0);
    // Cofactors keep normals upright under uneven scale, and need no division by a scale of zero.
    mat3 m = transpose(mat3(to_world_rows));
    vec3 facing = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
    facing *= (determinant(m) < 0.0 ? -1.0 : 1.0) / max(length(facing), 1e-30);
    vec3 light = ambient;
    for (int i = 0; i < LIGHTS; i++) light += light_colors[i] * max(dot(facing, to_lights[i]), 0.0);
    unlit = look.a;
    shade = look.rgb * vertex_color * mix(light, vec3(1.0), unlit);
}
"""

FRAGMENT = """#version 330 core
in vec3 world, shade;
flat in float unlit;
uniform vec3 eye, fog_color;
uniform float fog_start, fog_density, mist_density, mist_height;
out vec4 color;
void main() {
    float density = fog_density + mist_density * exp(min(-world.y / mist_height, 20.0));
    float clarity = max(exp(-density * max(distance(world, eye) - fog_start, 0.0)), unlit);
    color = vec4(mix(fog_color, min(shade, 1.0), clarity), 1.0);
}
"""

NO_LIGHT = [(0.0, 0.0, 0.0)]


@dataclass(frozen=True)
class Shading:
    """What all meshes in one view share. Its names are those of the shaders' uniforms."""

    world_to_clip: NDArray[np.float64]
    eye: Sequence[float]
    ambient: Sequence[float]
    to_lights: Sequence[Sequence[float]]
    light_colors: Sequence[Sequence[float]]
    fog_color: Sequence[float]
    fog_start: float
    fog_density: float
    mist_density: float
    mist_height: float


@contextmanager
def lit_pass(target: Surface, shading: Shading) -> Iterator[None]:
    """Inside it, `MeshBuffers.draw` draws into `target`."""
    program = cached_program(vertex=VERTEX % max(len(shading.to_lights), 1), fragment=FRAGMENT)
    target.draw_here()
    program.use()
    GL.glUniformMatrix4fv(program.location("world_to_clip"), 1, True, shading.world_to_clip.astype(np.float32))
    for name in ("eye", "ambient", "to_lights", "light_colors", "fog_color"):
        vectors = np.array(getattr(shading, name) or NO_LIGHT, np.float32)
        GL.glUniform3fv(program.location(name), vectors.size // 3, vectors)
    for name in ("fog_start", "fog_density", "mist_density", "mist_height"):
        GL.glUniform1f(program.location(name), getattr(shading, name))
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glEnable(GL.GL_CULL_FACE)
    try:
        yield
    finally:
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glFrontFace(GL.GL_CCW)


def instance_rows(matrices: ArrayLike, looks: ArrayLike) -> NDArray[np.float32]:
    """N x 4 x 4: three rows of each local-to-world matrix, then red, green, blue and whether it is unlit."""
    rows = np.array(matrices, np.float32)
    rows[:, 3] = looks
    return rows


class MeshBuffers:
    def __init__(self, vertices: NDArray[np.float32], triangles: NDArray[np.uint32]) -> None:
        """A row of `vertices` is a position, a normal and a colour."""
        self._vertices, self._indices = Buffer(vertices.nbytes), Buffer(triangles.nbytes)
        self._vertices.write(vertices)
        self._indices.write(triangles)
        self._index_count = triangles.size
        self._instances, self._layout = Handle("Buffers"), Handle("VertexArrays")
        GL.glBindVertexArray(self._layout.name)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._indices.handle.name)
        _describe_attributes(self._vertices.handle, range(3), floats=3, per_instance=False)
        _describe_attributes(self._instances, range(3, 7), floats=4, per_instance=True)

    def draw(self, instances: NDArray[np.float32]) -> None:
        GL.glBindVertexArray(self._layout.name)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._instances.name)
        mirrored = np.linalg.det(instances[:, :3, :3]) < 0  # A mirror turns clockwise corners anticlockwise.
        for rows, front in ((instances[~mirrored], GL.GL_CW), (instances[mirrored], GL.GL_CCW)):
            if len(rows):
                GL.glFrontFace(front)
                GL.glBufferData(GL.GL_ARRAY_BUFFER, rows.nbytes, rows, GL.GL_STREAM_DRAW)
                GL.glDrawElementsInstanced(GL.GL_TRIANGLES, self._index_count, GL.GL_UNSIGNED_INT, None, len(rows))


def _describe_attributes(buffer: Handle, locations: range, *, floats: int, per_instance: bool) -> None:
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer.name)
    size = 4 * floats
    for index, location in enumerate(locations):
        GL.glEnableVertexAttribArray(location)
        offset = ctypes.c_void_p(index * size)
        GL.glVertexAttribPointer(location, floats, GL.GL_FLOAT, False, len(locations) * size, offset)
        GL.glVertexAttribDivisor(location, int(per_instance))
