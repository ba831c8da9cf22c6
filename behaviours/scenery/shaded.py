from engine import Graphics, Material, MonoBehaviour, RenderTexture


class Shaded(MonoBehaviour):
    """Passes the camera's picture through a fragment shader."""

    material: Material

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        Graphics.Blit(source, destination, self.material)
