"""Stands between the product and PyOpenGL. A method here replaces the OpenGL function of its name."""

import os
import re
from functools import cache

import numpy as np

from engine.graphics.device import device_if_open
from engine.graphics.gl import BARE_GL, GL, opengl_module
from tests.strict import state
from tests.strict.arithmetic import coarsened
from tests.strict.barriers import Barriers, Use
from tests.strict.contexts import intercept_contexts
from tests.strict.state import Interface, bound_buffer, bound_texture, gl

NEWER_THAN_3_3 = [(4, minor) for minor in range(7)]
TOUCHES_NO_MEMORY = re.compile(
    r"gl(ActiveTexture|AttachShader|Bind|Blend|Check|ClientWaitSync|Create|Delete|Depth|Disable|DrawBuffer|Enable|Fence"
    r"|Finish|Flush|Framebuffer|FrontFace|Gen[A-Z]|Get(Active|Error|Program|Shader|Uniform)|Is[A-Z]|PixelStore"
    r"|ReadBuffer|RenderbufferStorage$|Sampler|ShaderStorageBlockBinding|TexParameter|Uniform|UseProgram|VertexAttrib"
    r"|Scissor|Viewport)"
)
"""Any other function needs a method, so that a new one cannot pass the barriers by."""
STAGES = {gl.GL_VERTEX_SHADER: "vert", gl.GL_FRAGMENT_SHADER: "frag", gl.GL_COMPUTE_SHADER: "comp"}
NEED_NOT_BE_RENDERABLE = (gl.GL_RGB8, gl.GL_RGB16F, gl.GL_RGB32F)
RUBBISH = np.full(4, 0x7FC0DEAD, np.uint32)
"""As a float it is NaN."""


class Violation(BaseException):
    """Not an Exception, which the engine would report as a script's and carry on."""


class StrictDriver:
    def __init__(self, profile):
        self.profile, self.version = profile, None
        self.violations, self.shaders = [], {}
        """`shaders` maps each pair of a stage and a source that compiled to the test that made it."""
        self._barriers = Barriers(self._refuse)
        self._sources, self._interfaces, self._checked_framebuffers = {}, {}, {0}
        self._running_query, self._ended_queries = None, set()

    def install(self):
        assert not device_if_open(), "the strict driver must come before the first use of the GPU"
        intercept_contexts(self)
        look_up = type(GL).__getattr__

        def strict_look_up(functions, name):
            if name.startswith("gl") and (since := _introduced_in().get(name, (0, 0))) > self.version:
                self._refuse(f"{name} needs OpenGL {since}, and {self.version} was asked for")
            if name.startswith("gl") and hasattr(self, name):
                setattr(functions, name, getattr(self, name))
                return getattr(self, name)
            if name.startswith("gl") and not TOUCHES_NO_MEMORY.match(name):
                self._refuse(f"the strict driver has no rule for {name}")
            return look_up(functions, name)

        vars(GL).clear(), vars(BARE_GL).clear()
        type(GL).__getattr__ = strict_look_up
        return self

    def grants(self, version):
        self.version = tuple(version)
        return self.version <= self.profile.newest

    def _refuse(self, reason):
        self.violations.append(reason)
        raise Violation(reason)

    def _within(self, limit, amount):
        if amount > self.profile.limits.get(limit, amount):
            self._refuse(f"{amount} is more than the {self.profile.limits[limit]} of {limit}")

    # What it says of itself

    def glGetString(self, name):
        own = {gl.GL_VERSION: "{}.{}.0 Strict".format(*self.version), gl.GL_RENDERER: self.profile.renderer}
        return own[name].encode() if name in own else gl.glGetString(name)

    def glGetIntegerv(self, name):
        if (since := _introduced_in().get(name.name, (0, 0))) > self.version:
            self._refuse(f"{name.name} needs OpenGL {since}")
        own = self.profile.limits | {"MAJOR_VERSION": self.version[0], "MINOR_VERSION": self.version[1]}
        own["NUM_PROGRAM_BINARY_FORMATS"] = 0  # So that it sees the source of every shader.
        return own.get(name.name.removeprefix("GL_"), gl.glGetIntegerv(name))

    def glGetInteger64v(self, name, result):
        gl.glGetInteger64v(name, result)
        result.value = self.profile.limits.get(name.name.removeprefix("GL_"), result.value)

    def glGetIntegeri_v(self, name, index, result):
        result.value = self.profile.limits.get(name.name.removeprefix("GL_"), state.integer(name, index))

    # Timers. There is no rule for glQueryCounter, as Apple's driver has no timestamps.

    def glGetQueryiv(self, target, name, result):
        gl.glGetQueryiv(target, name, result)
        if name == gl.GL_QUERY_COUNTER_BITS and not self.profile.has_timers:
            result.value = 0

    def glBeginQuery(self, target, query):
        if self._running_query:
            self._refuse("a query begins inside another")
        self._running_query = query
        self._ended_queries.discard(query)
        gl.glBeginQuery(target, query)

    def glEndQuery(self, target):
        if not self._running_query:
            self._refuse("a query ends that has not begun")
        self._ended_queries.add(self._running_query)
        self._running_query = None
        gl.glEndQuery(target)

    def glGetQueryObjecti64v(self, query, name, result):
        if query not in self._ended_queries:
            self._refuse("a query is read that has not ended")
        if not self.profile.has_timers:
            self._refuse("a timer is read that counts with no bits")
        gl.glGetQueryObjecti64v(query, name, result)

    def glDeleteQueries(self, count, names):
        self._ended_queries -= set(names)
        gl.glDeleteQueries(count, names)

    # Shaders

    def glShaderSource(self, shader, source):
        self._sources[shader] = source
        gl.glShaderSource(shader, coarsened(source))

    def glCompileShader(self, shader):
        gl.glCompileShader(shader)
        if gl.glGetShaderiv(shader, gl.GL_COMPILE_STATUS):
            source = self._sources[shader]
            language = int(re.search(r"version\s+(\d+)", source)[1])
            if language < 440 and re.search(r"\b(high|medium|low)p\s+[iu]?(sampler|image)", source):
                self._refuse("a sampler takes no precision below GLSL 4.40")  # glslang lets this pass.
            if language > 100 * self.version[0] + 10 * self.version[1]:
                self._refuse(f"OpenGL {self.version} has no {source.splitlines()[0]}")
            origin = os.environ.get("PYTEST_CURRENT_TEST", "a shader")
            self.shaders.setdefault((STAGES[gl.glGetShaderiv(shader, gl.GL_SHADER_TYPE)], source), origin)

    def glLinkProgram(self, program):
        gl.glLinkProgram(program)
        if gl.glGetProgramiv(program, gl.GL_LINK_STATUS):
            source = "\n".join(self._sources.pop(int(shader)) for shader in gl.glGetAttachedShaders(program))
            self._interfaces[program] = found = Interface.of(program, source)
            self._within("MAX_TEXTURE_IMAGE_UNITS", len(found.samplers))
            self._within("MAX_SHADER_STORAGE_BUFFER_BINDINGS", len(found.blocks))
            self._within("MAX_UNIFORM_COMPONENTS", found.uniform_components)

    # New memory holds rubbish, and a binding shows no more of it than the limits promise

    def glBufferData(self, target, size, data, usage):
        gl.glBufferData(target, size, data, usage)
        self._barriers.forget(bound_buffer(target))
        if data is None and state.buffer_size(bound_buffer(target)) == size:
            gl.glClearBufferData(target, gl.GL_R32UI, gl.GL_RED_INTEGER, gl.GL_UNSIGNED_INT, RUBBISH)

    def glTexImage2D(self, target, *arguments):
        self._allocate(gl.glTexImage2D, target, arguments)

    def glTexImage3D(self, target, *arguments):
        self._allocate(gl.glTexImage3D, target, arguments)

    def _allocate(self, allocate, target, arguments):
        _, _, width, height, *_, layout, kind, pixels = arguments
        self._within("MAX_TEXTURE_SIZE", max(width, height))
        allocate(target, *arguments)
        if pixels is None and state.texture_property(bound_texture(target), gl.GL_TEXTURE_WIDTH):
            gl.glClearTexImage(bound_texture(target)[1], 0, layout, kind, RUBBISH.ctypes.data_as(gl.GLvoidp))

    def glRenderbufferStorageMultisample(self, target, samples, *arguments):
        self._within("MAX_SAMPLES", samples)
        gl.glRenderbufferStorageMultisample(target, samples, *arguments)

    def glTexBuffer(self, target, texel_format, buffer):
        size, texel_bytes = state.buffer_size(("buffer", buffer)), 16 if "RGBA" in texel_format.name else 4
        shown = min(size, texel_bytes * self.profile.limits.get("MAX_TEXTURE_BUFFER_SIZE", size))
        gl.glTexBufferRange(target, texel_format, buffer, 0, shown)

    def glBindBuffersBase(self, target, first, count, buffers):
        for binding, buffer in enumerate(buffers[:count], first):
            self.glBindBufferRange(target, binding, buffer, 0, state.buffer_size(("buffer", buffer)))

    def glBindBufferRange(self, target, binding, buffer, offset, size):
        self._within("MAX_SHADER_STORAGE_BUFFER_BINDINGS", binding + 1)
        shown = min(size, self.profile.limits.get("MAX_SHADER_STORAGE_BLOCK_SIZE", size))
        gl.glBindBufferRange(target, binding, buffer, offset, shown)

    def glCheckFramebufferStatus(self, target):
        textures = state.attachments(gl.GL_DRAW_FRAMEBUFFER)
        formats = [state.texture_property(texture, gl.GL_TEXTURE_INTERNAL_FORMAT) for texture in textures]
        if self.profile.is_mac and len(formats) > 4:
            self._refuse(f"{len(formats)} render targets of 16 bytes spill out of the 64 that Apple's GPUs hold")
        self._checked_framebuffers.add(state.integer(gl.GL_DRAW_FRAMEBUFFER_BINDING))
        if self.version < (4, 1) and self._names_a_missing_buffer():
            return gl.GL_FRAMEBUFFER_INCOMPLETE_DRAW_BUFFER
        is_refused = any(each in NEED_NOT_BE_RENDERABLE for each in formats)
        return gl.GL_FRAMEBUFFER_UNSUPPORTED if is_refused else gl.glCheckFramebufferStatus(target)

    def _names_a_missing_buffer(self):
        named = {state.integer(gl.GL_DRAW_BUFFER0), state.integer(gl.GL_READ_BUFFER)} - {gl.GL_NONE}
        return any(state.attachment(gl.GL_DRAW_FRAMEBUFFER, place, "OBJECT_TYPE") == gl.GL_NONE for place in named)

    def glDeleteBuffers(self, count, names):
        self._barriers.forget(("buffer", *names))
        gl.glDeleteBuffers(count, names)

    def glDeleteTextures(self, count, names):
        self._barriers.forget(("texture", *names))
        gl.glDeleteTextures(count, names)

    def glDeleteFramebuffers(self, count, names):
        self._checked_framebuffers -= set(names)
        gl.glDeleteFramebuffers(count, names)

    # Commands that read or write

    def glMemoryBarrier(self, bits):
        self._barriers.barrier(bits)
        gl.glMemoryBarrier(bits)

    def glDispatchCompute(self, *groups):
        self._within("MAX_COMPUTE_WORK_GROUP_COUNT", max(groups))
        reads, stores = self._interfaces[state.integer(gl.GL_CURRENT_PROGRAM)].accesses()
        if looped := {memory for memory, use in reads if use is Use.TEXTURE_FETCH} & dict(stores).keys():
            self._refuse(f"a dispatch samples {looped}, which it also stores to")
        self._barriers.command(reads, stores)
        gl.glDispatchCompute(*groups)
        self._refuse_errors()

    def _refuse_errors(self):
        if code := gl.glGetError():
            self._refuse(f"OpenGL error 0x{code:04X} went unnoticed")

    def glDrawArrays(self, *arguments):
        self._before_drawing([])
        gl.glDrawArrays(*arguments)

    def glDrawElementsInstanced(self, *arguments):
        self._before_drawing(state.vertex_buffers())
        gl.glDrawElementsInstanced(*arguments)

    def _before_drawing(self, vertex_buffers):
        reads, stores = self._interfaces[state.integer(gl.GL_CURRENT_PROGRAM)].accesses()
        targets = self._framebuffer(gl.GL_DRAW_FRAMEBUFFER)
        if looped := dict(reads).keys() & dict(targets).keys():
            self._refuse(f"a draw samples {looped}, which it also draws into")
        self._barriers.command([*reads, *targets, *vertex_buffers], stores)
        self._refuse_errors()

    def _framebuffer(self, target):
        if state.integer(getattr(gl, f"{target.name}_BINDING")) not in self._checked_framebuffers:
            self._refuse("a framebuffer is used that was never checked for completeness")
        textures = state.attachments(target, [*state.COLOR_PLACES, gl.GL_DEPTH_ATTACHMENT])
        return [(texture, Use.FRAMEBUFFER) for texture in textures]

    def glBlitFramebuffer(self, *arguments):
        self._barriers.command(self._framebuffer(gl.GL_READ_FRAMEBUFFER) + self._framebuffer(gl.GL_DRAW_FRAMEBUFFER))
        both = gl.GL_READ_FRAMEBUFFER, gl.GL_DRAW_FRAMEBUFFER
        if any(map(state.samples, both)):
            if arguments[:4] != arguments[4:8]:
                self._refuse("a multisampled blit moves or scales its pixels")
            if arguments[8] & gl.GL_COLOR_BUFFER_BIT and state.color_format(both[0]) != state.color_format(both[1]):
                self._refuse("a multisampled blit changes the format")
        gl.glFinish()  # The engine does this for llvmpipe only where that gives its own name.
        gl.glBlitFramebuffer(*arguments)

    def glClearBufferfv(self, *arguments):
        self._barriers.command(self._framebuffer(gl.GL_DRAW_FRAMEBUFFER))
        gl.glClearBufferfv(*arguments)

    def glClearBufferiv(self, *arguments):
        self._barriers.command(self._framebuffer(gl.GL_DRAW_FRAMEBUFFER))
        gl.glClearBufferiv(*arguments)

    def glBufferSubData(self, target, offset, size, data):
        self._barriers.command([(bound_buffer(target), Use.BUFFER_UPDATE)])
        gl.glBufferSubData(target, offset.value, size.value, data)

    def glGetBufferSubData(self, target, *arguments):
        self._barriers.command([(bound_buffer(target), Use.BUFFER_UPDATE)])
        gl.glGetBufferSubData(target, *arguments)

    def glCopyBufferSubData(self, source, target, *arguments):
        self._barriers.command([(bound_buffer(each), Use.BUFFER_UPDATE) for each in (source, target)])
        gl.glCopyBufferSubData(source, target, *arguments)

    def glTexSubImage2D(self, target, *arguments):
        self._barriers.command([(bound_texture(target), Use.TEXTURE_UPDATE)])
        gl.glTexSubImage2D(target, *arguments)

    def glGetTexImage(self, target, *arguments):
        staging = bound_buffer(gl.GL_PIXEL_PACK_BUFFER)
        self._barriers.command([(bound_texture(target), Use.TEXTURE_UPDATE), (staging, Use.PIXEL_BUFFER)])
        gl.glFinish()
        gl.glGetTexImage(target, *arguments)

    def glGenerateMipmap(self, target):
        self._barriers.command([(bound_texture(target), use) for use in (Use.TEXTURE_UPDATE, Use.TEXTURE_FETCH)])
        gl.glGenerateMipmap(target)


@cache
def _introduced_in():
    """The version that brought each function and constant which OpenGL 3.3 lacks."""

    def names(version):
        return vars(opengl_module("raw.GL.VERSION.GL_{}_{}".format(*version)))

    older = [(major, minor) for major, count in ((1, 6), (2, 2), (3, 4)) for minor in range(count)]
    known = {name for version in older for name in names(version)}
    return {name: version for version in reversed(NEWER_THAN_3_3) for name in names(version) if name not in known}
