from engine import MonoBehaviour, RenderTexture
from sentis import BackendType, ModelAsset, ModelLoader, Tensor, TensorShape, TextureConverter, Worker


class NeuralEffect(MonoBehaviour):
    """Passes the camera's picture through a model that takes and gives [1, 3, height, width] RGB from 0 to 1."""

    modelAsset: ModelAsset
    backend: BackendType = BackendType.GPUCompute

    def OnEnable(self) -> None:
        self._worker = Worker(ModelLoader.Load(self.modelAsset), self.backend)
        self._frame: Tensor[float] | None = None

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        if self._frame is None:
            self._frame = Tensor[float](TensorShape(1, 3, source.height, source.width))
        TextureConverter.ToTensor(source, self._frame)
        self._worker.Schedule(self._frame)
        TextureConverter.RenderToTexture(self._worker.PeekOutput(), destination)

    def OnDisable(self) -> None:
        self._worker.Dispose()
        if self._frame is not None:
            self._frame.Dispose()
