import numpy as np
import pytest
from oracle import expected, noise, one_node
from PIL import Image

from engine import CommandBuffer, Graphics, RenderTexture, RenderTextureFormat, Texture2D, TextureFormat
from engine.frame import run_state
from engine.graphics.buffers import Buffer
from engine.graphics.surface import Surface
from sentis import (
    BackendType,
    Channel,
    ChannelSwizzle,
    CoordOrigin,
    Tensor,
    TensorLayout,
    TensorShape,
    TextureConverter,
    TextureTransform,
)
from sentis.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
PLANES = PIXELS.transpose(2, 0, 1)[None] / np.float32(255)


@pytest.fixture(autouse=True)
def on_each_gpu_backend(gpu_backend):
    run_state.reset(forced_backend=gpu_backend.name)


def texture_of(pixels, texture_format=TextureFormat.RGBA32):
    texture = Texture2D(pixels.shape[1], pixels.shape[0], texture_format)
    texture.SetPixelData(pixels)
    return texture


def to_array(*arguments, **options):
    with TextureConverter.ToTensor(*arguments, **options) as tensor:
        return tensor.DownloadToArray()


def drawn(array, transform=None, size=(7, 5)):
    target = RenderTexture(*size, format=RenderTextureFormat.ARGBFloat)
    with Tensor(array) as tensor:
        TextureConverter.RenderToTexture(tensor, target, transform)
    return target.GetPixelData().transpose(2, 0, 1)[None]


def resized(planes, height, width):
    sizes = [1, planes.shape[1], height, width]
    return expected(*one_node("Resize", planes, None, None, sizes, constant=[3], mode="linear"))[0]


@pytest.mark.parametrize(
    ("transform", "answer"),
    [
        (TextureTransform(), PLANES),
        (TextureTransform().SetDimensions(channels=3), PLANES[:, :3]),
        (TextureTransform().SetTensorLayout(TensorLayout.NHWC), PLANES.transpose(0, 2, 3, 1)),
        (TextureTransform().SetTensorLayout(3, 0, 2, 1), PLANES.transpose(1, 3, 2, 0)),
        (TextureTransform().SetCoordOrigin(CoordOrigin.BottomLeft), PLANES[:, :, ::-1]),
        (TextureTransform().SetChannelSwizzle(ChannelSwizzle.BGRA), PLANES[:, [2, 1, 0, 3]]),
        (TextureTransform().SetValueRange(-1, 1), PLANES * 2 - 1),
        (
            TextureTransform().SetValueRange(0, 255).SetNormalization([1, 2, 3], 50),
            (PLANES * 255 - np.reshape([1, 2, 3, 0], (4, 1, 1))) / 50,
        ),
    ],
    ids=repr,
)
def test_settings_apply_on_the_way_in_and_are_undone_on_the_way_out(transform, answer):
    array = to_array(texture_of(PIXELS), transform)
    np.testing.assert_allclose(array, answer, atol=1e-5)
    np.testing.assert_allclose(drawn(array, transform)[:, :3], PLANES[:, :3], atol=1e-5)


@pytest.mark.parametrize(("width", "height"), [(16, 3), (7, 11), (1, 1)])
def test_other_sizes_are_bilinear(width, height):
    answer = resized(PLANES, height, width)
    np.testing.assert_allclose(to_array(texture_of(PIXELS), width, height), answer, atol=1e-5)
    np.testing.assert_allclose(drawn(PLANES, size=(width, height)), answer, atol=1e-5)


@pytest.mark.parametrize(
    ("channels", "transform", "answer"),
    [
        (1, TextureTransform(), [5, 0, 0, 1]),
        (1, TextureTransform().SetBroadcastChannels(True), [5, 5, 5, 5]),
        (3, TextureTransform().SetValueRange(0, 10), [0.5, 0.6, 0.7, 1]),
        (3, TextureTransform().SetBroadcastChannels(True), [5, 6, 7, 7]),
        (4, TextureTransform().SetChannelColorMask(Channel.G, True, 0.25), [5, 0.25, 7, 8]),
        (1, TextureTransform().SetChannelColorMask(False, False, False, True, (0, 0, 0, 0.5)), [5, 5, 5, 0.5]),
    ],
    ids=str,
)
def test_channels_that_the_tensor_lacks(channels, transform, answer):
    array = np.arange(5.0, 5 + channels).reshape(1, channels, 1, 1)
    np.testing.assert_allclose(drawn(array, transform, size=(1, 1)).ravel(), answer, rtol=1e-6)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_rows_of_any_length_go_up_and_back_unchanged(tmp_path, mode):
    picture = Image.fromarray(PIXELS[:2, :3, :3]).convert(mode)
    picture.save(tmp_path / "small.png")
    target = RenderTexture(3, 2)
    with TextureConverter.ToTensor(Texture2D.Load(tmp_path / "small.png")) as tensor:
        TextureConverter.RenderToTexture(tensor, target)
    np.testing.assert_array_equal(target.GetPixelData(), picture.convert("RGBA"))


def test_no_colour_space_comes_between_a_texture_and_a_model():
    target = RenderTexture(1, 1)
    with TextureConverter.ToTensor(texture_of(np.full((1, 1, 3), 128), TextureFormat.RGB24)) as tensor:
        np.testing.assert_allclose(tensor.DownloadToArray(), 0.502, atol=1e-3)
        TextureConverter.RenderToTexture(tensor, target)
    assert target.GetPixelData().tolist() == [[[128, 128, 128, 255]]]


def test_a_recorded_round_trip_reads_at_execution_and_stays_on_the_gpu(gpu_backend, monkeypatch):
    commands, source, target = CommandBuffer(), texture_of(PIXELS * 0), RenderTexture(7, 5)
    with Tensor[float](TensorShape(1, 4, 5, 7)) as tensor, monkeypatch.context() as patch:
        TextureConverter.ToTensor(commands, source, tensor)
        TextureConverter.RenderToTexture(commands, tensor, target)
        assert not target.GetPixelData().any()
        source.SetPixelData(PIXELS)
        source.Dispose()
        for resource in (Buffer, Surface):
            patch.delattr(resource, "read")
        Graphics.ExecuteCommandBuffer(commands)
        assert tensor.backendType == gpu_backend
    np.testing.assert_array_equal(target.GetPixelData(), PIXELS)


def test_to_texture_makes_a_float_texture_with_the_tensors_channels():
    with Tensor(noise(1, 2, 3, 4)) as tensor:
        texture = TextureConverter.ToTexture(tensor)
        assert tensor.backendType == BackendType.CPU
    assert texture.format is RenderTextureFormat.RGFloat
    np.testing.assert_array_equal(texture.GetPixelData(), noise(1, 2, 3, 4)[0].transpose(1, 2, 0))


def test_mistakes_name_the_fix():
    rgb = texture_of(PIXELS[..., :3], TextureFormat.RGB24)
    with pytest.raises(InputError, match=r"4 channels.*one of 3"):
        TextureConverter.ToTensor(rgb, channels=4)
    with pytest.raises(InputError, match="SetTensorLayout"):
        drawn(noise(1, 5, 7, 3))
    with pytest.raises(InputError, match="Float tensor"):
        drawn(np.ones((1, 3, 5, 7), int))
