"""Scenes, prefabs and scripts as people save and type them."""

import json
from pathlib import Path
from unicodedata import normalize

import pytest
import yaml

from engine import Color, GameObject, Light, LightType, Prefab, SceneManager, Vector3
from engine.loading.document import SceneError
from engine.loading.scene_file import SceneFile
from engine.objects.world import World

SCRIPT = """
from enum import Enum
from pathlib import Path
from engine import *
Saison = Enum("Saison", "Été Hiver")
class Café(MonoBehaviour):
    größe: float = 1.0
    µ: int = 0
    गति: int = 0
    saison: Saison = Saison.Hiver
    text: str = "none"
    numbers: list[float] = [1.0]
    table: dict[str, float] = {}
    target: GameObject | None = None
    file: Path | None = None
"""
SCENE = """
objects:
  - name: 山水 🐟
    components:
      - Café: {größe: 1e-3, µ: 2, saison: ÉTÉ, target: Crème/Øre é, file: 'mes données\\bébé.yaml'}
  - prefab: mes données\\bébé.yaml
"""
PREFAB = "name: Crème\ntag: Délice\nchildren:\n  - name: Øre é\n"
SAVERS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "decomposed": lambda text: normalize("NFD", text).encode(),
}


@pytest.fixture(autouse=True)
def _files(write):
    write("cafe script.py", SCRIPT)
    write("mes données/bébé.yaml", PREFAB)


def build(text, *overrides):
    Path("scene.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    SceneFile(Path("scene.yaml"), overrides).build()
    return next(World.current().objects(), None)


def cafe(fields, *overrides):
    return build(f"objects:\n  - name: A\n    components:\n      - Café: {fields}\n", *overrides).GetComponent("Café")


def assert_is_the_scene():
    found = GameObject.Find("山水 🐟").GetComponent("Café")
    assert (found.größe, found.µ, found.saison.value, found.file.is_file()) == (0.001, 2, 1, True)
    assert (
        found.target
        is GameObject.Find("Crème/Øre é")
        is GameObject.FindWithTag("Délice").transform.Find("Øre é").gameObject
    )


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize(
    ("file", "text"),
    [("scene.yaml", SCENE), ("mes données/bébé.yaml", PREFAB), ("cafe script.py", SCRIPT)],
    ids=["scene", "prefab", "script"],
)
def test_however_a_file_is_saved(write, file, text, saver):
    scene = write("scene.yaml", SCENE)
    Path(file).write_bytes(SAVERS[saver](text))
    SceneFile(scene).build()
    assert_is_the_scene()


def test_a_scene_that_a_program_wrote_as_json():
    build(json.dumps(yaml.safe_load(SCENE)))
    assert_is_the_scene()


def test_scripts_name_files_as_scenes_do(write, play):
    write("niveaux/été.yaml", "objects: [name: Next]")
    player = play("objects: []")
    assert Prefab.Load(normalize("NFD", "mes données\\bébé.yaml")).name == "Crème"
    SceneManager.LoadScene(normalize("NFD", "niveaux\\été"))
    player.step()
    assert GameObject.Find("Next")


def test_a_script_in_a_subfolder_imports_the_class_that_the_scene_uses(write):
    write("behaviours/spin.py", "from engine import MonoBehaviour\nclass Spin(MonoBehaviour): ...")
    write("behaviours/toys/top.py", "from behaviours.spin import Spin\nclass Top(Spin): ...")
    thing = build("scripts: [behaviours/toys]\nobjects: [components: [Spin, Top]]")
    assert isinstance(thing.GetComponent("Top"), type(thing.GetComponent("Spin")))


def test_what_is_left_blank_is_left_out():
    keys = "".join(f"    {key}:\n" for key in ("prefab", "position", "rotation", "scale", "active", "children"))
    fields = "".join(f"          {field}:  # later\n" for field in ("größe", "saison", "text", "numbers", "target"))
    thing = build(
        f"version:\nwindow:\nscripts:\nobjects:\n  - name: A\n{keys}    components:\n      -\n      - Café:\n{fields}"
    )
    found = thing.GetComponent("Café")
    assert (thing.activeSelf, thing.transform.localScale) == (True, Vector3.one)
    assert (found.größe, found.saison.name, found.text, found.numbers, found.target) == (1, "Hiver", "", [], None)


def test_a_blank_override_keeps_the_prefabs_value(write):
    write("lamp.yaml", "components: [Light: {intensity: 3}]")
    assert (
        build("objects: [{prefab: lamp.yaml, components: [Light: {intensity: }]}]").GetComponent(Light).intensity == 3
    )


def test_the_first_merged_mapping_wins():
    lights = "[Light: &a {type: POINT, range: 2}, Light: &b {range: 3, color: red}, Light: {<<: [*a, *b], type: spot}]"
    last = build(f"objects: [components: {lights}]").GetComponents(Light)[-1]
    assert (last.type, last.range, last.color) == (LightType.Spot, 2, Color.red)


@pytest.mark.filterwarnings("error")
def test_numbers():
    found = cafe("{größe: \N{MINUS SIGN}2, µ: 1e30, numbers: [1,2,3, .inf]}")
    assert (found.größe, found.µ, found.numbers) == (-2, 10**30, [1, 2, 3, float("inf")])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("{größe: 1,5}", "not a comma"),
        ("{table: {a: 1,5}}", "not a comma"),
        ("{text: Hello, world}", "in quotes"),
        ("{text: {score}}", "in quotes"),
        ("{text: !hello }", "in quotes"),
        ("{text: *hello}", "in quotes"),
        ("{größe:2}", "a space after"),
        ("{größe: 1, gro\u0308ße: 2}", "given twice"),
        ("{größe: null}", "a number"),
        ("{numbers: [0,5; 1,5]}", "reads 0,5 as two numbers"),
        ("{numbers: [#f00]}", "as a comment"),
        ('{file: "new\\table.txt"}', "backslash"),
        ('{file: "models\\ink.onnx"}', "backslash"),
        ('{text: "\\ud83d"}', "half of a character"),
        ('{text: "\\UFFFFFFFF"}', "no such character"),
        ("{text: \x1b}", "U+001B"),
        ("{text:\tx}", "tab"),
        ("```", "backtick"),
        ("{text: a}\n---\nobjects: []", "second document"),
    ],
)
def test_what_is_ambiguous_is_named(fields, cause):
    with pytest.raises(SceneError, match=f"^scene.yaml:{5 if '---' in fields else 4}: ") as refusal:
        cafe(fields)
    assert cause in str(refusal.value)


def test_a_value_that_became_a_comment_is_not_blank():
    with pytest.raises(SceneError, match=r"scene.yaml:4: expected a colour"):
        build("objects:\n  - components:\n    - Light:\n        color: #ff000\n")


@pytest.mark.parametrize("written", ["position: [0,5, 1, 2]", "components: [Light: {color: [1, 0,5, 0]}]"])
def test_a_decimal_comma_in_a_vector_is_named(written):
    with pytest.raises(SceneError, match=r"scene.yaml:2: .*reads 0,5 as two numbers"):
        build(f"objects:\n  - {written}")


@pytest.mark.parametrize(
    "written",
    ["position: [0,1, 2]", "components: [Light: {color: [1, 0,1, 0]}]", "components: [Café: {numbers: [0,1, 2]}]"],
)
def test_a_decimal_comma_that_also_reads_as_two_numbers_gets_a_warning(written):
    with pytest.warns(RuntimeWarning, match="reads 0,1 as two numbers") as caught:
        build(f"objects:\n  - {written}")
    assert [(each.filename, each.lineno) for each in caught] == [("scene.yaml", 2)]


def test_a_legacy_code_page_is_named():
    with pytest.raises(SceneError, match=r"scene.yaml:2: byte 0xe9 .*code page.*UTF-8"):
        build("objects:\r\n  - name: Café".encode("cp1252"))
    Path("old.py").write_bytes("from engine import *\nclass Old(MonoBehaviour):\n    text = 'é'".encode("cp1252"))
    with pytest.raises(SceneError, match=r"(?i)old.py:3: .*utf-8"):
        build("objects: [components: [Old]]")


@pytest.mark.parametrize("text", ["!hello", "&co", "*", "> 5", "| a", "---", "@me", "%"])
def test_text_on_the_command_line_stays_text(text):
    assert cafe("", f"A/Café.text={text}").text == text


def test_any_field_can_be_set_on_the_command_line():
    found = cafe("", "A/Café.गति=3", normalize("NFD", "A/Café.größe=2"))
    assert (found.गति, found.größe) == (3, 2)
    with pytest.raises(SceneError, match="not an empty value"):
        cafe("", "A/Café.größe=")
