"""What goes into a build, and that it is found again."""

import shutil
import sys
from pathlib import Path

import pytest
from decoders import SIZE, reciting, save
from local_hub import OLD, serving

from engine.base import disk_cache
from engine.building.licences import copy_licences
from engine.building.manifest import Manifest
from engine.cli import game
from engine.graphics import seam
from engine.loading import paths

SCRIPT = {"scene.yaml", "probe.py"}
SPRITE = "objects: [{components: [SpriteRenderer: {texture: '%s'}]}]"
LOADS = "def Start(self): SceneManager.LoadScene(%s)"


def link(name, target):
    if sys.platform == "win32":
        pytest.skip("links need a privilege there")
    Path(name).symlink_to(target)


def test_only_what_the_game_reads_goes_in(probe, write, picture, built):
    for name in (".env", ".git/config", "notes.txt", "unused.py", "clip/.env", "clip/notes.txt"):
        write(name, "secret = 1")
    for name in ("clip/1.png", "clip/2.png", "a.png", "unused.png"):
        picture(name)
    write("coin.yaml", "components: [SpriteRenderer: {texture: a.png}]")
    write("late.py", "def f():\n    import later")
    write("later.py", "")
    write("trainer.py", "raise SystemExit")
    body = """
        clip: Texture
        coin: Prefab
        def Start(self): import late
        if __name__ == "__main__": import trainer
    """
    probe(body, "{clip: clip, coin: coin.yaml}")
    assert built() == SCRIPT | {"clip/1.png", "clip/2.png", "coin.yaml", "a.png", "late.py", "later.py"}


@pytest.mark.parametrize(
    ("body", "fields"),
    [(LOADS % "'levels/two'", "{}"), ("next: str\n" + LOADS % "self.next", "{next: levels/two}")],
)
def test_a_scene_that_is_loaded_goes_in_with_its_assets(probe, write, picture, built, body, fields):
    picture("levels/a.png")
    write("levels/two.yaml", SPRITE % "a.png")
    write("levels/three.yaml", "objects: []")
    probe(body, fields)
    assert built() == SCRIPT | {"levels/two.yaml", "levels/a.png"}


@pytest.mark.parametrize("entry", ["data", "'data/**'", "'**/*.txt'", "'data\\**\\*'"])
def test_include_never_takes_what_is_private(write, built, entry):
    private = (".env", "prod.env", ".git/a.txt", "env/pyvenv.cfg", "env/a.txt", "__pycache__/a.txt", "id.pem")
    for name in ("a.txt", "deep/b.txt", *private, disk_cache._path(("key",)).name, f"tuned-{'0f' * 8}.json"):
        write(f"data/{name}", "text")
    if sys.platform != "win32":
        Path("data/link.txt").symlink_to(".env")
    write("scene.yaml", f"include: [{entry}]\nobjects: []")
    for _ in range(2):  # Nor the earlier build.
        assert built() == {"scene.yaml", "data/a.txt", "data/deep/b.txt"}


@pytest.mark.parametrize("name", [".env", ".git", ".git/config", "'.git/*'", "link.txt"])
def test_what_is_private_is_refused_when_it_is_named(probe, write, build_it, name):
    for each in (".env", ".git/config"):
        write(each, "secret")
    if name == "link.txt":
        link("link.txt", ".env")
    for scene in (write("other.yaml", f"#\n#\n#\ninclude: [{name}]"), probe("file: pathlib.Path", f"{{file: {name}}}")):
        code, errors = build_it(scene)
        assert (code, errors.partition(": ")[0]) == (1, f"{scene}:4")


def test_a_private_folder_that_is_not_on_the_way_does_not_count(write, built, monkeypatch):
    write(".tools/make.sh", "")
    write("words.txt", "")
    write("scene.yaml", "include: [words.txt]\nobjects: []")
    monkeypatch.chdir(".tools")
    assert built("../scene.yaml") == {"scene.yaml", "words.txt"}


def test_the_manuals_scene_is_built(write, picture, built):
    page = (Path(__file__).parents[3] / "docs/building.md").read_text("utf-8")
    write("scene.yaml", page.partition("```yaml")[2].partition("```")[0])
    picture("icon.png")
    for name in ("levels/1.txt", "words/nouns.txt", "words/draft.md"):
        write(name, "")
    assert built() == {"scene.yaml", "icon.png", "levels/1.txt", "words/nouns.txt"}


def test_a_path_that_is_made_of_constants_is_followed(write, picture, built, monkeypatch, tmp_path):
    monkeypatch.setenv("SENTIS_SAVE_FOLDER", str(tmp_path / "saves"))
    for name in ("art/a.png", "art/b.png", "c.png", "d.png", "saves/data/photo.png"):
        picture(name)
    script = """
        import os, pathlib
        from engine import *
        ART, NAME, name = pathlib.Path(__file__).resolve().parent / "art", "c", "d.png"
        PHOTO = pathlib.Path(Application.persistentDataPath, "photo.png")
        class Probe(MonoBehaviour):
            def load(self, name):
                Texture2D.Load(ART / "a.png"), Texture2D.Load(os.path.join(os.path.dirname(__file__), "art", "b.png"))
                Texture2D.Load(f"{NAME}.png"), Texture2D.Load(name), Texture2D.Load(PHOTO)
    """
    write("probe.py", script)
    write("scene.yaml", "objects: [{components: [Probe]}]")
    assert built() == SCRIPT | {"art/a.png", "art/b.png", "c.png"}


@pytest.mark.parametrize("call", ["SceneManager.LoadScene(f'level{self.n}')", "Prefab.Load(f'level{self.n}.yaml')"])
def test_files_that_are_loaded_by_a_pattern_must_be_included(probe, write, build_it, call):
    write("level1.yaml", "objects: []")
    code, errors = build_it(scene := probe(f"def Start(self): {call}"))
    assert code == 1
    assert "probe.py:3: this may load" in errors
    write(scene, f"{scene.read_text()}include: [level*]")
    assert build_it()[0] == 0


def test_a_file_that_is_only_mentioned_stays_out_with_a_warning(probe, write, build_it):
    write("words.txt", "")
    code, errors = build_it(probe("def Start(self): print(open('words.txt').read(), '/', '.', f'{self.name}')"))
    assert (code, errors.count("warning"), list(Path("dist").rglob("words.txt"))) == (0, 1, [])
    assert "probe.py:3: words.txt stays out" in errors


def test_a_field_that_names_the_whole_project_does_not_take_it(probe, write, built):
    write("notes.txt", "")
    probe("home: pathlib.Path", "{home: .}")
    assert built() == SCRIPT


def test_included_scenes_prefabs_and_models_bring_their_own_files(write, picture, model, built):
    for name in "ab":
        picture(f"{name}.png")
    write("levels/1.yaml", SPRITE % "../a.png")
    write("levels/coin.yaml", "components: [SpriteRenderer: {texture: ../b.png}]")
    write("levels/scores.yaml", "[1, 2]")
    model("net.onnx")
    write("probe.py", "import sentis, engine\nclass Probe(engine.MonoBehaviour): pass")
    write("scene.yaml", "include: [levels, net.onnx]\nobjects: [{components: [Probe]}]")
    levels = {f"levels/{name}.yaml" for name in ("1", "coin", "scores")}
    assert built() == SCRIPT | levels | {"a.png", "b.png", "net.onnx", "weights.data"}


def test_a_language_model_brings_its_tokenizer_but_not_its_other_exports(probe, built):
    save(Path("talk"), reciting([0, 1, 2, 3], SIZE), "onnx/model.onnx", config={})
    save(Path("talk"), reciting([0, 1, 2, 3], SIZE), "onnx/model_fp16.onnx")
    probe("import sentis\nmodel: pathlib.Path", "{model: talk}")
    assert built() == SCRIPT | {"talk/onnx/model.onnx", "talk/tokenizer.json", "talk/config.json"}


@pytest.mark.parametrize(
    ("body", "fields", "place"),
    [
        ("sky: Texture2D", "{sky: gone.png}", "scene.yaml:4"),
        ("words: pathlib.Path", "{words: gone.txt}", "scene.yaml:4"),
        ("x = 1\n" + LOADS % "'gone'", "{}", "probe.py:4"),
        ("def Start(self): Prefab.Load('gone.yaml')", "{}", "probe.py:3"),
        ("def Start(self): Prefab.Load(pathlib.Path(__file__).parent / 'gone.yaml')", "{}", "probe.py:3"),
        ("def Start(self): import gone", "{}", "probe.py:3"),
    ],
)
def test_a_missing_asset_fails_with_its_line_before_pyinstaller_starts(probe, build_it, frozen, body, fields, place):
    code, errors = build_it(probe(body, fields))
    assert (code, frozen, Path("dist").exists()) == (1, [], False)
    assert f"{place}: " in errors
    assert "gone" in errors


@pytest.mark.parametrize("line", ["include: [gone]", "include: ['*.gone']", "include: [.env]", "window: {icon: gone}"])
def test_a_wrong_entry_fails_with_its_line(write, build_it, line):
    write(".env", "")
    code, errors = build_it(write("scene.yaml", f"objects: []\n{line}"))
    assert (code, errors[:13]) == (1, "scene.yaml:2:")


def test_it_runs_when_moved_and_keeps_its_prefs(write, built, play_built, tmp_path, monkeypatch):
    monkeypatch.delenv("SENTIS_SAVE_FOLDER", raising=False)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "saves")
    for name in ("outside", "absolute", "set", "project/opened"):
        write(f"source/{name}.txt", name)
    script = """
        from pathlib import Path
        from engine import *
        class Probe(MonoBehaviour):
            files: list[Path]
            more: Path
            def Start(self):
                PlayerPrefs.SetInt("runs", runs := PlayerPrefs.GetInt("runs") + 1)
                print(runs, *(file.read_text() for file in [*self.files, self.more, Path("source/project/opened.txt")]))
    """
    write("source/project/behaviours/probe.py", script)
    files = f"[../outside.txt, '{tmp_path}/source/absolute.txt']"
    scene = f"include: [opened.txt]\nobjects: [{{name: A, components: [Probe: {{files: {files}}}]}}]"
    built(write("source/project/scene.yaml", scene), "--set", f"A/Probe.more={tmp_path}/source/set.txt")
    shutil.rmtree("source")
    assert play_built(Path("dist").rename("one")) == "1 outside absolute set project/opened\n"
    assert play_built(Path("one").rename("two")).startswith("2 ")


def test_a_linked_folder_keeps_the_name_that_scripts_know(probe, write, picture, built, play_built):
    write("elsewhere/art/words.txt", "words")
    picture("elsewhere/art/a.png")
    link("data", "elsewhere/art")
    scene = probe("a: Texture2D\ndef Start(self): print(open('data/words.txt').read())", "{a: data/a.png}")
    write(scene, f"{scene.read_text()}include: [data]")
    assert built() == SCRIPT | {"data/words.txt", "data/a.png"}
    shutil.rmtree("elsewhere")
    assert play_built("dist") == "words\n"


def test_the_users_name_is_not_in_the_build(write, picture, built, play_built, tmp_path, monkeypatch):
    picture("shared/a.png")
    write("home/lovelace/game/scene.yaml", SPRITE % "../../../shared/a.png")
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home/lovelace")
    monkeypatch.chdir("home/lovelace/game")
    built()
    assert "lovelace" not in Path("dist/_internal/build.json").read_text()
    shutil.rmtree(tmp_path / "shared")
    play_built("dist")


@pytest.mark.parametrize("start", ["import late", "SceneManager.LoadScene('two')"])
def test_the_programs_check_finds_what_a_late_script_reads_when_imported(probe, write, built, play_built, start):
    write("words.txt", "")
    write("late.py", "import engine, pathlib\nclass Late(engine.MonoBehaviour): pathlib.Path('words.txt').read_text()")
    write("two.yaml", "objects: [{components: [Late]}]")
    built(scene := probe(f"def Start(self): {start}"))
    assert "words.txt" in play_built("dist", ["--check"], fails=True)
    write(scene, f"{scene.read_text()}include: [words.txt]")
    built()
    play_built("dist", ["--check"])


def test_models_of_the_hub_run_without_it(probe, model, built, play_built, tmp_path, monkeypatch):
    body = """
        def Start(self):
            from sentis import Hub, ModelLoader
            print(Hub.NeedsDownload(net := "hf://us/tiny/onnx/net.onnx"), ModelLoader.Load(net).inputs[0].name)
    """
    with serving(tmp_path, monkeypatch) as hub:
        model(hub.root / OLD / "onnx/net.onnx")
        assert built(probe(body)) == SCRIPT
    shutil.rmtree("cache")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert play_built("dist") == "False x\n"


def test_a_player_with_no_console_gets_a_box_and_a_log(probe, built, tmp_path, monkeypatch):
    built(probe("pass"))
    Path("dist/_internal/game/scene.yaml").unlink()
    boxes = []
    monkeypatch.setenv("SENTIS_SAVE_FOLDER", str(tmp_path / "saves"))
    monkeypatch.setattr(game, "_show_in_a_box", lambda title, message: boxes.append(message))
    with monkeypatch.context() as patch:
        for name, value in {"argv": ["game"], "stdout": None, "stderr": None}.items():
            patch.setattr(sys, name, value)
        patch.setattr(paths, "moved", {})
        patch.setattr(seam, "hub_copy", None)
        assert game.main(tmp_path / "dist") == 1
        sys.stderr.close()
    log = tmp_path / "saves/player.log"
    assert "could not be read" in log.read_text("utf-8")
    assert boxes == [f"{log.read_text('utf-8')}\nThe log is {log}."]


def test_a_stock_scene_is_built_by_its_name(built, frozen):
    assert built("reversi") == set()
    manifest = Manifest.read(Path("dist"))
    assert manifest.project == "sentis-host.reversi"
    assert [Path(name).name for name in manifest.files if name.endswith(".onnx")] == ["reversi.onnx"]
    assert {"av", "huggingface_hub", "mujoco", "pytest", "rich", "tokenizers", "trimesh"} <= {*frozen[0]["left_out"]}


def test_packages_go_in_only_when_they_are_used(probe, built, frozen):
    built(probe("def Start(self):\n    import jinja2.sandbox\n    self.gameObject.AddComponent(Rigidbody)"))
    [call] = frozen
    assert {"jinja2", "markupsafe", "mujoco", "numpy"}.isdisjoint(call["left_out"])
    assert {"av", "onnx", "tokenizers"} <= {*call["left_out"]}
    assert "jinja2.sandbox" in call["modules"]


def test_each_package_and_python_bring_their_licences(tmp_path):
    copy_licences(["numpy", "pygame-ce"], [], {}, tmp_path)
    for name, words in {
        "Python": "PYTHON SOFTWARE FOUNDATION",
        "numpy": "NumPy Developers",
        "pygame-ce": "GNU",
    }.items():
        assert any(words in file.read_text("latin-1") for file in (tmp_path / "licenses" / name).iterdir())
