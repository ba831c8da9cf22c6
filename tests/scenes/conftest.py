from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from engine import GameObject, Graphics, MonoBehaviour, RenderTexture
from engine.app.player import Player, Settings
from engine.loading.scene_file import SceneFile


class Witness(MonoBehaviour):
    """Keeps the camera's own frame, from the front of the chain of effects."""

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        self.frame = source.GetPixelData()
        Graphics.Blit(source, destination)


@pytest.fixture
def assert_matches_onnxruntime():
    """Holds a scene's second frame to what ONNX Runtime makes of its camera's frame, within 2/255."""

    def check(scene: Path, model: Path, *, peak: float = 1, **settings):
        with Player(SceneFile(scene), Settings(**settings)) as player:
            camera = GameObject.Find("Main Camera")
            witness = camera.AddComponent(Witness)
            camera.component_list.insert(0, camera.component_list.pop())
            player.step()
            player.step()
            assert not player.failed
            shown = player.screenshot()
        session = onnxruntime.InferenceSession(model)
        image = session.get_inputs()[0]
        channels = image.shape[1]
        planes = witness.frame[None, ..., :channels].transpose(0, 3, 1, 2).astype(np.float32) * (peak / 255)
        expected = session.run(None, {image.name: planes})[0][0].transpose(1, 2, 0) * (255 / peak)
        assert expected.std() > 10
        np.testing.assert_allclose(shown[..., : expected.shape[2]], expected.clip(0, 255), atol=2)

    return check
