"""Rewrites the API reference in docs/ from the signatures and docstrings: python -m tools.api_reference"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from engine.base.exports import PACKAGES
from engine.base.statics import StaticProperty

DOCS = Path(__file__).resolve().parent.parent / "docs"
SHOWN_SPECIAL_METHODS = ("__init__", "__getitem__", "__setitem__")


def page_path(package: str) -> Path:
    return DOCS / f"api-{package}.md"


def page(package: str) -> str:
    module = import_module(package)
    exported = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    lines = [
        f"# `{package}` reference",
        "Made from the docstrings by `python -m tools.api_reference`.",
        " · ".join(f"[{name}](#{name.lower()})" for name in exported),
    ]
    for name, kind in exported.items():
        lines += _section(name, kind, set(exported.values()))
    return "\n\n".join(filter(None, lines)) + "\n"


def _section(name: str, kind: type, exported: set[type]) -> Iterator[str]:
    yield f"## {name}"
    if isinstance(definition := _definition(kind), ast.FunctionDef):
        yield _function_line(definition, name)
        return
    if kind.__name__ != name.rpartition(".")[2]:
        yield f"Another name of [{kind.__name__}](#{kind.__name__.lower()})."
        return
    yield ast.get_docstring(_definition(kind)) or ""
    if issubclass(kind, Enum):
        yield ", ".join(f"`{member}`" for member in kind.__members__)
        return
    parents = [base for base in kind.__mro__[1:] if base in exported]
    yield f"Has all that [{parents[0].__name__}](#{parents[0].__name__.lower()}) has." if parents else ""
    # What a private base class brings is listed here, as it has no section of its own.
    listed = [base for base in kind.__mro__ if _is_ours(base) and not any(issubclass(p, base) for p in parents)]
    members: dict[str, str] = {}
    for base in listed:
        for member, line in _members(base, name):
            members.setdefault(member, line)
    yield "\n".join(members.values())
    for inner, nested in vars(kind).items():
        if inspect.isclass(nested) and nested.__qualname__ == f"{kind.__qualname__}.{inner}" and _is_public(inner):
            yield from _section(f"{name}.{inner}", nested, exported)


def _members(kind: type, owner: str) -> Iterator[tuple[str, str]]:
    """Signatures are taken from the source, so that they read the same under every Python."""
    body = _definition(kind).body
    for statement, following in pairwise([*body, ast.Pass()]):
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            is_internal = (ast.get_docstring(statement) or "").startswith("Internal")
            is_overload = "overload" in map(ast.unparse, statement.decorator_list)
            if _is_public(statement.name) and not (is_internal or is_overload):
                yield statement.name, _function_line(statement, owner)
            if statement.name == "__init__":
                yield from _instance_attributes(statement)
        elif isinstance(statement, ast.AnnAssign) and _is_public(name := ast.unparse(statement.target)):
            is_property = isinstance(vars(kind).get(name), StaticProperty)
            signature = f"{name}: {ast.unparse(statement.annotation)}" if is_property else ast.unparse(statement)
            yield name, _line(signature, _text_of(following))
        elif isinstance(statement, ast.Assign):
            for name in filter(_is_public, _assigned_names(statement)):
                yield name, _alias_line(name, inspect.unwrap(vars(kind)[name]), _text_of(following))


def _instance_attributes(constructor: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[tuple[str, str]]:
    for statement, following in pairwise([*constructor.body, ast.Pass()]):
        for node in ast.walk(statement):
            is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_set and (name := ast.unparse(node).removeprefix("self.")).isidentifier() and _is_public(name):
                yield name, _line(name, _text_of(following))


def _alias_line(name: str, value: object, text: str) -> str:
    if not (inspect.isfunction(value) and _is_ours(value)) or "<" in value.__qualname__:
        return _line(name, text or (inspect.getdoc(value) or "" if inspect.isfunction(value) else ""))
    if value.__name__ != name:
        return _line(name, text or f"Another name of `{value.__name__}`.")
    definition = _definition(value)
    assert isinstance(definition, ast.FunctionDef)
    return _function_line(definition, name)


def _function_line(function: ast.FunctionDef | ast.AsyncFunctionDef, owner: str) -> str:
    decorators, text = set(map(ast.unparse, function.decorator_list)), ast.get_docstring(function) or ""
    returns = ast.unparse(function.returns).strip("'") if function.returns else "None"
    if decorators & {"property", "cached_property"}:
        return _line(f"{function.name}: {returns}", text)
    first, _, others = ast.unparse(function.args).partition(", ")
    parameters = others if first in ("self", "cls") else ast.unparse(function.args)
    name = owner if function.name == "__init__" else function.name
    prefix = "static " if decorators & {"staticmethod", "classmethod"} else ""
    result = "" if returns == "None" else f" -> {returns}"
    return _line(f"{prefix}{name}({parameters.removeprefix('/, ')}){result}", text)


def _line(signature: str, text: str) -> str:
    signature = re.sub(r"Lenient\[(.*?)\]", r"\1", signature).replace("MaybeNone", "None")  # As at run time.
    return f"- `{signature}`{': ' if text else ''}{' '.join(text.split())}"


def _text_of(statement: ast.stmt) -> str:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return str(statement.value.value) if is_text else ""  # type: ignore[attr-defined]


def _assigned_names(statement: ast.Assign) -> list[str]:
    return [node.id for target in statement.targets for node in ast.walk(target) if isinstance(node, ast.Name)]


def _definition(thing: object) -> ast.ClassDef | ast.FunctionDef:
    node: ast.AST = _parsed(sys.modules[thing.__module__])
    for name in thing.__qualname__.split("."):  # type: ignore[attr-defined]
        node = [child for child in ast.iter_child_nodes(node) if getattr(child, "name", None) == name][-1]
    assert isinstance(node, ast.ClassDef | ast.FunctionDef)
    return node


@cache
def _parsed(module: ModuleType) -> ast.Module:
    return ast.parse(inspect.getsource(module))


def _is_ours(thing: object) -> bool:
    return thing.__module__.partition(".")[0] in PACKAGES


def _is_public(name: str) -> bool:
    """Names in snake_case are internal even without an underscore in front."""
    return name in SHOWN_SPECIAL_METHODS or ("_" not in name.removeprefix("k_"))


if __name__ == "__main__":
    for package in PACKAGES:
        page_path(package).write_text(page(package), "utf-8")
