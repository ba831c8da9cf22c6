import json
from contextlib import ExitStack
from itertools import count

import numpy as np
import pytest
from PIL import Image

from engine import GameObject, Texture2D
from engine.app.player import Player, Settings
from engine.loading.scene_file import SceneFile
from sentis import DataType, Functional, FunctionalGraph, ModelWriter


class Stage:
    """Scenes of one camera, with one stock behaviour beside it."""

    def __init__(self, folder):
        self.folder, self.playing = folder, ExitStack()
        self.picture = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
        self._numbers = count()

    def model(self, shape, compute, dataType=DataType.Float, **metadata):
        """`compute` gives the output, or a dict of them."""
        graph = FunctionalGraph()
        outputs = compute(graph.AddInput(dataType, shape, "image"))
        for name, output in (outputs if isinstance(outputs, dict) else {"output": outputs}).items():
            graph.AddOutput(output, name)
        model, path = graph.Compile(), self.folder / f"model{next(self._numbers)}.onnx"
        model.metadata.MetadataProps.update(metadata)
        ModelWriter.Save(path, model)
        return path

    def giving(self, shape=(1, 3, 32, 32), metadata=None, **arrays):
        """A model with these outputs, whatever it sees."""

        def compute(image):
            nothing = image.Reshape([-1]).ReduceMax(0) * 0
            given = {name: np.asarray(array) for name, array in arrays.items()}
            return {name: (nothing.Int() if each.dtype.kind == "i" else nothing) + each for name, each in given.items()}

        return self.model(shape, compute, **metadata or {})

    def changing(self, *frames, shape=(1, 3, 32, 32), metadata=None):
        """A model that gives one of these dicts of outputs, which `show` picks. It begins with the first."""
        self.picture = np.zeros_like(self.picture)

        def compute(image):
            index = (image.Reshape([-1]).ReduceMax(0, True) * 2).Round().Int()
            stacks = {name: Functional.Constant(np.array([each[name] for each in frames])) for name in frames[0]}
            return {name: stack.IndexSelect(0, index)[0] for name, stack in stacks.items()}

        return self.model(shape, compute, **metadata or {})

    def show(self, frame):
        """Steps to a picture that makes a `changing` model give this one of its frames. Returns the errors so far."""
        self.picture = np.full_like(self.picture, frame * 127)
        GameObject.Find("Main Camera").GetComponent("Camera").backgroundTexture = Texture2D.Load(
            self.file(self.picture)
        )
        self.player.step()
        return [str(error) for error in self.player.frames.failures.errors]

    def file(self, pixels):
        Image.fromarray(np.uint8(pixels)).save(path := self.folder / f"picture{next(self._numbers)}.png")
        return path

    def start(self, kind, model, *, camera=None, beside=(), headless=True, recorded=False, **fields):
        self.playing.close()
        camera = {"backgroundTexture": self.file(self.picture)} | (camera or {})
        components = [{"Camera": camera}, {kind: {"modelAsset": model} | fields}, *beside]
        scene = self.folder / "scene.yaml"
        scene.write_text(json.dumps({"objects": [{"name": "Main Camera", "components": components}]}, default=str))
        settings = Settings(size=self.picture.shape[1::-1], headless=headless, recorded=recorded)
        self.player = self.playing.enter_context(Player(SceneFile(scene), settings))
        self.player.step()
        return GameObject.Find("Main Camera").GetComponent(kind)

    def play(self, kind, model, **fields):
        """Runs one frame, and returns the behaviour."""
        behaviour = self.start(kind, model, **fields)
        assert not self.player.frames.failures.errors
        return behaviour

    def refusal(self, kind, model, **fields):
        self.start(kind, model, **fields)
        (error,) = self.player.frames.failures.errors
        assert isinstance(error, ValueError)
        return str(error)

    @property
    def shown(self):
        return self.player.screenshot()[..., :3].astype(int)


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    with stage.playing:
        yield stage


@pytest.fixture(params=["GPUCompute", "GPUPixel", "CPU"])
def backend(request):
    return request.param
