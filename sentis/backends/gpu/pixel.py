"""Wraps a kernel as a fragment shader: each fragment computes one texel, or one in each layer of its target."""

import math
from dataclasses import replace

from engine.graphics.programs import Program, full_screen_program
from sentis.backends.gpu.code import ZERO, Index, Point
from sentis.backends.gpu.functions import vector_type
from sentis.backends.gpu.shader import Launch, Shader
from sentis.ir.symbols import typical
from sentis.memory.layout import Layout


class PixelShader(Shader):
    def scratch_layout(self) -> Layout:
        """Only stacks of equal height share memory, so a tile is cut down or drawn out to fill a whole one."""
        layers = self.target.tuning.render_targets
        tile = [side if layers % side == 0 else 1 for side in self.best_tile(self.grid, self.target.tuning)]
        longest = max(range(len(tile)), key=lambda axis: (tile[axis], axis), default=0)
        if math.prod(tile) > 1:
            # Along its channels a convolution's tile must stay as it is, within one group.
            may_grow = self.body is None or longest != self.axis
            fitting = _power_of_two_within(typical(self.grid[longest]) // 2) if may_grow else 1
            tile[longest] = min(layers * tile[longest] // math.prod(tile), max(tile[longest], fitting))
        layout = replace(self.layout, tile=tuple(tile)) if math.prod(tile) > 1 else self.layout
        return replace(layout, shift=layout.width_shift(tuple(map(typical, self.root.shape))))

    def _program_and_launches(self) -> tuple[Program, list[Launch]]:
        code, shape = self.code, self.root.shape
        x, y = (code.let("int", f"int(gl_FragCoord.{axis})") for axis in "xy")
        points: list[Point]
        if self.layout.medium == "picture":
            (height, width, _), points = shape, [(Index(y), Index(x), ZERO)]
        else:
            width, height = self.layout.texture_size(shape)
            fragment = code.let("int", f"{y} * {code.number('width', width)} + {x}")
            tile, order = self.layout.tile or (1,) * len(shape), self.layout.axis_order(len(shape))
            points = self.tile_points(fragment, self.grid, tile, order)
        outputs = []
        for layer, (point, lanes) in enumerate(zip(points, self.lanes_at(points), strict=True)):
            code.do(f"result{layer} = {self.texel(point, lanes)};")
            outputs.append(f"layout(location = {layer}) out {vector_type(self.root.dtype)} result{layer};")

        # Only a machine with compute shaders has tensors in storage buffers to read. There, sums can use fma too.
        is_recent = self.loads.blocks or (self.body and self.target.limits.storage_bindings)
        program = full_screen_program(self.source(430 if is_recent else 330, outputs))
        return program, self._launches(height, width, len(points), self.target.limits.texture_size)


def _power_of_two_within(size: int) -> int:
    return (1 << size.bit_length()) // 2
