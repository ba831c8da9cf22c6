"""Rewrites GLSL to divide and take roots as coarsely as its specification allows. No line moves."""

import re

from engine.graphics.shader_source import COMMENT, blank

FLOATS, INTEGERS = ("vec2", "vec3", "vec4"), ("int", "uint", *(f"{kind}vec{n}" for kind in "iu" for n in (2, 3, 4)))
OPERAND_START = re.compile(r"\s*[-+~!]*\s*(?:[\d.]+[eE][-+]?\d+|[\w.]*)")
DIVIDING_ASSIGNMENT = re.compile(r"([\w.\[\]]+) */=([^;]+);")
CONSTANT_LINE = re.compile(r"\s*(?:#|const\b|layout\b|uniform\b|shared\b)")


def _for_each_lane(function):
    lanes = {kind: ", ".join(f"{function}(b[{lane}])" for lane in range(int(kind[-1]))) for kind in FLOATS}
    return [f"{kind} {function}({kind} b) {{ return {kind}({lanes[kind]}); }}" for kind in FLOATS]


# The reciprocal is rounded towards zero, which can put a quotient 2.5 last places out, and is zero if it is tiny.
LIBRARY = " ".join(
    [
        "float strictInverse(float b) { int r = floatBitsToInt(1.0 / b), e = r >> 23 & 255;",
        "int over = int((r & 0x7FFFFF | 0x800000) * (floatBitsToInt(b) & 0x7FFFFF | 0x800000) > 0);",
        "return intBitsToFloat(e == 0 ? r & ~0x7FFFFFFF : e == 255 ? r : r - over); }",
        "float strictRoot(float b) { int r = floatBitsToInt(sqrt(b));",
        "return intBitsToFloat(r > 0 && r < 0x7F800000 && (r & 0x7FFFFF) != 0 ? r - 1 : r); }",
        *_for_each_lane("strictInverse"),
        *_for_each_lane("strictRoot"),
        *(f"float strictWhole({kind} b) {{ return 1.0; }}" for kind in ("float", *FLOATS)),
        *(f"{kind} strictInverse({kind} b) {{ return {kind}(1); }}" for kind in INTEGERS),
        *(f"{kind} strictWhole({kind} b) {{ return b; }}" for kind in INTEGERS),
    ]
)


def coarsened(source):
    """`a / b` becomes `a * strictInverse(b) / strictWhole(b)`, in which overloading leaves integers as they were."""
    lines = COMMENT.sub(lambda comment: blank(comment[0]), source).split("\n")
    spelt_out = (DIVIDING_ASSIGNMENT.sub(r"\1 = \1 / (\2);", line) for line in lines)
    changed = [line if CONSTANT_LINE.match(line) else _coarsened_line(line) for line in spelt_out]
    if changed == lines:
        return source
    first = next(place for place, line in enumerate(changed) if line.strip() and not line.strip().startswith("#"))
    changed[first] = f"{LIBRARY} {changed[first]}"
    return "\n".join(changed)


def _coarsened_line(line):
    before, slash, after = re.sub(r"\bsqrt\(", "strictRoot(", line).partition("/")
    if not slash:
        return before
    end = _end_of_operand(after)
    if not after[:end].strip():  # The divisor runs on into the next line.
        return f"{before}/{_coarsened_line(after)}"
    divisor = _coarsened_line(after[:end])
    return f"{before}* strictInverse({divisor}) / strictWhole({divisor}){_coarsened_line(after[end:])}"


def _end_of_operand(text):
    """A name or a number, with the calls, indices and members after it. It is 0 if a bracket stays open."""
    end, depth = OPERAND_START.match(text).end(), 0
    while end < len(text) and (depth or re.match(r"[\w.(\[]", text[end])):
        depth += (text[end] in "([") - (text[end] in ")]")
        end += 1
    return 0 if depth else end
