"""One real build, of a game that uses as much as it can."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from decoders import SIZE, reciting, save
from local_hub import OLD, serving

from engine.cli import main

SCENE = """
    window: {width: 160, height: 120, title: Café 100%, icon: ../art/icon.png}
    include: [data]
    objects:
      - {position: [0, 0, -4], components: [Camera, Light, Game: {net: hf://us/tiny/net.onnx, talk: talk, next: two}]}
      - {position: [-1, 1, 0], components: [MeshRenderer: {mesh: ../art/sail.obj}, BoxCollider, Rigidbody]}
      - components: [AudioSource: {clip: beep.wav}]
"""
SCRIPT = """
    import warnings
    from pathlib import Path
    import engine
    from engine import *
    from sentis import *

    class Game(MonoBehaviour):
        net: ModelAsset
        talk: Path
        next: str

        def Start(self):
            from helper import total
            with Worker(ModelLoader.Load(self.net), BackendType.GPUPixel) as worker, Tensor((1, 32), [1.0] * 32) as x:
                worker.Schedule(x)
                Debug.Log(total(worker.PeekOutput().DownloadToArray()))
            with TextGenerator(self.talk, BackendType.CPU) as generator:
                Debug.Log("".join(generator.Generate("a", maxTokens=3, temperature=0)))
            Debug.Log(Path("data/words.txt").read_text())
            try:
                engine.Tensor
            except AttributeError as error:
                Debug.Log(error)
            with warnings.catch_warnings(record=True) as heard:
                warnings.simplefilter("always")
                Tensor((1,), [1.0])
            Debug.Log([Path(warning.filename).name for warning in heard])
            SceneManager.LoadScene(self.next, LoadSceneMode.Additive)

        def Update(self):
            if Time.frameCount == 5:
                Debug.Log("shown")

        def OnGUI(self):
            GUI.Label(Rect(4, 4, 150, 30), "Score Ж")
"""


@pytest.mark.exhaustive
@pytest.mark.skipif(sys.platform != "linux", reason="it needs an X server")
def test_a_built_game_runs_alone(write, picture, model, x_display, tmp_path, monkeypatch, capsys):
    picture("source/art/icon.png", "blue")
    picture("source/art/cloth.png", "green")
    write("source/art/sail.mtl", "newmtl cloth\nKd 1 1 1\nmap_Kd cloth.png")
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1"
    write("source/art/sail.obj", f"mtllib sail.mtl\n{corners}\nusemtl cloth\nf 1/1 2/2 3/3")
    write("source/game/my game.yaml", SCENE)
    write("source/game/two.yaml", "objects: [{position: [1, 0, 0], components: [MeshRenderer, Spin]}]")
    write("source/game/game.py", SCRIPT)
    write("source/game/helper.py", "from fractions import Fraction\ndef total(x): return Fraction(float(x.sum()))")
    write("source/game/data/words.txt", "words")
    write("source/game/data/.env", "KEY=1")
    soundfile.write("source/game/beep.wav", [0.1] * 800, 8000)
    save(Path("source/game/talk"), reciting([0, 1, 2, 3], SIZE))
    headless = ["--headless", "--frames", "12", "--screenshot"]
    with serving(tmp_path, monkeypatch) as hub:
        model(hub.root / OLD / "net.onnx")
        monkeypatch.chdir("source/game")
        assert main(["my game.yaml", *headless, "../../expected.png"]) == 0
        expected = capsys.readouterr().out
        assert main(["my game.yaml", "--build", "dist"]) == 0
    monkeypatch.chdir(tmp_path)
    folder = Path("source/game/dist").rename("moved é").absolute()
    for gone in ("source", "cache"):
        shutil.rmtree(gone)

    files = sorted(folder.rglob("*"))
    assert {path.name for path in files}.isdisjoint({".env", "av", "hf_xet", "libstdc++.so.6", "libX11.so.6"})
    assert {"Python", "mujoco-core", "numpy", "trimesh"} <= {path.name for path in (folder / "licenses").iterdir()}
    program, bare = folder / "my game", {"PATH": "", "HOME": str(tmp_path / "home")}
    assert b"engine.live.window_session" in program.read_bytes()
    for module in (b"engine.live.inspector", b"engine.loading.editing", b"developer_session", b"huggingface_hub"):
        assert module not in program.read_bytes()

    result = subprocess.run([program, *headless, "frame.png"], env=bare, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (0, expected), result.stderr
    assert Path("frame.png").read_bytes() == Path("expected.png").read_bytes()

    on_screen = os.environ | {"DISPLAY": x_display, "LC_ALL": "C.UTF-8"}
    with subprocess.Popen([program, "--frames", "9999"], env=bare | {"DISPLAY": x_display}, stdout=-1) as game:
        try:
            assert b"shown\n" in game.stdout
            [window] = subprocess.check_output(["xdotool", "search", "--name", "100%"], env=on_screen).split()
            asked = ["xprop", "-id", window, "-notype", "-len", "64", "-f", "_NET_WM_ICON", "32c"]
            shown = subprocess.check_output([*asked, "_NET_WM_NAME", "_NET_WM_ICON"], env=on_screen).decode()
        finally:
            game.terminate()
    assert '"Café 100%"' in shown
    assert f"256, 256, {0xFF0000FF}" in shown
    assert sorted(folder.rglob("*")) == files  # So the folder may be read-only.
