from engine import RenderTexture, RenderTextureFormat


class Canvas:
    """A RenderTexture that follows the size asked of it."""

    def __init__(self, format: RenderTextureFormat) -> None:
        self._texture = RenderTexture(1, 1, 0, format)

    def sized(self, width: int, height: int) -> RenderTexture:
        if (self._texture.width, self._texture.height) != (width, height):
            self._texture.Dispose()
            self._texture = RenderTexture(width, height, 0, self._texture.format)
        return self._texture

    def close(self) -> None:
        self._texture.Dispose()
