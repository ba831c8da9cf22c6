"""An OpenGL context with no window. The macOS and Windows paths are untested."""

import ctypes
import sys
from contextlib import ExitStack

from engine.errors import GraphicsError
from engine.graphics.gl import opengl_module

INSTALL_A_DRIVER = """Install an OpenGL driver. Mesa's software one needs no GPU:
  Debian, Ubuntu:  apt-get install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri
  Fedora:          dnf install mesa-libEGL mesa-libGL mesa-dri-drivers
  Arch:            pacman -S mesa
  Windows:         your graphics card's own driver"""

_open_for_the_process = ExitStack()


def make_context_current() -> None:
    try:
        {"darwin": _open_cgl, "win32": _open_wgl}.get(sys.platform, _open_egl)()
    except Exception as error:  # PyOpenGL reports a missing library through many exception types.
        cause = str(error).strip().partition("\n")[0]
        raise GraphicsError(f"No OpenGL 3.3 driver was found ({cause}).\n{INSTALL_A_DRIVER}") from None


def _open_cgl() -> None:
    _open_for_the_process.enter_context(opengl_module("CGL").headless_context(profile="core3"))


def _open_wgl() -> None:
    _open_for_the_process.enter_context(opengl_module("WGL.offscreen").headless_context(1, 1, version=(3, 3)))


def _open_egl() -> None:
    # A listed GPU can be closed to this user, so each device is tried, hardware first.
    devices = sorted(opengl_module("EGL.devices").devices(), key=lambda device: device.software)
    if not any(_try_egl_device(device.handle) for device in devices):
        raise RuntimeError("EGL could open no device")


def _try_egl_device(handle: object) -> bool:
    def attributes(*values: int) -> ctypes.Array[ctypes.c_int]:
        return (ctypes.c_int * (len(values) + 1))(*values, EGL.EGL_NONE)

    EGL = opengl_module("EGL")
    platform = opengl_module("EGL.EXT.platform_device").EGL_PLATFORM_DEVICE_EXT
    display = opengl_module("EGL.EXT.platform_base").eglGetPlatformDisplayEXT(platform, handle, None)
    if not (EGL.eglInitialize(display, None, None) and EGL.eglBindAPI(EGL.EGL_OPENGL_API)):
        return False
    config, found = EGL.EGLConfig(), EGL.EGLint()
    desktop_gl = attributes(EGL.EGL_SURFACE_TYPE, EGL.EGL_PBUFFER_BIT, EGL.EGL_RENDERABLE_TYPE, EGL.EGL_OPENGL_BIT)
    EGL.eglChooseConfig(display, desktop_gl, ctypes.pointer(config), 1, ctypes.pointer(found))
    # Drivers answer a request for 3.3 with their newest core version.
    core = attributes(
        *(EGL.EGL_CONTEXT_MAJOR_VERSION, 3, EGL.EGL_CONTEXT_MINOR_VERSION, 3),
        *(EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
    )
    context = found.value and EGL.eglCreateContext(display, config, EGL.EGL_NO_CONTEXT, core)
    return bool(context and EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context))
