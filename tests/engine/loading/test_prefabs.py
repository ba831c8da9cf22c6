import shutil
from pathlib import Path

import pytest
from PIL import Image

from engine import Color, GameObject, Instantiate, Light, MeshRenderer, Prefab, Texture2D, Vector3
from engine.base import watched
from engine.base.errors import UserError
from engine.loading.scene_file import SceneFile

CREW = """
from engine import GameObject, MonoBehaviour, Prefab, Texture2D
import rules
class Crew(MonoBehaviour):
    size: int = 1
    motto: str = ""
    tends: GameObject | None = None
    flag: Texture2D | None = None
    spawns: Prefab | None = None
"""

BOAT = """
name: Boat
position: [1, 0, 0]
scale: [2, 2, 2]
components:
  - Crew: {size: 3, tends: Sail, flag: flag.png, spawns: boat.yaml}
children:
  - name: Sail
    components: [MeshRenderer: {color: red, mesh: Quad}]
"""


@pytest.fixture(autouse=True)
def _boat(write):
    write("parts/crew.py", CREW)
    write("parts/rules.py", "")
    write("parts/boat.yaml", BOAT)
    Image.new("RGB", (2, 2)).save("parts/flag.png")


@pytest.fixture
def build(write):
    def build(objects, *overrides):
        scene = SceneFile(write("scene.yaml", f"objects:\n{objects}"), overrides)
        scene.build()
        return scene

    return build


def crew(path):
    return GameObject.Find(path).GetComponent("Crew")


def test_a_scene_overrides_and_adds(build):
    build("""
  - prefab: parts/boat.yaml
  - prefab: parts/boat.yaml
    name: Flagship
    position: [5, 0, 0]
    components: [Crew: {size: 9}, Light]
    children:
      - {name: Sail, components: [MeshRenderer: {color: blue}]}
      - {name: Lamp, tag: Bright}
    """)
    plain, changed = crew("Boat"), crew("Flagship")
    assert (plain.size, changed.size, changed.flag) == (3, 9, plain.flag)
    assert (changed.transform.position.x, changed.transform.localScale.x) == (5, 2)
    assert [each.tends.transform.parent for each in (plain, changed)] == [plain.transform, changed.transform]
    sails = [each.tends.GetComponent(MeshRenderer) for each in (plain, changed)]
    assert [(sail.color, sail.mesh.name) for sail in sails] == [(Color.red, "Quad"), (Color.blue, "Quad")]
    assert [each.tag for each in changed.transform] == ["Untagged", "Bright"]
    assert changed.GetComponent(Light)
    assert not plain.GetComponent(Light)


def test_prefabs_nest_and_paths_follow_their_file(write, build):
    Image.new("RGB", (4, 4)).save("own.png")
    write("sets/fleet.yaml", "children: [{prefab: ../parts/boat.yaml, name: A}, {prefab: ../parts/boat.yaml, name: B}]")
    write("sets/armada.yaml", "prefab: fleet.yaml\nchildren: [{name: A, components: [Crew: {size: 4, tends: Sea}]}]")
    build("- {prefab: sets/armada.yaml, children: [{name: B, components: [Crew: {flag: own.png}]}]}\n- name: Sea")
    a, b = crew("armada/A"), crew("armada/B")
    assert (a.size, a.flag.width, a.tends.name, b.size, b.flag.width) == (4, 2, "Sea", 3, 4)


def test_a_second_mention_adds_a_component_of_the_prefabs_class(build):
    build("- {prefab: parts/boat.yaml, components: [Crew, Crew: {size: 8}]}")
    assert [each.size for each in GameObject.Find("Boat").GetComponents("Crew")] == [3, 8]


def test_instantiating_touches_no_file(play):
    player = play("objects: [prefab: parts/boat.yaml]", frames=0)
    first, loaded = crew("Boat"), Prefab.Load("parts/boat.yaml")
    shutil.rmtree("parts")
    second = Instantiate(first.spawns, Vector3.up).GetComponent("Crew")
    Instantiate(second.spawns)
    assert Instantiate(loaded).transform.position.x == 1
    assert (second.name, second.transform.position, second.flag) == ("Boat(Clone)", Vector3.up, first.flag)
    assert second.tends.transform.parent is second.transform
    assert len(player.world.roots) == 4


@pytest.mark.parametrize(
    ("text", "start", "part"),
    [
        ("name: A\ncomponents: [Crew: {size: many}]", "parts/bad.yaml:2: ", "'many'"),
        ("name: A\ncomponents: [Crew: {sise: 1}]", "parts/bad.yaml:2: ", "used at scene.yaml:2"),
        ("name: A\n\nchildren: [prefab: bad.yaml]", "parts/bad.yaml:3: ", "bad.yaml > bad.yaml"),
        ("prefab: boot.yaml", "parts/bad.yaml:1: ", "Did you mean 'boat.yaml'"),
        ("prefab: flag.png", "parts/bad.yaml:1: ", ".yaml file"),
        ("objects: []", "parts/bad.yaml:1: ", "this is a scene"),
        ("", "parts/bad.yaml:1: ", "prefab is empty"),
        ("components: [Crew: {tends: boat.yaml}]", "parts/bad.yaml:1: ", "annotate the field as Prefab"),
    ],
)
@pytest.mark.parametrize(
    "use", ["prefab: parts/bad.yaml", "{prefab: parts/boat.yaml, components: [Crew: {spawns: parts/bad.yaml}]}"]
)
def test_a_mistake_names_its_own_file(write, build, use, text, start, part):
    write("parts/bad.yaml", text)
    with pytest.raises(UserError) as refusal:
        build(f"- {use}")
    assert str(refusal.value).replace("\\", "/").startswith(start)
    assert part in str(refusal.value)


def test_a_build_lists_its_assets_and_notes_its_files(build):
    scene = build("- prefab: parts/boat.yaml")
    assert [type(each) for each in scene.assets] == [Texture2D]
    noted = {path.name for path in watched.stamps if path.is_relative_to(Path.cwd())}
    assert noted == {"scene.yaml", "boat.yaml", "crew.py", "rules.py", "flag.png"}


ODD = "- {prefab: parts/boat.yaml, name: v1.2 a/b}\n- {name: Twins, components: [Light, Light]}"


def test_overrides(build):
    Image.new("RGB", (5, 5)).save("here.png")
    build(
        ODD,
        "v1.2 a/b/Crew.motto=No. #1 a.b=c",
        "v1.2 a/b/Crew.flag=here.png",
        "v1.2 a/b/Crew.spawns=",
        "v1.2 a/b.position=[0, 7, 0]",
        "v1.2 a/b/Sail/MeshRenderer.color=#00ff00",
        "Sail/Transform.scale={x: 3, y: 3, z: 3}",
        "Sail.active=false",
        "Twins/Light[1].intensity = 5",
    )
    found = crew("v1.2 a/b")
    assert (found.motto, found.flag.width, found.spawns, found.transform.position.y) == ("No. #1 a.b=c", 5, None, 7)
    sail = found.tends
    assert (sail.GetComponent(MeshRenderer).color, sail.transform.localScale.x) == (Color.green, 3)
    assert not sail.activeSelf
    assert [each.intensity for each in GameObject.Find("Twins").GetComponents(Light)] == [1, 5]


@pytest.mark.parametrize(
    ("override", "part"),
    [
        ("Sail", "Object/Component.field=value"),
        ("Sale/MeshRenderer.color=red", "Did you mean 'Sail'"),
        ("Sail/MeshRender.color=red", "Did you mean 'MeshRenderer'"),
        ("Sail/MeshRenderer.colour=red", "Did you mean 'color'"),
        ("Sail/MeshRenderer.color=[#f00, 1]", "'#f00'"),
        ("Sail/MeshRenderer.color=[1, 0", "not YAML"),
        ("Sail.postion=[0, 0, 0]", "Did you mean 'position'"),
        ("Sail.unlit=true", "Sail/MeshRenderer.unlit"),
        ("Twins/Light.intensity=1", "Light[0] or Light[1]"),
    ],
)
def test_a_mistaken_override_is_quoted(build, override, part):
    with pytest.raises(UserError) as refusal:
        build(ODD, override)
    assert str(refusal.value).startswith(f"--set {override!r}: ")
    assert part in str(refusal.value)


@pytest.mark.parametrize("name", ["Sial", "sail", "Sails", "'Sail '"])
def test_a_misspelt_child_gets_a_warning(build, name):
    with pytest.warns(RuntimeWarning, match="adds one. Did you mean 'Sail'") as caught:
        build(f"- prefab: parts/boat.yaml\n  children: [name: {name}]")
    assert [(each.filename, each.lineno) for each in caught] == [("scene.yaml", 3)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("children", ["name: Sail 2", "name: Flag", "name: Rail, name: Sail", "name: Sail, name: Sail"])
def test_a_child_that_is_meant_to_be_new_gets_none(build, children):
    build(f"- {{prefab: parts/boat.yaml, children: [{children}]}}")
    assert GameObject.Find("Boat").transform.childCount == 2
