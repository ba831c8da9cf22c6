import sys
from itertools import count
from pathlib import Path

import pytest

from benchmarks import scene_loading
from engine import DestroyImmediate, GameObject, Instantiate, MeshRenderer, Vector3
from engine.loading import limits
from engine.loading.document import SceneError
from engine.loading.scene_file import SceneFile


def nest(depth, innermost="{name: Core}"):
    return f"{'{children: [' * (depth - 1)}{innermost}{']}' * (depth - 1)}"


def refusal(path):
    with pytest.raises(SceneError) as caught:
        SceneFile(path).build()
    return str(caught.value)


def calls_made(function, *arguments):
    calls = count()
    sys.setprofile(lambda *_: next(calls))
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return next(calls)


ALIAS_BOMB = "- &a0 {}\n" + "".join(f"- &a{n + 1} {{children: [{f'*a{n}, ' * 10}]}}\n" for n in range(12))
MERGE_CHAIN = "- &a0 {}\n" + "".join(f"- &a{n + 1} {{<<: *a{n}}}\n" for n in range(600))


@pytest.mark.parametrize(
    ("objects", "line", "cause"),
    [
        pytest.param(ALIAS_BOMB, 9, "more than 5,000,000 values", id="alias bomb"),
        pytest.param(MERGE_CHAIN, 512, "more than 512 deep", id="merge chain"),
        pytest.param("- " * 5000, 2, "more than 512 deep", id="lists"),
        pytest.param(f"- {nest(limits.OBJECT_DEPTH + 1)}", 2, "objects nest more than 250", id="objects"),
        pytest.param(f"- position: [{'9' * 5000}, 0, 0]", 2, "at most 200 characters", id="digits"),
        pytest.param(f"- prefab: {'x' * 300}", 2, "was not found", id="file name"),
        ("- &a {<<: *a}", 2, "inside what it names"),
        ("- position: [.inf, 0, 0]", 2, "none beyond 3.4e+38"),
        ("- scale: [1e39, 1, 1]", 2, "none beyond 3.4e+38"),
        ("- rotation: [.nan, 0, 0]", 2, "a number"),
        ("- components: [Light: {range: 1e999}]", 2, "at most 1e308"),
        ("- components: [Camera: {targetTexture: {width: 16385, height: 1}}]", 2, "to 16384"),
        ("window: {width: 16385}", 2, "to 16384"),
    ],
)
def test_past_a_limit(write, objects, line, cause):
    message = refusal(write("scene.yaml", f"objects:\n{objects}"))
    assert message.startswith(f"scene.yaml:{line}: ")
    assert cause in message
    assert len(message) < 500


def test_an_endless_turn_is_named(play):
    player = play("objects: [components: [Spin: {degreesPerSecond: [0, .inf, 0]}]]")
    assert "finite number of degrees, not inf" in player.frames.failures.messages[0]


def test_a_file_that_is_too_large_is_not_parsed(write):
    with (scene := write("scene.yaml", "")).open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "at most 32 MiB" in refusal(scene)


def test_a_prefab_bomb_is_refused_unexpanded(write):
    for level in range(12):
        write(f"p{level}.yaml", f"children: [{f'prefab: p{level + 1}.yaml, ' * 10}]")
    write("p12.yaml", "name: Leaf")
    scene = write("scene.yaml", "objects: [prefab: p0.yaml]")
    assert "more than 5,000,000 values" in refusal(scene)
    assert calls_made(refusal, scene) < 500_000


def test_prefabs_count_towards_depth(write):
    write("deep.yaml", nest(limits.OBJECT_DEPTH - 40))
    assert "objects nest" in refusal(write("scene.yaml", f"objects: [{nest(42, '{prefab: deep.yaml}')}]"))


@pytest.mark.parametrize("objects", ["prefab: p0.yaml", "prefab: p20.yaml, prefab: p0.yaml"])
def test_variants_of_variants(write, objects):
    for level in range(limits.PREFAB_DEPTH):
        write(f"p{level}.yaml", f"prefab: p{level + 1}.yaml")
    write(f"p{limits.PREFAB_DEPTH}.yaml", "name: Leaf")
    assert "more than 32 deep" in refusal(write("scene.yaml", f"objects: [{objects}]"))


def test_a_scene_at_every_limit_of_depth_runs(write, play):
    merges = "".join(f", Light: &a{n + 1} {{<<: *a{n}}}" for n in range(4))
    for level in range(1, limits.PREFAB_DEPTH):
        write(f"p{level}.yaml", f"prefab: p{level + 1}.yaml")
    core = f"{{name: Core, components: [MeshRenderer, Light: &a0 {{range: 2}}{merges}]}}"
    write(f"p{limits.PREFAB_DEPTH}.yaml", nest(limits.OBJECT_DEPTH, core))
    assert not play("objects: [prefab: p1.yaml, components: [Camera]]", size=(8, 8)).failed
    assert GameObject.Find("Core").GetComponents("Light")[-1].range == 2


def test_a_script_can_nest_objects_deeper_than_pythons_stack(play):
    player = play("objects: [components: [Camera]]", size=(8, 8))
    depth = sys.getrecursionlimit() + 10
    top = end = GameObject("Link").transform
    for _ in range(depth):
        link = GameObject("Link").transform
        link.SetParent(end, worldPositionStays=False)
        link.localPosition, end = Vector3.up, link
    end.gameObject.AddComponent(MeshRenderer)
    player.step()
    top.position = Vector3.right
    top.SetParent(holder := GameObject("Holder").transform)
    assert (end.position, end.up, end.root) == (Vector3(1, depth, 0), Vector3.up, holder)
    assert end.InverseTransformPoint(end.position) == Vector3.zero
    assert top.Find("/".join(["Link"] * depth)) is end
    assert Instantiate(top).GetComponentInChildren(MeshRenderer).transform.position == end.position
    DestroyImmediate(holder.gameObject)
    player.step()
    assert not (end or player.failed)


@pytest.mark.parametrize(
    "objects",
    [
        "{name: $, components: [Part: {target: Nobody}]}",
        "{name: $, components: [Part: {target: $}]}, {name: $}",
        "components: [$]",
        "components: [$: 1]",
        "components: [Part: {$: 1}]",
        "prefab: $",
        "$: 1",
        "name: \u202e: b: c",
    ],
)
def test_control_characters_cannot_garble_a_message(write, objects):
    write("part.py", scene_loading.SCRIPT)
    message = refusal(write("scene.yaml", "objects: [$]".replace("$", objects).replace("$", r'"a\e[2J\r\nb\0\u202e"')))
    assert message.replace("\n", "").isprintable()
    assert "\nb" not in message


@pytest.mark.exhaustive
@pytest.mark.parametrize("shape", scene_loading.SHAPES)
def test_four_times_the_scene_is_four_times_the_work(tmp_path, shape):
    work = []
    for size in (5, 60, 240):  # The first one warms the caches.
        Path.mkdir(folder := tmp_path / str(size))
        work.append(calls_made(scene_loading.load, scene_loading.write(scene_loading.SHAPES[shape](size), folder)))
    assert work[2] < 4.2 * work[1]


def test_a_chain_of_prefab_fields_may_be_long(tmp_path, play):
    play(scene_loading.write(scene_loading.SHAPES["a chain of prefab fields"](1000), tmp_path))
    link = GameObject.Find("p0")
    for _ in range(200):
        link = Instantiate(link.GetComponent("Part").spawns)
    assert link.name == "Last(Clone)"


def test_the_longest_chain_of_merges_loads(play):
    assert not play(f"objects:\n{''.join(MERGE_CHAIN.splitlines(True)[: limits.NESTING - 4])}").failed
