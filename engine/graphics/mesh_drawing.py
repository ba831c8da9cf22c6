"""Lit triangles. All copies of a mesh are drawn at once, as instances."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.graphics.buffers import Buffer
from engine.graphics.device import Handle
from engine.graphics.gl import GL
from engine.graphics.instances import BufferInstances
from engine.graphics.mesh_shaders import mesh_program
from engine.graphics.programs import Program
from engine.graphics.surface import Surface
from engine.graphics.textures import FilterMode, Texture

NO_LIGHT = [(0.0, 0.0, 0.0)]
VERTEX_FLOATS = (3, 3, 4, 2)
"""A position, a normal, a colour and a UV."""
INSTANCE_FLOATS = (4, 4, 4, 4, 1)
"""Three rows of a local-to-world matrix, a colour, and whether it is unlit."""

Rows = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class MeshPart:
    """Triangles that one draw call can cover. They reach the GPU on first use."""

    vertices: Rows
    triangles: NDArray[np.uint32]
    texture: Texture | None = None
    blended: bool = False
    cutoff: float = 0.0
    """Pixels with less alpha are holes."""
    two_sided: bool = False

    @cached_property
    def buffers(self) -> "MeshBuffers":
        return MeshBuffers(self.vertices, self.triangles)

    @cached_property
    def uv_bounds(self) -> Rows:
        return np.array([self.vertices[:, -2:].min(axis=0, initial=1), self.vertices[:, -2:].max(axis=0, initial=0)])


class Look(NamedTuple):
    """What the instances of one draw call share."""

    part: MeshPart
    texture: Texture | None
    blended: bool
    uv_transform: tuple[float, ...] = (1, 1, 0, 0)
    """A scale, then an offset."""


Batch = tuple[Look, Rows | BufferInstances]


@dataclass(frozen=True)
class Shading:
    """What all meshes in one view share. Its names are those of the shaders' uniforms."""

    world_to_clip: NDArray[np.float64]
    eye: Sequence[float]
    ambient: Sequence[float]
    to_suns: Sequence[Sequence[float]]
    sun_colors: Sequence[Sequence[float]]
    lamps: Sequence[Sequence[float]]
    """Each is a position and a range, a direction and the cosine where light begins, a colour and where it is full."""
    fog_color: Sequence[float]
    fog_start: float
    fog_density: float
    mist_density: float
    mist_height: float

    def apply(self, program: Program) -> None:
        GL.glUniformMatrix4fv(program.location("world_to_clip"), 1, True, self.world_to_clip.astype(np.float32))
        for name in ("eye", "ambient", "to_suns", "sun_colors", "fog_color"):
            vectors = np.array(getattr(self, name) or NO_LIGHT, np.float32)
            GL.glUniform3fv(program.location(name), vectors.size // 3, vectors)
        for name in ("fog_start", "fog_density", "mist_density", "mist_height"):
            GL.glUniform1f(program.location(name), getattr(self, name))
        if self.lamps:
            GL.glUniform1i(program.location("lamp_count"), len(self.lamps))
            GL.glUniform4fv(program.location("lamps"), 3 * len(self.lamps), np.array(self.lamps, np.float32))


def draw_batches(target: Surface, shading: Shading, batches: Sequence[Batch]) -> None:
    """Draws them in the order given."""
    # Making a surface changes the target, so that comes first.
    surfaces = {look.texture: look.texture.gpu_surface() for look, _ in batches if look.texture}
    prepared: set[Program] = set()
    state = None
    target.draw_here()
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)
    try:
        for look, instances in batches:
            part, from_buffer = look.part, isinstance(instances, BufferInstances)
            wanted = (bool(look.texture), part.cutoff, look.blended, part.two_sided, from_buffer)
            if wanted != state:
                state, program = wanted, _switch_to(look, shading, from_buffer=from_buffer)
            if program not in prepared:
                prepared.add(program)
                shading.apply(program)
            if look.texture:
                _bind_picture(program, look, surfaces[look.texture], look.texture.filterMode)
            if isinstance(instances, BufferInstances):
                for count in instances.bind_each_piece(program):
                    part.buffers.draw_bare(count, mirrored=instances.mirrored)
            else:
                part.buffers.draw([(instances, False)] if part.two_sided else _by_handedness(instances, look.blended))
    finally:
        _set_state(blended=False, culled=False)
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glFrontFace(GL.GL_CCW)
        GL.glBindSampler(0, 0)


def _switch_to(look: Look, shading: Shading, *, from_buffer: bool) -> Program:
    program = mesh_program(
        suns=len(shading.to_suns),
        lamps=bool(shading.lamps),
        textured=bool(look.texture),
        cut_out=look.part.cutoff > 0,
        blended=look.blended,
        from_buffer=from_buffer,
    )
    program.use()
    GL.glUniform1f(program.location("cutoff"), look.part.cutoff)
    _set_state(blended=look.blended, culled=not look.part.two_sided)
    return program


def _set_state(*, blended: bool, culled: bool) -> None:
    (GL.glEnable if blended else GL.glDisable)(GL.GL_BLEND)
    (GL.glEnable if culled else GL.glDisable)(GL.GL_CULL_FACE)
    GL.glDepthMask(not blended)
    GL.glDepthFunc(GL.GL_LEQUAL if blended else GL.GL_LESS)


def _bind_picture(program: Program, look: Look, surface: Surface, mode: FilterMode) -> None:
    """It repeats only along an axis whose UVs leave 0..1, so that a picture shown once has clean edges."""
    bounds = look.part.uv_bounds * look.uv_transform[:2] + look.uv_transform[2:]
    repeats = [bool(abs(along - 0.5).max() > 0.5001) for along in bounds.T]
    smooth = mode is FilterMode.Bilinear
    if smooth:
        surface.refresh_mipmaps()
    surface.bind()
    GL.glBindSampler(0, _sampler(smooth, *repeats).name)
    GL.glUniform4f(program.location("uv_transform"), *look.uv_transform)


@cache
def _sampler(smooth: bool, repeats_u: bool, repeats_v: bool) -> Handle:
    """It overrides a texture's own sampling, which other readers go on using."""
    sampler = Handle("Samplers")
    for name, value in {
        GL.GL_TEXTURE_MIN_FILTER: GL.GL_LINEAR_MIPMAP_LINEAR if smooth else GL.GL_NEAREST,
        GL.GL_TEXTURE_MAG_FILTER: GL.GL_LINEAR if smooth else GL.GL_NEAREST,
        GL.GL_TEXTURE_WRAP_S: GL.GL_REPEAT if repeats_u else GL.GL_CLAMP_TO_EDGE,
        GL.GL_TEXTURE_WRAP_T: GL.GL_REPEAT if repeats_v else GL.GL_CLAMP_TO_EDGE,
    }.items():
        GL.glSamplerParameteri(sampler.name, name, value)
    return sampler


def _by_handedness(rows: Rows, keep_order: bool) -> list[tuple[Rows, bool]]:
    """Groups of instances, each with whether it is mirrored, which turns clockwise corners anticlockwise."""
    mirrored = np.linalg.det(rows[:, :12].reshape(-1, 3, 4)[..., :3]) < 0
    if not keep_order:
        return [(rows[~mirrored], False), (rows[mirrored], True)]
    starts = np.flatnonzero(np.diff(mirrored)) + 1
    return list(zip(np.split(rows, starts), mirrored[[0, *starts]], strict=True))


class MeshBuffers:
    def __init__(self, vertices: Rows, triangles: NDArray[np.uint32]) -> None:
        self._vertices, self._indices = Buffer(vertices.nbytes), Buffer(triangles.nbytes)
        self._vertices.write(vertices)
        self._indices.write(triangles)
        self._index_count = triangles.size
        self._instances = Handle("Buffers")
        self._bare_layout, self._layout = self._new_layout(), self._new_layout()
        _describe_attributes(self._instances, INSTANCE_FLOATS, first=len(VERTEX_FLOATS), per_instance=True)

    def draw(self, groups: Iterable[tuple[Rows, bool]]) -> None:
        GL.glBindVertexArray(self._layout.name)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._instances.name)
        for rows, mirrored in groups:
            if len(rows):
                GL.glBufferData(GL.GL_ARRAY_BUFFER, rows.nbytes, rows, GL.GL_STREAM_DRAW)
                self._draw(len(rows), mirrored)

    def draw_bare(self, count: int, *, mirrored: bool) -> None:
        """For a shader that fetches its instances itself."""
        GL.glBindVertexArray(self._bare_layout.name)
        self._draw(count, mirrored)

    def _draw(self, count: int, mirrored: bool) -> None:
        GL.glFrontFace(GL.GL_CCW if mirrored else GL.GL_CW)
        GL.glDrawElementsInstanced(GL.GL_TRIANGLES, self._index_count, GL.GL_UNSIGNED_INT, None, count)

    def _new_layout(self) -> Handle:
        layout = Handle("VertexArrays")
        GL.glBindVertexArray(layout.name)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._indices.handle.name)
        _describe_attributes(self._vertices.handle, VERTEX_FLOATS, first=0, per_instance=False)
        return layout


def _describe_attributes(buffer: Handle, floats: Sequence[int], *, first: int, per_instance: bool) -> None:
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer.name)
    for index, count in enumerate(floats):
        GL.glEnableVertexAttribArray(first + index)
        offset = ctypes.c_void_p(4 * sum(floats[:index]))
        GL.glVertexAttribPointer(first + index, count, GL.GL_FLOAT, False, 4 * sum(floats), offset)
        GL.glVertexAttribDivisor(first + index, int(per_instance))
