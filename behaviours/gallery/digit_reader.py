import numpy as np

from engine import GUI, FilterMode, MonoBehaviour, RenderTexture, TextAnchor, Time
from sentis import BackendType, ModelAsset, ModelLoader, Tensor, TensorShape, TextureConverter, TextureTransform, Worker

from .handwriting import PICTURE_SIZE, to_picture
from .sketch_pad import SketchPad, lay_out

GOLD, BLUE, FAINT, PANEL = "#ffc24b", "#6f8fe0", "#9aa3c0", "#232a44"


class DigitReader(MonoBehaviour):
    """Reads what is on a pad, and shows how likely each digit is."""

    pad: SketchPad
    modelAsset: ModelAsset
    backend: BackendType = BackendType.GPUCompute

    def OnEnable(self) -> None:
        self._worker = Worker(ModelLoader.Load(self.modelAsset), self.backend)
        self._preview = RenderTexture(PICTURE_SIZE, PICTURE_SIZE)
        self._preview.filterMode = FilterMode.Point
        self.probabilities = self._bars = np.zeros(10)

    def LateUpdate(self) -> None:
        self.probabilities = np.zeros(10)
        if self.pad.strokes:
            with Tensor[float](TensorShape(1, 1, PICTURE_SIZE, PICTURE_SIZE), to_picture(self.pad.strokes)) as ink:
                self._worker.Schedule(ink)
                TextureConverter.RenderToTexture(ink, self._preview, TextureTransform().SetBroadcastChannels(True))
            # So small a model is worth waiting for. The erosion scene shows how not to wait.
            self.probabilities = self._worker.PeekOutput().DownloadToArray()[0]
        self._bars = self._bars + (self.probabilities - self._bars) * min(18 * Time.deltaTime, 1)

    def OnGUI(self) -> None:
        x, y = lay_out()[1]
        best = self.probabilities.argmax() if self.probabilities.any() else None
        GUI.DrawRect((x, y, 96, 96), PANEL, borderRadius=10)
        GUI.Label((x, y + 100, 96, 0), "The model sees", fontSize=12, color=FAINT, anchor=TextAnchor.UpperCenter)
        GUI.DrawRect((x, y + 132, 96, 118), PANEL, borderRadius=10)
        GUI.Label((x, y + 254, 96, 0), "and reads", fontSize=12, color=FAINT, anchor=TextAnchor.UpperCenter)
        if best is not None:
            GUI.DrawTexture((x + 6, y + 6, 84, 84), self._preview)
            GUI.Label((x, y + 132, 96, 118), best, fontSize=88, color=GOLD, anchor=TextAnchor.MiddleCenter)

        for digit, (bar, probability) in enumerate(zip(self._bars, self.probabilities, strict=True)):
            top, ink = y + 28 * digit, GOLD if digit == best else FAINT
            GUI.Label((x + 112, top, 16, 18), digit, fontSize=16, color=ink, anchor=TextAnchor.MiddleCenter)
            GUI.DrawRect((x + 134, top + 2, 118, 14), PANEL, borderRadius=4)
            GUI.DrawRect((x + 134, top + 2, 118 * bar, 14), GOLD if digit == best else BLUE, borderRadius=4)
            GUI.Label((x + 290, top, 0, 18), f"{probability:.0%}", color=ink, anchor=TextAnchor.MiddleRight)

    def OnDisable(self) -> None:
        self._worker.Dispose()
        self._preview.Release()
