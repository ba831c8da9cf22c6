"""Wraps a kernel as a fragment shader: each fragment computes one texel."""

from engine.graphics.kernels import Draw
from engine.graphics.programs import full_screen_program
from sentis.backends.gpu.code import ZERO, Index, Point
from sentis.backends.gpu.functions import vector_type
from sentis.backends.gpu.shader import Shader


class PixelShader(Shader):
    def calls(self) -> list[Draw]:
        code, shape = self.code, self.root.shape
        x, y = (code.let("int", f"int(gl_FragCoord.{axis})") for axis in "xy")
        point: Point
        if self.layout.medium == "picture":
            (height, width, _), point = shape, (Index(y), Index(x), ZERO)
        else:
            width, height = self.layout.texture_size(shape)
            point = code.unravel(Index(code.let("int", f"{y} * {code.number('width', width)} + {x}")), self.grid)
        code.do(f"result = {self.texel(point, self.lanes_at([point])[0])};")

        # Only a machine with compute shaders has tensors in storage buffers to read.
        version = 430 if self.loads.blocks else 330
        program = full_screen_program(self.source(version, [f"out {vector_type(self.root.dtype)} result;"]))
        rows, calls = max(1, self.points_per_call() // width), []
        for bottom in range(0, height, rows):
            calls.append(Draw(program, code.numbers, len(self.loads.sampled), len(self.loads.blocks)))
            calls[-1].region = (0, bottom, width, min(rows, height - bottom))
        return calls
