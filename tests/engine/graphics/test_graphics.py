import random

import numpy as np
import pytest
from PIL import Image

from engine import (
    CommandBuffer,
    ComputeBuffer,
    FilterMode,
    Graphics,
    RenderTexture,
    RenderTextureFormat,
    Texture2D,
    TextureFormat,
)
from engine.base.errors import DisposedError, GraphicsError, UserError
from engine.graphics.device import device


def texture_of(pixels, format):
    texture = Texture2D(len(pixels[0]), len(pixels), format)
    texture.SetPixelData(pixels)
    return texture


@pytest.mark.parametrize("format", TextureFormat)
@pytest.mark.parametrize("width", [1, 3, 6])
def test_pixels_of_any_width_come_back_unchanged(format, width):
    shape = (2, width, format.value.channels)
    pixels = np.arange(np.prod(shape)).reshape(shape).astype(format.value.dtype)
    np.testing.assert_array_equal(texture_of(pixels, format).GetPixelData(), pixels)


def test_a_picture_file_is_copied_exactly_and_upright(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "picture.png")
    target = RenderTexture(3, 2)
    Graphics.Blit(Texture2D.Load(tmp_path / "picture.png"), target)
    np.testing.assert_array_equal(target.GetPixelData(), np.dstack([pixels, np.full((2, 3), 255)]))


@pytest.mark.parametrize(("mode", "row"), [(FilterMode.Bilinear, [0, 1, 3, 4]), (FilterMode.Point, [0, 0, 4, 4])])
def test_blit_stretches_by_the_sources_filter(mode, row):
    source, target = texture_of([[0.0, 4.0]], TextureFormat.RFloat), RenderTexture(4, 1, 0, RenderTextureFormat.RFloat)
    source.filterMode = mode
    Graphics.Blit(source, target)
    np.testing.assert_allclose(target.GetPixelData().ravel(), row, atol=1e-5)


def test_there_is_no_screen_outside_a_scene():
    with pytest.raises(GraphicsError, match="no screen"):
        Graphics.Blit(Texture2D(1, 1), None)


def test_a_compute_buffer_keeps_what_it_is_given():
    with ComputeBuffer(3) as buffer:
        buffer.SetData([1.5, -2])
        assert buffer.GetData().tolist() == [1.5, -2, 0]
        buffer.SetData([7, -8, 9])
        assert buffer.GetData(np.int32).tolist() == [7, -8, 9]
        with pytest.raises(ValueError, match="holds 12"):
            buffer.SetData(np.zeros(4))
    with pytest.raises(DisposedError):
        buffer.GetData()


def test_a_command_buffer_reads_its_inputs_at_each_execution():
    source, target = texture_of([[1]], TextureFormat.R8), RenderTexture(1, 1, 0, RenderTextureFormat.R8)
    with CommandBuffer() as commands:
        commands.Blit(source, target)
        assert target.GetPixelData().item() == 0
        for value in (2, 3):
            source.SetPixelData([[value]])
            Graphics.ExecuteCommandBuffer(commands)
            assert target.GetPixelData().item() == value
    with pytest.raises(DisposedError):
        Graphics.ExecuteCommandBuffer(commands)


def test_textures_dropped_during_a_frame_are_deleted(probe, play):
    body = "def OnRenderImage(self, source, destination): Graphics.Blit(source, RenderTexture(4, 4))"
    player = play(probe(body, beside="Camera"))
    before = device().live_objects.total()
    for _ in range(20):
        player.step()
    assert device().live_objects.total() <= before


@pytest.mark.parametrize(("values", "kind"), [([1.5, -2.0], float), ([7, -8], int), ([True, True], bool)])
def test_pythons_own_types_take_one_element_each(values, kind):
    with ComputeBuffer(2) as buffer:
        buffer.SetData(values)
        assert buffer.GetData(kind).tolist() == values
        with pytest.raises(TypeError, match="list of numbers"):
            buffer.SetData([None])


def test_a_recorded_blit_outlasts_its_sources_dispose():
    commands, target = CommandBuffer(), RenderTexture(1, 1, 0, RenderTextureFormat.R8)
    with texture_of([[9]], TextureFormat.R8) as source:
        commands.Blit(source, target)
    Graphics.ExecuteCommandBuffer(commands)
    assert target.GetPixelData().item() == 9


@pytest.mark.parametrize("blit", [Graphics.Blit, CommandBuffer().Blit])
def test_blit_refuses_what_it_cannot_copy(blit):
    picture, target = Texture2D(1, 1), RenderTexture(1, 1)
    with pytest.raises(TypeError, match="None is not a Texture"):
        blit(None, target)
    with pytest.raises(TypeError, match="is not a RenderTexture"):
        blit(target, picture)
    with pytest.raises(ValueError, match="holds integers"):
        blit(picture, RenderTexture(1, 1, 0, RenderTextureFormat.ARGBInt))


def test_textures_are_made_as_unity_scripts_make_them():
    assert Texture2D(4 / 2, 1, TextureFormat.RGBA32, False).GetPixelData().shape == (1, 2, 4)
    RenderTexture(2, 1, 0).Create()


def test_other_mistakes_say_how_to_fix_them(tmp_path):
    with pytest.raises(TypeError, match=r"RenderTexture\(2, 1, 0, RenderTextureFormat.RFloat\)"):
        RenderTexture(2, 1, RenderTextureFormat.RFloat)
    with pytest.raises(TypeError, match="schedules a Worker"):
        CommandBuffer().ScheduleWorker(None)
    with pytest.raises(UserError, match="no picture at"):
        Texture2D.Load(tmp_path / "missing.png")


def test_a_copy_of_a_texture_follows_every_draw_that_is_queued():
    chance, values = random.Random(0), [0] * 4
    textures = [RenderTexture(300, 300) for _ in values]
    for _ in range(400):
        for _ in range(chance.randrange(1, 7)):
            (target, source), kind = chance.sample(range(4), 2), chance.random()
            surface, values[target] = textures[target].gpu_surface(), values[source]
            if kind < 0.4:
                values[target] = chance.randrange(256)
                surface.clear((values[target] / 255,) * 4)
            elif kind < 0.5:
                surface.paste(textures[source].gpu_surface())
            else:
                Graphics.Blit(textures[source], textures[target])
        read = chance.randrange(4)
        assert (textures[read].gpu_surface().read() == values[read]).all()
