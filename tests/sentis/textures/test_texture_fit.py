"""Source rectangles, fits and batches. Pillow's bilinear affine transform and NumPy's slices are the references."""

import numpy as np
import pytest
from PIL import Image

from engine import (
    Color,
    CommandBuffer,
    Graphics,
    Rect,
    RenderTexture,
    RenderTextureFormat,
    Texture2D,
    Vector2,
)
from engine.frame import run_state
from engine.graphics import programs
from engine.graphics.buffers import Buffer
from engine.graphics.screen import set_screen
from engine.graphics.surface import Surface
from sentis import CoordOrigin, Tensor, TensorLayout, TensorShape, TextureConverter, TextureFit, TextureTransform
from sentis.backends.gpu.backend import GPUBackend
from sentis.backends.gpu.executable import GPUExecutable
from sentis.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 4), np.uint8)
PICTURE = PIXELS / np.float32(255)
GREY = Color(114 / 255, 114 / 255, 114 / 255)


@pytest.fixture
def texture(gpu_backend):
    run_state.reset(forced_backend=gpu_backend.name)
    texture = Texture2D(20, 12)
    texture.SetPixelData(PIXELS)
    return texture


def fitted(fit, *alignment):
    return TextureTransform().SetFit(fit, *alignment)


def resized(picture, width, height, box=None):
    """Unlike Pillow's resize, its transform does not smooth when it shrinks."""
    box = box or (0, 0, picture.shape[1], picture.shape[0])
    planes = (Image.fromarray(np.ascontiguousarray(plane)) for plane in picture.transpose(2, 0, 1))
    return np.dstack([p.transform((width, height), Image.EXTENT, box, Image.BILINEAR) for p in planes])


def pasted(picture, width, height, x, y, color=Color.clear):
    canvas = np.full((height, width, 4), tuple(color), np.float32)
    canvas[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return canvas


def converted(texture, transform, width=10, height=10):
    with TextureConverter.ToTensor(texture, width, height, transform=transform) as tensor:
        return tensor.DownloadToArray()[0].transpose(1, 2, 0)


def drawn(picture, transform):
    target = RenderTexture(20, 12, format=RenderTextureFormat.ARGBFloat)
    with Tensor(picture.transpose(2, 0, 1)[None]) as tensor:
        TextureConverter.RenderToTexture(tensor, target, transform)
    return target.GetPixelData()


def assert_close(actual, answer):
    np.testing.assert_allclose(actual, answer, atol=2e-5)


# Each shows (x, y, width, height) of the 20x12 texture in (x, y, width, height) of a 10x10 tensor.
PLACES = [
    (fitted(TextureFit.Letterbox), (0, 0, 20, 12), (0, 2, 10, 6)),
    (fitted(TextureFit.Letterbox, (0, 0)), (0, 0, 20, 12), (0, 0, 10, 6)),
    (fitted(TextureFit.Crop), (4, 0, 12, 12), (0, 0, 10, 10)),
    (fitted(TextureFit.Crop, (1, 1)), (8, 0, 12, 12), (0, 0, 10, 10)),
    (TextureTransform().SetSourceRect(Rect(3, 1, 5, 7)), (3, 1, 5, 7), (0, 0, 10, 10)),
    (TextureTransform().SetSourceRect((0.15, 0.25, 0.35, 0.5), normalized=True), (3, 3, 7, 6), (0, 0, 10, 10)),
    (fitted(TextureFit.Letterbox).SetSourceRect(Rect(9, 1, 4, 8)), (9, 1, 4, 8), (2, 0, 5, 10)),
]


@pytest.mark.parametrize(("transform", "seen", "shown"), PLACES, ids=str)
def test_a_picture_goes_to_its_place_and_back(texture, transform, seen, shown):
    def moved(picture, source, destination, size):
        x, y, width, height = source
        return pasted(resized(picture[y : y + height, x : x + width], *destination[2:]), *size, *destination[:2], GREY)

    transform = transform.SetFillColor(GREY)
    assert_close(converted(texture, transform), moved(PICTURE, seen, shown, (10, 10)))
    result = np.random.default_rng(1).random((10, 10, 4), np.float32)
    assert_close(drawn(result, transform), moved(result, shown, seen, (20, 12)))


@pytest.mark.parametrize(("transform", "seen", "shown"), PLACES, ids=str)
def test_boxes_are_mapped_as_pixels_are(transform, seen, shown):
    assert_close(tuple(transform.MapToTexture(Rect(*shown), (20, 12), (10, 10))), seen)
    assert_close(tuple(transform.MapToTensor(Rect(*seen), (20, 12), (10, 10))), shown)


def test_points_come_in_arrays_and_in_either_unit():
    transform, texture = fitted(TextureFit.Letterbox).SetTensorLayout(TensorLayout.NHWC), RenderTexture(640, 360)
    with Tensor[float](TensorShape(1, 96, 128, 3)) as tensor:
        assert transform.MapToTexture(Vector2(64, 12), texture, tensor) == Vector2(320, 0)
        boxes = transform.MapToTexture([[[0, 0.125, 0.5, 0.875]]], texture, tensor, fromNormalized=True)
        assert_close(boxes, [[[0, 0, 320, 360]]])
        assert_close(transform.MapToTensor([(320, 0)], texture, tensor.shape, toNormalized=True), [[0.5, 0.125]])
        assert transform.MapToTexture(np.empty((0, 4)), texture, tensor).shape == (0, 4)
        with pytest.raises(InputError, match="Give the texture"):
            transform.MapToTexture([0, 0], tensor, texture)


def test_the_origin_decides_where_y_starts(texture):
    transform = TextureTransform().SetCoordOrigin(CoordOrigin.BottomLeft).SetSourceRect(Rect(1, 0, 10, 10))
    part = PICTURE[2:, 1:11]
    assert_close(converted(texture, transform), part[::-1])
    assert_close(drawn(part[::-1], transform), pasted(part, 20, 12, 1, 2))


def test_a_rectangle_may_leave_the_texture_and_gives_a_new_tensor_its_size(texture):
    transform = TextureTransform().SetFillColor(GREY).SetSourceRect(Rect(-3, 6, 10, 10))
    assert_close(converted(texture, transform, -1, -1), pasted(PICTURE[6:, :7], 10, 10, 3, 0, GREY))
    assert_close(converted(texture, transform.SetSourceRect(Rect(50, -90, 3, 3))), np.full((10, 10, 4), tuple(GREY)))


def test_the_fill_is_a_colour_of_the_texture(texture):
    transform = fitted(TextureFit.Letterbox).SetFillColor((0.2, 0.4, 0.6)).SetChannelSwizzle(2, 1, 0)
    with TextureConverter.ToTensor(
        texture, 10, 10, 3, transform.SetValueRange(0, 255).SetNormalization(1, 2)
    ) as tensor:
        assert_close(tensor.DownloadToArray()[0, :, 0, 0], [76, 50.5, 25])


def test_a_moving_rectangle_compiles_nothing_and_takes_one_kernel(texture, monkeypatch):
    def follow(x, y, side):
        transform = TextureTransform().SetSourceRect(Rect(x, y, side, side))
        face = converted(texture, transform)
        assert_close(face[1:-1, 1:-1], resized(PICTURE, 10, 10, (x, y, x + side, y + side))[1:-1, 1:-1])
        assert drawn(face, transform)[int(y + side / 2), int(x + side / 2)].all()

    follow(0, 0, 8)
    monkeypatch.delattr(GPUBackend, "compile")
    monkeypatch.delattr(programs, "Program")
    kernels, run = [], GPUExecutable.run
    monkeypatch.setattr(GPUExecutable, "run", lambda plan, *data: (kernels.append(plan.dispatches), run(plan, *data)))
    for step in range(1, 6):
        follow(1.7 * step, 0.3 * step, 7 + 0.6 * step)
    assert kernels == [1] * 10


@pytest.mark.parametrize("layout", TensorLayout)
def test_each_picture_of_a_batch_is_written_alone(texture, layout, monkeypatch):
    axes = (0, 3, 1, 2) if layout is TensorLayout.NCHW else (0, 1, 2, 3)
    answer, transform = np.full((3, 4, 5, 3), 7, np.float32), TextureTransform().SetTensorLayout(layout)
    target = RenderTexture(5, 4, format=RenderTextureFormat.ARGBFloat)
    with Tensor(answer.transpose(axes)) as tensor:
        with monkeypatch.context() as patch:
            for resource in (Buffer, Surface):
                patch.delattr(resource, "read")
            for index in (2, 1):
                TextureConverter.ToTensor(
                    texture, tensor, transform.SetBatchIndex(index).SetSourceRect((index, 0, 5, 4))
                )
                answer[index] = PICTURE[:4, index : index + 5, :3]
        assert_close(tensor.DownloadToArray(), answer.transpose(axes))
        TextureConverter.RenderToTexture(tensor, target, transform.SetSourceRect(None))
        assert_close(target.GetPixelData()[..., :3], answer[1])
        with pytest.raises(InputError, match="no picture 3"):
            TextureConverter.ToTensor(texture, tensor, transform.SetBatchIndex(3))


def test_the_rest_of_a_batch_with_no_storage_is_zero(texture):
    with Tensor[float].AllocNoData(TensorShape(2, 4, 12, 20)) as tensor:
        TextureConverter.ToTensor(texture, tensor)
        assert_close(tensor.DownloadToArray().transpose(0, 2, 3, 1), [PICTURE, PICTURE * 0])


def test_a_command_buffer_has_each_conversion_as_a_method(texture):
    commands, (screen, first, second) = CommandBuffer(), (RenderTexture(20, 12) for _ in range(3))
    set_screen(screen)
    try:
        with commands.ToTensor(texture) as tensor:
            commands.RenderToScreen(tensor)
            commands.RenderToScreen(tensor, first, TextureTransform())
            commands.RenderToTexture(tensor, second)
            made = commands.ToTexture(tensor)
    finally:
        set_screen(None)
    assert not screen.GetPixelData().any()
    Graphics.ExecuteCommandBuffer(commands)
    for target in (screen, first, second):
        np.testing.assert_array_equal(target.GetPixelData(), PIXELS)
    assert_close(made.GetPixelData(), PICTURE)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda transform: transform.SetSourceRect(Rect(1, 1, 0, 5)), "is empty"),
        (lambda transform: transform.SetSourceRect((0, 0, np.nan, 1)), "takes a Rect"),
        (lambda transform: transform.SetFit("crop"), "TextureFit.Stretch"),
        (lambda transform: transform.SetFit(TextureFit.Crop, (2, 0)), "from 0 to 1"),
        (lambda transform: transform.SetFillColor((114, 114, 114)), "114 / 255"),
        (lambda transform: transform.SetBatchIndex(-1), "from 0 up"),
        (lambda transform: transform.MapToTexture(np.ones((2, 6)), (4, 4), (2, 2)), "last axis"),
    ],
)
def test_mistakes_name_the_fix(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(TextureTransform())


def test_sizes_and_ranges_are_checked_when_set():
    with pytest.raises(InputError, match="whole numbers"):
        TextureTransform().SetDimensions(640 / 2, 180)
    with pytest.raises(InputError, match="finite"):
        TextureTransform().SetValueRange(0, float("nan"))
