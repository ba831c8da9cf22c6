"""The folder of a build. It is made beside its place, and swapped in once it is whole."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.base.errors import UserError
from engine.base.outputs import draft_in, unused_name
from engine.building.manifest import MANIFEST, Manifest
from engine.frame.application import Debug


def check_destination(folder: Path) -> None:
    """Changes nothing."""
    if folder.is_dir() and Path.cwd().is_relative_to(folder):
        raise UserError(f"{folder} holds the working folder, so a build cannot replace it. Name a new folder.")
    _earlier_files(folder)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """The block fills the folder that it is given, manifest and all. If anything fails, `folder` stays as it was."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_in(folder.parent)
    try:
        yield draft
        _carry_over(folder, draft)
        _swap(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def fingerprints(folder: Path) -> dict[str, str]:
    return {name: _fingerprint(path) for name, path in _entries(folder) if not _is_folder(path)}


def _earlier_files(folder: Path) -> dict[str, str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} exists, and no build made it, so it is left alone. Name a new or an empty folder.")
    return Manifest.read(folder).files


def _carry_over(old: Path, new: Path) -> None:
    """Copies what the user has added or changed."""
    built = _earlier_files(old)
    for name, path in _entries(old):
        if _is_folder(path):
            if not any(path.iterdir()) and not os.path.lexists(new / name):
                (new / name).mkdir(parents=True)
        elif name != MANIFEST and not (name in built and built[name] == _fingerprint(path)):
            (kept := unused_name(new / name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, kept, follow_symlinks=False)
            if kept != new / name:
                Debug.LogWarning(f"The build has its own {name}, so yours is now {kept.name}.")


def _swap(draft: Path, folder: Path) -> None:
    aside = unused_name(folder.with_name(f"{folder.name}-earlier"))  # Only a crash leaves it, and then it must show.
    try:
        if folder.exists():
            folder.rename(aside)
        draft.rename(folder)
    finally:
        if aside.exists() and not folder.exists():
            aside.rename(folder)
    shutil.rmtree(aside, ignore_errors=True)


def _entries(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, files in os.walk(folder, onerror=_raise) if folder.exists() else ():
        for path in (Path(parent, name) for name in (*folders, *files)):
            yield path.relative_to(folder).as_posix(), path


def _raise(error: OSError) -> None:
    raise error


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _fingerprint(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
