"""What a script says that it will need once it runs."""

import ast
import builtins
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

import engine
from engine.base.errors import UserError
from engine.base.failures import SCRIPT_PACKAGES
from engine.frame.application import Debug
from engine.loading.importing import source_of

NEVER_RUN = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")
FILE_READERS = {"TextGenerator", "VideoTexture"} | {
    f"{kind}.Load" for kind in (*dir(engine), "ModelAsset", "ModelLoader")
}
ANY = "\uffff"
"""In a path, it stands for what an f-string fills in."""
PATH_WORDS = {"Path", "absolute", "abspath", "dirname", "join", "joinpath", "realpath", "resolve", "str", "with_name"}
"""The calls that only spell a path."""


def imported_scripts() -> dict[Path, ModuleType]:
    modules = (module for name, module in list(sys.modules.items()) if name.startswith(SCRIPT_PACKAGES))
    return {Path(file): module for module in modules if (file := getattr(module, "__file__", None))}


class Script:
    def __init__(self, path: Path, module: ModuleType) -> None:
        self._path, self._module = path, module
        self._tree = ast.parse(source_of(path.read_bytes()))
        self._nodes = list(_running(self._tree))
        functions = (node for node in self._nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
        self._variables = {name for function in functions for name in _bound_in(function)}

    def words(self) -> set[str]:
        """The names and the strings in it."""
        parts = (getattr(node, part, None) for node in self._nodes for part in ("id", "attr", "name", "value"))
        return {part for part in parts if isinstance(part, str)}

    def strings(self) -> dict[str, str]:
        """Each whole string, with its file and line."""
        pieces = {piece for node in self._nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
        whole = (node for node in self._nodes if isinstance(node, ast.Constant) and node not in pieces)
        return {node.value: self._place(node) for node in whole if isinstance(node.value, str)}

    def first_arguments(self, functions: set[str]) -> Iterator[tuple[str | None, str]]:
        """For each call of one of these: the path that it is given, or None if that is not known yet, and its place."""
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            parts = ast.unparse(call.func).split(".")
            if functions & {parts[-1], ".".join(parts[-2:])}:
                for argument in [*call.args, *(keyword.value for keyword in call.keywords)][:1]:
                    yield self._spelled(argument), self._place(call)

    def paths(self) -> Iterator[tuple[str, str]]:
        """Everything in it that may be a whole path, with its place."""
        parts: set[ast.AST] = set()
        for node in self._nodes:
            may_be_one = isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp | ast.Call) and node not in parts
            if may_be_one and (path := self._spelled(node)):
                parts.update(ast.walk(node))
                yield path, self._place(node)

    def import_all(self) -> set[str]:
        """Runs the imports inside its functions too. It returns the names of the modules that are no scripts."""
        tried, conditional = (
            {each for node in self._nodes if isinstance(node, kind) for each in ast.walk(node)}
            for kind in (ast.Try, ast.If)
        )
        names: set[str] = set()
        for node in self._nodes:
            try:
                if isinstance(node, ast.Import):
                    names.update(*(self._import(alias.name, [], 0) for alias in node.names))
                elif isinstance(node, ast.ImportFrom):
                    names |= self._import(node.module or "", [alias.name for alias in node.names], node.level)
            except Exception as error:  # It fails in a plain run too, if the game ever comes to that line.
                problem = f"{self._place(node)}: this import fails: {error}."
                if node not in tried and node not in conditional:
                    raise UserError(f"{problem} Mend it, or put it in a `try` if the game can do without.") from None
                if node not in tried:
                    Debug.LogWarning(f"{problem} It is left out.")
        return names

    def _place(self, node: ast.AST) -> str:
        return f"{self._path}:{getattr(node, 'lineno', 1)}"

    def _spelled(self, node: ast.AST) -> str | None:
        """The value of a string, or of a path that is made of strings and the module's constants."""
        with suppress(Exception):
            if isinstance(value := self._value(node), str | Path):
                return str(value)
        return None

    def _value(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.FormattedValue():
                return self._spelled(node.value) or ANY
            case ast.JoinedStr(values=parts):
                return "".join(map(self._value, parts))
            case ast.Name(id=name) if name not in self._variables:
                return (vars(builtins) | vars(self._module))[name]
            case ast.Attribute(value=owner, attr=name) if name in (*PATH_WORDS, "parent", "path"):
                return getattr(self._value(owner), name)
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return Path(self._value(left), self._value(right))
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), keywords=[]) if name in PATH_WORDS:
                return self._value(node.func)(*map(self._value, node.args))
        raise LookupError

    def _import(self, name: str, members: list[str], level: int) -> set[str]:
        scope = vars(self._module)
        module = scope["__builtins__"]["__import__"](name, scope, None, members, level)
        if module.__name__.partition(".")[0] == "behaviours":  # Such a folder imports a script when asked for it.
            for path in [[member] for member in members if member != "*"] or [name.split(".")[1:]]:
                reduce(getattr, path, module)
        if module.__name__.startswith((SCRIPT_PACKAGES, "behaviours")):
            return set()
        return {name, *(inner for member in members if (inner := f"{name}.{member}") in sys.modules)}


def _running(node: ast.AST) -> Iterator[ast.AST]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        is_skipped = isinstance(node, ast.If) and ast.unparse(node.test) in NEVER_RUN
        waiting += node.orelse if isinstance(node, ast.If) and is_skipped else ast.iter_child_nodes(node)


def _bound_in(function: ast.AST) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                yield name
