"""Finds what a game is made of. It loads the scenes as `--check` does, and sees which files that reads."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from types import ModuleType

from engine.app.checking import check_scene
from engine.base import reads, watched
from engine.base.errors import UserError
from engine.building.left_behind import is_saved_data, report_left_behind
from engine.building.patterns import files_in, has_private_name, is_private, matches
from engine.building.scripts import ANY, FILE_READERS, Script, imported_scripts
from engine.frame.application import Debug
from engine.frame.player_prefs import saving_nothing
from engine.graphics import mesh_files, seam
from engine.loading import paths
from engine.loading.builder import Builder
from engine.loading.document import Node, SceneError, read_document
from engine.loading.importing import forget_scripts
from engine.loading.parsing import ParseError, decode
from engine.loading.plans import Scope
from engine.loading.scene_file import SCENE_KEYS, SceneFile
from engine.loading.scene_manager import find_scene

DOCUMENT_SUFFIXES = (".yaml", ".yml", ".prefab")
ON_THE_HUB = re.compile(r"hf://[^\s/{}]+/[^\s{}]*[^\s/{}]")


class Contents:
    def __init__(self, scene: Path, overrides: Sequence[str]) -> None:
        self.words: set[str] = set()
        """The names and strings in its scripts and scenes."""
        self.modules: set[str] = set()
        """What its scripts import, besides each other."""
        self.named: list[tuple[Node, Path]] = []
        self.opened: set[Path] = set()
        """The paths by which scripts will ask for files, as `include` or a script spells them."""
        self.scenes: dict[Path, SceneFile] = {}
        self._strings: dict[str, str] = {}
        self._scene_names: list[tuple[str | None, str]] = []
        self._mentions: list[tuple[str, str]] = []
        self._loaded_by_pattern: list[tuple[str, str]] = []
        self._followed: set[Path] = set()
        self._scanned: set[Path] = set()
        reads.forget_reads()
        watched.stamps.clear()
        seam.hub_files.clear()
        forget_scripts()
        paths.named = self.named
        try:
            self.scene = SceneFile(scene, overrides)
            self._hear(dict.fromkeys((each.partition("=")[2].strip() for each in overrides), "--set"))
            with saving_nothing(self.scene.project):
                self._add_scene(self.scene)
                self._search()
                self.scripts = [path for path, module in imported_scripts().items() if _stands_alone(module)]
                self.hub_files = dict(seam.hub_files)
                self.files = {path for path in reads.all_read() if path.is_file()} - set(self.hub_files.values())
                report_left_behind(self._loaded_by_pattern, self._mentions, self.files, self.scene.absolute_path.parent)
        finally:
            paths.named = None

    def _search(self) -> None:
        """Each find can lead to more."""
        known, followed = None, 0
        while known != (known := (len(reads.all_read()), len(self.named), len(self._scanned))):
            self._scan_new_files()
            followed = self._follow_named(start=followed)
            for text, place in list(self._strings.items()):
                if ON_THE_HUB.fullmatch(text):
                    self._follow(Path(text), place)
            self._add_loaded_scenes()
        for name, place in self._scene_names:
            if name is not None and not self._scenes_called(name):
                with _blaming(place):
                    find_scene(name, [self.scene.absolute_path.parent])

    def _scan_new_files(self) -> None:
        while new := {path: module for path, module in imported_scripts().items() if path not in self._scanned}:
            self._scanned.update(new)
            for path, module in new.items():
                self._add_script(Script(path, module))
        for path in reads.all_read() - self._scanned:
            if path.suffix.lower() in DOCUMENT_SUFFIXES:
                self._scanned.add(path)
                with suppress(SceneError, RecursionError):  # A script's own data may be any YAML.
                    self._hear(dict(_strings_under(read_document(path))))

    def _follow_named(self, start: int) -> int:
        """Returns where to start the next time."""
        read, end = reads.all_read(), len(self.named)
        for node, path in self.named[start:end]:
            if node.text().startswith(paths.HUB):
                self._follow(path, node.place)
            elif path.absolute() in read or path.resolve() in read:  # A folder of scripts is not.
                self._follow(path if os.path.exists(path) else paths.read_existing_path(node), node.place)  # noqa: PTH110
        return end

    def _hear(self, strings: dict[str, str]) -> None:
        self._strings = strings | self._strings
        self.words.update(strings)

    def _add_scene(self, scene: SceneFile) -> None:
        self.scenes[scene.absolute_path] = scene
        check_scene(scene)
        for node in scene.included():
            for path in [on_hub] if (on_hub := paths.hub_path(node)) else matches(node):
                self.opened.add(path.absolute())
                self._follow(path, node.place)

    def _add_script(self, script: Script) -> None:
        self.modules |= script.import_all()
        self.words |= script.words()
        self._hear(script.strings())
        self._mentions += script.paths()
        for name, place in script.first_arguments({"SceneManager.LoadScene"}):
            if name and ANY in name:
                self._loaded_by_pattern.append((str(self.scene.absolute_path.parent / f"{name}{ANY}"), place))
            self._scene_names.append((None if ANY in (name or "") else name, place))
        for written, place in script.first_arguments(FILE_READERS):
            if not written or written.startswith(paths.HUB) or is_saved_data(path := Path(written)):
                continue
            if ANY in written:
                self._loaded_by_pattern.append((written, place))
            elif path.is_absolute() and written in script.strings():
                raise UserError(f"{place}: a player has no {written}. Write a relative path, or use a field.")
            elif not path.exists():
                raise UserError(f"{place}: {path.absolute()} was not found. Correct the path, or use a field.")
            else:
                self.opened.add(path.absolute())
                self._follow(path, place)

    def _add_loaded_scenes(self) -> None:
        """Where a script computes a scene's name, any string in the game may be one."""
        stated = {name for name, _ in self._scene_names}
        for name in filter(None, {*stated, *(self._strings if None in stated else ())}):
            for path in self._scenes_called(name):
                if path.resolve() not in self.scenes and (name in stated or "objects" in _keys_of(path)):
                    self._add_scene(SceneFile(path))

    def _scenes_called(self, name: str) -> set[Path]:
        """Any scene may be the active one when it is asked for."""
        found = set()
        for folder in {path.parent for path in self.scenes}:
            with suppress(UserError, ValueError):
                found.add(find_scene(name, [folder]))
        return found

    def _follow(self, path: Path, place: str) -> None:
        """Takes a file or a folder that a script will open, with whatever belongs to it."""
        if path.absolute() in self._followed or reads.is_clip_folder(path):
            return
        self._followed.add(path.absolute())
        with _blaming(place):
            is_loaded = path.resolve() in watched.stamps and path.is_file()
            if not is_loaded and seam.read_model_files and seam.read_model_files(path):
                return
            # An asset that has been loaded may lie in any folder, such as a cache.
            if has_private_name(path) if is_loaded else is_private(path, self.scene.absolute_path.parent):
                raise UserError(f"{path} is private, so no build takes it. If players may have it, move or rename it.")
            if is_loaded:
                return
            reads.note_read(path)
            if path.is_dir() and self.scene.absolute_path.is_relative_to(path.resolve()):
                Debug.LogWarning(f"{place}: this folder holds the project. List what the game needs under `include`.")
            elif path.is_dir():
                for file in files_in(path):
                    self._follow(file, place)
            elif path.suffix.lower() in mesh_files.SUFFIXES:
                mesh_files.read_mesh_file(path)
            elif "objects" in (keys := _keys_of(path)):
                self._add_scene(SceneFile(path))
            elif keys & {"components", "children", "prefab"}:
                Builder(Scope(self.scene.classes())).prefab(path)


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except SceneError:
        raise
    except UserError as error:
        raise SceneError(f"{place}: {error}") from None


def _stands_alone(script: ModuleType) -> bool:
    """As against a part of one of the user's packages."""
    return "." not in str(script.__package__)


def _keys_of(path: Path) -> set[str]:
    """Those of a file that may be a scene or a prefab. Looking does not count as reading."""
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        with suppress(UserError, ParseError, RecursionError):
            keys = set(read_document(path, text=decode(path.read_bytes())).entries())
            return keys if keys <= set(SCENE_KEYS) or "objects" not in keys else set()
    return set()


def _strings_under(root: Node) -> Iterator[tuple[str, str]]:
    """Keys and values, with their files and lines. A scene's tests are no part of the game."""
    waiting = [value for name, (_, value) in root.entries().items() if name != "tests"]
    while waiting:
        if (node := waiting.pop()).is_text:
            yield node.text(), node.place
        else:
            waiting += node.items() if node.is_list else chain.from_iterable(node.entries().values())
