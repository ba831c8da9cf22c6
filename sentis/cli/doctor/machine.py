"""What a bug report should say of a machine. None of it names a user, a host or a folder."""

import os
import sys
import sysconfig
from importlib import metadata

from engine.graphics.device import device
from engine.version import VERSION
from sentis.backends.gpu import tuned

Rows = list[tuple[str, object]]

PACKAGES = ("numpy", "onnx", "PyOpenGL", "pygame-ce", "pillow", "av", "trimesh")
SETTINGS = (
    *("DRI_PRIME", "GALLIUM_DRIVER", "LIBGL_ALWAYS_SOFTWARE", "LP_NUM_THREADS", "MESA_GL_VERSION_OVERRIDE"),
    *("MESA_GLSL_VERSION_OVERRIDE", "MESA_LOADER_DRIVER_OVERRIDE", "PYOPENGL_PLATFORM", "__NV_PRIME_RENDER_OFFLOAD"),
)
SOFTWARE_ADVICE = "software: it runs on the CPU, far slower than a GPU. If this machine has a GPU, install its driver."


def software() -> Rows:
    return [
        ("sentis-host", VERSION),
        ("Python", sys.version.split()[0]),
        ("system", f"{sysconfig.get_platform()}, release {_release()}, {os.cpu_count()} cores"),
        *((name, _installed_version(name)) for name in PACKAGES),
    ]


def driver() -> Rows:
    gpu = device()
    kind = SOFTWARE_ADVICE if gpu.is_software else "hardware"
    return [("vendor", gpu.vendor), ("renderer", gpu.renderer), ("OpenGL", gpu.driver), ("kind", kind)]


def limits() -> Rows:
    found = device().limits
    named = {
        "pixels on a side of a texture": found.texture_size,
        "textures in a shader": found.texture_units,
        "texels in a buffer texture": found.buffer_texels,
        "storage buffers in a shader": found.storage_bindings,
        "bytes in a storage buffer": found.storage_bytes,
        "work groups in a dispatch": found.work_groups,
    }
    return [(name, f"{most:,}") for name, most in named.items() if most]


def tuning() -> Rows:
    try:
        stored, otherwise = tuned.stored(), "`sentis tune` measures this GPU."
    except tuned.UnusableTable as reason:
        stored, otherwise = {}, f"The stored one is ignored, as {reason}. Run `sentis tune` again."
    return [
        (name, tuned.described(stored[medium]) if medium in stored else f"the default table. {otherwise}")
        for medium, name in tuned.BACKENDS.items()
        if medium == "texture" or device().has_compute
    ]


def settings() -> Rows:
    return [(name, os.environ[name]) for name in SETTINGS if name in os.environ]


def _release() -> str:
    if sys.platform == "win32":
        return "{}.{}.{}".format(*sys.getwindowsversion())
    return os.uname().release


def _installed_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
