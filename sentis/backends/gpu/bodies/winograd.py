"""The transforms on either side of Winograd's products. Each invocation takes one whole patch of four channels."""

from collections.abc import Sequence

import numpy as np

from sentis.backends.gpu.bodies.base import Body, Lanes, lanes_of
from sentis.backends.gpu.bodies.convolution import Sliding
from sentis.backends.gpu.code import Code, Index, Point
from sentis.backends.gpu.tuning import Tuning
from sentis.backends.gpu.winograd import INPUT_MATRIX, OUTPUT_MATRIX, PATCH, TILE
from sentis.ir.dtypes import Array, Shape


class InputTransform(Sliding):
    needs_its_tile = True

    def tile(self, grid: Shape, tuning: Tuning) -> dict[int, int]:
        return {2: PATCH**2}

    def compute(self, points: Sequence[Point]) -> list[Lanes]:
        image, tile, _, channels = points[0]
        at = (image, channels, *self.code.unravel(tile, [window.positions for window in self.windows]))
        taps = [(Index(offset=y), Index(offset=x)) for y, x in np.ndindex(PATCH, PATCH)]
        return _on_both_sides(self.code, INPUT_MATRIX, [self.pixel(at, tap, channels) for tap in taps])


class OutputTransform(Body):
    needs_its_tile = True

    def tile(self, grid: Shape, tuning: Tuning) -> dict[int, int]:
        return {2: TILE, 3: TILE}

    def axis_order(self) -> Sequence[int]:
        return 0, 2, 1, 3

    def cost(self) -> int:
        return PATCH**2

    def compute(self, points: Sequence[Point]) -> list[Lanes]:
        code, (image, channels, *corner) = self.code, points[0]
        place = tuple(Index(code.let("int", f"{code.text(at)} / {TILE}")) for at in corner)
        tile = code.ravel(place, [-(-size // TILE) for size in self.value.shape[2:]])
        products = [(image, Index(offset=number), tile, channels) for number in range(PATCH**2)]
        return _on_both_sides(
            code, OUTPUT_MATRIX, [self.reader.block(self.value.operands[0], at, 3) for at in products]
        )


def _on_both_sides(code: Code, matrix: Array, patch: Sequence[str]) -> list[Lanes]:
    """The matrix, times the row-major patch, times the matrix's transpose."""

    def weighted(factors: Array, terms: Sequence[str]) -> str:
        products = (f"{factor:.9e} * {term}" for factor, term in zip(factors, terms, strict=True) if factor)
        return code.let("vec4", " + ".join(products))

    rows = [[weighted(factors, patch[column::PATCH]) for column in range(PATCH)] for factors in matrix]
    return [lanes_of(weighted(factors, row)) for row in rows for factors in matrix]
