import pytest

from engine import DontDestroyOnLoad, GameObject, SceneManager
from engine.app.player import Player, Settings
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import LoadSceneMode

LOGGER = """
from engine import MonoBehaviour
class Logger(MonoBehaviour): ...
for callback in "Awake Start Update OnDisable OnDestroy".split():
    setattr(Logger, callback, lambda self, callback=callback: print(f"{self.name}.{callback}"))
"""


@pytest.fixture
def log(capsys):
    return lambda: " ".join(capsys.readouterr().out.split())


@pytest.fixture
def player(write, play, log):
    write("logger.py", LOGGER)
    write("levels/two.yaml", "scripts: [..]\nobjects: [{name: new, components: [Logger]}]")
    player = play("objects: [{name: old, components: [Logger]}, {name: kept, components: [Logger]}]", headless=False)
    DontDestroyOnLoad(GameObject.Find("kept"))
    log()
    return player


def test_a_scene_replaces_the_old_one_on_the_next_frame(player, log):
    SceneManager.LoadScene("levels/two.yaml")
    assert (log(), SceneManager.GetActiveScene().name) == ("", "scene")
    player.step()
    assert log() == "old.OnDisable old.OnDestroy new.Awake new.Start kept.Update new.Update"
    SceneManager.LoadScene(SceneManager.GetActiveScene().name)
    player.step()
    assert log() == "new.OnDisable new.OnDestroy new.Awake new.Start kept.Update new.Update"


def test_an_additive_scene_joins(player, log):
    SceneManager.LoadScene("levels/two", LoadSceneMode.Additive)
    player.step()
    assert log() == "new.Awake new.Start old.Update kept.Update new.Update"
    assert SceneManager.GetActiveScene().name == "scene"


def test_a_scene_that_fails_leaves_the_old_one_running(write, player, capsys):
    write("bad.yaml", "objects:\n- {name: half, components: [Logger]}\n- components: [Loger]")
    for name in ("bad", "bad", "sceen"):
        SceneManager.LoadScene(name)
        player.step()
    output, errors = capsys.readouterr()
    assert output.split() == ["old.Update", "kept.Update"] * 3
    assert errors.count("bad.yaml:3: ") == errors.count("Did you mean 'scene'") == 1
    assert GameObject.Find("half") is None


def test_restarting_keeps_the_overrides(write):
    with Player(SceneFile(write("scene.yaml", "objects: [name: A]"), ["A.tag=Set"]), Settings()) as player:
        player.step()
        first = GameObject.Find("A")
        SceneManager.LoadScene("scene")
        player.step()
        assert (bool(first), GameObject.Find("A").tag) == (False, "Set")
