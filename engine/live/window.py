"""The real window, whose context becomes the process's device."""

import ctypes
import math
import os
import sys

from engine.base.errors import GraphicsError
from engine.base.icons import square_icon
from engine.base.pictures import Pixels
from engine.graphics import progress
from engine.graphics.device import device_if_open, opening_device
from engine.graphics.display import set_display
from engine.graphics.drivers import INSTALL_A_DRIVER, Version, newest_context
from engine.graphics.surface import Surface, clear_window
from engine.graphics.textures import RenderTexture
from engine.input import devices
from engine.input.clipboard import use_system_clipboard

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # Windows then counts in points, as macOS and Wayland do.
os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")

import pygame

from engine.live.progress_bar import ProgressBar
from engine.live.window_events import pass_on, toggles_full_screen

INVISIBLE_VIDEO_DRIVERS = ("offscreen", "dummy")

Size = tuple[int, int]


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # SDL would print Wayland's complaints while it looks for one.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in INVISIBLE_VIDEO_DRIVERS


def show_error(title: str, message: str) -> None:
    """In a box, which stays until it is closed."""
    pygame.display.message_box(title, message, message_type="error")


class Window:
    """It stays open until the process ends, as the device's objects live in its context."""

    def __init__(
        self,
        title: str,
        size: Size,
        full_screen: bool = False,
        fixed_picture: bool = False,
        high_dpi: bool = False,
        icon: Pixels | None = None,
    ) -> None:
        """`size` is in points. With `fixed_picture` it is also the picture's size in pixels, for good."""
        if device_if_open():
            raise GraphicsError(
                "A window cannot open once this process has used the GPU. Open it first, or run with --headless."
            )
        with opening_device():
            self._window = _open_window(title, size)
        set_display(self)  # Which also keeps it alive.
        use_system_clipboard(pygame.scrap.get_text, pygame.scrap.put_text)
        # pygame does not wrap SDL_GL_GetDrawableSize. Any of its modules leads to the SDL that it has loaded.
        self._sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.display.__file__)
        self._sdl.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p
        self._sdl.SDL_GL_SetSwapInterval(1)  # Vsync. Where a driver refuses it, the frame cap still holds.
        if icon is not None:
            picture = square_icon(icon)
            self._window.set_icon(pygame.image.frombytes(picture.tobytes(), picture.size, "RGBA"))
        self._window.show()
        self._high_dpi = high_dpi
        self._fixed_size = size if fixed_picture else None
        self._mouse: tuple[float, float] | None = None
        self._last_frame: Surface | None = None
        self._progress_bar = ProgressBar(self._window, self._draw_last_frame)
        progress.listener = self._progress_bar.advance
        self._is_full_screen = False
        self.full_screen = full_screen
        self._shown_sizes = self.picture_size, self.pixel_size()

    @property
    def picture_size(self) -> Size:
        """The pixels that the next frame should have."""
        width, height = self.pixel_size() if self._high_dpi else self._window.size
        return self._fixed_size or (max(width, 1), max(height, 1))

    @property
    def scale(self) -> float:
        """The picture's pixels to a point."""
        return self.density() if self._high_dpi and not self._fixed_size else 1.0

    @property
    def full_screen(self) -> bool:
        return self._is_full_screen

    @full_screen.setter
    def full_screen(self, wanted: bool) -> None:
        if wanted and not self._is_full_screen:
            self._window.set_fullscreen(desktop=True)
        elif self._is_full_screen and not wanted:
            self._window.set_windowed()
        self._is_full_screen = wanted

    def resize(self, width: int, height: int) -> None:
        """In the picture's pixels."""
        self.resize_in_points((math.ceil(width / self.scale), math.ceil(height / self.scale)))

    def resize_in_points(self, size: Size) -> None:
        self._window.size = size

    def was_closed(self) -> bool:
        """It also hands the keys and the mouse to Input."""
        closed = False
        for event in pygame.event.get():
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                closed = True
            elif toggles_full_screen(event):
                self.full_screen = not self.full_screen
            else:
                pass_on(event, self._move_mouse)
        return closed

    def show(self, picture: RenderTexture) -> None:
        """As large as fits, between black bars."""
        size = picture.width, picture.height
        self._shown_sizes = size, self.pixel_size()
        if self._mouse:  # A resize or a reload changes what a resting mouse is over.
            self._move_mouse(self._mouse)
        self._progress_bar.end()
        self._last_frame = picture.gpu_surface()
        self._draw_last_frame()
        self._window.flip()

    def _draw_last_frame(self) -> Size:
        frame, size = self._last_frame, self.pixel_size()
        region = letterbox((frame.width, frame.height), size) if frame else (0, 0, 0, 0)
        if region[2:] != size:
            clear_window()
        if frame:
            frame.copy_to_window(region)
        return size

    def pixel_size(self) -> Size:
        window, width, height = ctypes.c_void_p(self._sdl.SDL_GL_GetCurrentWindow()), ctypes.c_int(), ctypes.c_int()
        self._sdl.SDL_GL_GetDrawableSize(window, ctypes.byref(width), ctypes.byref(height))
        return max(width.value, 1), max(height.value, 1)

    def density(self) -> float:
        return round(self.pixel_size()[0] / max(self._window.size[0], 1), 2)

    def _move_mouse(self, point: tuple[float, float]) -> None:
        self._mouse, density = point, self.density()
        devices.move(*picture_pixel((point[0] * density, point[1] * density), *self._shown_sizes))


def letterbox(picture: Size, window: Size) -> tuple[int, int, int, int]:
    """The left, bottom, width and height of the picture in the window."""
    zoom = min(window[0] / picture[0], window[1] / picture[1])
    width, height = (max(round(side * zoom), 1) for side in picture)
    return (window[0] - width) // 2, (window[1] - height) // 2, width, height


def picture_pixel(pixel: tuple[float, float], picture: Size, window: Size) -> tuple[int, int]:
    """From a window's pixel, counted from the top left, to the picture's, counted from the bottom left."""
    left, bottom, width, height = letterbox(picture, window)
    x, y = pixel[0] + 0.5 - left, window[1] - pixel[1] - 0.5 - bottom
    return math.floor(x * picture[0] / width), math.floor(y * picture[1] / height)


def _open_window(title: str, size: Size) -> pygame.Window:
    """It starts hidden, as each version that is tried takes a window of its own."""

    def create(version: Version) -> pygame.Window:
        for attribute, value in (
            (pygame.GL_CONTEXT_MAJOR_VERSION, version[0]),
            (pygame.GL_CONTEXT_MINOR_VERSION, version[1]),
            (pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE),
            (pygame.GL_CONTEXT_FLAGS, pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG),
        ):
            pygame.display.gl_set_attribute(attribute, value)
        return pygame.Window(title, size, opengl=True, resizable=True, allow_high_dpi=True, hidden=True)

    try:
        pygame.display.init()
        return newest_context(create, pygame.error)
    except pygame.error as error:
        raise GraphicsError(f"No window with OpenGL 3.3 could be opened ({error}).\n{INSTALL_A_DRIVER}") from None
