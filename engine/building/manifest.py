"""What a build says of itself, to its own program and to the next build."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from engine.base.errors import UserError

VERSION = 1
INTERNAL = "_internal"
"""PyInstaller's folder for all but the program."""
MANIFEST, GAME_FOLDER, HUB_FOLDER = f"{INTERNAL}/build.json", f"{INTERNAL}/game", f"{INTERNAL}/hub"
STOCK_FOLDER = f"{INTERNAL}/engine/bundled"


@dataclass
class Manifest:
    """Its paths start from the build's folder."""

    scene: str
    title: str
    project: str
    overrides: list[str]
    working_folder: str
    moved: list[tuple[str, str, str]]
    """For each path in a scene or prefab: the folder of that file, the path as it is written, and where it leads."""
    scenes: list[str]
    scripts: list[str]
    modules: list[str]
    """These three are what the program's --check loads."""
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each file that the build made."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            content = dict(json.loads((folder / MANIFEST).read_bytes()))
            if content.pop("version") > VERSION:
                raise UserError(f"A newer sentis-host built {folder}. Upgrade, or choose another folder.")
            return cls(**content)
        except (OSError, ValueError, TypeError, KeyError):
            raise UserError(f"{folder} is not a build, as it has no readable {MANIFEST}.") from None

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1), "ascii")
