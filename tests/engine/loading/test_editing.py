"""Edits that are saved into a scene's file, and saved files that are applied to a running scene."""

import random
import re
import wave
from pathlib import Path

import pytest
import yaml

from engine import Color, GameObject, Light, SceneManager, Vector3
from engine.app.player import Player, Settings
from engine.base.errors import UserError
from engine.loading.document import read_document
from engine.loading.editing.fields import Field
from engine.loading.editing.rewriting import rewritten
from engine.loading.editing.trees import scalar, tree_of, unquoted
from engine.loading.editing.tuning import Tuning
from engine.loading.importing import forget_scripts
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import LoadSceneMode
from engine.objects.attachment import lifecycle_of

SCRIPT = """
    from engine import *

    class Probe(MonoBehaviour):
        speed: float = 1
        count: int = 1
        words: list[str] = []
        friend: GameObject | None = None
        starts = validations = 0

        def Start(self):
            self.starts += self.count

        def Update(self):
            self.seen = self.speed

        def OnValidate(self):
            self.validations += 1
"""
BOAT = "name: Boat\nposition: [1, 2, 3]\ncomponents: [Light, Light]\nchildren: [{name: Sail, components: [Light]}]"


class Game:
    def __init__(self, player):
        self.player, self.said = player, []
        self.tuning = Tuning(self.said.append)
        self.tuning.keep_up()

    def field(self, path):
        name, _, field = path.rpartition(".")
        name, _, kind = name.partition(":")
        owner = next(each for each in self.player.world.objects() if each.name == name)
        return Field(lifecycle_of(owner.GetComponents(kind)[-1] if kind else owner.transform), field)

    def edit(self, path, value, part=None):
        self.tuning.edit(self.field(path), value, part)

    def save(self):
        self.tuning.save()
        return Path("scene.yaml").read_bytes().decode()

    def take(self, text):
        Path("scene.yaml").write_text(text)
        return self.tuning.take_saved([Path("scene.yaml").absolute()])

    def step(self, frames=1):
        for _ in range(frames):
            self.tuning.keep_up()
            self.player.step()


@pytest.fixture
def start(write, play):
    write("probe.py", SCRIPT)
    write("boat.yaml", BOAT)

    def start(text, encoding="utf-8"):
        Path("scene.yaml").write_bytes(text.encode(encoding))
        return Game(play(Path("scene.yaml")))

    return start


X = ["5", "0", "0"]


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (
            "- name: A\n  position: [ 0,  1.50, -2e0 ] # up",
            ("A.position", X, 0),
            "- name: A\n  position: [ 5,  1.50, -2e0 ] # up",
        ),
        (
            "- {name: A, position: {z: 3, x: 1, y: 2}}",
            ("A.position", X, 0),
            "- {name: A, position: {z: 3, x: 5, y: 2}}",
        ),
        (
            "- name: A # a\n  children:\n  - name: B",
            ("A.position", X, 0),
            "- name: A # a\n  position: [5, 0, 0]\n  children:\n  - name: B",
        ),
        ("  [name: A]", ("A.active", "false"), "  [{name: A, active: false}]"),
        ("- name: A\n  tag:\n  layer: 1", ("A.tag", "x"), "- name: A\n  tag: x\n  layer: 1"),
        ("- name: A\n  tag: 'a'", ("A.tag", '"it\'s"'), "- name: A\n  tag: 'it''s'"),
        ("- name: A\n  tag: | # why\n    a\n\n  layer: 1", ("A.tag", "x"), "- name: A\n  tag: x # why\n\n  layer: 1"),
        ("- name: A\n  components: [Light]", ("A:Light.range", "2"), "- name: A\n  components: [Light: {range: 2}]"),
        (
            "- name: A\n  components:\n  - Light: # sun",
            ("A:Light.range", "2"),
            "- name: A\n  components:\n  - Light: {range: 2} # sun",
        ),
        (
            "- name: A\n  components:\n  - Probe:\n      words:\n      - a # 1\n      - b # 2\n      - c # 3",
            ("A:Probe.words", ["a", "c"]),
            "- name: A\n  components:\n  - Probe:\n      words:\n      - a # 1\n      - c # 3",
        ),
        (
            "- name: A\n  components:\n  - Probe:\n      words:\n      - a # 1\n      # Why.\n      - b # 2",
            ("A:Probe.words", ["b"]),
            "- name: A\n  components:\n  - Probe:\n      words:\n      # Why.\n      - b # 2",
        ),
        (
            "- name: A\n  components:\n  - Probe:\n      words:\n      - a # 1",
            ("A:Probe.words", ["b", "a"]),
            "- name: A\n  components:\n  - Probe:\n      words:\n      - b\n      - a # 1",
        ),
        (
            "- name: A\n  components:\n  - Light:\n      color:\n      - 1 # r\n      - 0 # g\n      - 0 # b",
            ("A:Light.color", "blue"),
            "- name: A\n  components:\n  - Light:\n      color:\n       # r\n       # g\n        blue # b",
        ),
        ("- {name: A, tag: &t a}\n- {name: B, tag: *t}", ("B.tag", "x"), "- {name: A, tag: &t a}\n- {name: B, tag: x}"),
        ("- {name: A, tag: &t a}\n- {name: B, tag: *t}", ("A.tag", "x"), "- {name: A, tag: &t x}\n- {name: B, tag: a}"),
        (
            "- &a {name: A, tag: a}\n- {<<: *a, name: B}",
            ("B.tag", "x"),
            "- &a {name: A, tag: a}\n- {<<: *a, name: B, tag: x}",
        ),
        (
            "- &a {name: A, tag: a}\n- {<<: *a, name: B}",
            ("A.tag", "x"),
            "- &a {name: A, tag: x}\n- {<<: *a, name: B, tag: a}",
        ),
        ("- prefab: boat.yaml", ("Boat.position", X, 0), "- prefab: boat.yaml\n  position: [5, 2, 3]"),
        (
            "- prefab: boat.yaml",
            ("Boat:Light.range", "2"),
            "- prefab: boat.yaml\n  components: [Light, Light: {range: 2}]",
        ),
        (
            "- prefab: boat.yaml",
            ("Sail:Light.range", "2"),
            "- prefab: boat.yaml\n  children: [{name: Sail, components: [Light: {range: 2}]}]",
        ),
    ],
)
def test_saving_changes_only_the_values_own_characters(start, before, edit, after):
    game = start(f"# Mine.\nobjects:\n{before}\n# End.\n")
    game.edit(*edit)
    assert game.save() == f"# Mine.\nobjects:\n{after}\n# End.\n"
    assert (game.tuning.unsaved, Path("boat.yaml").read_text()) == ([], BOAT)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_break", ["\r\n", "\r"])
def test_the_encoding_the_mark_and_the_line_breaks_stay(start, encoding, line_break):
    game = start("\ufeffobjects:\n- name: \u00c5\U0001f600 # a\n".replace("\n", line_break), encoding)
    game.edit("\u00c5\U0001f600.layer", "4")
    game.tuning.save()
    expected = "\ufeffobjects:\n- name: \u00c5\U0001f600 # a\n  layer: 4\n".replace("\n", line_break)
    assert Path("scene.yaml").read_bytes() == expected.encode(encoding)


WORDS = [
    "a",
    "1.50",
    "no",
    "null",
    "",
    "a: b",
    "#c",
    "it's",
    'say "\\U00000041"',
    "two\nlines",
    "\u2028\u00e9",
    "-",
    "- x",
    "a,b",
]


def random_data(chance, depth, shared):
    if shared and chance.random() < 0.2:
        return chance.choice(shared)  # PyYAML writes it as an alias.
    if not depth or chance.random() < 0.3:
        return chance.choice(WORDS)
    parts = [random_data(chance, depth - 1, shared) for _ in range(chance.randrange(4))]
    shared.append(made := parts if chance.random() < 0.5 else dict(zip("pqrs", parts, strict=False)))
    return made


def changed(chance, tree):
    if isinstance(tree, str) or chance.random() < 0.1:
        return chance.choice([scalar(chance.choice(WORDS)), ["1", "2"], {"k": "v"}])
    if isinstance(tree, dict):
        return tree | {(key := chance.choice([*tree, "new"])): changed(chance, tree.get(key, "x"))}
    at, gone = chance.randrange(len(tree) + 1), chance.randrange(2)
    return [*tree[:at], *[changed(chance, [*tree, "x"][at])] * chance.randrange(2), *tree[at + gone :]]


def test_any_change_to_any_style_of_yaml_gives_what_was_wanted():
    assert [unquoted(scalar(word)) for word in WORDS] == WORDS
    refused = 0
    for seed in range(250):
        chance, shared = random.Random(seed), []
        data = {key: random_data(chance, 3, shared) for key in "ab"}
        style = {
            "default_flow_style": chance.choice([True, False, None]),
            "default_style": chance.choice([None, "'", '"']),
        }
        text = "# top\n" + yaml.safe_dump(data, indent=chance.choice([2, 4]), width=chance.choice([20, 80]), **style)
        root = read_document(Path("x"), text=text + "# end\n")
        wanted = tree_of(root) | {"a": changed(chance, tree_of(root)["a"])}
        try:
            for _ in range(5):
                if again := rewritten(root, wanted):
                    root = read_document(Path("x"), text=again)
                    assert again.startswith("# top\n") and again.endswith("\n# end\n"), seed
        except UserError as error:  # The change removes an anchor that is in use, and saving refuses that.
            assert "has no &" in str(error), seed
            refused += 1
        else:
            assert tree_of(root) == wanted, seed
    assert refused < 10


SCENE = (
    "objects:\n- name: A\n  position: [0, 1, 0]\n  components: [Probe: {speed: 2}]\n- {name: B, components: [Light]}\n"
)


def test_only_what_the_user_edited_is_saved_and_the_game_stays_where_it_is(start):
    game = start(SCENE)
    transform = GameObject.Find("A").transform
    transform.position = (0, 7, 0)
    game.edit("A.position", ["5", "7", "0"], 0)
    assert game.save() == SCENE.replace("[0, 1, 0]", "[5, 1, 0]")
    assert transform.position == Vector3(5, 7, 0)


def test_a_change_to_the_file_meanwhile_is_merged_and_applied(start):
    game = start(SCENE)
    game.edit("A.position", X, 0)
    Path("scene.yaml").write_text(
        theirs := "# New.\n" + SCENE.replace("1, 0]", "1, 9]").replace("2}", "3}"), newline=""
    )
    assert game.save() == theirs.replace("[0,", "[5,")
    assert (game.field("A.position").get(), game.field("A:Probe.speed").get()) == (Vector3(5, 1, 9), 3)


@pytest.mark.parametrize("is_taken_first", [False, True])
def test_a_collision_loses_neither_value(start, is_taken_first):
    game = start(SCENE)
    game.edit("A:Probe.speed", "4")
    game.edit("B.tag", "x")
    Path("scene.yaml").write_text(theirs := SCENE.replace("2}", "3}"))
    assert not is_taken_first or game.take(theirs)
    assert "speed: 3" in game.save() and "tag: x" in game.save()
    assert game.tuning.unsaved == ["A/Probe.speed = 4"]
    assert "A/Probe.speed = 4, as the file has changed it to 3" in game.said[-1]
    game.edit("A:Probe.speed", "4")
    assert "speed: 4" in game.save()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.chmod(0o444), "write-protected"),
        (lambda path: path.write_text("objects: ["), "scene.yaml:1"),
        (lambda path: path.write_bytes(b"# \xe9"), "scene.yaml:1"),
        (lambda path: path.write_text(SCENE + "- name: A\n"), "Not saved: A/Probe.speed = 4"),
    ],
)
def test_a_file_that_cannot_take_the_edits_stays_as_it_is(start, harm, message):
    game = start(SCENE)
    game.edit("A:Probe.speed", "4")
    harm(path := Path("scene.yaml"))
    before = path.read_bytes()
    game.tuning.save()
    assert (path.read_bytes(), game.tuning.unsaved) == (before, ["A/Probe.speed = 4"])
    assert message in game.said[-1]


def test_edits_that_are_not_saved_outlast_a_restart_until_they_are_reverted(start, play):
    game = start(SCENE)
    game.edit("A:Probe.count", "5")
    game.player.Dispose()
    game.tuning.forget_run()
    game.player = play(Path("scene.yaml"), frames=0)
    game.step()
    assert game.field("A:Probe.starts").get() == 5
    game.tuning.revert()
    assert (game.field("A:Probe.count").get(), game.tuning.unsaved) == (1, [])


def test_an_edit_of_a_field_that_a_script_has_lost_is_not_saved(start, write, play):
    game = start(SCENE)
    game.edit("A:Probe.words", ["a"])
    game.player.Dispose()
    game.tuning.forget_run()
    write("probe.py", SCRIPT.replace("words", "letters"))
    forget_scripts()
    game.player = play(Path("scene.yaml"), frames=0)
    game.step()
    assert "A/Probe.words = [a] no longer suits" in game.said[-1]
    assert game.save() == SCENE


def test_a_value_from_the_command_line_stays_out_of_the_file(write):
    write("probe.py", SCRIPT)
    with Player(SceneFile(write("scene.yaml", SCENE), ["A.position=[7, 8, 9]", "A.name=C"]), Settings()) as player:
        (game := Game(player)).edit("C.position", ["5", "8", "9"], 0)
        assert "[5, 1, 0]" in game.save()
        assert "--set still overrides A.position" in game.said[-1]


def test_each_object_is_saved_in_its_own_scene_and_one_from_a_script_in_none(start, write):
    game = start(SCENE)
    SceneManager.LoadScene(write("more.yaml", "objects: [{name: C}]"), LoadSceneMode.Additive)
    game.step(2)
    GameObject("D")
    game.edit("C.tag", "x")
    game.edit("D.tag", "x")
    assert (game.save(), Path("more.yaml").read_text()) == (SCENE, "objects: [{name: C, tag: x}]")
    assert game.tuning.origin(game.field("D.tag")) is None


def test_a_bad_value_is_explained_and_changes_nothing(start):
    game = start(SCENE.replace("[Light]", "[Camera: {enabled: false}]"))
    for path, value, message in [
        ("A:Probe.count", "1.5", "count: expected a whole number"),
        ("B:Camera.fieldOfView", "200", "from 0.01 to 179"),
        ("B:Camera.nearClipPlane", "2000", "nearClipPlane < farClipPlane"),
    ]:
        before = game.field(path).get()
        with pytest.raises(UserError, match=message):
            game.edit(path, value)
        assert (game.field(path).get(), game.tuning.unsaved) == (before, [])


def test_a_saved_file_sets_only_the_values_that_changed(start):
    game = start(SCENE)
    probe = GameObject.Find("A").GetComponent("Probe")
    probe.transform.position, probe.count = (0, 7, 0), 8
    new = SCENE.replace("speed: 2", "friend: B").replace("[Light]", "[Light: {color: red}]").replace(" 1,", " 1.0,")
    assert game.take(new)
    assert (probe.speed, probe.friend, probe.count, probe.validations) == (1, GameObject.Find("B"), 8, 1)
    assert (probe.transform.position.y, probe.friend.GetComponent(Light).color) == (7, Color.red)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: B", "name: C"),
        ("[Light]", "[Light, Light]"),
        ("[Light]", "[Light: {range: far}]"),
        ("[Light]", "[Light: {rnage: 2}]"),
        ("objects:", "window: {width: 9}\nobjects:"),
        ("objects:", "objects: ["),
    ],
)
def test_anything_else_is_left_to_a_restart_with_nothing_applied(start, old, new):
    game = start(SCENE)
    assert not game.take(SCENE.replace("2}", "3}").replace(old, new))
    assert game.field("A:Probe.speed").get() == 2


EARLY = """
    from engine import *

    class Level(MonoBehaviour):
        rows: int = 1

    class Base(MonoBehaviour):
        def Start(self):
            self.cells = [self.size for _ in range(self.GetComponent(Level).rows)]

    class Early(Base):
        width: int = 1
        jump: float = 1
        radius: float = 1

        @property
        def size(self):
            return self.width

        def Start(self):
            super().Start()
            self.home, self.jump = self.transform.localPosition, 2
            self.OnValidate()

        def OnValidate(self):
            self.girth = 6 * self.radius

        def Update(self):
            self.seen = self.width, Input.GetKeyDown("space") and self.jump
"""


@pytest.mark.parametrize(
    ("name", "is_early"), [("width", True), ("rows", True), ("position", True), ("jump", False), ("radius", False)]
)
def test_a_value_that_a_script_reads_at_its_start_is_pointed_out(start, write, name, is_early):
    write("early.py", EARLY)
    text = "objects: [{position: [1, 0, 0], components: [Level: {rows: 1}, Early: {width: 1, jump: 1, radius: 1}]}]"
    game = start(text)
    assert game.take(re.sub(rf"({name}: \[?)1", r"\g<1>3", text))
    advice = f"At the start, Early reads {name}. If the change does not show, press F5 to restart."
    assert game.said[-1].splitlines()[1:] == [advice] * is_early


def test_a_source_that_plays_goes_on_with_its_new_clip(start):
    for name in "ab":
        with wave.open(f"{name}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(16000))
    game = start(text := "objects: [{name: A, components: [AudioSource: {clip: a.wav}]}]")
    assert game.take(text.replace("a.wav", "b.wav"))
    source = GameObject.Find("A").GetComponent("AudioSource")
    assert (source.clip.name, source.isPlaying) == ("b", True)


def test_a_body_and_its_collider_take_new_values_at_once(start):
    game = start(
        text := "objects:\n- {name: A, position: [0, 1, 0], components: [SphereCollider: {radius: 0.5}, Rigidbody]}\n"
        "- {scale: [9, 1, 9], components: [BoxCollider]}"
    )
    game.step(5)
    assert game.take(text.replace("[0, 1, 0]", "[2, 1.6, 0]").replace("0.5", "1"))
    game.step(30)
    assert tuple(game.field("A.position").get()) == pytest.approx((2, 1.5, 0), abs=0.03)
