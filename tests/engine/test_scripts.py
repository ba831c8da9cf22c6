import sys

import pytest

from engine import GameObject

SCENE = "objects: [{name: Thing, components: [Spin]}]"


def spin(origin):
    return f"from engine import MonoBehaviour\nclass Spin(MonoBehaviour):\n    origin = {origin!r}\n"


def the_spin():
    return GameObject.Find("Thing").GetComponent("Spin")


PLACES = ["extra/a.py", "scenes/a.py", "scenes/behaviours/a.py", "behaviours/a.py"]


@pytest.mark.parametrize("first", range(len(PLACES)))
def test_the_nearest_class_wins(write, play, first):
    write("extra/empty.py", "")
    for place in PLACES[first:]:
        write(place, spin(place))
    play(write("scenes/scene.yaml", f"scripts: [../extra]\n{SCENE}"))
    assert the_spin().origin == PLACES[first]


def test_only_the_file_that_is_needed_runs_and_only_once(write, play, capsys):
    write("needed.py", spin("") + "print('loaded')")
    write("unrelated.py", "raise SystemExit('must not run')")
    write("broken.py", "def (")
    play("objects: [{components: [Spin, Spin]}, {components: [Spin]}]")
    assert capsys.readouterr().out == "loaded\n"


@pytest.mark.parametrize(
    "statement",
    [
        "from helper import ORIGIN",
        "from .helper import ORIGIN",
        "from behaviours.helper import ORIGIN",
        "import helper; ORIGIN = helper.ORIGIN",
        "from behaviours import helper; ORIGIN = helper.ORIGIN",
        "import behaviours.helper; ORIGIN = behaviours.helper.ORIGIN",
    ],
)
def test_each_project_imports_its_own_siblings(write, play, statement):
    for project in ("one", "two"):
        write(f"{project}/behaviours/helper.py", f"ORIGIN = {project!r}")
        write(f"{project}/behaviours/spin.py", f"{statement}\n{spin('')}Spin.origin = ORIGIN")
        play(write(f"{project}/scene.yaml", SCENE))
        assert the_spin().origin == project
    assert "helper" not in sys.modules


def test_a_script_extends_the_stock_one_of_the_same_name(write, play):
    write("behaviours/spin.py", "from behaviours.spin import Spin as Stock\nclass Spin(Stock):\n    origin = 'mine'")
    play(SCENE, frames=2, fps=2)
    assert the_spin().origin == "mine"
    assert the_spin().transform.eulerAngles.y == pytest.approx(45)


def test_a_folder_beside_a_script_needs_no_init_file_and_hides_no_library(write, play):
    write("my_tools/geometry.py", "ORIGIN = 'folder'")
    write("numpy/notes.py", "")
    write("spin.py", f"from numpy import pi\nfrom my_tools.geometry import ORIGIN\n{spin('')}Spin.origin = ORIGIN")
    play(SCENE)
    assert the_spin().origin == "folder"
