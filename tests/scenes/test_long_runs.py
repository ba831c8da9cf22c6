"""Short versions of benchmarks/long_runs.py, which count objects in the place of bytes."""

import gc
import sys
from collections import Counter
from contextlib import closing

import onnx
import pytest

from benchmarks import long_runs
from engine.app.player import Settings
from engine.base.failures import SCRIPT_PACKAGES
from engine.graphics.programs import FULL_SCREEN_VERTICES, Program
from sentis import BackendType

ROUNDS = 5
SCRIPT = """
from engine import CommandBuffer, Graphics, MonoBehaviour
from sentis import BackendType, ModelAsset, ModelLoader, TextureConverter, Worker

class Allocates(MonoBehaviour):
    modelAsset: ModelAsset

    def Start(self):
        self.worker = Worker(ModelLoader.Load(self.modelAsset), BackendType.GPUCompute)

    def OnRenderImage(self, source, destination):
        commands = CommandBuffer()
        with TextureConverter.ToTensor(commands, source) as frame:
            commands.ScheduleWorker(self.worker, frame)
            TextureConverter.RenderToTexture(commands, self.worker.PeekOutput(), destination)
            Graphics.ExecuteCommandBuffer(commands)
        self.worker.PeekOutput().ReadbackRequest()

    def OnDisable(self):
        self.worker.Dispose()
"""
MODEL = """<ir_version: 10, opset_import: ["": 21]>
g (float[1, 4, H, W] x) => (float y) <float[4, 1, 1, 1] w = {1, 2, 3, 4}> { a = Conv<group = 4>(x, w)  y = Tanh(a) }"""


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "allocates.py").write_text(SCRIPT)
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "model.onnx")
    (path := tmp_path / "scene.yaml").write_text(
        "objects: [{name: Main Camera, components: [Camera, Allocates: {modelAsset: model.onnx}]}]"
    )
    return path


def census():
    """OpenGL's objects, and the instances of our classes and of scripts'."""
    counts = long_runs.live_objects()
    for kind, count in Counter(map(type, gc.get_objects())).items():
        if str(kind.__module__).startswith(("engine.", "sentis.", SCRIPT_PACKAGES)):
            counts[kind.__qualname__] += count
    counts["modules"] = len(sys.modules)
    return counts


def growth(run):
    with closing(run):
        long_runs.advance(run, 3)
        before = census()
        long_runs.advance(run, ROUNDS)
        return census() - before


@pytest.mark.parametrize("backend", BackendType, ids=str)
@pytest.mark.parametrize("run", [long_runs.frames, long_runs.reloads])
def test_a_scene_that_allocates_every_frame_stays_flat(scene, run, backend):
    assert not growth(run(scene, Settings(size=(16, 12), backend=str(backend))))


@pytest.mark.parametrize("backend", BackendType, ids=str)
def test_workers_leave_nothing_behind(scene, backend):
    assert not growth(long_runs.workers(scene.with_name("model.onnx"), backend))


def test_the_contract_scene_stays_flat(test_data):
    assert not growth(long_runs.frames(test_data / "contract" / "command_buffer.yaml", Settings(size=(16, 12))))


def test_a_leaked_program_is_seen():
    def leaking():
        kept = []
        while True:
            kept.append(Program(vertex=FULL_SCREEN_VERTICES, fragment="#version 330 core\nvoid main() {}"))
            yield

    gained = growth(leaking())
    assert (gained["Programs"], gained["Shaders"]) == (ROUNDS, 2 * ROUNDS)
