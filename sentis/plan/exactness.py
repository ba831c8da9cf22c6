"""Finds the values in which an error of one last place would show."""

from collections.abc import Sequence

from sentis.ir import primitives as p
from sentis.ir.value import Value
from sentis.plan.rewrite import in_order

JUMPING_FUNCTIONS = ("floor", "ceil", "round", "sign", "fmod")


def values_to_keep_exact(outputs: Sequence[Value]) -> set[Value]:
    """Those that lead to a jump, such as Floor, or that reach an output with no layer's long sum to blur them."""
    before_a_jump: set[Value] = set()
    shown = set(outputs)
    for value in reversed(in_order(outputs)):
        if value in before_a_jump or _jumps(value):
            before_a_jump.update(value.operands)
        if value in shown and not isinstance(value.primitive, p.Conv | p.MatMul):
            shown.update(value.operands)
    return before_a_jump | shown


def _jumps(value: Value) -> bool:
    """Every way from floats to integers does: a cast, a comparison or a sort."""
    return not value.is_float or (isinstance(value.primitive, p.Map) and value.primitive.function in JUMPING_FUNCTIONS)
