"""The real window, whose context becomes the process's device."""

import os
import sys

from engine.errors import GraphicsError
from engine.graphics.device import adopt_window_context, device_if_open
from engine.graphics.gl import GL, configure_software_driver
from engine.graphics.textures import RenderTexture
from engine.graphics.windowless import INSTALL_A_DRIVER

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

import pygame

INVISIBLE_VIDEO_DRIVERS = ("offscreen", "dummy")


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # SDL would print Wayland's complaints while it looks for one.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in INVISIBLE_VIDEO_DRIVERS


class Window:
    """It stays open until the process ends, as the device's objects live in its context."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        if device_if_open():
            raise GraphicsError(
                "A window cannot open once this process has used the GPU. Open it first, or run with --headless."
            )
        configure_software_driver()
        try:
            pygame.display.init()
            for attribute, value in (
                (pygame.GL_CONTEXT_MAJOR_VERSION, 3),
                (pygame.GL_CONTEXT_MINOR_VERSION, 3),
                (pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE),
                (pygame.GL_CONTEXT_FLAGS, pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG),
            ):
                pygame.display.gl_set_attribute(attribute, value)
            pygame.display.set_caption(title)
            pygame.display.set_mode(size, pygame.OPENGL | pygame.DOUBLEBUF)
        except pygame.error as error:
            raise GraphicsError(f"No window with OpenGL 3.3 could be opened ({error}).\n{INSTALL_A_DRIVER}") from None
        adopt_window_context()
        self._clock = pygame.time.Clock()

    def was_closed(self) -> bool:
        return any(event.type == pygame.QUIT for event in pygame.event.get())

    def show(self, picture: RenderTexture) -> None:
        picture._surface().draw_here()
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        whole_picture, whole_window = (0, 0, picture.width, picture.height), (0, 0, *pygame.display.get_window_size())
        GL.glBlitFramebuffer(*whole_picture, *whole_window, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        pygame.display.flip()

    def wait_for_next_frame(self, fps: float) -> float:
        """Returns the seconds since the last call."""
        return self._clock.tick(fps) / 1000
