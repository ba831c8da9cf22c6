"""Material: a user's own fragment shader, for Blit."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine.base.errors import DisposedError
from engine.base.watched import note_file
from engine.frame import run_state
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.programs import FULL_SCREEN_VERTICES, Program, draw_full_screen
from engine.graphics.shader_source import ShaderSource, read_shader
from engine.graphics.surface import Surface
from engine.graphics.textures import Texture
from engine.graphics.uniforms import Uniform, Uniforms

MAIN_TEXTURE = "_MainTex"
BUILT_IN_TYPES = {MAIN_TEXTURE: "sampler2D", "_MainTex_TexelSize": "vec4", "_ScreenParams": "vec4", "_Time": "vec4"}
PARENTHESES = re.compile(r"\([^()]*\)")


class Material:
    """A fragment shader in GLSL, for Graphics.Blit. It is compiled on first use, so holding one needs no driver.

    `uv`, `fragColor`, `_MainTex`, `_MainTex_TexelSize`, `_ScreenParams` and `_Time` need no declaring.
    """

    def __init__(self, source: str, name: str = "<material>") -> None:
        """`source` is the GLSL itself, and `name` is what messages call it."""
        if not isinstance(source, str):
            raise TypeError(f"A Material is made from GLSL text, not {source!r}. Material.Load reads a file.")
        self._source = ShaderSource(source, name, "330 core")
        if not re.search(r"\bmain\s*\(", self._source.code):
            raise self._source.error("it needs GLSL with a `void main()` that sets fragColor. Load reads a file.")
        self._textures: dict[str, Texture] = {}
        self._target_copy: Surface | None = None

    @classmethod
    def Load(cls, path: str | Path) -> "Material":
        """Reads a file of GLSL."""
        note_file(Path(path), check=lambda saved: cls.Load(saved).compile_now())
        return cls(read_shader(Path(path)), str(path))

    @property
    def name(self) -> str:
        return self._source.name

    def SetFloat(self, name: str, value: float) -> None:
        self._uniforms.assignment("SetFloat", name, value)()

    def SetColor(self, name: str, value: Iterable[float]) -> None:
        """Sets a vec4, or a vec3 without the alpha."""
        self._uniforms.assignment("SetColor", name, value)()

    def SetInt(self, name: str, value: int) -> None:
        self._uniforms.assignment("SetInt", name, value)()

    def SetVector(self, name: str, value: Iterable[float]) -> None:
        """Takes a vector, a Rect or two to four numbers. Extra ones are dropped, and missing ones are 0."""
        self._uniforms.assignment("SetVector", name, value)()

    def SetBool(self, name: str, value: bool) -> None:
        self._uniforms.assignment("SetBool", name, value)()

    def SetInts(self, name: str, *values: ArrayLike) -> None:
        """Fills an integer vector or array."""
        self._uniforms.assignment("SetInts", name, values)()

    def SetFloatArray(self, name: str, values: ArrayLike) -> None:
        self._uniforms.assignment("SetFloatArray", name, values)()

    def SetVectorArray(self, name: str, values: Iterable[Iterable[float]]) -> None:
        """Each row has as many numbers as the array's vectors."""
        self._uniforms.assignment("SetVectorArray", name, values)()

    def SetMatrix(self, name: str, value: ArrayLike) -> None:
        """Takes a square array of rows, so that `matrix * v` in GLSL is `value @ v`."""
        self._uniforms.assignment("SetMatrix", name, value)()

    def SetTexture(self, name: str, texture: Texture) -> None:
        """Binds a sampler2D. `_MainTex` is used only by a Blit whose source is None."""
        if not isinstance(texture, Texture):
            raise self._source.error(f"{name!r} takes a Texture, not {texture!r}.")
        for uniform in self._uniforms.find(name, "SetTexture").values():
            self._uniforms.check_texture(uniform, texture)
        self._textures[name] = texture

    def __repr__(self) -> str:
        return f"Material({self.name!r})"

    def compile_now(self) -> None:
        for name, kind in BUILT_IN_TYPES.items():
            if name in self._active and (self._active[name].type.name != kind or self._active[name].is_array):
                place = max(self._source.code.find(self._active[name].declaration), 0)
                raise self._source.error_at(place, f"{name} is built in, as a {kind}. Remove this declaration.")

    @cached_property
    def _program(self) -> Program:
        code = self._source.code
        return self._source.build("fragment", code, preamble=_missing_declarations(code), vertex=FULL_SCREEN_VERTICES)

    @cached_property
    def _uniforms(self) -> Uniforms:
        return Uniforms(self._source, [self._program], also_declared=BUILT_IN_TYPES)

    @property
    def _active(self) -> dict[str, Uniform]:
        return self._uniforms.active[self._program]

    def draw_into(self, source: Surface | None, target: Surface) -> None:
        self.compile_now()
        # Making a surface binds it, so all are made before any is bound.
        samplers = [name for name, uniform in self._active.items() if uniform.type.is_texture]
        surfaces = {name: source if source and name == MAIN_TEXTURE else self._surface(name) for name in samplers}
        if target in surfaces.values():  # OpenGL cannot read the texture that it draws into.
            self._target_copy = copy = target.copied(reusing=self._target_copy)
            surfaces = {name: copy if surface is target else surface for name, surface in surfaces.items()}
        target.draw_here()
        self._program.use()
        for unit, (name, surface) in enumerate(surfaces.items()):
            surface.bind(unit)
            GL.glUniform1i(self._active[name].location, unit)
        for name, value in _built_in_values(source or surfaces.get(MAIN_TEXTURE, target), target).items():
            if name in self._active:
                self._active[name].write(np.array([value], np.float32))
        draw_full_screen()
        device().check(f"draw with {self.name}")

    def _surface(self, name: str) -> Surface:
        if name not in self._textures:
            raise self._source.error(f"it needs a texture for {name!r}. Call SetTexture first.")
        try:
            return self._textures[name].gpu_surface()
        except DisposedError:
            raise DisposedError(f"{self.name}: the texture in {name!r} has been disposed. Set another.") from None


def _missing_declarations(code: str) -> str:
    """Of the built-in names, those that the user has not declared."""
    outside_parameters = PARENTHESES.sub(" ", code)  # `in` and `out` also qualify a function's parameters.
    declarations = {rf"\buniform\b[^;]*\b{name}\b": f"uniform {kind} {name};" for name, kind in BUILT_IN_TYPES.items()}
    declarations |= {
        r"\b(?:in|varying)\b[^;]*\buv\b": "in vec2 uv;",
        r"\bout\b|\bgl_FragColor\b": "out vec4 fragColor;",
    }
    return " ".join(line for pattern, line in declarations.items() if not re.search(pattern, outside_parameters))


def _built_in_values(source: Surface, target: Surface) -> dict[str, tuple[float, ...]]:
    """Each has Unity's four parts."""
    frames = run_state.current().frame_loop
    time = frames.time if frames else 0.0
    return {
        "_MainTex_TexelSize": (1 / source.width, 1 / source.height, source.width, source.height),
        "_ScreenParams": (target.width, target.height, 1 + 1 / target.width, 1 + 1 / target.height),
        "_Time": (time / 20, time, time * 2, time * 3),
    }
