import re
import runpy
import shlex
from pathlib import Path

import av
import numpy as np

from engine.cli import main

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_tutorial_leads_to_a_moving_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene, effect, ring = blocks("yaml")
    Path("sketch.yaml").write_text(scene.replace("  - name: Sun", f"{effect}  - name: Sun") + ring)
    for script in blocks("python"):
        Path(script.splitlines()[0].removeprefix("# ")).write_text(script)
    runpy.run_path("make_model.py")
    command = shlex.split(blocks("sh")[-1])
    assert main([*command[1:], "--size", "160x90", "--frames", "4", "--set", "Beads/Ring.count=40"]) == 0
    with av.open(command[-1]) as clip:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)], int)
    assert frames.shape == (4, 90, 160, 3)
    assert np.abs(np.diff(frames, axis=0)).max(axis=(1, 2, 3)).min() > 100
