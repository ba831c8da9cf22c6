"""Sorting and scattering, turned round so that each result finds its own sources by binary search."""

from collections.abc import Callable, Sequence

from sentis.backends.gpu.bodies.base import Body, Lanes
from sentis.backends.gpu.code import Index, Point
from sentis.backends.gpu.functions import applied, scalar_type
from sentis.backends.gpu.primitives import Merge, SortedScatter


class Search(Body):
    def cost(self) -> int:
        return 256

    def first_false(self, start: str, stop: str, holds: Callable[[str], str]) -> str:
        """The first position in start..stop where `holds`, which is true up to some point and false after, fails."""
        code = self.code
        low, high = code.variable("int", start), code.variable("int", stop)
        with code.block(f"while ({low} < {high})"):
            middle = code.variable("int", f"({low} + {high}) >> 1")
            code.do(f"if ({holds(middle)}) {low} = {middle} + 1; else {high} = {middle};")
        return low


class MergePass(Search):
    def compute(self, points: Sequence[Point]) -> list[Lanes]:
        assert isinstance(self.value.primitive, Merge)
        ((*row, index),), (positions, keys), code = points, self.value.operands, self.code
        at, run = code.text(index), code.number("run", self.value.primitive.run)
        length = code.size(self.value.shape, self.value.rank - 1)
        start = code.let("int", f"{at} & -(2 * {run})")
        middle, stop = (code.let("int", f"min({start} + {runs} * {run}, {length})") for runs in (1, 2))

        def position(place: str) -> str:
            return self.reader.element(positions, (*row, Index(place)))

        def left_is_first(left: str, right: str) -> str:
            left_key, right_key = (self.reader.element(keys, (*row, Index(position(p)))) for p in (left, right))
            return f"{left_key} <= {right_key}"

        # Before `at`, the two runs together have given at - start elements. The search finds the left run's share.
        def partner(left: str, offset: int = 0) -> str:
            return code.let("int", f"{middle} + {at} - {left} + {offset}")

        lowest, highest = f"max({start}, {middle} + {at} - {stop})", f"min({at}, {middle})"
        left = self.first_false(lowest, highest, lambda left: left_is_first(left, partner(left, -1)))
        right = partner(left)
        takes_left = f"{left} < {middle} && ({right} >= {stop} || {left_is_first(left, right)})"
        return [[code.let("int", f"{takes_left} ? {position(left)} : {position(right)}")]]


class RowUpdate(Search):
    def compute(self, points: Sequence[Point]) -> list[Lanes]:
        assert isinstance(self.value.primitive, SortedScatter)
        (point,), (rows, targets, order, updates), code = points, self.value.operands, self.code
        reduction, dtype = self.value.primitive.reduction, self.value.dtype

        def count_where(comparison: str) -> str:
            def holds(place: str) -> str:
                return f"{self.reader.element(targets, (Index(place),))} {comparison} {code.text(point[0])}"

            return self.first_false("0", code.size(targets.shape, 0), holds)

        result, first, stop = (
            code.variable(scalar_type(dtype), self.reader.element(rows, point)),
            count_where("<"),
            count_where("<="),
        )
        for place in code.loop(stop, start=first if reduction else f"max({first}, {stop} - 1)"):
            update = self.reader.element(updates, (Index(self.reader.element(order, (place,))), *point[1:]))
            code.do(f"{result} = {applied(reduction, [result, update], dtype, dtype) if reduction else update};")
        return [[result]]
