"""Where a game's files go in its folder. They keep their places among each other, as scripts rely on those."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from engine.base import watched
from engine.base.stock import STOCK_BEHAVIOURS
from engine.building.contents import Contents
from engine.building.manifest import GAME_FOLDER, HUB_FOLDER, STOCK_FOLDER, Manifest

STOCK_HOME = STOCK_BEHAVIOURS.parent.resolve()


def copy_game(contents: Contents, folder: Path) -> Manifest:
    scene = contents.scene
    scene_file, here = _direct(scene.path), Path.cwd().resolve()
    files = set(map(_direct, contents.files))
    # A script's relative paths start from the working folder.
    working = here if any(file.is_relative_to(here) for file in contents.files) else scene_file.parent
    named = [(node, _as_loaded(path)) for node, path in contents.named if os.path.exists(path)]  # noqa: PTH110
    folders = {working, *(path for _, path in named if path.is_dir()), *(file.parent for file in files)}
    place_of = _Places(folders, _linked_folders(contents.opened, scene_file))
    for each in folders:
        (folder / place_of(each)).mkdir(parents=True, exist_ok=True)
    copies = {place_of(file): file for file in files}
    for name, file in (copies | {f"{HUB_FOLDER}/{name}": file for name, file in contents.hub_files.items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    moved = {
        (place_of(working if node.label else node.file.parent.resolve()), node.text(), place_of(path))
        for node, path in named
        if path in files or path in folders
    }
    project = scene.project
    if isinstance(project, Path):  # A name lets the saves follow the game when its folder moves.
        project = f"{scene_file.stem}.{sha256(os.fsencode(project)).hexdigest()[:16]}"
    return Manifest(
        scene=place_of(scene_file),
        title=scene.title,
        project=project,
        overrides=list(scene.overrides),
        working_folder=place_of(working),
        moved=sorted(moved),
        scenes=[place_of(_direct(each.path)) for each in contents.scenes.values() if each is not scene],
        scripts=[place_of(_direct(each)) for each in contents.scripts],
        modules=sorted(contents.modules),
    )


class _Places:
    def __init__(self, folders: set[Path], links: dict[Path, Path]) -> None:
        self._links = links
        groups = defaultdict(list)
        user = Path.home().resolve()
        for folder in map(self._by_its_link, sorted(folders)):
            if not folder.is_relative_to(STOCK_HOME):
                # Apart from the rest of its drive, so that the user's name is no folder in the build.
                groups[user if folder.is_relative_to(user) else Path(folder.anchor)].append(folder)
        self._homes = {STOCK_HOME: STOCK_FOLDER}
        for number, group in enumerate(sorted(groups, reverse=True)):
            root = Path(os.path.commonpath(groups[group]))
            # The name stays, since imports look for a folder called `behaviours`.
            self._homes[root] = f"{GAME_FOLDER}{number or ''}{'/behaviours' * (root.name == 'behaviours')}"

    def __call__(self, path: Path) -> str:
        path = self._by_its_link(path)
        root = next(root for root in self._homes if path.is_relative_to(root))
        return Path(self._homes[root], path.relative_to(root)).as_posix()

    def _by_its_link(self, path: Path) -> Path:
        for real, link in self._links.items():
            if path.is_relative_to(real):
                path = link / path.relative_to(real)
        return path


def _linked_folders(paths: Iterable[Path], scene: Path) -> dict[Path, Path]:
    """The links on the way to these, by where they lead. Scripts know the files by the link's name."""
    steps = (step for path in sorted(paths) for step in (path, *path.parents) if step.is_dir() and step.name != "..")
    links = {step.resolve(): step.parent.resolve() / step.name for step in steps}
    return {real: link for real, link in links.items() if not (link.is_relative_to(real) or scene.is_relative_to(real))}


def _direct(path: Path) -> Path:
    """With no `..` and no linked folder on the way. A linked file keeps its name."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _as_loaded(path: Path) -> Path:
    return path.resolve() if path.resolve() in watched.stamps else _direct(path)
