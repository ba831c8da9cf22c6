"""Wraps a kernel as a compute shader: each invocation computes one tile and writes it to a storage buffer."""

import itertools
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
        sides = self._tile_sides()
        tile = [sides.get(axis, 1) for axis in range(self.root.rank)]
        counts = [-(-size // side) for size, side in zip(self.grid, tile, strict=True)]
        first = code.number("first invocation", 0)  # The first uniform, which each call below sets for itself.
        invocation = code.let("int", f"int(gl_GlobalInvocationID.x) + {first}")
        code.do(f"if ({invocation} >= {code.number('invocations', math.prod(counts))}) return;")
        points = self._tile_points(invocation, tile, counts)
        for point, lanes in zip(points, self.lanes_at(points), strict=True):
            inside = [f"{code.text(point[a])} < {code.size(self.grid, a)}" for a in sides if point[a].offset]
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

    def _tile_sides(self) -> dict[int, int]:
        tuning = self.target.tuning
        if math.prod(self.grid) * self.point_cost() < tuning.least_tiled_cost:
            return {}
        if self.body:
            return self.body.tile(tuning)
        # Several points share the cost of starting an invocation and of finding its place.
        long_axes = [axis for axis, size in enumerate(self.grid) if size >= 16]
        return dict.fromkeys(long_axes[-1:], tuning.elementwise_points)

    def _tile_points(self, invocation: str, tile: Sequence[int], counts: Sequence[int]) -> list[Point]:
        order = list(self.body.axis_order() if self.body else range(self.root.rank))
        found = self.code.unravel(Index(invocation), [counts[axis] for axis in order])
        corner = [found[order.index(axis)] for axis in range(self.root.rank)]
        corner = [
            at if side == 1 else Index(self.code.product(at.base, side)) for at, side in zip(corner, tile, strict=True)
        ]
        return [tuple(map(Index.plus, corner, offsets)) for offsets in itertools.product(*map(range, tile))]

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
