import numpy as np
import pytest
from numpy.testing import assert_allclose

RAMP = np.tile(np.linspace(0.03, 0.97, 16), (12, 1))
LEFT = RAMP < 0.5
BLUE = np.array([0, 0, 255])


def masked(stage, mask, **fields):
    stage.play("NeuralMask", stage.giving(mask=mask), **{"backgroundColor": "blue"} | fields)
    return stage.shown


def blend(stage, kept, behind=BLUE):
    return stage.picture * kept[..., None] + behind * (1 - kept[..., None])


def test_it_keeps_what_the_model_finds_in_this_picture(stage, backend):
    model = stage.model((1, 12, 16, 3), lambda image: image[..., :1])
    stage.play("NeuralMask", model, backgroundColor="blue", softness=0, backend=backend)
    assert_allclose(stage.shown, blend(stage, stage.picture[..., 0] > 127), atol=1)


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"softness": 1}, RAMP),
        ({"softness": 1, "invert": True}, 1 - RAMP),
        ({"softness": 0, "threshold": 0.8}, RAMP > 0.8),
        ({"softness": 0.2, "threshold": 0.3}, ((RAMP - 0.2) / 0.2).clip(0, 1)),
    ],
)
def test_threshold_softness_and_inversion(stage, fields, kept):
    assert_allclose(masked(stage, RAMP[None, None], **fields), blend(stage, kept), atol=1)


@pytest.mark.parametrize(
    ("output", "fields", "kept"),
    [
        (np.log(RAMP / (1 - RAMP))[None], {}, RAMP),
        (RAMP[None], {"activation": "Sigmoid"}, 1 / (1 + np.exp(-RAMP))),
        (RAMP[None] * 2, {"activation": "None"}, (RAMP * 2).clip(0, 1)),
        (RAMP[None] * 255, {"outputRange": [0, 255]}, RAMP),
        (np.stack([1 - RAMP, RAMP], -1)[None], {}, RAMP),
        (np.log([[(1 - RAMP) / 5] * 5 + [RAMP]]), {"maskChannel": 5}, RAMP),
        (np.log(np.dstack([(1 - RAMP) / 5] * 5 + [RAMP]))[None], {"maskChannel": 5, "inputSize": [16, 12]}, RAMP),
        (np.where(LEFT, 3, 7)[None], {"maskChannel": 3}, LEFT),
        (np.where(LEFT, 3, 0)[None], {}, LEFT),
    ],
)
def test_the_forms_of_a_mask(stage, output, fields, kept):
    assert_allclose(masked(stage, output, softness=1, **fields), blend(stage, kept), atol=1)


@pytest.mark.parametrize("channel", [None, 6, -1])
def test_many_channels_need_one_chosen(stage, channel):
    model = stage.giving(mask=np.ones((1, 6, 8, 8)))
    assert "Set maskChannel, from 0 to 5" in stage.refusal("NeuralMask", model, maskChannel=channel)


def test_a_texture_is_cropped_to_fill_the_frame(stage):
    tall = np.random.default_rng(1).integers(0, 256, (20, 16, 3))
    shown = masked(stage, LEFT * 1.0, backgroundTexture=stage.file(tall))
    assert_allclose(shown, blend(stage, LEFT, tall[4:16]), atol=1)


def test_a_video_plays_behind(stage):
    (clip := stage.folder / "clip").mkdir()
    for frame, grey in enumerate((40, 200)):
        stage.file(np.full((4, 4, 3), grey)).rename(clip / f"{frame}.png")
    assert_allclose(masked(stage, LEFT * 1.0, backgroundTexture={"path": clip, "fps": 60})[~LEFT], 40)
    stage.player.step()
    assert_allclose(stage.shown[~LEFT], 200)


def test_a_clear_colour_cuts_the_subject_out(stage):
    shown = masked(stage, RAMP, backgroundColor="#00000000", softness=1)
    assert_allclose(shown, stage.picture, atol=1)
    assert_allclose(stage.player.screenshot()[..., 3], RAMP * 255, atol=1)


@pytest.mark.parametrize("deviation", [2, 9])
def test_the_blur_is_a_gaussian_that_the_subject_does_not_tint(stage, deviation):
    stage.picture, subject = np.zeros((48, 96, 3), np.uint8), np.zeros((48, 96))
    stage.picture[:, 48:, 1] = 255
    stage.picture[:12], subject[:12] = (255, 0, 0), 1
    shown = masked(stage, subject, blur=deviation)
    bell = np.exp(-0.5 * ((np.arange(96) - 47.5) / deviation) ** 2)
    assert_allclose(shown[30, :, 1], (bell.cumsum() - bell / 2) / bell.sum() * 255, atol=4)
    assert_allclose(shown[:12], stage.picture[:12])
    assert shown[12:, :, 0].max() < 8
