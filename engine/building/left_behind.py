"""Files that scripts name and the build does not take. Such a file may be an output or a secret."""

import glob
from contextlib import suppress
from pathlib import Path

from engine.base.errors import UserError
from engine.building.patterns import is_private
from engine.building.scripts import ANY
from engine.frame.application import Debug
from engine.frame.project import Project

ADVICE = "If the game needs it, list it under the scene's `include`."


def report_left_behind(
    loaded: list[tuple[str, str]], mentioned: list[tuple[str, str]], files: set[Path], scene_folder: Path
) -> None:
    """Each path comes with its place. One that is loaded fails the build, and one that is only mentioned warns."""
    taken = {step for file in map(Path.resolve, files) for step in (file, *file.parents)}

    def left_behind(written: str) -> Path | None:
        found = [path for path in _existing(written) if not is_saved_data(path)]
        return min(found) if found and taken.isdisjoint(map(Path.resolve, found)) else None

    for written, place in loaded:
        if path := left_behind(written):
            raise UserError(f"{place}: this may load {path}, which is not in the build. {ADVICE}")
    for written, place in mentioned:
        if path := left_behind(written):
            advice = "It is private." if is_private(path, scene_folder) else ADVICE
            Debug.LogWarning(f"{place}: {path} stays out. {advice}")


def is_saved_data(path: Path) -> bool:
    """Each player has their own."""
    return path.is_relative_to(Project.current().save_folder())


def _existing(written: str) -> list[Path]:
    """A string with no letter of its own, such as "/", is not taken for a path."""
    if any(map(str.isalpha, written)):
        with suppress(ValueError):
            return list(map(Path, glob.glob(glob.escape(written).replace(ANY, "*"))))  # noqa: PTH207
    return []
