import numpy as np
import pytest
from PIL import Image

from engine.base.errors import UserError
from engine.base.pictures import read_picture

RGB = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)
GREY, ALPHA = RGB[..., 0], RGB[..., 1]
GREY_RGB = np.dstack([GREY] * 3)
DEEP = Image.fromarray(GREY.astype(np.uint16) * 257)
FIRST_IS_CLEAR = np.where(np.arange(15).reshape(3, 5), 255, 0)


def paletted():
    picture = Image.frombytes("P", (5, 3), bytes(range(15)))
    picture.putpalette(RGB.tobytes())
    return picture


SAVED = {
    "grey.png": (Image.fromarray(GREY), {}, GREY_RGB),
    "grey-alpha.png": (Image.fromarray(RGB[..., :2]), {}, np.dstack([GREY_RGB, ALPHA])),
    "palette.png": (paletted(), {}, RGB),
    "palette-alpha.png": (paletted(), {"transparency": ALPHA.tobytes()}, np.dstack([RGB, ALPHA])),
    "palette-clear.gif": (paletted(), {"transparency": 0}, np.dstack([RGB, FIRST_IS_CLEAR])),
    "colour-key.png": (
        Image.fromarray(RGB),
        {"transparency": tuple(RGB[0, 0].tolist())},
        np.dstack([RGB, FIRST_IS_CLEAR]),
    ),
    "one-bit.png": (Image.fromarray(GREY > 127), {}, (GREY_RGB > 127) * 255),
    "deep.png": (DEEP, {}, GREY_RGB),
    "deep.tiff": (DEEP, {}, GREY_RGB),
    "deep.pgm": (DEEP.convert("I"), {}, GREY_RGB),
    "deep-clear.png": (DEEP, {"transparency": int(GREY[0, 0]) * 257}, np.dstack([GREY_RGB, FIRST_IS_CLEAR])),
    "cmyk.tiff": (Image.fromarray(RGB).convert("CMYK"), {}, RGB),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_kind_reads_like_a_clean_picture(tmp_path, name):
    picture, options, expected = SAVED[name]
    picture.save(tmp_path / name, **options)
    pixels = read_picture(tmp_path / name)
    assert pixels.dtype == np.uint8 and np.array_equal(pixels, expected)


def test_a_cmyk_jpeg_is_not_inverted(tmp_path):
    Image.new("RGB", (8, 8), (200, 60, 30)).convert("CMYK").save(tmp_path / "a.jpg", quality=100)
    assert np.abs(read_picture(tmp_path / "a.jpg") - [200, 60, 30]).max() <= 1


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, RGB[:, ::-1]), (3, np.rot90(RGB, 2)), (5, RGB.swapaxes(0, 1)), (6, np.rot90(RGB)), (8, np.rot90(RGB, -1))],
)
@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.webp"])
def test_exif_orientation_is_applied(tmp_path, name, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / name, exif=exif, lossless=True)
    assert np.array_equal(read_picture(tmp_path / name), RGB)


def test_a_phones_jpeg_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = np.zeros((16, 8), np.uint8)
    upright[:8] = 255
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.JPG", exif=exif, quality=100)
    assert np.array_equal(read_picture(tmp_path / "a.JPG")[..., 0], upright)


def test_postscript_is_never_run(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", format="EPS")
    with pytest.raises(UserError, match="PostScript"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.gif", "a.bmp", "a.webp", "a.ppm"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_truncated_file_is_explained(tmp_path, name, share):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(UserError, match=f"{name} could not be read as a picture"):
        read_picture(path)


def test_a_git_lfs_pointer_is_explained(tmp_path):
    (tmp_path / "a.png").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    with pytest.raises(UserError, match="git lfs pull"):
        read_picture(tmp_path / "a.png")


def test_a_decompression_bomb_is_refused_unread(tmp_path):
    (tmp_path / "a.pbm").write_bytes(b"P4 100000 100000 ")
    with pytest.raises(UserError, match=r"a\.pbm is too large"):
        read_picture(tmp_path / "a.pbm")
