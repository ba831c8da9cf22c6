import gc
import random
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

from engine import (
    ComputeBuffer,
    Destroy,
    GameObject,
    Instantiate,
    Light,
    MonoBehaviour,
    Object,
    Quaternion,
    Texture2D,
    Time,
    Transform,
    Vector3,
)
from engine.base.errors import DisposedError
from engine.objects import roster
from engine.objects.destruction import DestroyedError


@pytest.fixture
def player(play):
    return play("objects: []", fps=10)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def logger(calls):
    callbacks = ("Awake", "OnEnable", "Start", "Update", "LateUpdate", "OnDisable", "OnDestroy")
    methods = {name: lambda self, name=name: calls.append(f"{self.name}.{name}") for name in callbacks}
    return type("Logger", (MonoBehaviour,), methods)


def make(name, *kinds, parent=None):
    thing = GameObject(name)
    thing.transform.SetParent(parent and parent.transform)
    for kind in kinds:
        thing.AddComponent(kind)
    return thing


def test_destroy_waits_for_the_end_of_the_updates(player, logger, calls):
    parent = make("a", logger)
    child = make("b", logger, parent=parent)
    player.step()
    calls.clear()
    Destroy(parent)
    Destroy(child)
    assert parent
    player.step()
    assert (
        " ".join(calls) == "a.Update b.Update a.LateUpdate b.LateUpdate a.OnDisable b.OnDisable a.OnDestroy b.OnDestroy"
    )
    assert not (parent or child or player.world.roots)
    calls.clear()
    Destroy(parent)
    Destroy(None)
    player.Dispose()
    assert calls == []


def test_a_delay_counts_scaled_time(player):
    light = make("a").AddComponent(Light)
    owner = light.gameObject
    Time.timeScale = 0.5
    Destroy(light, 0.2)
    alive = []
    for _ in range(5):
        player.step()
        alive.append(bool(light))
    assert alive == [True, True, True, False, False]
    assert owner.GetComponent(Light) is None


def test_what_is_destroyed_raises_when_used(player):
    class Score(MonoBehaviour):
        points: int = 3

    thing = make("Boat", Light, Score)
    transform, light, score = thing.component_list
    Object.DestroyImmediate(thing)
    assert not (thing or transform or light or score)
    assert score.points == 3
    for use in (
        lambda: thing.name,
        lambda: thing.SetActive(False),
        lambda: transform.position,
        lambda: setattr(light, "intensity", 2),
        lambda: score.transform,
        lambda: score.Invoke("Go", 1),
        lambda: Instantiate(score),
        lambda: GameObject().transform.SetParent(transform),
    ):
        with pytest.raises(DestroyedError, match=r"'Boat'.* has been destroyed"):
            use()


def test_a_script_destroyed_in_its_awake_never_starts(player, logger, calls):
    class Second(logger):
        def Awake(self):
            self.Destroy(self.gameObject)

    make("a", Second)
    player.step()
    assert calls == ["a.OnDestroy"]


def test_last_callbacks_may_destroy_and_make_more(player, logger, calls):
    class Messy(MonoBehaviour):
        def OnDestroy(self):
            make("late", logger, parent=self.gameObject)
            self.Destroy(other)
            self.DestroyImmediate(self.transform.root.gameObject)

    other = make("other")
    Destroy(make("messy", Messy, parent=make("root", logger)))
    player.step()
    assert not player.failed
    assert player.world.roots == []
    assert [call for call in calls if "Destroy" in call] == ["root.OnDestroy", "late.OnDestroy"]


def test_destroy_ends_coroutines_disposes_assets_and_frees_memory(player, calls):
    class Busy(MonoBehaviour):
        def Start(self):
            self.InvokeRepeating(lambda: calls.append("invoked"), 5, 5)
            try:
                while True:
                    yield
            finally:
                calls.append("finally")

    busy, texture = make("a").AddComponent(Busy), Texture2D(1, 1)
    player.step()
    Destroy(busy.gameObject)
    Destroy(texture)
    busy = weakref.ref(busy)
    for _ in range(3):
        player.step()
    gc.collect()
    assert (busy(), calls) == (None, ["finally"])
    with pytest.raises(DisposedError):
        texture.GetPixelData()


@dataclass
class Slot:
    holder: Transform


class Linked(MonoBehaviour):
    parts: list[Transform] = []  # noqa: RUF012
    slot: Slot
    outside: GameObject
    picture: Texture2D
    scratch: ComputeBuffer | None = None

    def Awake(self):
        self.awoke_at = self.transform.position


def test_a_copy_refers_into_itself_and_shares_assets(player):
    outside, boat = make("sea"), make("boat")
    sail = make("sail", Light, parent=boat)
    sail.SetActive(False)
    sail.tag, sail.GetComponent(Light).intensity = "Cloth", 4
    inside = {"parts": [sail.transform], "slot": Slot(boat.transform)}
    original = boat.AddComponent(
        Linked, **inside, outside=outside, picture=Texture2D(1, 1), scratch=ComputeBuffer(1, 4)
    )
    twin = Instantiate(original, Vector3(1, 2, 3), Quaternion.Euler(0, 90, 0), outside.transform)
    (part,) = twin.parts
    assert (twin.name, twin.awoke_at, twin.transform.parent) == ("boat(Clone)", Vector3(1, 2, 3), outside.transform)
    assert part.parent is twin.slot.holder is twin.transform
    assert (part.name, part.tag, part.gameObject.activeSelf) == ("sail", "Cloth", False)
    assert part.GetComponent(Light).intensity == 4
    assert (twin.outside, twin.picture, twin.scratch) == (outside, original.picture, None)
    assert original.parts == [sail.transform]
    original.scratch.Dispose()


def test_where_a_copy_goes(player):
    holder = make("holder")
    holder.transform.position = 10, 0, 0
    thing = make("thing")
    thing.transform.position = 1, 0, 0
    held = Instantiate(thing, holder.transform)
    assert held.transform.position.x == Instantiate(held).transform.position.x == 11
    assert Instantiate(thing, holder.transform, True).transform.position.x == 1
    assert Instantiate(thing, thing.transform).transform.childCount == 0
    count = len(Object.FindObjectsByType(GameObject))
    for arguments in ((None,), ("boat.yaml",), (thing, holder), (thing, (0, 0, 0), (0, 90, 0))):
        with pytest.raises(TypeError):
            Instantiate(*arguments)
    assert len(Object.FindObjectsByType(GameObject)) == count


def test_finding_by_type_tag_and_family(player):
    top = make("top", Light)
    middle = make("middle", parent=top)
    hidden, low = make("hidden", Light, parent=middle), make("low", Light, parent=middle)
    hidden.SetActive(False)
    hidden.tag = low.tag = "Lamp"

    def names(found):
        return [each.name for each in found]

    assert names(top.GetComponentsInChildren(Light)) == names(Object.FindObjectsByType(Light)) == ["top", "low"]
    assert names(middle.transform.GetComponentsInChildren("Light", True)) == ["hidden", "low"]
    assert names(low.GetComponentsInParent(Light)) == ["low", "top"]
    assert middle.GetComponentInParent(Light) is Object.FindObjectOfType(Light) is top.TryGetComponent(Light)
    assert middle.GetComponentInChildren(Light).CompareTag("Lamp")
    assert GameObject.FindGameObjectsWithTag("Lamp") == [GameObject.FindWithTag("Lamp")] == [low]


def test_invoke(player, calls):
    class Timer(MonoBehaviour):
        def Once(self):
            calls.append(("once", Time.frameCount))

        def Tick(self):
            calls.append(("tick", Time.frameCount))

    timer = make("a").AddComponent(Timer)
    timer.Invoke("Once", 0.25)
    timer.InvokeRepeating(timer.Tick, 0.1, 0.2)
    timer.enabled = False
    for _ in range(5):
        player.step()
    assert (timer.IsInvoking("Tick"), timer.IsInvoking(timer.Once)) == (True, False)
    timer.CancelInvoke("Tick")
    for _ in range(3):
        player.step()
    assert calls == [("tick", 2), ("once", 4), ("tick", 4), ("tick", 6)]
    with pytest.raises(TypeError, match="Did you mean 'Tick'"):
        timer.Invoke("Tik", 1)


def test_a_scripts_own_names_win(probe, play, run):
    class Pooled:
        def Destroy(self):
            return "mine"

    class Own(MonoBehaviour, Pooled):
        def __init__(self):
            self.tag, self.Invoke = 5, None

        def __len__(self):
            return 0

    own = Instantiate(GameObject().AddComponent(Own))
    assert (own.Destroy(), own.tag, own.gameObject.tag, bool(own)) == ("mine", 5, "Untagged", False)
    scene = probe("tag: int\nInstantiate: bool = False\ntarget: RenderTexture", "{tag: 7}")
    play(scene)
    twin = Instantiate(GameObject.Find("Thing")).GetComponent("Probe")
    assert (twin.tag, twin.Instantiate) == (7, False)
    scene.write_text("objects: [components: [Probe]]")
    assert "needs 'tag'" in run(scene)[2]


@pytest.mark.parametrize("most_mends", [3, 500])
def test_updates_stay_depth_first_through_any_change(player, calls, monkeypatch, most_mends):
    class Counted(MonoBehaviour):
        def Update(self):
            calls.append(self)

    monkeypatch.setattr(roster, "MOST_MENDS", most_mends)
    chance = random.Random(1)
    for _ in range(150):
        things = [make("new", Counted), *player.world.objects()]
        for _ in range(chance.randrange(4)):
            a, b = chance.choices(things, k=2)
            match chance.randrange(7):
                case 0 | 1 if not b.transform.IsChildOf(a.transform):
                    a.transform.SetParent(b.transform)
                case 2:
                    a.transform.SetSiblingIndex(chance.randrange(5))
                case 3:
                    a.SetActive(not a.activeSelf)
                case 4:
                    a.AddComponent(Counted)
                case 5:
                    Instantiate(a, b.transform)
                case 6 if a is not things[0]:
                    Object.DestroyImmediate(a)
                    things = list(player.world.objects())
        calls.clear()
        player.step()
        assert calls == Object.FindObjectsByType(Counted)
    assert len(calls) > 50


def test_spawning_leaves_the_other_objects_alone(player, monkeypatch):
    class Idle(MonoBehaviour):
        def Update(self): ...

    crowd = [make("idle", Idle) for _ in range(300)]
    player.step()
    asked = set()
    kind = type(crowd[0].transform._lifecycle)
    method = kind.method
    monkeypatch.setattr(kind, "method", lambda self, name: asked.add(self.owner) or method(self, name))
    twin = Instantiate(crowd[0])
    Destroy(crowd[1])
    player.step()
    player.step()
    assert asked == {twin, crowd[1]}


@pytest.mark.parametrize("axis", ["right", "up", "forward"])
@pytest.mark.parametrize("direction", [(1, 2, 3), (-1, 0, 0), (0, -1, 0), (0, 0, -1), (0, 1, 0)])
def test_setting_an_axis_points_it(axis, direction):
    transform = make("a").transform
    setattr(transform, axis, direction)
    np.testing.assert_allclose(getattr(transform, axis), Vector3(*direction).normalized, atol=1e-9)


def test_siblings_and_vectors():
    parent = make("parent")
    parent.transform.SetPositionAndRotation((5, 5, 5), Quaternion.Euler(0, 90, 0))
    parent.transform.localScale = 2, 2, 2
    a, b, c = (make(name, parent=parent).transform for name in "abc")
    c.SetAsFirstSibling()
    a.SetAsLastSibling()
    assert (list(parent.transform), a.GetSiblingIndex()) == ([c, b, a], 2)
    np.testing.assert_allclose(parent.transform.TransformVector((0, 0, 1)), (2, 0, 0), atol=1e-9)
    np.testing.assert_allclose(parent.transform.InverseTransformVector((2, 0, 0)), (0, 0, 1), atol=1e-9)
    turned = Quaternion.RotateTowards(Quaternion.identity, parent.transform.rotation, 30)
    assert turned.eulerAngles.y == pytest.approx(30)
    parent.transform.DetachChildren()
    assert (a.root, parent.transform.childCount) == (a, 0)


@pytest.mark.parametrize("component", ["MeshRenderer: {color: red}", "SpriteRenderer", "TextMesh: {text: Hi}"])
def test_a_copy_looks_the_same_until_it_is_destroyed(play, component):
    camera = "{position: [0, 0, -2], components: [Camera]}"
    player = play(f"window: {{width: 32, height: 32}}\nobjects: [{camera}, {{name: A, components: [{component}]}}]")
    pictures, original = [player.screenshot().copy()], GameObject.Find("A")
    for doomed in (original, Instantiate(original)):
        Destroy(doomed)
        player.step()
        pictures.append(player.screenshot().copy())
    np.testing.assert_array_equal(pictures[0], pictures[1])
    assert pictures[2].std(axis=(0, 1)).max() == 0 < pictures[1].std(axis=(0, 1)).max()
