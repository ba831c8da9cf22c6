"""The licences of what a build holds."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

FOLDER = "licenses"
LICENCE = re.compile(r"(^|/)(licen[cs]e|copying|copyright|notice|l?gpl|third.?party)", re.IGNORECASE)
CODE = (".py", ".pyc", ".pyi", ".h")


def copy_licences(
    distributions: Iterable[str], libraries: Iterable[Path], hub_files: dict[str, Path], to: Path
) -> None:
    """`libraries` are the shared ones that came from the system, and not from a package."""
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    files = {f"Python/{file.name}": file for home in homes for file in home.glob("LICENSE*") if file.is_file()}
    lines = [f"Python {sys.version.split()[0]}"]
    for name in (*distributions, "pyinstaller"):  # The program begins with PyInstaller's loader.
        package = metadata.distribution(name)
        lines.append(f"{name} {package.version}")
        own = [file for file in package.files or () if LICENCE.search(str(file)) and file.suffix not in CODE]
        stated = [file for file in package.files or () if file.name == "METADATA"]
        files |= {f"{name}/{'-'.join(file.parts[1:]) or file.name}": Path(file.locate()) for file in own or stated}
    for library in sorted(libraries):
        found = _licences_of(library)
        lines.append(library.name if found else f"{library.name} (no licence file was found)")
        files |= {f"{library.name}/{file.name}": file for file in found}
    files |= {name: file for name, file in hub_files.items() if LICENCE.search(name) or file.name == "README.md"}
    for name, file in files.items():
        if file.is_file():
            (to / FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, to / FOLDER / name)
    heading = "This game holds the following software. The folders here have the licences."
    (to / FOLDER / "README.txt").write_text("\n".join([heading, "", *lines, ""]), "utf-8")


def _licences_of(library: Path) -> list[Path]:
    """As conda or Debian's package manager knows them."""
    if library.is_relative_to(sys.base_prefix):
        name = library.relative_to(sys.base_prefix).as_posix().lower()
        for record in (json.loads(file.read_bytes()) for file in Path(sys.base_prefix).glob("conda-meta/*.json")):
            if name in map(str.lower, record.get("files", ())) and (home := record.get("extracted_package_dir")):
                return [file for file in Path(home, "info", "licenses").rglob("*") if file.is_file()]
    elif shutil.which("dpkg-query"):
        answer = subprocess.run(["dpkg-query", "-S", f"*/{library.name}"], capture_output=True, text=True).stdout
        return [file for name in answer.split(":")[:1] if (file := Path("/usr/share/doc", name, "copyright")).is_file()]
    return []
