"""The texture that a run shows, which is what a destination of None means."""

from engine.base.errors import GraphicsError
from engine.graphics.textures import RenderTexture

_screen: RenderTexture | None = None


def set_screen(texture: RenderTexture | None) -> None:
    global _screen
    _screen = texture


def has_screen() -> bool:
    return _screen is not None


def target_or_screen(target: RenderTexture | None) -> RenderTexture:
    if target := target or _screen:
        return target
    raise GraphicsError("There is no screen outside a running scene. Pass a RenderTexture as the destination.")
