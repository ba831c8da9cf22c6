"""Imports scripts by path. Each folder is a private package, so that no two folders' modules hide each other."""

import builtins
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from itertools import count
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from engine.failures import SCRIPT_PACKAGES
from engine.stock import STOCK_BEHAVIOURS

NEVER_SIBLINGS = {"engine", "sentis", *sys.stdlib_module_names}
_package_numbers = count()


def import_script(path: Path) -> ModuleType:
    return import_module(f"{_package_of(path.parent.resolve())}.{path.stem}")


@cache
def _package_of(folder: Path) -> str:
    if _ScriptFinder not in sys.meta_path:
        sys.meta_path.insert(0, _ScriptFinder)
    spec = ModuleSpec(f"{SCRIPT_PACKAGES}{next(_package_numbers)}", None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[spec.name] = module_from_spec(spec)
    return spec.name


class _ScriptFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(SCRIPT_PACKAGES) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _ScriptLoader(name, spec.loader.path)
        return spec


class _ScriptLoader(SourceFileLoader):
    """Gives a script an `import` statement of its own, which also sees its siblings and the stock behaviours."""

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would litter the user's folder, and miss an edit made within the same second.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        super().exec_module(module)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        top, _, rest = name.partition(".")
        folder = Path(self.path).parent
        if level == 0 and top == "behaviours":
            if not (rest and fromlist):
                return self._behaviours_package()
            name, folder = rest, self._home_of_behaviour(rest.partition(".")[0])
        elif level or top in NEVER_SIBLINGS or not self._holds(folder, top):
            try:
                return builtins.__import__(name, globals, locals, fromlist, level)
            except ModuleNotFoundError as error:
                # As in Python, a folder with no __init__.py counts only when nothing installed has its name.
                if level or error.name != top or not (folder / top).is_dir():
                    raise
        return builtins.__import__(name, {"__package__": _package_of(folder)}, None, fromlist, 1)

    def _behaviours_package(self) -> ModuleType:
        def module(name: str) -> ModuleType:
            if name.startswith("__"):
                raise AttributeError(name)
            return import_script(self._home_of_behaviour(name) / f"{name}.py")

        package = ModuleType("behaviours")
        vars(package)["__getattr__"] = module
        return package

    def _home_of_behaviour(self, module: str) -> Path:
        """`behaviours.x` is the user's own if they have one, and else the stock one."""
        folder = Path(self.path).parent
        for home in (folder / "behaviours", folder.parent / "behaviours", STOCK_BEHAVIOURS):
            if self._holds(home, module):
                return home
        raise ModuleNotFoundError(
            f"No module named 'behaviours.{module}'. Name the file, as in `from behaviours.spin import Spin`."
        )

    def _holds(self, folder: Path, module: str) -> bool:
        """A script never means itself: its own spin.py can extend the stock one."""
        files = (folder / f"{module}.py", folder / module / "__init__.py")
        return any(file.is_file() and file != Path(self.path) for file in files)
