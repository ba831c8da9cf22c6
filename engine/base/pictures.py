"""Picture files, as height x width x channels bytes with the top row first."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.base.errors import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

Pixels = NDArray[np.uint8]


def read_picture(path: Path) -> Pixels:
    """RGB, or RGBA if the file has transparency."""
    from PIL import Image, ImageOps

    refuse_lfs_pointer(path)
    try:
        with Image.open(path) as file:
            if file.format == "EPS":  # Pillow would have Ghostscript run it.
                raise UserError(f"{path} is a PostScript program, which is not run. Export it as a PNG file.")
            picture = ImageOps.exif_transpose(file)
            # Pillow's own conversion clips 16-bit grey instead of scaling it.
            if picture.mode.startswith("I;16") or (picture.mode == "I" and file.format in ("PNG", "PPM")):
                picture = _from_16_bits(picture)
            return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    except FileNotFoundError:
        raise UserError(f"There is no picture at {path.resolve()}. Correct the path.") from None
    except Image.DecompressionBombError as error:
        raise UserError(f"{path} is too large to read as a picture. {error} Scale it down.") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for damaged files.
        advice = "It was cut short, so copy it again" if "truncated" in str(error).lower() else "Use a PNG or JPEG file"
        raise UserError(f"{path} could not be read as a picture ({error}). {advice}.") from None


def refuse_lfs_pointer(path: Path) -> None:
    with suppress(OSError):  # Whoever reads the file next explains that.
        if path.is_file():
            with path.open("rb") as file:
                if file.read(64).startswith(b"version https://git-lfs"):
                    raise UserError(f"{path} is a Git LFS pointer, not the file itself. Fetch it with: git lfs pull")


def fit_picture(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """RGBA pixels at that width and height, in proportion, between black bars."""
    if pixels.shape[1::-1] == size:
        return pixels
    from PIL import Image

    picture = Image.fromarray(pixels)
    scale = min(size[0] / picture.width, size[1] / picture.height)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    fitted = Image.new("RGBA", size, "black")
    fitted.paste(picture, ((size[0] - picture.width) // 2, (size[1] - picture.height) // 2))
    return np.asarray(fitted)


def _from_16_bits(picture: "Image") -> "Image":
    from PIL import Image

    values = np.asarray(picture)
    grey = np.round(values / 257).astype(np.uint8)
    if (clear := picture.info.get("transparency")) is None:
        return Image.fromarray(grey)
    return Image.fromarray(np.dstack([grey, np.where(values == clear, 0, 255).astype(np.uint8)]))
