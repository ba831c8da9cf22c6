"""The picture that stands for a window or a program."""

from typing import TYPE_CHECKING

from engine.base.pictures import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 256
"""The largest that a Windows program holds."""


def square_icon(pixels: Pixels) -> "Image":
    """A picture that is not square gets clear margins."""
    from PIL import Image, ImageOps

    return ImageOps.pad(Image.fromarray(pixels).convert("RGBA"), (SIDE, SIDE), color=(0, 0, 0, 0))
