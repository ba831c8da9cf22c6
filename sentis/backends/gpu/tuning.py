"""Tile sizes for each kind of device. The hardware row is a reasoned default, which `sentis tune` can improve on."""

import math
from dataclasses import dataclass, replace
from typing import Literal

MOST_ENLARGED_OPERATIONS = 64
"""Enough for a GELU. With more after each element, an enlarged tile can keep LLVM compiling for minutes."""


@dataclass(frozen=True)
class Tuning:
    """A tile is what one invocation computes: (pixels or rows, blocks of four channels or columns)."""

    conv_tile: tuple[int, int]
    depthwise_tile: tuple[int, int]
    """Rows and columns of pixels, for pooling too."""
    matmul_tile: tuple[int, int]
    elementwise_points: int
    group_size: int
    reduce_steps: int
    """How many elements one invocation combines. Longer reductions go in stages."""
    render_targets: int
    """How many textures of 16 bytes a pixel one draw fills. OpenGL promises 8, but Apple's GPUs hold 64 bytes."""
    least_invocations: int
    """How many keep the device busy. A kernel with fewer gives up its tile, and then shares out a long sum."""
    submission_cost: float
    """The most multiply-adds between two flushes. Windows resets a GPU that one submission holds for 2 s."""
    least_winograd_channels: float
    """Winograd's method trades arithmetic for memory traffic, so it is off on devices where it is unmeasured."""
    least_enlarged_cost: float
    """Kernels of this many multiply-adds get larger tiles, which take two to four times as long to compile."""
    least_tiled_cost: float = 2**17
    """Smaller kernels compute one point per invocation, as a tile would take longer to compile than it ever saves."""
    reading: Literal["buffer textures", "storage buffers", "textures"] = "buffer textures"
    """How a shader reads buffers, where the limits leave a choice. Only weights can move to plain textures."""

    def for_kernel(self, cost: int, map_operations: int) -> "Tuning":
        if cost < self.least_enlarged_cost or map_operations > MOST_ENLARGED_OPERATIONS:
            return self
        (pixels, filters), (rows, columns) = self.conv_tile, self.matmul_tile
        return replace(self, conv_tile=(2 * pixels, filters), matmul_tile=(2 * rows, 2 * columns))


SOFTWARE = Tuning(
    conv_tile=(8, 2),
    depthwise_tile=(2, 4),
    matmul_tile=(8, 2),
    elementwise_points=4,
    group_size=64,
    reduce_steps=1024,
    render_targets=8,
    least_invocations=0,
    submission_cost=2e10,
    least_winograd_channels=24,
    least_enlarged_cost=2**26,
)
HARDWARE = Tuning(
    conv_tile=(2, 2),
    depthwise_tile=(2, 2),
    matmul_tile=(4, 1),
    elementwise_points=1,
    group_size=64,
    reduce_steps=128,
    render_targets=4,
    least_invocations=2**15,
    submission_cost=5e9,
    least_winograd_channels=math.inf,
    least_enlarged_cost=math.inf,
)

MOST_LOOP_STEPS = 16384
"""Mesa 22.3 silently ends an invocation's loops after 65,535 steps in all, so longer work is split."""
