from pathlib import Path

import pytest
from PIL import Image

from engine import Color, FilterMode, GameObject, Quaternion, Rect, Vector2, Vector3


def the_probe():
    return GameObject.Find("Thing").GetComponent("Probe")


@pytest.mark.parametrize(
    ("hint", "written", "expected"),
    [
        ("float", "1e-3", 0.001),
        ("float", "2", 2.0),
        ("int", "010", 10),
        ("int", "1e3", 1000),
        ("str", "no", "no"),
        ("str", "007", "007"),
        ("str", "1.10", "1.10"),
        ("str", "'#fff is white'", "#fff is white"),
        ("bool", "Off", False),
        ("FilterMode", "bilinear", FilterMode.Bilinear),
        ("typing.Literal['near', 'far']", "FAR", "far"),
        ("Vector3", "[1, 2, 3e1]", Vector3(1, 2, 30)),
        ("Vector3", "{z: 3, x: 1, y: 2}", Vector3(1, 2, 3)),
        ("Vector2", "[1, 2]", Vector2(1, 2)),
        ("Rect", "[1, 2, 3, 4]", Rect(1, 2, 3, 4)),
        ("Rect", "{width: 3, height: 4, x: 1, y: 2}", Rect(1, 2, 3, 4)),
        ("Quaternion", "[0, 90, 0]", Quaternion.Euler(0, 90, 0)),
        ("Color", "'#FF000033'", Color(1, 0, 0, 0.2)),
        ("Color", "blue", Color.blue),
        ("Color", "[0, 0.5, 1]", Color(0, 0.5, 1)),
        ("list[str]", "[yes, 1]", ["yes", "1"]),
        ("list[int]", "", []),
        ("tuple[int, str]", "[1, 2]", (1, "2")),
        ("tuple[float, ...]", "[1, 2]", (1.0, 2.0)),
        ("dict[str, float]", "{<<: {a: 1, b: 2}, b: 3}", {"a": 1.0, "b": 3.0}),
        ("float | None", "null", None),
        ("'typing.Optional[int]'", "4", 4),
        ("int | str", "many", "many"),
        ("pathlib.Path", r"out\a b.txt", Path("out/a b.txt")),
    ],
)
def test_the_annotation_decides_how_a_value_is_read(probe, play, hint, written, expected):
    play(probe(f"value: {hint}", f"{{value: {written} }}"))
    assert the_probe().value == expected
    assert type(the_probe().value) is type(expected)


def test_an_enum_alias_is_a_choice(probe, play):
    play(probe("Kind = __import__('enum').Enum('Kind', {'New': 1, 'Old': 1})\nkind: Kind", "{kind: old}"))
    assert the_probe().kind.name == "New"


def test_fields_name_objects_and_components_further_down(probe, play):
    probe("target: GameObject\nlight: Light\nplaces: list[Transform]")
    play("""
        objects:
          - {name: Thing, components: [Probe: {target: no, light: no/007, places: [007, Thing]}]}
          - {name: no, children: [{name: 007, components: [Light]}]}
    """)
    assert the_probe().target is GameObject.Find("no")
    assert the_probe().light is GameObject.Find("007").GetComponent("Light")
    assert [place.name for place in the_probe().places] == ["007", "Thing"]


def test_an_asset_is_loaded_once_from_beside_the_scene(probe, write, play):
    probe("pictures: list[Texture2D]")
    Image.new("RGB", (3, 2)).save("a picture.png")
    scene = "scripts: [..]\nobjects: [{name: Thing, components: [Probe: {pictures: [&p ../a picture.png, *p]}]}]"
    play(write("deeper/scene.yaml", scene))
    first, second = the_probe().pictures
    assert first is second
    assert (first.width, first.height) == (3, 2)


def test_instances_share_only_class_variables(probe, play):
    play(probe("own: list[int] = [1]\n_mine: dict = {}\nshared: typing.ClassVar[list] = []", beside="Probe"))
    first, second = GameObject.Find("Thing").GetComponents("Probe")
    first.own.append(2)
    assert second.own == [1]
    assert first._mine is not second._mine
    assert first.shared is second.shared


def test_what_a_scene_cannot_give_is_not_required(probe, play):
    play(probe("target: RenderTexture\n_count: int\nsize: int\ndef __init__(self): self.size = len(self.name)"))
    assert the_probe().size == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(probe, play, encoding):
    scene = probe("label: str", "{label: 山水 é}")
    scene.write_bytes(scene.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    play(scene)
    assert the_probe().label == "山水 é"


def test_a_private_annotation_is_never_evaluated(probe, play):
    play(probe("_worker: 'OnlyForTypeCheckers'\nColor: 'Color' = Color.red", "{Color: blue}"))
    assert the_probe().Color == Color.blue


def test_textures_and_meshes_are_named_in_several_ways(probe, write, play):
    Image.new("RGB", (3, 2)).save("sky.png")
    write("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    body = "shown: list[Texture]\ntarget: RenderTexture\nshapes: list[PrimitiveType | Mesh]"
    shown = "[{name: map}, sky.png, {path: sky.png}, webcam, {webcam: 0}, {webcam: 1, mirror: true}]"
    fields = f"{{shown: {shown}, target: {{width: 8, height: 4, name: map}}, shapes: [cube, flat.obj]}}"
    play(probe(body, fields), frames=0)
    found = GameObject.Find("Thing").GetComponent("Probe")
    target, picture, same_picture, webcam, same_webcam, other_webcam = found.shown
    assert (target, target.width, picture, picture.width) == (found.target, 8, same_picture, 3)
    assert webcam is same_webcam is not other_webcam
    assert [type(each).__name__ for each in (webcam, *found.shapes)] == ["WebCamTexture", "PrimitiveType", "Mesh"]
