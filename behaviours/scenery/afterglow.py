from engine import Graphics, Material, MonoBehaviour, RenderTexture, Time


class Afterglow(MonoBehaviour):
    """Has whatever moves before the camera leave a trail."""

    material: Material
    halfLife: float = 0.1
    """In seconds."""

    def OnEnable(self) -> None:
        self._trails = RenderTexture(1, 1)

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        if (self._trails.width, self._trails.height) != (source.width, source.height):
            self._trails.Dispose()
            self._trails = RenderTexture(source.width, source.height)
        self.material.SetTexture("earlier", self._trails)
        self.material.SetFloat("kept", 0.5 ** (Time.unscaledDeltaTime / self.halfLife))
        Graphics.Blit(source, destination, self.material)
        Graphics.Blit(destination, self._trails)

    def OnDisable(self) -> None:
        self._trails.Dispose()
