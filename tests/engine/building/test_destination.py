"""A build loses nothing that was in its way."""

import sys
from pathlib import Path

import pytest

from engine.building import build
from engine.building.build import try_program
from engine.building.destination import fingerprints


@pytest.fixture(autouse=True)
def scene(write):
    write("scene.yaml", "objects: []")


@pytest.mark.parametrize("file", ["dist", "dist/thesis.txt", "dist/_internal/build.json"])
def test_what_no_build_made_is_left_alone(write, build_it, frozen, file):
    write(file, "mine")
    assert (build_it()[0], frozen, Path(file).read_text()) == (1, [], "mine")


def test_a_newer_build_is_left_alone(write, build_it):
    write("dist/_internal/build.json", '{"version": 2}')
    assert "A newer sentis-host" in build_it()[1]


def test_a_new_build_drops_old_files_and_keeps_the_users(write, built):
    write("old.txt", "")
    write("scene.yaml", "include: [old.txt]\nobjects: []")
    built()
    write("dist/manual/read me.txt", "added")
    write("dist/_internal/game/scene.yaml", "changed")
    write("scene.yaml", "objects: []")
    for _ in range(2):
        built()
        texts = {name: Path("dist", name).read_text() for name in fingerprints(Path("dist")) if "json" not in name}
        assert texts.pop("scene") != "program 1"
        assert texts == {
            "manual/read me.txt": "added",
            "_internal/game/scene-2.yaml": "changed",
            "_internal/game/scene.yaml": "objects: []",
        }
    assert sorted(path.name for path in Path().iterdir()) == ["dist", "old.txt", "scene.yaml"]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("in_the_swap", [False, True])
def test_a_build_that_fails_leaves_the_earlier_one_whole(build_it, monkeypatch, error, in_the_swap):
    build_it()
    before, rename = fingerprints(Path()), Path.rename

    def fail(*arguments):
        raise error

    if in_the_swap:
        monkeypatch.setattr(Path, "rename", lambda old, new: (fail if old.name[0] == "." else rename)(old, new))
    else:
        monkeypatch.setattr(build, "copy_licences", fail)
    assert build_it()[0] != 0
    assert fingerprints(Path()) == before


@pytest.mark.skipif(sys.platform == "win32", reason="the program is a shell script")
@pytest.mark.parametrize("code", [0, 1])
def test_only_a_program_that_passes_its_check_is_kept(build_it, monkeypatch, code):
    def try_a_script(program, environment):
        program.write_text(f'#!/bin/sh\necho no words >&2\necho > "$0.log"\nexit {code}')
        program.chmod(0o755)
        try_program(program, environment)

    monkeypatch.setattr(build, "try_program", try_a_script)
    result, errors = build_it()
    assert (result, "no words" in errors, Path("dist").exists()) == (code, code, not code)
    assert not list(Path().rglob("*.log"))


def test_without_pyinstaller_it_gives_the_command(build_it, monkeypatch):
    monkeypatch.setattr(build, "find_spec", lambda name: None)
    assert "pip install" in build_it()[1]


def test_a_flag_that_would_do_nothing_is_refused(build_it):
    assert "--backend does not go with --build" in build_it("scene.yaml", "--backend", "CPU")[1]
