"""Has PyInstaller make the program. It works in a process of its own, where no script has run."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path
from typing import Any

from engine.base.errors import UserError
from engine.base.exports import PACKAGES, stub_of

SOURCES = Path(__file__).resolve().parents[2]
NOT_FOR_PLAYERS = (
    *(f"engine.live.{name}" for name in ("developer_session", "inspector", "keys", "overlay", "statistics", "watcher")),
    *("engine.building.build", "engine.bundled", "engine.loading.editing", "engine.testing"),
    *("sentis.__main__", "sentis.cli"),
)
NEVER_USED = (
    *("OpenGL.GLUT", "OpenGL.Tk", "PIL.ImageTk", "onnx.reference", "mujoco._render", "mujoco.rendering"),
    *("curses", "readline", "sqlite3", "tkinter"),
)
"""Our dependencies can import these, but never do so for us."""
OPENGL = ("CGL", "EGL", "EGL.devices", "EGL.EXT.platform_base", "EGL.EXT.platform_device", "GL", "WGL.offscreen")
PLAYERS_OWN = re.compile(
    r"lib(stdc\+\+|gcc_s|z|zstd|expat|E?GL\w*|OpenGL|glapi|gbm|drm\w*|X\w+|xcb[\w-]*|wayland-\w+|asound|mvec)\.so"
)
"""A player's drivers load these too, and an older copy from here would break them."""
START = """\
import multiprocessing, pathlib, sys
multiprocessing.freeze_support()
from engine.cli.game import main
sys.exit(main(pathlib.Path(sys.executable).resolve().parent))
"""
LOG_LINES = 20


def freeze(
    name: str,
    modules: Collection[str],
    left_out: list[str],
    foreign: list[str],
    icon: Path | None,
    work: Path,
    to: Path,
) -> list[Path]:
    """Makes the folder `to`, and returns the system's shared libraries that went into it."""
    ours = ["engine", *(["sentis"] if any(each.partition(".")[0] == "sentis" for each in modules) else [])]
    unused = (each for each in NEVER_USED if not any(_is_in(module, [each]) for module in modules))
    files = [file for package in ours for file in (SOURCES / package).rglob("*") if _is_for_players(file)]
    data = {file for file in files if file.suffix != ".py"} | set(map(stub_of, PACKAGES))
    own_modules = (_module_of(file) for file in files if file.suffix == ".py")
    late = [*(f"OpenGL.{each}" for each in OPENGL), *(["onnx"] if "sentis" in ours else [])]
    recipe = {
        "name": name,
        "folder": to.name,
        "icon": icon and str(icon),
        "foreign": foreign,
        "hiddenimports": sorted({*modules, *own_modules, *late}),
        "excludes": [*left_out, *unused, *NOT_FOR_PLAYERS],
        "datas": [(str(file), str(file.parent.relative_to(SOURCES))) for file in sorted(data)],
    }
    (work / "start.py").write_text(START, "ascii")
    (work / "game.spec").write_text(f"from {__name__} import follow\nfollow(**{recipe!a})\n", "ascii")
    command = [sys.executable, "-m", "PyInstaller", "game.spec", "--distpath", str(to.parent), "--log-level", "WARN"]
    search_path = os.pathsep.join(dict.fromkeys(str(Path(each).absolute()) for each in (*sys.path, str(SOURCES))))
    # conda's Python on Windows keeps its libraries there, and PyInstaller looks for them only on the PATH.
    programs = os.pathsep.join([str(Path(sys.base_prefix, "Library", "bin")), *os.get_exec_path()])
    environment = os.environ | {"PATH": programs, "PYTHONPATH": search_path, "PYTHONIOENCODING": "utf-8"}
    result = subprocess.run(command, cwd=work, env=environment, input=b"", capture_output=True)
    if result.returncode:
        log = result.stderr.decode("utf-8", "replace").splitlines()[-LOG_LINES:]
        raise UserError("\n".join(["PyInstaller could not make the program. It said:", *log]))
    return list(map(Path, json.loads((work / "libraries.json").read_bytes())))


def follow(name: str, folder: str, icon: str | None, foreign: list[str], **analysed: Any) -> None:
    """This is the spec file, which PyInstaller runs."""
    from PyInstaller.building.api import COLLECT, EXE, PYZ
    from PyInstaller.building.build_main import Analysis
    from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

    for package in foreign:
        analysed["datas"] += collect_data_files(package, excludes=["**/.*", "**/.*/**/*"])
    found = Analysis(["start.py"], binaries=[each for it in foreign for each in collect_dynamic_libs(it)], **analysed)
    installed = [Path(each).resolve() for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]
    of_python = Path(sysconfig.get_path("stdlib")).resolve()
    binaries, libraries = [], []
    for entry in found.binaries:
        _, source, kind = entry
        is_systems = kind == "BINARY" and not any(map(Path(source).resolve().is_relative_to, (*installed, of_python)))
        if not (is_systems and PLAYERS_OWN.match(Path(source).name)):
            binaries.append(entry)
            libraries += [source] * (is_systems and not re.match(r"(lib)?python\d", Path(source).name))
    # pip notes there where it took a package from, which may be a private address.
    datas = [entry for entry in found.datas if Path(entry[0]).name != "direct_url.json"]
    options = {"name": name, "icon": icon, "console": sys.platform != "win32", "upx": False}
    program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, **options)
    COLLECT(program, binaries, datas, name=folder, upx=False)
    Path("libraries.json").write_text(json.dumps(libraries), "ascii")


def _is_for_players(file: Path) -> bool:
    module = _module_of(file)
    is_hidden = any(part.startswith((".", "__pycache__")) for part in file.relative_to(SOURCES).parts)
    return file.is_file() and not (is_hidden or _is_in(module, [*NOT_FOR_PLAYERS, "engine.building"]))


def _module_of(file: Path) -> str:
    return ".".join(file.relative_to(SOURCES).with_suffix("").parts).removesuffix(".__init__")


def _is_in(module: str, packages: Collection[str]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
