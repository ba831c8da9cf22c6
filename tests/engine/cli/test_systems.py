"""Where Windows differs: names of files, code pages, files in use, and Ctrl-Break."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import av
import numpy as np
import onnx
import pytest
from PIL import Image

from engine.base.errors import UserError
from engine.media.recording import Recording
from sentis import DataType, FunctionalGraph, ModelLoader, ModelWriter

ROOT = Path(__file__).parents[3]
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this")


def halving():
    graph = FunctionalGraph()
    return graph.Compile(graph.AddInput(DataType.Float, (1, 3, 16, 16)) * np.full((3, 16, 16), 0.5, np.float32))


def record(path, colour=(200, 100, 50, 255)):
    with Recording(path, 30) as recording:
        recording.add(np.full((16, 16, 4), colour, np.uint8))


def test_every_kind_of_file_may_have_spaces_and_any_letters_in_its_path(write, launch):
    folder = Path("Mes scènes & jeux", "ゲーム (1)")
    write(folder / "données 日本" / "boîte я.mtl", "newmtl m\nKd 1 1 1\nmap_Kd peau ß.png\n")
    corners = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    write(folder / "données 日本" / "boîte я.obj", f"mtllib boîte я.mtl\nusemtl m\n{corners}")
    Image.new("RGB", (2, 2), (0, 200, 0)).save(folder / "données 日本" / "peau ß.png")
    record(folder / "vidéo 日本.mp4")
    ModelWriter.Save(model := folder / "modèle 日本.onnx", halving())
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="weights 1.bin", size_threshold=0)
    write(folder / "échange 日本.frag", "// é 日本\nvoid main() { fragColor = texture(_MainTex, uv).bgra; }")
    script = """
        from engine import *
        class Échange(MonoBehaviour):
            matière: Material
            def OnRenderImage(self, source, destination): Graphics.Blit(source, destination, self.matière)
    """
    write(folder / "échange.py", script)
    scene = """
        window: {width: 16, height: 16}
        objects:
          - position: [0, 0, -4]
            components:
              - Camera: {backgroundTexture: vidéo 日本.mp4}
              - NeuralEffect: {modelAsset: modèle 日本.onnx}
              - Échange: {matière: échange 日本.frag}
          - components: [MeshRenderer: {mesh: données 日本/boîte я.obj, unlit: true}]
    """
    outputs = "--screenshot", folder / "écran 日本.png", "--record", folder / "prise 日本.mp4"
    process = launch(write(folder / "scène 日本.yaml", scene), "--headless", "--frames", 2, *outputs)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    with Image.open(outputs[1]) as picture:
        np.testing.assert_allclose(np.asarray(picture)[[0, 8], [0, 8], :3], [[25, 50, 100], [0, 100, 0]], atol=3)
    with av.open(outputs[3]) as clip:
        assert clip.streams.video[0].frames == 2


def test_a_letter_that_the_output_lacks_is_escaped():
    program = """from engine import Debug; from sentis import Tensor
Debug.Log("\\u2190 \\xe9")
with Tensor([1.0]) as tensor: tensor.PrintDataPart(1, "\\u2190")"""
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=environment, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    assert run.stdout.split()[:3] == [b"\\u2190", b"\xe9", b"\\u2190"]


def test_a_flag_that_prints_into_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([sys.executable, ROOT / "run_scene.py", "--list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


def test_a_headless_run_ends_with_nothing_on_standard_error(probe, launch):
    process = launch(probe("pass", beside="Camera"), "--headless", "--frames", 2)
    assert (process.communicate(timeout=120), process.returncode) == (("", ""), 0)


@windows_only
def test_ctrl_break_ends_the_run_in_order(probe, run):
    script = """
        def Update(self): import signal; signal.raise_signal(signal.SIGBREAK); Debug.Log("the frame ends")
        def OnDestroy(self): Debug.Log("OnDestroy")
    """
    assert run(probe(script)) == (128 + signal.SIGBREAK, "the frame ends\nOnDestroy\n", "")


@pytest.mark.skipif(sys.platform == "linux", reason="Xvfb has no vsync")
def test_a_window_waits_for_the_screens_refresh(probe, launch):
    body = """
        def Start(self):
            from engine.graphics import display
            Debug.Log(display._display._sdl.SDL_GL_GetSwapInterval())
    """
    assert launch(probe(body), "--frames", 1).communicate(timeout=120) == ("1\n", "")


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    (path := tmp_path / "model.onnx").write_text("old")
    scanner = threading.Timer(0.2, path.open().close)
    scanner.start()
    ModelWriter.Save(path, halving())
    scanner.join()
    assert len(ModelLoader.Load(path).outputs) == 1


@windows_only
def test_a_model_is_not_saved_over_a_file_that_stays_open(tmp_path):
    (path := tmp_path / "model.onnx").write_text("old")
    with path.open(), pytest.raises(PermissionError, match=r"Nothing was saved: it is open in another.*model\.onnx"):
        ModelWriter.Save(path, halving())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@windows_only
def test_a_recording_is_kept_if_a_player_holds_its_name(tmp_path):
    (path := tmp_path / "clip.gif").write_text("old")
    with path.open(), pytest.raises(UserError, match="open in another program") as refusal:
        record(path)
    with Image.open(Path(str(refusal.value).rpartition(" is in ")[2].rstrip("."), "clip.gif")) as kept:
        assert (kept.size, path.read_text()) == ((16, 16), "old")


def test_a_video_whose_tags_are_in_a_code_page_plays(write, play):
    with av.open("clip.mkv", "w") as container:
        container.metadata["title"] = "cafe au lait"
        stream = container.add_stream("mjpeg", 30, width=16, height=16, pix_fmt="yuvj420p")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((16, 16, 3), 90, np.uint8), "rgb24")))
        container.mux(stream.encode())
    Path("clip.mkv").write_bytes(Path("clip.mkv").read_bytes().replace(b"cafe", "café".encode("cp1252")))
    assert (
        abs(int(play("objects: [components: [Camera: {backgroundTexture: clip.mkv}]]").screenshot()[0, 0, 0]) - 90) < 3
    )
