"""The scenes of docs/stock-behaviours.md, on third-party models and photographs."""

import av
import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from PIL import Image

from engine.cli import main


@pytest.fixture
def documented(stage, test_data, pytestconfig):
    """The manual's line for a model: its behaviour, its file and its fields."""
    page = (pytestconfig.rootpath / "docs/stock-behaviours.md").read_text("utf-8")

    def documented(model, photo):
        block = page.partition("## Five real models")[2].partition("```yaml\n")[2].partition("```")[0]
        entries = (entry.popitem() for entry in yaml.safe_load(block))
        kind, fields = next(entry for entry in entries if entry[1]["modelAsset"] == f"{model}.onnx")
        with Image.open(test_data / f"images/{photo}.png") as file:
            stage.picture = np.array(file.convert("RGB"))
        return kind, fields | {"modelAsset": str(test_data / "models" / fields["modelAsset"])}

    return documented


def play(stage, kind, fields):
    """On the CPU, which has no shaders to compile. The tiny models cover the other backends."""
    return stage.play(kind, fields.pop("modelAsset"), backend="CPU", **fields)


def test_ultraface_boxes_the_astronauts_face(stage, documented):
    (face,) = play(stage, *documented("ultraface-rfb320", "astronaut")).detections
    assert (face.label, face.score > 0.9) == ("face", True)
    assert tuple(face.rect) == pytest.approx((180, 65, 90, 110), abs=15)
    assert (stage.shown != stage.picture).any(2)[120, round(face.rect.x) + 1]


def test_selfie_segmentation_replaces_her_background(stage, documented):
    play(stage, *documented("selfie-seg", "astronaut"))
    for her in (np.s_[85:140, 200:250], np.s_[280:450, 100:250]):
        np.testing.assert_allclose(stage.shown[her], stage.picture[her], atol=2)
    for behind in (np.s_[:100, :120], np.s_[:220, 350:]):
        assert (stage.shown[behind] == (0x20, 0x40, 0x80)).all()


def test_squeezenet_ranks_a_cat_first(stage, documented):
    best = play(stage, *documented("squeezenet-fp16", "chelsea")).predictions[0]
    assert 281 <= best.classIndex <= 285
    assert best.score > 0.5


@pytest.mark.exhaustive
def test_yolox_finds_the_cat(stage, documented):
    (cat,) = play(stage, *documented("yolox-nano", "chelsea")).detections
    assert cat.classIndex == 15  # In COCO's order.
    assert cat.rect.width * cat.rect.height > 0.7 * 451 * 300


@pytest.mark.exhaustive
def test_a_style_network_restyles_a_video_into_an_mp4(stage, documented):
    kind, fields = documented("style-ingame", "coffee")
    clip, styled, scene = (stage.folder / name for name in ("clip.mp4", "styled.mp4", "scene.yaml"))
    with av.open(clip, "w") as file:
        stream = file.add_stream("libx264", 30, width=128, height=96)
        for shift in (0, 60, 120):
            pixels = stage.picture[:384:4, shift // 2 :][:, :512:4].copy()
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())
    components = [{"Camera": {"backgroundTexture": "clip.mp4"}}, {kind: fields}]
    scene.write_text(yaml.dump({"objects": [{"name": "Main Camera", "components": components}]}))
    assert main([str(scene), "--headless", "--size=128x96", "--fps=30", "--frames=3", f"--record={styled}"]) == 0

    network = onnx.load(fields["modelAsset"])
    for end in (*network.graph.input, *network.graph.output):
        end.type.tensor_type.ClearField("shape")
    session = onnxruntime.InferenceSession(network.SerializeToString())
    before, after = frames_of(clip), frames_of(styled)
    assert len(after) == 3
    for plain, shown in zip(before, after, strict=True):
        expected = session.run(None, {"input.1": plain.transpose(2, 0, 1)[None]})[0][0].transpose(1, 2, 0).clip(0, 255)
        assert abs(shown - expected).mean() < 12 < abs(plain - expected).mean() / 2  # The codec loses some.


def frames_of(path):
    with av.open(path) as file:
        return [frame.to_ndarray(format="rgb24").astype(np.float32) for frame in file.decode(video=0)]
