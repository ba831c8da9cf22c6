"""Picture files, as height x width x channels bytes with the top row first."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.errors import UserError


def read_picture(path: Path) -> NDArray[np.uint8]:
    """RGB, or RGBA if the file has transparency."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith("I;16"):  # Pillow's own conversion clips 16-bit grey instead of scaling it.
                picture = Image.fromarray(np.round(np.asarray(picture) / 257).astype(np.uint8))
            return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    except FileNotFoundError:
        raise UserError(f"There is no picture at {path.resolve()}. Correct the path.") from None
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} could not be read as a picture ({error}). Use a PNG or JPEG file.") from None
