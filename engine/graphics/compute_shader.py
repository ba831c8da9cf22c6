"""ComputeShader: Unity's calls over a user's own GLSL."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine.base import watched
from engine.base.errors import GraphicsError, suggest
from engine.graphics.buffers import ComputeBuffer
from engine.graphics.compute_kernel import ComputeKernel
from engine.graphics.compute_source import ComputeSource
from engine.graphics.device import device
from engine.graphics.shader_source import read_shader
from engine.graphics.textures import Texture
from engine.graphics.uniforms import Uniforms

Call = Callable[[], None]


class ComputeShader:
    """Kernels written in GLSL. They are compiled on first use, so holding one needs no driver.

    Numbers are shared by all kernels, while each kernel has buffers and textures of its own.
    """

    def __init__(self, source: str, name: str = "<compute shader>") -> None:
        """`source` is the GLSL itself, and `name` is what messages call it."""
        if not isinstance(source, str):
            raise TypeError(f"A ComputeShader is made from GLSL text, not {source!r}. ComputeShader.Load reads a file.")
        self._source = ComputeSource(source, name)

    @classmethod
    def Load(cls, path: str | Path) -> "ComputeShader":
        """Reads a file of GLSL."""
        watched.note_file(Path(path), check=lambda saved: cls.Load(saved).compile_now())
        return cls(read_shader(Path(path)), str(path))

    @property
    def name(self) -> str:
        return self._source.name

    def HasKernel(self, name: str) -> bool:
        return any(kernel.name == name for kernel in self._source.kernels)

    def FindKernel(self, name: str) -> int:
        """The index that other calls take. A shader with no `#pragma kernel` has one kernel, `main`, at index 0."""
        names = [kernel.name for kernel in self._kernels]
        if name not in names:
            raise self._source.error(f"it has no kernel {name!r}. {suggest(str(name), names)}")
        return names.index(name)

    def GetKernelThreadGroupSizes(self, kernelIndex: int) -> tuple[int, int, int]:
        return self._kernel(kernelIndex).group_size

    def SetBuffer(self, kernelIndex: int, name: str, buffer: ComputeBuffer) -> None:
        """`name` is that of a `buffer` block, or the one that the code reads it by."""
        self.buffer_binding(kernelIndex, name, buffer)()

    def SetTexture(self, kernelIndex: int, name: str, texture: Texture) -> None:
        """Binds a sampler or an image. Row 0 is the bottom of the picture."""
        self.texture_binding(kernelIndex, name, texture)()

    def SetInt(self, name: str, value: int) -> None:
        self.all_uniforms.assignment("SetInt", name, value)()

    def SetInts(self, name: str, *values: ArrayLike) -> None:
        """Fills an integer vector or array, with no padding between elements."""
        self.all_uniforms.assignment("SetInts", name, values)()

    def SetFloat(self, name: str, value: float) -> None:
        self.all_uniforms.assignment("SetFloat", name, value)()

    def SetFloats(self, name: str, *values: ArrayLike) -> None:
        """Fills a vector, or an array of floats or vectors, with no padding between elements."""
        self.all_uniforms.assignment("SetFloats", name, values)()

    def SetBool(self, name: str, value: bool) -> None:
        self.all_uniforms.assignment("SetBool", name, value)()

    def SetVector(self, name: str, value: Iterable[float]) -> None:
        """Takes a vector, a Color, a Rect or two to four numbers. Extra ones are dropped, and missing ones are 0."""
        self.all_uniforms.assignment("SetVector", name, value)()

    def SetMatrix(self, name: str, value: ArrayLike) -> None:
        """Takes a square array of rows, so that `matrix * v` in GLSL is `value @ v`."""
        self.all_uniforms.assignment("SetMatrix", name, value)()

    def Dispatch(self, kernelIndex: int, threadGroupsX: int, threadGroupsY: int = 1, threadGroupsZ: int = 1) -> None:
        """Queues a run of the kernel. It sees all earlier work on the GPU, and all later work sees its results."""
        self.dispatch_call(kernelIndex, (threadGroupsX, threadGroupsY, threadGroupsZ))()

    def __repr__(self) -> str:
        return f"ComputeShader({self.name!r})"

    def compile_now(self) -> None:
        """Finds the source's mistakes now, if this machine can."""
        try:
            has_compute = device().has_compute
        except GraphicsError:
            return
        if has_compute:
            self._kernel(0)

    @cached_property
    def all_uniforms(self) -> Uniforms:
        if not (gpu := device()).has_compute:
            raise self._source.error(
                f"it needs compute shaders, which take OpenGL 4.4, and {gpu.renderer} has {gpu.version[0]}."
                f"{gpu.version[1]}. Do this step in NumPy or in a model instead."
            )
        return Uniforms(self._source, map(self._source.build_kernel, self._source.kernels))

    @cached_property
    def _kernels(self) -> list[ComputeKernel]:
        compiled = zip(self._source.kernels, self.all_uniforms.active.items(), strict=True)
        return [ComputeKernel(self._source, entry, program, own.values()) for entry, (program, own) in compiled]

    def _kernel(self, index: int) -> ComputeKernel:
        if not isinstance(index, int | np.integer) or not 0 <= index < len(self._kernels):
            raise self._source.error(f"{index!r} is not the index of a kernel. Get one from FindKernel.")
        return self._kernels[index]

    # Each of these checks its arguments at once, and returns the call to make now or in a command buffer.

    def buffer_binding(self, index: int, name: str, buffer: ComputeBuffer, *, keep: bool = False) -> Call:
        kernel, block = self._kernel(index), self._source.block_names.get(name, name)
        if not isinstance(buffer, ComputeBuffer):
            raise self._source.error(
                f"{name!r} takes a ComputeBuffer, not {buffer!r}. A tensor's is ComputeTensorData.Pin(tensor).buffer."
            )
        buffer.live_memory()
        names = set(self._source.block_names).union(*(each.blocks for each in self._kernels))
        if name not in names:
            raise self._source.error(f"it has no buffer {name!r}. {suggest(str(name), names)}")
        if block not in kernel.blocks:
            return lambda: None
        kernel.check_buffer(block, buffer)
        memory = buffer.for_recording() if keep else buffer.live_memory
        return partial(kernel.buffers.__setitem__, block, (memory, buffer.count * buffer.stride))

    def texture_binding(self, index: int, name: str, texture: Texture, *, keep: bool = False) -> Call:
        kernel = self._kernel(index)
        if not isinstance(texture, Texture):
            raise self._source.error(f"{name!r} takes a Texture, not {texture!r}.")
        texture.gpu_surface()
        if not (uniform := self.all_uniforms.find(name, "SetTexture").get(kernel.program)):
            return lambda: None
        self.all_uniforms.check_texture(uniform, texture)
        kernel.check_image(uniform, texture)
        return partial(kernel.textures.__setitem__, name, texture.for_recording() if keep else texture.gpu_surface)

    def dispatch_call(self, index: int, groups: tuple[int, int, int]) -> Call:
        kernel = self._kernel(index)
        kernel.check_groups(groups)
        return partial(kernel.dispatch, groups)
