"""Where the stock behaviours and scenes are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

STOCK_BEHAVIOURS = _HOME / "behaviours"
DEFAULT_SCENE = "ink_wash"


def stock_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HOME / "scenes").glob("*.yaml"))}


def templates() -> dict[str, Path]:
    """The scenes that run only once they are given a model."""
    return {f"your_model/{path.stem}": path for path in sorted((_HOME / "scenes" / "your_model").glob("*.yaml"))}
