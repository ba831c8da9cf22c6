"""Where the stock behaviours and scenes are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

STOCK_BEHAVIOURS = _HOME / "behaviours"
DEFAULT_SCENE = "ink_wash"
_NEURAL = (f"neural_{task}.py" for task in ("classifier", "detector", "effect", "mask"))
_MODEL_CODE = ("_neural", "_policy_network.py", "agent.py", "agent_policy.py", *_NEURAL)


def is_stock_model_code(file: Path) -> bool:
    """Whether it is part of the behaviours that run a model. In a checkout, a user's scripts can lie beside them."""
    return any(file.is_relative_to(STOCK_BEHAVIOURS / name) for name in _MODEL_CODE)


def stock_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HOME / "scenes").glob("*.yaml"))}


def templates() -> dict[str, Path]:
    """The scenes that run only once they are given a model."""
    return {f"your_model/{path.stem}": path for path in sorted((_HOME / "scenes" / "your_model").glob("*.yaml"))}
