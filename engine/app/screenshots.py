"""Single frames as picture files."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.base.errors import UserError


def save_screenshot(pixels: NDArray[np.uint8], path: Path) -> None:
    from PIL import Image

    try:
        Image.fromarray(pixels).convert("RGBA" if path.suffix.lower() == ".png" else "RGB").save(path)
    except (OSError, ValueError) as error:
        raise UserError(f"The screenshot could not be saved as {path}: {error}.") from None


def unused_screenshot_path(scene: Path) -> Path:
    """Nobody named this file, so it must not replace another."""
    path, copies = Path(f"{scene.stem}-screenshot.png"), 1
    while path.exists():
        copies += 1
        path = Path(f"{scene.stem}-screenshot-{copies}.png")
    return path
