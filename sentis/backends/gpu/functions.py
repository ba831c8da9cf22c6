"""The elementwise functions in GLSL. Booleans and all integers are `int`; unsigned ones keep their bits in it."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from sentis.ir import primitives as p
from sentis.ir.dtypes import BOOL, DType, held_as, is_float
from sentis.ir.sliding import neutral_element
from sentis.ir.value import Value

_ANY = {
    "neg": "-{0}",
    "abs": "abs({0})",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "equal": "int({0} == {1})",
    "less": "int({0} < {1})",
    "less_equal": "int({0} <= {1})",
}
_OWN_FUNCTIONS = "sqrt exp log expm1 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh"
_FLOAT = {
    **_ANY,
    **{name: f"{name}F({{0}})" for name in _OWN_FUNCTIONS.split()},
    **{name: f"{name}F({{0}}, {{1}})" for name in ("max", "min", "div", "pow", "fmod")},
    "atanh": "0.5 * (log1pF({0}) - log1pF(-{0}))",
    "sign": "isNan({0}) ? {0} : sign({0})",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "round": "roundEven({0})",
    "sigmoid": "1.0 / (1.0 + expF(-{0}))",
    "max_with_zero": "positivePart({0})",
    "min_with_zero": "negativePart({0})",
    "rough_div": "{0} / {1}",
    "rough_sqrt": "roughSqrt({0})",
    "isnan": "int(isNan({0}))",
}
_SIGNED = {
    **_ANY,
    "sign": "sign({0})",
    "max": "max({0}, {1})",
    "min": "min({0}, {1})",
    "div": "divI({0}, {1})",
    "fmod": "{1} == 0 ? 0 : {0} - {1} * divI({0}, {1})",
    "pow": "powI({0}, {1})",
    "isnan": "0",
    "not": "~{0}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "shift_left": "uint({1}) > 31u ? 0 : {0} << {1}",
    "shift_right": "{0} >> min(uint({1}), 31u)",
}
_UNSIGNED = {
    **_SIGNED,
    "abs": "{0}",
    "sign": "int({0} != 0)",
    "max": "int(max(uint({0}), uint({1})))",
    "min": "int(min(uint({0}), uint({1})))",
    "less": "int(uint({0}) < uint({1}))",
    "less_equal": "int(uint({0}) <= uint({1}))",
    "div": "divU({0}, {1})",
    "pow": "powU({0}, {1})",
    "fmod": "{1} == 0 ? 0 : {0} - {1} * divU({0}, {1})",
    "shift_right": "uint({1}) > 31u ? 0 : int(uint({0}) >> {1})",
}
_BOOL = {**_SIGNED, "not": "{0} ^ 1", "add": "{0} | {1}"}
_BY_KIND = {"f": _FLOAT, "i": _SIGNED, "u": _UNSIGNED, "b": _BOOL}


def scalar_type(dtype: DType) -> str:
    return "float" if is_float(dtype) else "int"


def vector_type(dtype: DType) -> str:
    return "vec4" if is_float(dtype) else "ivec4"


def applied(function: str, operands: Sequence[str], source: DType, result: DType) -> str:
    """`source` is the type of the operands."""
    if function == "where":
        return "{} != 0 ? {} : {}".format(*operands)
    if function == "bitcast" and is_float(source) != is_float(result):
        return f"{'floatBitsToInt' if is_float(source) else 'intBitsToFloat'}({operands[0]})"
    if function in ("cast", "bitcast"):
        return _wrapped(_cast(operands[0], held_as(source), held_as(result)), result)
    return _wrapped(_BY_KIND[held_as(source).kind][function].format(*operands), result)


def has_long_loop(value: Value) -> bool:
    """Whether it is a map whose GLSL takes a step for each bit of an operand."""
    return isinstance(value.primitive, p.Map) and value.primitive.function == ("fmod" if value.is_float else "pow")


def neutral(reduction: p.Reduction, dtype: DType) -> str:
    kind = held_as(dtype).kind
    if reduction in ("add", "mul"):
        return f"{scalar_type(dtype)}({int(reduction == 'mul')})"
    if kind == "i" and held_as(dtype).itemsize < 4:  # A 32-bit extreme would wrap to 0 or -1.
        return str(neutral_element(reduction, held_as(dtype)))
    extremes = {"f": ("-infinity()", "infinity()"), "i": ("~0x7FFFFFFF", "0x7FFFFFFF"), "u": ("0", "-1"), "b": "01"}
    return extremes[kind][reduction == "min"]


def definitions_for(code: str) -> str:
    """The functions of functions.glsl that `code` calls, and those that they call."""
    needed: list[str] = []
    for name, definition in reversed(_library().items()):
        if any(f"{name}(" in text for text in (code, *needed)):
            needed.append(definition)
    return "\n".join(reversed(needed))


@cache
def operation_count(code: str) -> int:
    """Roughly how many operations `code` holds once a compiler has inlined its calls."""
    called = (_library()[name].partition(") {")[2] for name in re.findall(r"(\w+)\(", code) if name in _library())
    return len(re.findall(r" [-+*/?<>&|^=!]+ |\w\(", code)) + sum(map(operation_count, called))


def _cast(operand: str, source: DType, result: DType) -> str:
    if result == BOOL:
        return f"int({operand} != {scalar_type(source)}(0))"
    if source.kind == "f" and result.kind != "f":
        return (
            f"{operand} < 0.0 ? toInt({operand}) : int(uint({operand}))" if result.kind == "u" else f"toInt({operand})"
        )
    if result.kind == "f" and source.kind != "f":
        return f"float(uint({operand}))" if source.kind == "u" else f"float({operand})"
    return operand


def _wrapped(expression: str, dtype: DType) -> str:
    held = held_as(dtype)
    if held.kind not in "iu" or held.itemsize >= 4:
        return expression
    spare = 32 - 8 * held.itemsize
    return f"({expression}) << {spare} >> {spare}" if held.kind == "i" else f"({expression}) & {2 ** (32 - spare) - 1}"


@cache
def _library() -> dict[str, str]:
    source = files(__package__).joinpath("functions.glsl").read_text("utf-8")
    named = ((re.search(r"^\w+ (\w+)\(", paragraph, re.MULTILINE), paragraph) for paragraph in source.split("\n\n"))
    return {match[1]: paragraph for match, paragraph in named if match}
