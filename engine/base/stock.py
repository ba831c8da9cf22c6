"""Where the stock behaviours and scenes are: inside the package in a wheel, and beside it in a checkout."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

STOCK_BEHAVIOURS = _HOME / "behaviours"
DEFAULT_SCENE = "ink_wash"


@cache
def is_stock_model_code(file: Path) -> bool:
    """Whether it, or its package, says `__stock__ = True`. In a checkout, a user's scripts can lie beside those."""
    marked = (file, file.with_name("__init__.py")) if file.is_relative_to(STOCK_BEHAVIOURS) else ()
    return any(each.is_file() and b"\n__stock__ = True" in each.read_bytes() for each in marked)


def stock_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HOME / "scenes").glob("*.yaml"))}


def templates() -> dict[str, Path]:
    """The scenes that run only once they are given a model."""
    return {f"your_model/{path.stem}": path for path in sorted((_HOME / "scenes" / "your_model").glob("*.yaml"))}
