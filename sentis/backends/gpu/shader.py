"""What the compute and the pixel wrapper share: a kernel's reader and body, and the lanes that it stores."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.graphics.device import Limits
from engine.graphics.programs import Program
from sentis.backends.gpu.bodies import BODIES
from sentis.backends.gpu.code import Code, Index, Point, in_lane
from sentis.backends.gpu.functions import (
    applied,
    definitions_for,
    has_long_loop,
    operation_count,
    scalar_type,
    vector_type,
)
from sentis.backends.gpu.loads import Loads, Source
from sentis.backends.gpu.reader import Reader
from sentis.backends.gpu.tuning import Tuning
from sentis.ir import primitives as p
from sentis.ir.dtypes import Shape
from sentis.ir.symbols import always_divides, capacity, highest, typical
from sentis.ir.value import Value
from sentis.memory.layout import Layout
from sentis.plan.fuse import Kernel

ELEMENTWISE_COST = 16


@dataclass(frozen=True)
class Target:
    """What code is generated for."""

    medium: Literal["buffer", "texture"]
    limits: Limits
    tuning: Tuning

    def excess(self, shape: Shape, layout: Layout) -> str:
        """How a tensor passes the device's limits, or nothing if it fits."""
        limits = self.limits
        most_bytes = limits.storage_bytes or 4 * limits.buffer_texels  # OpenGL 3.3 has only buffer textures.
        if layout.medium == "buffer" and (needed := 4 * layout.buffer_words(shape)) > most_bytes:
            return f"needs a buffer of {needed:,} bytes, and this device allows {most_bytes:,}"
        for side in layout.texture_size(shape) if layout.medium == "texture" else ():
            if side > limits.texture_size:
                return f"needs a texture {side} texels on a side, and this device allows {limits.texture_size}"
        return ""


class Launch(NamedTuple):
    """One dispatch of so many `units` of work groups, or one draw of rows from `first`. Any number may be a symbol."""

    numbers: Sequence[int]
    first: int
    units: int
    width: int
    cost: int


class Generated(NamedTuple):
    program: Program
    launches: Sequence[Launch]
    sampled: Sequence[Source]
    blocks: Sequence[Source]
    cost: int


class Shader:
    def __init__(
        self, kernel: Kernel, layouts: Mapping[Value, Layout], axes: Mapping[Value, int | None], target: Target
    ) -> None:
        self.root, self.axis, self.target, self._layouts = kernel.root, axes[kernel.root], target, layouts
        self.code = Code()
        self.loads = Loads(self.code, layouts, target.medium, target.limits, target.tuning)
        self.reader = Reader(self.code, self.loads, set(kernel.reads))
        self._inlined = kernel.inlined()
        anchor = kernel.anchor
        self.body = None if anchor is None else BODIES[type(anchor.primitive)](anchor, self.reader, axes)
        self.grid = Layout(target.medium, self.axis).texel_shape(self.root.shape)
        """The points to compute: blocks along the blocked axis, elements along the others."""

    @property
    def layout(self) -> Layout:
        return self._layouts[self.root]

    def scratch_layout(self) -> Layout:
        """How it would store its root if only other kernels read that."""
        return self.layout

    def generate(self) -> Generated:
        program, launches = self._program_and_launches()
        return Generated(program, launches, self.loads.sampled, self.loads.blocks, self.cost())

    def _program_and_launches(self) -> tuple[Program, list[Launch]]:
        raise NotImplementedError

    def point_cost(self) -> int:
        return 4 * (ELEMENTWISE_COST + (self.body.cost() if self.body else 0))

    def cost(self) -> int:
        return math.prod(self.grid) * self.point_cost()

    def map_operations(self) -> int:
        """How much code its maps take, which a tile repeats for each of its elements."""
        return sum(
            operation_count(applied(value.primitive.function, "abc", value.operands[0].dtype, value.dtype))
            for value in self._inlined
            if isinstance(value.primitive, p.Map)
        )

    def _launches(self, units: int, width: int, points: int, most_units: int) -> list[Launch]:
        """Shares out rows or groups of `width` invocations, so that no launch holds the device for too long."""
        unit_cost = width * points * self.point_cost()
        limits = ((units * unit_cost, int(self.target.tuning.submission_cost)), (units, most_units))
        count = min(highest(units), max(-(-capacity(needed, most) // most) for needed, most in limits))
        bounds = [units * place // count for place in range(count + 1)]
        return [
            Launch(self.code.numbers, first, stop - first, width, (stop - first) * unit_cost)
            for first, stop in itertools.pairwise(bounds)
        ]

    def best_tile(self, grid: Shape, tuning: Tuning) -> Shape:
        """How many points along each axis one invocation should compute."""
        # Even with no body, several points share the cost of starting an invocation and of finding its place.
        grid = tuple(map(typical, grid))
        long = [axis for axis, size in enumerate(grid) if size >= 16]
        sides = self.body.tile(grid, tuning) if self.body else dict.fromkeys(long[-1:], tuning.elementwise_points)
        pays = (
            typical(self.cost()) >= tuning.least_tiled_cost
            and math.prod(grid) >= tuning.least_invocations * math.prod(sides.values())
            # LLVM takes minutes over a tile's dozens of copies of a function that loops.
            and not any(map(has_long_loop, self._inlined))
        )
        is_tiled = pays or (self.body and self.body.needs_its_tile)
        return tuple(sides.get(axis, 1) if is_tiled else 1 for axis in range(self.root.rank))

    def tile_points(self, invocation: str, grid: Shape, tile: Shape, order: Sequence[int]) -> list[Point]:
        """Invocations count through the tiles with the axes in `order`, from slowest to fastest."""
        found = self.code.unravel(Index(invocation), [-(-grid[axis] // tile[axis]) for axis in order])
        corner = [found[order.index(axis)] for axis in range(self.root.rank)]
        corner = [
            at if side == 1 else Index(self.code.product(at.base, side)) for at, side in zip(corner, tile, strict=True)
        ]
        return [tuple(map(Index.plus, corner, offsets)) for offsets in itertools.product(*map(range, tile))]

    def lanes_at(self, points: Sequence[Point]) -> list[list[str]]:
        """For each point, the root's elements. An axis shorter than four has fewer."""
        count = 1 if self.axis is None else min(4, self.root.shape[self.axis])
        if self.body:
            for point, results in zip(points, self.body.compute(points), strict=True):
                for lane in range(count):
                    self.reader.define(self.body.value, in_lane(point, self.axis, lane), results[lane])
        return [
            [self.reader.element(self.root, in_lane(at, self.axis, lane)) for lane in range(count)] for at in points
        ]

    def lane_exists(self, point: Point, lane: int) -> str:
        """The condition for a lane of `lanes_at` to lie inside the root. It is empty if the lane always does."""
        if (
            self.axis is None
            or lane == 0
            or always_divides(4, self.root.shape[self.axis])
            or self.root.shape[self.axis] < 4
        ):
            return ""
        return self.reader.is_inside(in_lane(point, self.axis, lane)[self.axis], self.root, self.axis)

    def texel(self, point: Point, lanes: Sequence[str]) -> str:
        """Padding lanes become zero by selection: what they held may be NaN, which no product would clear."""
        zero = f"{scalar_type(self.root.dtype)}(0)"
        conditions = [self.lane_exists(point, lane) for lane in range(len(lanes))]
        chosen = [
            f"{exists} ? {lane} : {zero}" if exists else lane for exists, lane in zip(conditions, lanes, strict=True)
        ]
        return f"{vector_type(self.root.dtype)}({', '.join(chosen + [zero] * (4 - len(lanes)))})"

    def source(self, version: int, declarations: Sequence[str]) -> str:
        main = "\n".join(f"    {line}" for line in self.code.lines())
        uniforms = f"uniform ivec4 u[{max(1, -(-len(self.code.numbers) // 4))}];"
        is_fused = version >= 400 and self.body is not None and self.body.value.is_float
        macro = f"#define multiplyAdd(a, b, c) {'fma(a, vec4(b), c)' if is_fused else '((c) + (a) * (b))'}"
        head = [f"#version {version} core", macro, *declarations, *self.loads.declarations(), uniforms]
        return "\n".join([*head, definitions_for(main), "void main() {", main, "}", ""])
