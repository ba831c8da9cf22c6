import pytest
import yaml
from jsonschema import Draft7Validator

from engine.cli import main
from engine.loading.scene_file import SceneFile
from engine.loading.schema import scene_schema
from engine.testing.expectations import play

SCRIPT = """
    def Awake(self):
        self.count, self.label, self.nothing, self.tint, self.key = 0, "007", None, Color(1, 0, 0), KeyCode.A
        self.scores, self.table, self.friend = numpy.float32([0.1, 2]), {"a": [True]}, GameObject.Find("Eye")
    def Update(self):
        self.count += 1
        self.typed, self.wheel = Input.inputString, Input.mouseScrollDelta.y
        if Input.GetKeyDown("space"): Debug.Log("down")
        if Input.GetKeyUp("space"): Debug.Log("up")
        if Input.GetMouseButtonDown(0): self.at = Input.mousePosition; Destroy(GameObject.Find("Lash"))
"""
EYE = """\
  - {name: Eye, position: [1, 0, 0], components: [Camera: {backgroundColor: "#203040"}],
     children: [{name: Lash, position: [0, 2, 0], rotation: [0, -90, 0]}]}
"""
HOLDING = [
    "2: {press: space}, 3: {release: [Space], log: [down, up]}",
    "3: {fields: {Thing/Probe.count: 3}}, 1: {fields: {Thing/Probe.count: {value: 1.4, tolerance: 0.5}}}",
    "1: {fields: {Thing/Probe.label: 007, Thing/Probe.nothing: null, Thing/Probe.tint: red, Thing/Probe.key: A}}",
    "1: {fields: {Thing/Probe.scores: [0.1, 2], Thing/Probe.table: {a: [yes]}, Thing/Probe.friend: Eye}}",
    "1: {fields: {Eye/Lash.position: [0, 2, 0], Lash/Transform.position: [1, 2, 0], Lash.rotation: [0, 270, 0]}}",
    "1: {exists: [Lash]}, 2: {click: [3, 0], absent: Lash, fields: {Thing/Probe.at: [3, 29, 0], Eye.active: true}}",
    "1: {mouse: [3, 0], type: hi, scroll: -1, fields: {Thing/Probe.typed: hi, Thing/Probe.wheel: -1}}",
    "1: {pixels: [{at: [39, 29], color: '#203044', tolerance: 4}]}",
]


@pytest.fixture
def scene_with(probe):
    """The frames stand on line 9."""
    return lambda frames: probe(SCRIPT, f"{EYE}tests:\n  it:\n    frames: {{{frames}}}\n", "import numpy")


@pytest.fixture
def check(scene_with, load_scene):
    def check(frames):
        [test] = SceneFile(path := scene_with(frames)).tests()
        play(test, load_scene(path))

    return check


@pytest.mark.parametrize("frames", HOLDING)
def test_what_holds(check, frames):
    check(frames)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ("log: down", "The log has no line 'down'. It is empty."),
        ("press: space, release: space, log: [up, down]", "no line 'down' after 'up'. It ends:\n    down\n    up"),
        ("exists: Lsh", "Did you mean 'Lash'?"),
        ("absent: Lash", "still has an object 'Lash'"),
        ("fields: {Thing/Probe.count: 2.001}", "Thing/Probe.count is 2, not 2.001."),
        ("fields: {Thing/Probe.label: 7}", "is '007', not '7'"),
        ("fields: {Thing/Probe.nothing: 0}", "is None, not 0"),
        ("fields: {Thing/Probe.scores: [0.1]}", "not [0.1]"),
        ("fields: {Thing/Probe.table: {a: [no]}}", "not {a: [no]}"),
        ("fields: {Thing/Probe.friend: Lash}", "not Lash"),
        ("fields: {Lash.rotation: [0, 90, 0]}", "not [0, 90, 0]"),
        ("fields: {Eye.position: [1, 0, 0.1]}", "not [1, 0, 0.1]"),
        ("fields: {Thing/Probe.count: many}", "expected a number, not 'many'"),
        ("fields: {Thing/Probe.cuont: 1}", "Did you mean 'count'?"),
        ("fields: {Thing/Prob.count: 1}", "Did you mean 'Probe'?"),
        ("fields: {Thing.wheel: 1}", "write Thing/Component.wheel"),
        ("pixels: [{at: [0, 0], color: red}]", "is #203040, not #ff0000"),
        ("pixels: [{at: [-1, 0], color: red}]", "outside the picture, which is 40x30"),
        ("looksLike: none.png", "There is no golden picture"),
    ],
)
def test_what_does_not_hold_has_its_file_and_line(check, frame, message):
    with pytest.raises(AssertionError, match=r"scene\.yaml:9: frame 2: ") as failure:
        check(f"2: {{{frame}}}")
    assert message in str(failure.value)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ("0: {log: a}", "a number of 1 or more"),
        ("1: {lgo: a}", "Did you mean 'log'?"),
        ("1: {log: }", "`log` is empty"),
        ("1: {log: []}", "`log` is empty"),
        ("1: {fields: {}}", "`fields` is empty"),
        ("1: {press: spcae}", "Did you mean 'space'?"),
        ("1: {fields: {count: 1}}", "Object/Component.field"),
        ("1: {fields: {A.b: {tolerance: 1}}}", "needs `value`"),
        ("1: {pixels: [{at: [0, 0]}]}", "needs `color`"),
        ("1: {looksLike: a.jpg}", "a .png file"),
        ("1: {looksLike: {path: a.png, outliers: 5}}", "from 0 to 1"),
    ],
)
def test_check_finds_the_mistake_that_playing_ignores(scene_with, capsys, frames, message):
    path = str(scene_with(frames))
    assert main([path, "--headless", "--frames", "1"]) == 0
    assert main([path, "--check"]) == 1
    errors = capsys.readouterr().err
    assert errors.startswith(f"{path}:9: ")
    assert message in errors


def test_the_schema_describes_them():
    validator = Draft7Validator(scene_schema(None))

    def fits(frames):
        return validator.is_valid(yaml.safe_load(f"{{objects: [], tests: {{it: {{frames: {{{frames}}}}}}}}}"))

    assert all(map(fits, HOLDING))
    assert not any(map(fits, ["1: {lgo: a}", "1: {pixels: [{at: [0, 0]}]}", "1: {looksLike: {path: a, outliers: 5}}"]))
