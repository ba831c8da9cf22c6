"""The flags that give a model's inputs their shapes and values."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from engine.base.errors import UserError, suggest
from engine.base.pictures import read_picture
from sentis.cli.flags import at_least
from sentis.enums import DataType
from sentis.ir.dtypes import Array
from sentis.model.model import Model
from sentis.shapes import DynamicTensorShape
from sentis.tensor import Tensor

PICTURE_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def add_shape_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--shape", action="append", default=[], metavar="[NAME=]1,3,8,8", help="an input's shape, in place of its own"
    )


def add_input_flags(parser: ArgumentParser) -> None:
    add_shape_flag(parser)
    add = parser.add_argument
    add("--input", action="append", default=[], metavar="[NAME=]VALUE", help="a .npy file, a picture or a number")
    add("--range", type=_range, default=(0, 1), metavar="LOW,HIGH", help="of pictures and noise; 0,1 by default")
    add("--seed", type=at_least(0, int), default=0, metavar="N", help="of noise and random operators")


def apply_shapes(model: Model, options: Namespace) -> None:
    for entry, text in _by_input(model, options.shape, "--shape"):
        if not re.fullmatch(r"(\d+([,x] *\d+)*)?", text):
            raise UserError(f"--shape takes sizes such as {entry.name}=1,3,224,224, not {text!r}.")
        entry.shape = DynamicTensorShape(map(int, re.findall(r"\d+", text)))


def input_arrays(model: Model, options: Namespace) -> list[Array]:
    """One for each input. Those with no --input get noise, or ones if they take integers."""
    apply_shapes(model, options)
    given = {entry.name: text for entry, text in _by_input(model, options.input, "--input")}
    generator, arrays = np.random.default_rng(options.seed), []
    low, high = options.range
    for entry in model.inputs:
        is_float = entry.dataType is DataType.Float
        if entry.name in given:
            array = _read(entry, given[entry.name], options.range)
        else:
            array = generator.uniform(low, high, _sizes(entry)) if is_float else np.ones(_sizes(entry))
        if not is_float and not np.all((np.round(array) == array) & (array >= -(2**31)) & (array < 2**31)):
            raise UserError(f"The input {entry.name!r} takes 32-bit whole numbers, and {given[entry.name]} has others.")
        if not entry.shape.admits_shape(array.shape):
            raise UserError(
                f"The input {entry.name!r} takes the shape {entry.shape}, but {given[entry.name]} is {array.shape}. "
                "If the model works at that size, give it with --shape."
            )
        arrays.append(np.asarray(array, np.float32 if is_float else np.int32))
    return arrays


@contextmanager
def tensors_of(arrays: Sequence[Array]) -> Iterator[list[Tensor[Any]]]:
    with ExitStack() as stack:
        yield [stack.enter_context(Tensor(array)) for array in arrays]


def _by_input(model: Model, given: Sequence[str], flag: str) -> Iterator[tuple[Model.Input, str]]:
    for text in given:
        # A name can hold "=" too.
        if named := [entry for entry in model.inputs if text.startswith(f"{entry.name}=")]:
            entry = max(named, key=lambda entry: len(entry.name))
            yield entry, text[len(entry.name) + 1 :]
        elif len(model.inputs) == 1 and "=" not in text:
            yield model.inputs[0], text
        else:
            hint = suggest(text.partition("=")[0], (entry.name for entry in model.inputs))
            raise UserError(f"{flag} {text!r} must begin with an input's name and '='. {hint}")


def _sizes(entry: Model.Input) -> list[int]:
    """An open first axis is taken for a batch of one."""
    if entry.shape.isRankDynamic or -1 in entry.shape.ToIntArray()[1:]:
        raise UserError(f"The input {entry.name!r} has the open shape {entry.shape}. Add --shape {entry.name}=SIZES.")
    return [abs(size) for size in entry.shape]


def _read(entry: Model.Input, text: str, limits: tuple[float, float]) -> Array:
    try:
        number = float(text)
    except ValueError:
        return _array_file(Path(text)) if text.lower().endswith(".npy") else _picture(entry, Path(text), limits)
    return np.full(_sizes(entry), number)


def _array_file(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            array: Array = np.lib.format.read_array(file, allow_pickle=False)
        return array.astype(np.float64, casting="same_kind")
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{path} cannot be read as an array of numbers ({error}). Write it with numpy.save.") from None


def _picture(entry: Model.Input, path: Path, limits: tuple[float, float]) -> Array:
    """Stretched to the input's size. Where that is open, the picture keeps its own."""
    from PIL import Image

    picture = Image.fromarray(read_picture(path))
    sizes = [1, 3, -1, -1] if entry.shape.isRankDynamic else entry.shape.ToIntArray()
    if len(sizes) != 4 or not PICTURE_MODES.keys() & {sizes[1], sizes[3]}:
        raise UserError(
            f"The input {entry.name!r}, shaped {entry.shape}, takes no picture: that needs 4 axes, with 1, 3 or 4 "
            "channels second or last. Give --shape, or a .npy file."
        )
    order = (0, 3, 1, 2) if sizes[1] in PICTURE_MODES else (0, 1, 2, 3)
    batch, height, width, channels = (sizes[order.index(axis)] for axis in range(4))
    size = (width if width > 0 else picture.width, height if height > 0 else picture.height)
    picture = picture.convert(PICTURE_MODES[channels]).resize(size, Image.Resampling.BILINEAR)
    pixels = np.atleast_3d(np.asarray(picture))
    low, high = limits
    return np.repeat(pixels[None] * ((high - low) / 255) + low, abs(batch), axis=0).transpose(order)


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
        if -math.inf < low <= high < math.inf:
            return low, high
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected the lowest and the highest number, such as 0,255, not {text!r}")
