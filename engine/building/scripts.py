"""What a script says that it will need once it runs."""

import ast
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from types import ModuleType

import engine
from engine.base.failures import SCRIPT_PACKAGES
from engine.frame.application import Debug
from engine.loading.importing import source_of

NEVER_RUN = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")
FILE_READERS = {"TextGenerator", "VideoTexture"} | {
    f"{kind}.Load" for kind in (*dir(engine), "ModelAsset", "ModelLoader")
}


def imported_scripts() -> dict[Path, ModuleType]:
    modules = (module for name, module in list(sys.modules.items()) if name.startswith(SCRIPT_PACKAGES))
    return {Path(file): module for module in modules if (file := getattr(module, "__file__", None))}


class Script:
    def __init__(self, path: Path, module: ModuleType) -> None:
        self._path, self._module = path, module
        self._tree = ast.parse(source_of(path.read_bytes()))
        self._nodes = list(_running(self._tree))

    def words(self) -> set[str]:
        """The names and the strings in it."""
        parts = (getattr(node, part, None) for node in self._nodes for part in ("id", "attr", "name", "value"))
        return {part for part in parts if isinstance(part, str)}

    def strings(self) -> dict[str, str]:
        """Each whole string, with its file and line."""
        pieces = {piece for node in self._nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
        whole = (node for node in self._nodes if isinstance(node, ast.Constant) and node not in pieces)
        return {node.value: f"{self._path}:{node.lineno}" for node in whole if isinstance(node.value, str)}

    def first_arguments(self, functions: set[str]) -> Iterator[tuple[str | None, str]]:
        """For each call of one of these: the string that it is given, or None if that is computed, and its place."""
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            parts = ast.unparse(call.func).split(".")
            if functions & {parts[-1], ".".join(parts[-2:])}:
                match [*call.args, *(keyword.value for keyword in call.keywords)]:
                    case [ast.Constant(value=str(text)), *_]:
                        yield text, f"{self._path}:{call.lineno}"
                    case _:
                        yield None, f"{self._path}:{call.lineno}"

    def import_all(self) -> set[str]:
        """Runs the imports inside its functions too. It returns the names of the modules that are no scripts."""
        optional = {each for node in self._nodes if isinstance(node, ast.Try | ast.If) for each in ast.walk(node)}
        names: set[str] = set()
        for node in self._nodes:
            try:
                if isinstance(node, ast.Import):
                    names.update(*(self._import(alias.name, [], 0) for alias in node.names))
                elif isinstance(node, ast.ImportFrom):
                    names |= self._import(node.module or "", [alias.name for alias in node.names], node.level)
            except Exception as error:  # It fails in a plain run too, if the game ever comes to that line.
                if node not in optional:
                    Debug.LogWarning(f"{self._path}:{getattr(node, 'lineno', 1)}: this import is left out: {error}")
        return names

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
