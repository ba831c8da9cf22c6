"""The process's one OpenGL context: what it can do, and the life of its objects."""

import re
import threading
import weakref
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from engine.base.errors import GraphicsError
from engine.graphics import drivers, windowless
from engine.graphics.gl import GL
from engine.graphics.software_threads import native_threads, spread_over_cores

ObjectKind = Literal["Buffers", "Textures", "Framebuffers", "Renderbuffers", "VertexArrays", "Samplers"]


@dataclass(frozen=True)
class Limits:
    texture_size: int
    texture_units: int
    buffer_texels: int
    samples: int = 1
    storage_bindings: int = 0
    storage_bytes: int = 0
    work_groups: int = 0


class Device:
    def __init__(self) -> None:
        self.vendor, self.renderer, self.driver = map(_text, (GL.GL_VENDOR, GL.GL_RENDERER, GL.GL_VERSION))
        # Where Windows has no driver, a window gets OpenGL 1.1 whatever it asks for, and that has only this text.
        self.version = tuple(map(int, re.findall(r"\d+", self.driver)[:2]))
        if self.version < drivers.OLDEST_VERSION:
            raise drivers.no_driver(f"{self.renderer} has OpenGL {self.driver}")
        self.is_software = drivers.is_software(self.renderer)
        self.has_compute = self.version >= drivers.COMPUTE_VERSION
        self.binary_formats = _binary_formats() if self.version >= (4, 1) else []
        """Those in which it can hand out a linked program. Apple's driver has none."""
        self.limits = _query_limits(self.has_compute)
        self.live_objects: Counter[ObjectKind] = Counter()
        self.thread = threading.get_ident()
        self.garbage: deque[tuple[ObjectKind, int]] = deque()
        self.spent_fences: deque[object] = deque()
        self.empty_vertex_array = int(GL.glGenVertexArrays(1))
        GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glDisable(GL.GL_DITHER)

    @property
    def is_on_its_thread(self) -> bool:
        return self.thread == threading.get_ident()

    def collect(self) -> None:
        """Deletes the objects that were released since the last call."""
        while self.garbage:
            kind, name = self.garbage.popleft()
            getattr(GL, f"glDelete{kind}")(1, [name])
            self.live_objects[kind] -= 1
        while self.spent_fences:
            GL.glDeleteSync(self.spent_fences.popleft())

    def check(self, action: str) -> None:
        if code := GL.glGetError():
            cause = "it is out of memory" if code == GL.GL_OUT_OF_MEMORY else f"OpenGL error 0x{code:04X}"
            raise GraphicsError(f"{self.renderer} could not {action}: {cause}.")

    def check_framebuffer(self, contents: str) -> None:
        """Of the one that is bound. A driver may refuse formats and sizes that it accepts as textures."""
        if GL.glCheckFramebufferStatus(GL.GL_FRAMEBUFFER) != GL.GL_FRAMEBUFFER_COMPLETE:
            raise GraphicsError(f"{self.renderer} cannot draw into {contents}.")

    def finish(self) -> None:
        GL.glFinish()

    def before_copying_pixels(self) -> None:
        """llvmpipe can miss that a queued draw writes a texture, if another queued draw reads it."""
        if self.is_software:
            self.finish()


class Handle:
    """Owns one OpenGL object. A finalizer can run on any thread, so it only queues the deletion."""

    def __init__(self, kind: ObjectKind) -> None:
        owner = device()
        owner.collect()
        self.name = int(getattr(GL, f"glGen{kind}")(1))
        owner.live_objects[kind] += 1
        weakref.finalize(self, owner.garbage.append, (kind, self.name))


_device: Device | None = None


def device() -> Device:
    """The device, which is opened without a window if nothing has opened it yet."""
    if _device is None:
        with opening_device():
            windowless.make_context_current()
    assert _device is not None
    if not _device.is_on_its_thread:
        raise GraphicsError("The GPU belongs to the thread that first used it. Use BackendType.CPU on other threads.")
    return _device


def device_if_open() -> Device | None:
    return _device


@contextmanager
def opening_device() -> Iterator[None]:
    """The context that the block makes current becomes the process's device."""
    global _device
    import_module("numpy")  # PyOpenGL would, and the threads that it starts would pass for the driver's.
    earlier_threads = native_threads()
    yield
    with drivers.naming_missing_modules():
        _device = Device()
    if _device.is_software:
        spread_over_cores(native_threads() - earlier_threads)


def _text(name: int) -> str:
    return bytes(GL.glGetString(name) or b"").decode(errors="replace")


def _integer(name: int) -> int:
    return int(GL.glGetIntegerv(name))


def _binary_formats() -> list[int]:
    formats = (GL.GLint * _integer(GL.GL_NUM_PROGRAM_BINARY_FORMATS))()
    if formats:
        GL.glGetIntegerv(GL.GL_PROGRAM_BINARY_FORMATS, formats)
    return [kind % 2**32 for kind in formats]


def _query_limits(has_compute: bool) -> Limits:
    # Any texture may be drawn into, and with a depth buffer.
    sides = (GL.GL_MAX_TEXTURE_SIZE, GL.GL_MAX_RENDERBUFFER_SIZE)
    texture_size = min(*map(_integer, sides), *map(int, GL.glGetIntegerv(GL.GL_MAX_VIEWPORT_DIMS)))
    units = _integer(GL.GL_MAX_TEXTURE_IMAGE_UNITS)
    texels = _integer(GL.GL_MAX_TEXTURE_BUFFER_SIZE)
    samples = _integer(GL.GL_MAX_SAMPLES)
    if not has_compute:
        return Limits(texture_size, units, texels, samples)
    block_bytes, groups = GL.GLint64(), GL.GLint()
    GL.glGetInteger64v(GL.GL_MAX_SHADER_STORAGE_BLOCK_SIZE, block_bytes)
    GL.glGetIntegeri_v(GL.GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, groups)
    bindings = (
        GL.GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS,
        GL.GL_MAX_FRAGMENT_SHADER_STORAGE_BLOCKS,
        GL.GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS,
    )
    return Limits(
        texture_size,
        texture_units=min(units, _integer(GL.GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS)),
        buffer_texels=texels,
        samples=samples,
        storage_bindings=min(map(_integer, bindings)),
        storage_bytes=block_bytes.value,
        work_groups=groups.value,
    )
