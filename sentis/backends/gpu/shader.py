"""What the compute and the pixel wrapper share: a kernel's reader and body, and the lanes that it stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.graphics.device import Limits
from engine.graphics.kernels import KernelCall
from sentis.backends.gpu.bodies import BODIES
from sentis.backends.gpu.code import Code, Point, in_lane
from sentis.backends.gpu.functions import definitions_for, scalar_type, vector_type
from sentis.backends.gpu.loads import Loads
from sentis.backends.gpu.reader import Reader
from sentis.backends.gpu.tuning import Tuning
from sentis.ir.value import Value
from sentis.plan.fuse import Kernel
from sentis.storage.layout import Layout

ELEMENTWISE_COST = 16


@dataclass(frozen=True)
class Target:
    """What code is generated for."""

    medium: Literal["buffer", "texture"]
    limits: Limits
    tuning: Tuning


class Shader:
    def __init__(
        self, kernel: Kernel, layouts: Mapping[Value, Layout], axes: Mapping[Value, int | None], target: Target
    ) -> None:
        self.root, self.layout, self.axis, self.target = kernel.root, layouts[kernel.root], axes[kernel.root], target
        self.code = Code()
        self.loads = Loads(self.code, layouts, target.medium, target.limits)
        self.reader = Reader(self.code, self.loads, set(kernel.reads))
        anchor = kernel.anchor
        self.body = None if anchor is None else BODIES[type(anchor.primitive)](anchor, self.reader, axes)
        self.grid = Layout(target.medium, self.axis).texel_shape(self.root.shape)
        """The points to compute: blocks along the blocked axis, elements along the others."""

    def calls(self) -> Sequence[KernelCall]:
        raise NotImplementedError

    def point_cost(self) -> int:
        return 4 * (ELEMENTWISE_COST + (self.body.cost() if self.body else 0))

    def points_per_call(self) -> int:
        return int(self.target.tuning.call_cost / self.point_cost())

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
        if self.axis is None or lane == 0 or self.root.shape[self.axis] % 4 == 0 or self.root.shape[self.axis] < 4:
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
        head = [f"#version {version} core", *declarations, *self.loads.declarations(), uniforms]
        return "\n".join([*head, definitions_for(main), "void main() {", main, "}", ""])
