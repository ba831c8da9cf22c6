"""Pictures with the flat colours and hard edges of a game's frames."""

import string

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from tools.ink_wash.landscapes import draw_landscape

OVERSAMPLING = 2


def scribble_on(rng: np.random.Generator, picture: Image.Image) -> None:
    """Add what landscapes lack: edges at every angle, thin lines, rings and lettering."""
    canvas = ImageDraw.Draw(picture)
    for kind in rng.integers(4, size=rng.integers(5, 45)):
        colour, centre = tuple(rng.integers(256, size=3).tolist()), rng.random(2) * picture.size
        reach, width = rng.uniform(12, 130), int(rng.integers(3, 20))
        corners = (centre + rng.uniform(-reach, reach, (3, 2))).ravel().tolist()
        if kind == 0:
            canvas.polygon(corners, colour)
        elif kind == 1:
            canvas.line(corners, colour, width)
        elif kind == 2:
            box = [*centre, *(centre + reach * rng.uniform(0.4, 1.5, 2))]
            canvas.ellipse(box, colour if rng.random() < 0.6 else None, colour, width)
        else:
            word = "".join(rng.choice(list(string.ascii_letters + string.digits), 3))
            canvas.text(tuple(centre), word, colour, ImageFont.load_default(rng.uniform(50, 130)))


def draw_pictures(rng: np.random.Generator, count: int, width: int, height: int, *, scribbles: bool) -> Tensor:
    """Return antialiased pictures as uint8 [count, 3, height, width]."""
    pictures = []
    for _ in range(count):
        picture = Image.fromarray(draw_landscape(rng, width * OVERSAMPLING, height * OVERSAMPLING))
        if scribbles:
            scribble_on(rng, picture)
        pictures.append(np.asarray(picture.reduce(OVERSAMPLING)))
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)
