"""A user's GLSL on its way to the driver, and the driver's complaints on their way back. Lines never move."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from engine.base.errors import GraphicsError, UserError
from engine.graphics.programs import BuildError, Program

COMMENT = re.compile(r"//(?:\\\n|[^\n])*|/\*.*?\*/", re.DOTALL)
VERSION = re.compile(r"^[ \t]*#[ \t]*version\b.*", re.MULTILINE)
EXTENSION = re.compile(r"^[ \t]*#[ \t]*extension\b.*", re.MULTILINE)
HLSL = re.compile(r"\[\s*numthreads|\bRW(?:StructuredBuffer|Texture2D)\b|\bSV_[A-Z]\w+|\bCGPROGRAM\b")
FUNCTION = re.compile(r"\b(?:(?:high|medium|low)p\s+)?\w+(?:\s*\[\w*\])?\s+(\w+)\s*\([^(){};]*\)\s*\{")
LOG_LINES = (
    re.compile(r"\d+:(?P<line>\d+)\(\d+\): (?P<message>.*)"),  # Mesa
    re.compile(r"\d+\((?P<line>\d+)\) ?: (?P<message>.*)"),  # NVIDIA
    re.compile(r"(?:ERROR|WARNING): \d+:(?P<line>\d+): (?P<message>.*)"),  # AMD, Intel and Apple
)


class ShaderError(GraphicsError):
    """A mistake in a user's shader, or in what was given to it."""


def read_shader(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"The shader {path} could not be read: {error.strerror}.") from None
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8", errors="replace")  # Only comments may go beyond ASCII.


def blank(text: str) -> str:
    """White space of the same length, with the same lines."""
    return re.sub(r"[^\n]", " ", text)


def end_of_body(code: str, start: int) -> int:
    """The offset after the brace that closes the one before `start`."""
    end, depth = start, 1
    while depth and end < len(code):
        depth += {"{": 1, "}": -1}.get(code[end], 0)
        end += 1
    return end


class Functions:
    """Those that some GLSL defines."""

    def __init__(self, code: str) -> None:
        self._code, end = code, 0
        self.spans: dict[str, list[slice]] = {}
        while head := FUNCTION.search(code, end):
            end = end_of_body(code, head.end())
            self.spans.setdefault(head[1], []).append(slice(head.start(), end))

    def code_with_only(self, names: Iterable[str]) -> str:
        """The others are blanked."""
        code = self._code
        for name in self.spans.keys() - names:
            for span in self.spans[name]:
                code = code[: span.start] + blank(code[span]) + code[span.stop :]
        return code

    def words_reached_from(self, text: str) -> set[str]:
        """Its words, and those of each function and macro that they lead to."""
        bodies = {name: " ".join(self._code[span] for span in spans) for name, spans in self.spans.items()}
        for name, body in re.findall(r"#\s*define\s+(\w+)((?:\\\n|.)*)", self._code):
            bodies[name] = f"{bodies.get(name, '')} {body}"
        reached, fresh = set[str](), set(re.findall(r"\w+", text))
        while fresh:
            reached |= fresh
            fresh = {word for name in fresh for word in re.findall(r"\w+", bodies.get(name, ""))} - reached
        return reached


class ShaderSource:
    def __init__(self, text: str, name: str, default_version: str) -> None:
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.name, self._lines = name, text.split("\n")
        code = COMMENT.sub(lambda comment: blank(comment[0]), text)
        version = VERSION.search(code)
        self._version = version[0].strip() if version else f"#version {default_version}"
        self._version_line = code.count("\n", 0, version.start()) + 1 if version else 0
        self.code = VERSION.sub(lambda line: blank(line[0]), code, count=1)
        """The text with its comments and its #version blanked."""
        if stray := re.search(r"[^\t-\r -~]", code):
            raise self.error_at(stray.start(), f"GLSL allows {stray[0]!r} only in a comment. Retype it in plain ASCII.")
        if hlsl := HLSL.search(code):
            raise self.error_at(hlsl.start(), "this is HLSL, and shaders here are written in GLSL. Translate it.")

    def error(self, message: str) -> ShaderError:
        return ShaderError(f"{self.name}: {message}")

    def error_at(self, offset: int, message: str) -> ShaderError:
        """An error about the line that holds `code[offset]`."""
        return ShaderError(self._located(self.code.count("\n", 0, offset) + 1, message))

    def build(
        self, stage: str, code: str, defines: Sequence[str] = (), preamble: str = "", **other_stages: str
    ) -> Program:
        """Compiles `code`, which is `self.code` or an edit of it that keeps each line in its place."""
        return self.build_stages({stage: (preamble, code)}, defines, **other_stages)

    def build_stages(
        self, stages: Mapping[str, tuple[str, str]], defines: Sequence[str] = (), **others: str
    ) -> Program:
        """Each stage is a preamble of ours, which no #extension may follow, and then such code."""
        start = [self._version, *(f"#define {define}" for define in defines)]
        headers, bodies = {}, {}
        for stage, (preamble, code) in stages.items():
            headers[stage] = [*start, *EXTENSION.findall(code), *preamble.splitlines()] if preamble else start
            bodies[stage] = EXTENSION.sub("", code) if preamble else code
        # A log does not name its stage, so the user's lines get the same numbers in all.
        length = max(map(len, headers.values()))
        texts = {stage: [*lines, *[""] * (length - len(lines)), bodies[stage], ""] for stage, lines in headers.items()}
        try:
            program = Program(**others, **{stage: "\n".join(lines) for stage, lines in texts.items()})
            program.wait()
            return program
        except BuildError as failure:
            lines = (self._explained(line.strip(), length) for line in failure.log.splitlines() if line.strip())
            raise ShaderError("\n".join(dict.fromkeys(lines)) or f"{self.name}: it did not compile.") from None

    def _explained(self, log_line: str, header_lines: int) -> str:
        # Drivers disagree about #line, so the header's length is taken off here instead.
        for pattern in LOG_LINES:
            if found := pattern.match(log_line):
                line = int(found["line"])
                return self._located(self._version_line if line == 1 else line - header_lines, found["message"])
        return f"{self.name}: {log_line}"

    def _located(self, line: int, message: str) -> str:
        if not 1 <= line <= len(self._lines):
            return f"{self.name}: {message}"
        return f"{self.name}:{line}: {message}\n    {self._lines[line - 1].strip()}"
