"""Graphics, which acts at once, and CommandBuffer, which acts later."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import DisposedError, UserError
from engine.graphics.blit import blit
from engine.graphics.buffers import ComputeBuffer
from engine.graphics.compute_shader import ComputeShader
from engine.graphics.material import Material
from engine.graphics.screen import target_or_screen
from engine.graphics.textures import RenderTexture, Texture
from engine.idioms import Disposable, Steps


class Recordable(Protocol):
    """A worker, as far as the engine knows one."""

    def _record(self, commands: "CommandBuffer", *inputs: Any) -> None: ...
    def _record_in_steps(self, commands: "CommandBuffer", *inputs: Any, timeBudget: float | None) -> Steps: ...
    def _record_copy(self, commands: "CommandBuffer", output: int | str, tensor: Any) -> Any: ...


class Converter(Protocol):
    """TextureConverter, as far as the engine knows it. Each call takes the command buffer first."""

    def ToTensor(self, *arguments: Any, **options: Any) -> Any: ...
    def ToTexture(self, *arguments: Any, **options: Any) -> RenderTexture: ...
    def RenderToTexture(self, *arguments: Any, **options: Any) -> None: ...
    def RenderToScreen(self, *arguments: Any, **options: Any) -> None: ...


class CommandBuffer(Disposable):
    """A list of deferred calls. It keeps alive what it recorded, and can be executed many times."""

    _converter: ClassVar[Converter | None] = None
    """Importing `sentis` sets it, as `using` brings in C#'s extension methods."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._calls: list[Callable[[], None]] | None = []

    def Blit(self, source: Texture | None, destination: RenderTexture | None, material: Material | None = None) -> None:
        """Records Graphics.Blit. It uses whatever is set on the material when its turn comes."""
        self._add(_blit_call(source, destination, material))

    def ScheduleWorker(self, worker: Recordable, *inputs: Any) -> None:
        """Records a run of `worker`. Its outputs can be peeked at once, and get their values at execution."""
        self._checked(worker)._record(self, *inputs)

    def ScheduleWorkerIterable(self, worker: Recordable, *inputs: Any, timeBudget: float | None = None) -> Steps:
        """Records a run of `worker` piece by piece: each step of the iterator adds a little more."""
        return self._checked(worker)._record_in_steps(self, *inputs, timeBudget=timeBudget)

    def CopyOutput(self, worker: Recordable, output: int | str = 0, tensor: Any = None) -> Any:
        """Records a copy of an output of `worker` into `tensor`, or into a new tensor, and returns that tensor."""
        return self._checked(worker)._record_copy(self, output, tensor)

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
        self._add(_shader(shader)._dispatch(kernelIndex, (threadGroupsX, threadGroupsY, threadGroupsZ)))

    def SetComputeBufferParam(self, shader: ComputeShader, kernelIndex: int, name: str, buffer: ComputeBuffer) -> None:
        """Records ComputeShader.SetBuffer."""
        self._add(_shader(shader)._buffer_binding(kernelIndex, name, buffer, keep=True))

    def SetComputeTextureParam(self, shader: ComputeShader, kernelIndex: int, name: str, texture: Texture) -> None:
        """Records ComputeShader.SetTexture."""
        self._add(_shader(shader)._texture_binding(kernelIndex, name, texture, keep=True))

    def SetComputeIntParam(self, shader: ComputeShader, name: str, value: int) -> None:
        """Records ComputeShader.SetInt. It also sets a bool."""
        self._add(_shader(shader)._uniforms.assignment("SetInt", name, value))

    def SetComputeIntParams(self, shader: ComputeShader, name: str, *values: ArrayLike) -> None:
        """Records ComputeShader.SetInts."""
        self._add(_shader(shader)._uniforms.assignment("SetInts", name, values))

    def SetComputeFloatParam(self, shader: ComputeShader, name: str, value: float) -> None:
        """Records ComputeShader.SetFloat."""
        self._add(_shader(shader)._uniforms.assignment("SetFloat", name, value))

    def SetComputeFloatParams(self, shader: ComputeShader, name: str, *values: ArrayLike) -> None:
        """Records ComputeShader.SetFloats."""
        self._add(_shader(shader)._uniforms.assignment("SetFloats", name, values))

    def SetComputeVectorParam(self, shader: ComputeShader, name: str, value: Iterable[float]) -> None:
        """Records ComputeShader.SetVector."""
        self._add(_shader(shader)._uniforms.assignment("SetVector", name, value))

    def SetComputeMatrixParam(self, shader: ComputeShader, name: str, value: ArrayLike) -> None:
        """Records ComputeShader.SetMatrix."""
        self._add(_shader(shader)._uniforms.assignment("SetMatrix", name, value))

    def Clear(self) -> None:
        self._live_calls().clear()

    def Release(self) -> None:
        self._calls = None

    def Dispose(self) -> None:
        self.Release()

    def _checked(self, worker: Recordable) -> Recordable:
        self._live_calls()
        if not hasattr(worker, "_record"):
            raise TypeError(f"A CommandBuffer schedules a Worker, not {worker!r}. Give the worker, then its inputs.")
        return worker

    def _conversions(self) -> Converter:
        if self._converter is None:
            raise UserError("Converting between textures and tensors is part of sentis. Import sentis first.")
        return self._converter

    def _add(self, call: Callable[[], None]) -> None:
        self._live_calls().append(call)

    def _live_calls(self) -> list[Callable[[], None]]:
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
    def ExecuteCommandBuffer(commands: CommandBuffer) -> None:
        for call in commands._live_calls():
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
        pixels, target = texture._recorded(), _target(destination)._recorded()
        return lambda: blit(pixels(), target(), texture.filterMode)
    main = None if source is None else _checked(source, Texture)._recorded()
    target = _target(destination)._recorded()
    material._compile()
    return lambda: material._draw(main() if main else None, target())


def _target(destination: RenderTexture | None) -> Texture:
    return _checked(target_or_screen(destination), RenderTexture)


def _checked(texture: object, kind: type[Texture]) -> Texture:
    if not isinstance(texture, kind):
        raise TypeError(f"Blit copies a Texture into a RenderTexture, and {texture!r} is not a {kind.__name__}.")
    if texture._pixel_format.dtype is np.int32:
        raise ValueError(f"Blit copies colours, but {texture!r} holds integers. Read it with GetPixelData.")
    return texture
