"""Wraps a kernel as a compute shader: each invocation computes one tile and writes it to a storage buffer."""

import math
from collections.abc import Sequence

from engine.graphics.kernels import Dispatch
from engine.graphics.programs import cached_program
from sentis.backends.gpu.code import Index, Point, in_lane
from sentis.backends.gpu.functions import scalar_type, vector_type
from sentis.backends.gpu.shader import Shader


class ComputeShader(Shader):
    def calls(self) -> list[Dispatch]:
        code, group_size = self.code, self.target.tuning.group_size
        tile = self.best_tile()
        counts = [-(-size // side) for size, side in zip(self.grid, tile, strict=True)]
        first = code.number("first invocation", 0)  # The first uniform, which each call below sets for itself.
        invocation = code.let("int", f"int(gl_GlobalInvocationID.x) + {first}")
        code.do(f"if ({invocation} >= {code.number('invocations', math.prod(counts))}) return;")
        points = self.tile_points(invocation, tile, self.body.axis_order() if self.body else range(len(tile)))
        for point, lanes in zip(points, self.lanes_at(points), strict=True):
            inside = [f"{code.text(at)} < {code.size(self.grid, a)}" for a, at in enumerate(point) if at.offset]
            self._store(point, lanes, inside)

        element = (vector_type if self._stores_blocks() else scalar_type)(self.root.dtype)
        result = (
            f"layout(std430, binding = {len(self.loads.blocks)}) writeonly buffer Result {{ {element} result[]; }};"
        )
        program = cached_program(compute=self.source(430, [f"layout(local_size_x = {group_size}) in;", result]))
        groups = -(-math.prod(counts) // group_size)
        per_call = max(1, min(self.target.limits.work_groups, self.points_per_call() // len(points) // group_size))
        calls = []
        for start in range(0, groups, per_call):
            numbers = [start * group_size, *code.numbers[1:]]
            calls.append(Dispatch(program, numbers, len(self.loads.sampled), len(self.loads.blocks) + 1))
            calls[-1].groups, calls[-1].group_size = min(per_call, groups - start), group_size
        return calls

    def _stores_blocks(self) -> bool:
        return self.axis is not None and self.axis == self.layout.block_axis(self.root.shape)

    def _store(self, point: Point, lanes: Sequence[str], inside: Sequence[str]) -> None:
        if self._stores_blocks():
            self._write(self.code.ravel(point, self.grid), self.texel(point, lanes), inside)
            return
        for lane, element in enumerate(lanes):
            position = self.code.ravel(in_lane(point, self.axis, lane), self.root.shape)
            self._write(position, element, [*inside, self.lane_exists(point, lane)])

    def _write(self, position: Index, expression: str, conditions: Sequence[str]) -> None:
        condition = " && ".join(filter(None, conditions))
        self.code.do(f"{f'if ({condition}) ' if condition else ''}result[{self.code.text(position)}] = {expression};")
