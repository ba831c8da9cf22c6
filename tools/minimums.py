"""Prints the oldest dependencies that pyproject.toml allows, as constraints for pip."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
    for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
        print(*(each.replace(">=", "==") for each in requirements if ">=" in each), sep="\n")
