"""Writes edited values into a scene's file as that is now."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import UserError
from engine.base.outputs import saving
from engine.loading.document import SceneError
from engine.loading.editing.outline import Address, Outline
from engine.loading.editing.rewriting import encoded_like, rewritten, text_of
from engine.loading.editing.trees import Collision, Tree, merged
from engine.loading.parsing import ParseError, decode
from engine.loading.scene_file import SceneFile

MOST_ROUNDS = 8
"""Each one reaches a further level of aliases within anchors."""


@dataclass
class Edit:
    base: "Tree | None"
    """What the files said when it was made."""
    wanted: Tree

    def on_top_of(self, version: Outline, address: Address) -> Tree:
        value = merged(self.base, self.wanted, version.stated(address)) if address.part in version.parts else None
        if value is None:
            raise Collision
        return value


class Saved(NamedTuple):
    version: Outline
    written: dict[Address, Tree]
    """It lacks the edits that collide with changes in the file."""
    parted_aliases: bool


def save(scene: SceneFile, edits: Mapping[Address, Edit]) -> Saved:
    """If it raises a UserError, the file is as it was."""
    path = scene.absolute_path
    try:
        content = path.read_bytes()
        is_known = (text := decode(content)) == text_of(scene.root)  # Parsing is the slow part.
        present = Outline(scene if is_known else SceneFile(scene.path, scene.overrides, text=text))
        written = {}
        for address, edit in edits.items():
            with suppress(Collision):
                written[address] = edit.on_top_of(present, address)
        if not (changes := {at: value for at, value in written.items() if value != present.stated(at)}):
            return Saved(present, written, False)
        version, rounds = _with(present, changes)
        with saving(path, rewrites=True) as draft:
            draft.write_bytes(encoded_like(content, text_of(present.file.root), text_of(version.file.root)))
            if path.read_bytes() != content:
                raise UserError(f"{path.name} was changed at this very moment. Save again.")
    except RecursionError:
        raise SceneError(f"{scene.path} nests too deeply to be changed from here. Change it by hand.") from None
    except ParseError as error:
        raise SceneError(f"{scene.path}:{error.line}: {error.problem}.") from None
    except OSError as error:
        raise UserError(f"{path} could not be saved: {error.strerror}.") from None
    return Saved(version, written, rounds > 1)


def _with(present: Outline, changes: dict[Address, Tree]) -> tuple[Outline, int]:
    """The result is parsed again, and must differ in these values alone."""
    file, wanted = present.file, present.document_with(changes)
    with suppress(SceneError):
        for rounds in range(MOST_ROUNDS):
            if (text := rewritten(file.root, wanted)) is not None:
                file = SceneFile(file.path, file.overrides, text=text)
                continue
            version = Outline(file)
            is_right = all(version.stated(address) == value for address, value in changes.items())
            if is_right and list(version.parts) == list(present.parts) and {*present.changes_to(version)} <= {*changes}:
                return version, rounds
            break
    raise UserError(f"{file.path.name} is written in a way that cannot be changed safely. Change it by hand.")
