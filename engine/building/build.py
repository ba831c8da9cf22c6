"""`run-scene --build`, from the first check to the finished folder."""

import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.base.errors import UserError
from engine.base.icons import square_icon
from engine.building.contents import Contents
from engine.building.destination import check_destination, fingerprints, replacing
from engine.building.freezing import freeze
from engine.building.layout import copy_game
from engine.building.licences import copy_licences
from engine.building.manifest import GAME_FOLDER


def build_game(scene: Path, overrides: Sequence[str], folder: Path) -> None:
    if not find_spec("PyInstaller"):
        raise UserError('--build needs PyInstaller. Install it with: pip install "pyinstaller>=6.22.3"')
    folder, program = Path(os.path.realpath(folder)), f"{scene.stem}{'.exe' * (sys.platform == 'win32')}"
    environment = dict(os.environ)  # Before a script can add its .env to it.
    try:
        check_destination(folder)
        contents = Contents(scene, overrides)
        if inside := [file for file in contents.files if file.resolve().is_relative_to(folder)]:
            raise UserError(f"The game reads {min(inside)}, which the build would replace. Name another folder.")
        print(f"Building {scene.stem}. This takes about a minute.", file=sys.stderr, flush=True)
        with replacing(folder) as draft:
            _fill(draft, scene.stem, contents)
            try_program(draft / program, environment)
    except OSError as error:
        advice = "Check that the folder can be written, and that the game in it is not running."
        raise UserError(f"{folder} could not be built, and is as it was: {error}. {advice}") from None
    size = sum(file.lstat().st_size for file in folder.rglob("*"))
    print(f"Built {folder / program}. Hand on the whole folder, which has {size / 1e6:.0f} MB.", file=sys.stderr)


def try_program(program: Path, environment: dict[str, str]) -> None:
    """It finds what only running shows, such as a file that a script reads as it is imported."""
    folder = program.parent
    before = set(folder.rglob("*"))
    result = subprocess.run([program, "--check"], env=environment, input="", capture_output=True, errors="replace")
    if result.returncode:
        said = result.stderr.replace(f"{folder / GAME_FOLDER}{os.sep}", "").strip()
        advice = "List a missing file under the scene's `include`. For a missing package, add its import to a script."
        why = f"{said}\n{advice}" if said else f"It ended with the exit code {result.returncode}, and printed nothing."
        raise UserError(f"The new program could not load the game, so nothing was built.\n{why}")
    for written in filter(Path.is_file, set(folder.rglob("*")) - before):  # Such as a script's log.
        written.unlink()


def _fill(folder: Path, name: str, contents: Contents) -> None:
    from engine.building.packages import packages_for  # It needs `packaging`, which comes with PyInstaller.

    packages = packages_for(contents)
    with TemporaryDirectory(ignore_cleanup_errors=True) as work:
        icon = None
        if sys.platform == "win32" and (pixels := contents.scene.icon()) is not None:
            square_icon(pixels).save(icon := Path(work, "icon.ico"))
        libraries = freeze(name, contents.modules, packages.left_out, packages.foreign, icon, Path(work), folder)
    manifest = copy_game(contents, folder)
    copy_licences(packages.distributions, libraries, contents.hub_files, folder)
    manifest.files = fingerprints(folder)
    manifest.write(folder)
