"""The changes to a running game: those that come from saved files, and those that wait to be saved."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.base import watched
from engine.base.errors import UserError
from engine.loading.editing.fields import Field, assign
from engine.loading.editing.live_scene import LiveScene, NeedsRestart
from engine.loading.editing.outline import Address, Outline
from engine.loading.editing.saving import Edit, save
from engine.loading.editing.start_values import early_reads
from engine.loading.editing.trees import Collision, Tree, as_yaml, spelled, tree_of
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import Scenes

MOST_NAMED = 4
PART_NAMES = ("x", "y", "z", "width", "height")


class Tuning:
    """It outlasts a restart, and sets the edits that are not saved again in each scene that loads."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.edits: dict[Path, dict[Address, Edit]] = {}
        self.has_changed = False
        """Whether a value was set since this was last made False."""
        self._say = say
        self._scenes: dict[SceneFile, LiveScene] = {}

    @property
    def unsaved(self) -> list[str]:
        return [f"{at} = {as_yaml(edit.wanted)}" for edits in self.edits.values() for at, edit in edits.items()]

    def forget_run(self) -> None:
        self._scenes = {}

    def keep_up(self) -> None:
        """Call it before each frame."""
        known = self._scenes
        self._scenes = {file: known.get(file) or LiveScene(file) for file in Scenes.current().loaded}
        for file, scene in self._scenes.items():
            if file not in known:
                self._set_again(scene, self._edits_of(scene))

    def take_saved(self, paths: Iterable[Path]) -> bool:
        """False if these files need a restart."""
        self.keep_up()
        taken = []
        try:
            for path in paths:
                if not (scenes := self._loaded_from(path.resolve())):
                    return False
                for scene in scenes:
                    taken.append((scene, Outline(SceneFile(scene.file.path, scene.file.overrides))))
            for scene, version in taken:
                applied, notes = self._take(scene, version)
                summary = f"Applied {scene.file.path.name}: {_some(applied) or 'no value has changed. F5 restarts'}"
                self._say("\n".join([summary, *notes]))
        except (UserError, NeedsRestart, RecursionError):
            return False
        return True

    def origin(self, field: Field) -> tuple[LiveScene, Address] | None:
        """None for what a script has made."""
        return next(((scene, at) for scene in self._scenes.values() if (at := scene.address_of(field))), None)

    def is_edited(self, field: Field) -> bool:
        return bool((origin := self.origin(field)) and origin[1] in self._edits_of(origin[0]))

    def written(self, field: Field) -> "Tree | None":
        """What the field would be saved as, if it is given at all."""
        if not (origin := self.origin(field)):
            return None
        scene, address = origin
        with suppress(KeyError, Collision):
            return self._edits_of(scene)[address].on_top_of(scene.outline, address)
        return scene.outline.stated(address)

    def edit(self, field: Field, value: Tree, part: int | None = None) -> None:
        """With a `part`, only that one of a vector's numbers is saved, as the game may have moved the others."""
        self._set([(field, field.read(value))])
        if not (origin := self.origin(field)):
            return
        scene, address = origin
        if part is not None:
            value = _with_part(self.written(field) or _default(field) or value, value, part)
        edits, stated = self.edits.setdefault(scene.file.absolute_path, {}), scene.outline.stated(address)
        edits[address] = Edit(stated, value)
        for twin in self._loaded_from(scene.file.absolute_path):
            if twin is not scene:  # The file was loaded more than once.
                self._set_again(twin, {address: edits[address]})
        if value == (_default(field) if stated is None else stated):
            del edits[address]

    def revert(self) -> None:
        """Goes back to what the files say."""
        edits, self.edits = self.edits, {}
        for scene in self._scenes.values():
            for address in edits.get(scene.file.absolute_path, ()):
                with suppress(UserError, AttributeError):
                    if field := scene.field_at(address):
                        node = scene.outline.node_at(address)
                        self._set([(field, field.read(tree_of(node)) if node else field.default())])

    def save(self) -> None:
        if not self.unsaved:
            self._say("There is nothing to save.")
        for path, edits in self.edits.items():
            try:
                if edits:
                    self._save(path, edits)
            except UserError as error:
                self._say(f"Not saved, and your edits are kept. {error}")

    def _save(self, path: Path, edits: dict[Address, Edit]) -> None:
        scenes = self._loaded_from(path)
        version, written, parted_aliases = save(scenes[0].outline.file if scenes else SceneFile(path), edits)
        as_they_run = [address for address, value in written.items() if edits.pop(address).wanted == value]
        notes = [f"Saved {_some(written)} in {path.name}."] if written else []
        if parted_aliases:
            notes.append("Aliases of an edited value were given the old one, so that nothing else changes.")
        if hidden := [at for at in written if (node := version.node_at(at)) and node.label]:
            notes.append(f"--set still overrides {_some(hidden)} when the scene starts.")
        for address, edit in edits.items():
            theirs = version.stated(address) if address.part in version.parts else None
            notes.append(
                f"Not saved: {address} = {as_yaml(edit.wanted)}, as the file has changed it to "
                f"{as_yaml(theirs or 'nothing')}. Edit it again to keep yours, or press Revert."
            )
        for scene in scenes:
            try:
                notes += self._take(scene, version, as_they_run)[1]
                stamp = watched.stamp_of(path)
            except NeedsRestart:  # Someone else has changed more than values.
                stamp = None
            watched.stamps[scene.file.path.absolute()] = stamp
        self._say("\n".join(notes))

    def _take(
        self, scene: LiveScene, version: Outline, but_for: Iterable[Address] = ()
    ) -> tuple[list[Address], list[str]]:
        """Returns what was applied, and notes on what needs a restart."""
        applied, gone = scene.take(version, set(but_for))
        self._note(list(applied.values()))
        self._set_again(scene, {at: edit for at, edit in self._edits_of(scene).items() if at in applied})
        notes = [f"The game has destroyed the object of {_some(gone)}. Press F5 to restart."] if gone else []
        return list(applied), notes + restart_advice(applied.values())

    def _set_again(self, scene: LiveScene, edits: dict[Address, Edit]) -> None:
        """Where the file has its own new value, that one counts, and the edit waits."""
        for address, edit in list(edits.items()):
            try:
                if field := scene.field_at(address):
                    self._set([(field, field.read(edit.on_top_of(scene.outline, address)))])
            except Collision:
                pass
            except Exception:  # The script has lost the field, or changed its type. Saving would break the scene.
                del self._edits_of(scene)[address]
                self._say(f"The edit {address} = {as_yaml(edit.wanted)} no longer suits its field, and was dropped.")

    def _set(self, values: list[tuple[Field, Any]]) -> None:
        assign(values)
        self._note([field for field, _ in values])

    def _note(self, fields: list[Field]) -> None:
        self.has_changed = True
        for lifecycle in dict.fromkeys(each.lifecycle for each in fields if not each.is_switch):
            if lifecycle.awake and not lifecycle.destroyed:  # One that is yet to wake will find its values there.
                lifecycle.call("OnValidate")

    def _edits_of(self, scene: LiveScene) -> dict[Address, Edit]:
        return self.edits.get(scene.file.absolute_path, {})

    def _loaded_from(self, path: Path) -> list[LiveScene]:
        return [scene for file, scene in self._scenes.items() if file.absolute_path == path]


def restart_advice(fields: Iterable[Field]) -> list[str]:
    """One note, or none."""
    reads = [f"{kind.__name__} reads {name}" for kind, name in early_reads(fields)]
    return [f"At the start, {_some(reads)}. If the change does not show, press F5 to restart."] if reads else []


def _default(field: Field) -> "Tree | None":
    try:
        return spelled(field.default())
    except (UserError, AttributeError):
        return None


def _with_part(whole: Tree, source: Tree, part: int) -> Tree:
    assert isinstance(source, list)
    if isinstance(whole, dict):
        return whole | {sorted(whole, key=PART_NAMES.index)[part]: source[part]}
    if isinstance(whole, list) and len(whole) == len(source):
        return [*whole[:part], source[part], *whole[part + 1 :]]
    return source


def _some(things: Iterable[object]) -> str:
    names = list(map(str, things))
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else "")
