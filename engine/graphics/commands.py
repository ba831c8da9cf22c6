"""Graphics, which acts at once, and CommandBuffer, which acts later."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.base.errors import DisposedError, UserError
from engine.base.idioms import Disposable, Steps
from engine.graphics import seam
from engine.graphics.blit import blit
from engine.graphics.buffers import ComputeBuffer
from engine.graphics.compute_shader import ComputeShader
from engine.graphics.instances import BufferInstances, Columns, Table
from engine.graphics.material import Material
from engine.graphics.mesh import Mesh
from engine.graphics.mesh_parts import FINISH, RECEIVES_SHADOWS, ShadowCastingMode, plain_rows
from engine.graphics.primitives import PrimitiveType
from engine.graphics.screen import Output, target_or_screen
from engine.graphics.seam import Converter, Recordable
from engine.graphics.textures import RenderTexture, Texture, check_holds_colours
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rows import as_number
from engine.maths.vector import Triple, as_vector


class CommandBuffer(Disposable):
    """A list of deferred calls. It keeps alive what it recorded, and can be executed many times."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._calls: list[Callable[[], None]] | None = []

    def Blit(self, source: Texture | None, destination: RenderTexture | None, material: Material | None = None) -> None:
        """Records Graphics.Blit. It uses whatever is set on the material when its turn comes."""
        self.add_call(_blit_call(source, destination, material))

    def ScheduleWorker(self, worker: Recordable, *inputs: Any) -> None:
        """Records a run of `worker`. Its outputs can be peeked at once, and get their values at execution."""
        self._checked(worker).record_run(self, *inputs)

    def ScheduleWorkerIterable(self, worker: Recordable, *inputs: Any, timeBudget: float | None = None) -> Steps:
        """Records a run of `worker` piece by piece: each step of the iterator adds a little more."""
        return self._checked(worker).record_in_steps(self, *inputs, timeBudget=timeBudget)

    def CopyOutput(self, worker: Recordable, output: int | str = 0, tensor: Any = None) -> Any:
        """Records a copy of an output of `worker` into `tensor`, or into a new tensor, and returns that tensor."""
        return self._checked(worker).record_copy(self, output, tensor)

    def ExecuteWorker(self, worker: Recordable, *inputs: Any) -> None:
        """The Sentis 1.x name of ScheduleWorker."""
        self.ScheduleWorker(worker, *inputs)

    def ToTensor(self, *arguments: Any, **options: Any) -> Any:
        """Records TextureConverter.ToTensor, in any of its forms, and returns the tensor."""
        return self._conversions().ToTensor(self, *arguments, **options)

    def ToTexture(self, *arguments: Any, **options: Any) -> RenderTexture:
        """Records TextureConverter.ToTexture, and returns the new texture."""
        return self._conversions().ToTexture(self, *arguments, **options)

    def RenderToTexture(self, *arguments: Any, **options: Any) -> None:
        """Records TextureConverter.RenderToTexture."""
        self._conversions().RenderToTexture(self, *arguments, **options)

    def RenderToScreen(self, *arguments: Any, **options: Any) -> None:
        """Records TextureConverter.RenderToScreen."""
        self._conversions().RenderToScreen(self, *arguments, **options)

    def DispatchCompute(
        self,
        shader: ComputeShader,
        kernelIndex: int,
        threadGroupsX: int,
        threadGroupsY: int = 1,
        threadGroupsZ: int = 1,
    ) -> None:
        """Records ComputeShader.Dispatch. It uses whatever is set on the shader when its turn comes."""
        self.add_call(_shader(shader).dispatch_call(kernelIndex, (threadGroupsX, threadGroupsY, threadGroupsZ)))

    def SetComputeBufferParam(self, shader: ComputeShader, kernelIndex: int, name: str, buffer: ComputeBuffer) -> None:
        """Records ComputeShader.SetBuffer."""
        self.add_call(_shader(shader).buffer_binding(kernelIndex, name, buffer, keep=True))

    def SetComputeTextureParam(self, shader: ComputeShader, kernelIndex: int, name: str, texture: Texture) -> None:
        """Records ComputeShader.SetTexture."""
        self.add_call(_shader(shader).texture_binding(kernelIndex, name, texture, keep=True))

    def SetComputeIntParam(self, shader: ComputeShader, name: str, value: int) -> None:
        """Records ComputeShader.SetInt. It also sets a bool."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetInt", name, value))

    def SetComputeIntParams(self, shader: ComputeShader, name: str, *values: ArrayLike) -> None:
        """Records ComputeShader.SetInts."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetInts", name, values))

    def SetComputeFloatParam(self, shader: ComputeShader, name: str, value: float) -> None:
        """Records ComputeShader.SetFloat."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetFloat", name, value))

    def SetComputeFloatParams(self, shader: ComputeShader, name: str, *values: ArrayLike) -> None:
        """Records ComputeShader.SetFloats."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetFloats", name, values))

    def SetComputeVectorParam(self, shader: ComputeShader, name: str, value: Iterable[float]) -> None:
        """Records ComputeShader.SetVector."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetVector", name, value))

    def SetComputeMatrixParam(self, shader: ComputeShader, name: str, value: ArrayLike) -> None:
        """Records ComputeShader.SetMatrix."""
        self.add_call(_shader(shader).all_uniforms.assignment("SetMatrix", name, value))

    def Clear(self) -> None:
        self.live_calls().clear()

    def Release(self) -> None:
        self._calls = None

    def Dispose(self) -> None:
        self.Release()

    def _checked(self, worker: Recordable) -> Recordable:
        self.live_calls()
        if not issubclass(type(worker), Recordable):  # Unlike isinstance, this remembers its answer.
            raise TypeError(f"A CommandBuffer schedules a Worker, not {worker!r}. Give the worker, then its inputs.")
        return worker

    def _conversions(self) -> Converter:
        if seam.converter is None:
            raise UserError("Converting between textures and tensors is part of sentis. Import sentis first.")
        return seam.converter()

    def add_call(self, call: Callable[[], None]) -> None:
        self.live_calls().append(call)

    def live_calls(self) -> list[Callable[[], None]]:
        if self._calls is None:
            raise DisposedError("This CommandBuffer was used after its Release or Dispose. Use Clear to reuse one.")
        return self._calls


class Graphics:
    @staticmethod
    def Blit(source: Texture | None, destination: RenderTexture | None, material: Material | None = None) -> None:
        """Copies `source` over `destination`, or over the screen if that is None, stretching it to fit.

        With a material, its shader gives each pixel. It reads `source`, which may then be None, as `_MainTex`.
        """
        _blit_call(source, destination, material)()

    @staticmethod
    def DrawMeshInstanced(
        mesh: Mesh | PrimitiveType,
        buffer: ComputeBuffer | NDArray[Any],
        *,
        rowLength: int | None = None,
        count: int | None = None,
        positionColumns: Iterable[int | None] = (0, 1, 2),
        headingColumns: Columns = None,
        scaleColumns: Columns = None,
        colorColumns: Columns = None,
        rotation: Quaternion = Quaternion.identity,
        scale: float | Triple = 1.0,
        color: Color = Color.white,
        texture: Texture | None = None,
        unlit: bool = False,
        transparent: bool = False,
        smoothness: float = 0.0,
        emission: Color = Color.black,
        material: Material | None = None,
        castShadows: ShadowCastingMode | bool = ShadowCastingMode.On,
        receiveShadows: bool = True,
    ) -> None:
        """Has every camera draw one copy of `mesh` for each row of floats in `buffer`, in this frame only.

        `rowLength` is needed where the buffer's stride or the array's shape does not give it, as for a tensor's buffer.
        Each `...Columns` lists places in a row, and None skips a part, so `(0, None, 1)` is x and z. A heading, along
        which the mesh's y axis points, is an angle in radians from x towards y, or a direction of two or three numbers.
        The remaining keywords apply to all copies, and `rotation` turns the mesh before its heading does.
        """
        if not Output.current().screen:
            raise UserError("DrawMeshInstanced needs a running scene. Call it in a behaviour's Update.")
        if not isinstance(mesh, Mesh | PrimitiveType):
            raise TypeError(f"DrawMeshInstanced takes a Mesh or a PrimitiveType first, not {mesh!r}.")
        for name, value, kind in (
            ("rotation", rotation, Quaternion),
            ("color", color, Color),
            ("emission", emission, Color),
            ("material", material, Material),
        ):
            if not (isinstance(value, kind) or (kind is Material and value is None)):
                raise TypeError(f"DrawMeshInstanced takes a {kind.__name__} as its {name}, not {value!r}.")
        if texture is not None:
            check_holds_colours(texture, "DrawMeshInstanced draws")
        table = Table(buffer, rowLength, count)
        size = as_vector(scale if isinstance(scale, Iterable) else (scale, scale, scale))
        row = plain_rows(np.eye(4)[None], color.as_tuple, bool(unlit))
        row[:, FINISH] = *emission.as_tuple[:3], as_number(smoothness)
        row[:, RECEIVES_SHADOWS:] = bool(receiveShadows), ShadowCastingMode(castShadows).value
        instances = BufferInstances(
            mesh.mesh_parts,
            table,
            position_at=table.columns("positionColumns", positionColumns, (2, 3)),
            heading_at=table.columns("headingColumns", headingColumns, (1, 2, 3)),
            scale_at=table.columns("scaleColumns", scaleColumns, (1, 2, 3)),
            color_at=table.columns("colorColumns", colorColumns, (3, 4)),
            shape=np.ascontiguousarray(np.transpose(rotation.normalized.turned_axes()) * tuple(size), np.float32),
            row=row,
            texture=texture,
            material=material,
            transparent=bool(transparent),
        )
        Output.current().queued.append(instances)

    @staticmethod
    def ExecuteCommandBuffer(commands: CommandBuffer) -> None:
        if not isinstance(commands, CommandBuffer):
            raise TypeError(f"ExecuteCommandBuffer takes a CommandBuffer, not {commands!r}.")
        for call in commands.live_calls():
            call()


def _shader(shader: ComputeShader) -> ComputeShader:
    if not isinstance(shader, ComputeShader):
        raise TypeError(f"A CommandBuffer's compute calls take the ComputeShader first, not {shader!r}.")
    return shader


def _blit_call(
    source: Texture | None, destination: RenderTexture | None, material: Material | None
) -> Callable[[], None]:
    if isinstance(destination, Material) or not isinstance(material, Material | None):
        raise TypeError("Blit takes a source, a destination (None for the screen), and then a Material.")
    if material is None:
        texture = _checked(source, Texture)
        pixels, target = texture.for_recording(), _target(destination).for_recording()
        return lambda: blit(pixels(), target(), texture.filterMode)
    main = None if source is None else _checked(source, Texture).for_recording()
    target = _target(destination).for_recording()
    material.compile_now()
    return lambda: material.draw_into(main() if main else None, target())


def _target(destination: RenderTexture | None) -> Texture:
    return _checked(target_or_screen(destination), RenderTexture)


def _checked(texture: object, kind: type[Texture]) -> Texture:
    if not isinstance(texture, kind):
        raise TypeError(f"Blit copies a Texture into a RenderTexture, and {texture!r} is not a {kind.__name__}.")
    check_holds_colours(texture, "Blit copies")
    return texture
