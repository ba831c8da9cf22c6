from engine import CommandBuffer, Graphics, Input, KeyCode, MonoBehaviour, RenderTexture
from sentis import BackendType, ModelAsset, ModelLoader, TextureConverter, Worker


class Neon(MonoBehaviour):
    """Queues the camera's picture, a run of the model and the drawing of its answer, then executes all three."""

    modelAsset: ModelAsset

    def OnEnable(self) -> None:
        self._worker = Worker(ModelLoader.Load(self.modelAsset), BackendType.GPUCompute)

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        if Input.GetKey(KeyCode.Space):
            Graphics.Blit(source, destination)
            return
        with CommandBuffer() as commands, TextureConverter.ToTensor(commands, source, channels=3) as frame:
            commands.ScheduleWorker(self._worker, frame)
            TextureConverter.RenderToTexture(commands, self._worker.PeekOutput(), destination)
            Graphics.ExecuteCommandBuffer(commands)  # Nothing was computed before this line.

    def OnDisable(self) -> None:
        self._worker.Dispose()
