"""The plugin as users meet it, in pytest runs of their own."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
OUR_FRAMES = re.compile(r"engine[/\\]|pluggy[/\\]|contextlib|entries are hidden")


@pytest.fixture
def manual(pytester):
    """The files of the manual, each of which is named in its first line."""
    page = (ROOT / "docs/testing.md").read_text("utf-8")
    for name, text in re.findall(r"```\w+\n# (\w+\.\w+).*?\n(.*?)```", page, re.DOTALL):
        with (pytester.path / name).open("a") as file:
            file.write(text)
    return pytester.path


def test_the_manuals_tests_pass_then_fail_helpfully(manual, run_pytest):
    run_pytest("--update-scene-goldens").assert_outcomes(passed=8)
    door = manual / "door.py"
    door.write_text(door.read_text().replace("min(2,", "min(0.5,"))
    result = run_pytest()
    result.assert_outcomes(passed=1, failed=7)
    result.stdout.fnmatch_lines_random(
        [
            "E * The frame does not look like *open.png: * pixels *",
            "E * difference: *test_the_open_door-GPUPixel-0?difference.png",
            "*hall.yaml:22: frame 31: Gate.position is *0.5*, not [[]0, 2, 0].",
            "*hall.yaml:25: frame 31: The frame does not look like *",
        ]
    )
    assert not OUR_FRAMES.search(result.stdout.str())


def test_a_project_that_does_not_use_it_pays_nothing(pytester, run_pytest):
    pytester.makefile(".yaml", test_api="tests: [{{ broken", cluster="objects: []\ntests: []", scene="objects: []")
    pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--update-goldens')")
    pytester.makepyfile("""
        import sys, pytest

        @pytest.fixture
        def load_scene(): return "theirs"

        @pytest.mark.all_backends
        def test_it(load_scene, request):
            assert set(request.fixturenames) == {"load_scene", "request"}
            ours = {name for name in sys.modules if name.startswith(("engine", "sentis", "numpy", "yaml", "OpenGL"))}
            assert ours == {"engine", "engine.base", "engine.base.exports", "engine.testing", "engine.testing.plugin"}
    """)
    run_pytest("-W", "error").assert_outcomes(passed=1)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"]["pytest11"] == {"engine.testing.plugin": "engine.testing.plugin"}


def test_failures_at_shutdown_are_failures_and_tests_leave_nothing_behind(pytester, run_pytest):
    pytester.makepyfile(
        library="import sentis\n@sentis.CustomOperator.FromNumPy('a', 'Imported')\ndef same(x): return x",
        scripts="""
            import os, engine, sentis
            class Leaky(engine.MonoBehaviour):
                def Start(self): self.kept = sentis.Tensor([1.0])
            class Rude(engine.MonoBehaviour):
                def OnDestroy(self): raise KeyError("late")
            class Messy(engine.MonoBehaviour):
                def Start(self): os.chdir(".."); engine.Time.timeScale = 0
        """,
        test_it="""
            import os, random, pytest, engine, sentis
            from sentis.ops.registry import USER_OPERATORS
            BEFORE = os.getcwd(), random.getstate()

            @pytest.mark.parametrize("name", ["Leaky", "Rude", "Messy"])
            def test_it(load_scene, name):
                import library
                sentis.CustomOperator.FromNumPy("a", "Local")(lambda x: x)
                scene = load_scene(f"objects: [components: [{name}]]")
                scene.Press("a")
                scene.Step()

            def test_after():
                assert (os.getcwd(), random.getstate()) == BEFORE
                assert (engine.Time.timeScale, engine.Time.frameCount, engine.Input.GetKey("a")) == (1, 0, False)
                assert list(USER_OPERATORS) == [("a", "Imported")]
        """,
    )
    scene = "objects: [components: [{}]]\ntests:\n  it: {{frames: {{1: {}}}}}"
    (pytester.path / "leak.yml").write_text(scene.format("Leaky", ""), "utf-16")
    (pytester.path / "wrong.yaml").write_text(scene.format("Rude", "{lgo: a}"), "utf-8-sig")
    result = run_pytest("--continue-on-collection-errors")
    result.assert_outcomes(passed=2, failed=3, errors=1, warnings=0)
    leak = "*scripts.py:3: The tensor * was never disposed*"
    result.stdout.fnmatch_lines(["*wrong.yaml:3: *Did you mean 'log'?", leak, leak, "scripts.py:5: KeyError"])
    assert not OUR_FRAMES.search(result.stdout.str())


def test_what_would_pass_unchecked_fails(pytester, run_pytest):
    pytester.makepyfile(
        scripts="""
            import sys, engine
            class Quitter(engine.MonoBehaviour):
                def Start(self): sys.exit("no model")
        """,
        test_it="""
            import pytest
            QUITS = "objects: [components: [Quitter]]"

            def test_unnoticed(load_scene):
                (scene := load_scene(QUITS)).Step(0)
                assert scene.exitCode is None
                scene.Step()
                load_scene("objects: []")

            def test_noticed(load_scene):
                (scene := load_scene(QUITS)).Step()
                scene.Dispose()
                assert scene.exitCode == 1

            @pytest.mark.all_backends
            def test_too_late_for_the_marker(request): request.getfixturevalue("load_scene")
        """,
    )
    tests = "{it: {frames: {1: {exists: Nobody}}}}"
    pytester.makefile(
        ".yaml",
        indented=f"# Pasted\n  objects: []\n  tests: {tests}",
        old_mac=f"objects: []\rtests: {tests}",
        as_json=f'{{"objects": [], "tests": {tests}}}',
        misspelt=f"objects: []\ntest: {tests}",
        another_tools="components:\n  objects: []\n  tests: []",
    )
    result = run_pytest("--continue-on-collection-errors")
    result.assert_outcomes(passed=1, failed=5, errors=1)
    result.stdout.fnmatch_lines_random(
        ["*quit in frame 1 with exit code 1*", "*all_backends cannot run*", "*misspelt.yaml:2: *Did you mean 'tests'?"]
    )


@pytest.mark.exhaustive
def test_an_update_under_xdist_shows_where_backends_disagree(pytester, run_pytest):
    pytester.makepyfile("""
        import pytest
        from engine import Color

        @pytest.mark.all_backends
        @pytest.mark.parametrize("step", [1, 50])
        def test_it(load_scene, step):
            scene = load_scene("objects: [{name: Eye, components: [Camera]}]", size=(8, 8))
            red = ["CPU", "GPUCompute", "GPUPixel"].index(scene.backend) * step / 255
            scene.FindComponent("Eye", "Camera").backgroundColor = Color(red, 0, 0)
            scene.Step()
            scene.AssertLooksLike(f"goldens/{step}.png")
    """)
    result = run_pytest("-p", "xdist.plugin", "-n", "3", "--update-scene-goldens")
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines(["E * disagrees with the one that *test_it* has just saved as *50.png*"])
    assert sorted(each.name for each in (pytester.path / "goldens").iterdir()) == ["1.png", "50.png"]


@pytest.mark.exhaustive
def test_the_contract(test_data, run_pytest, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    run_pytest("-p", "no:cacheprovider", test_data / "contract/test_scene.py").assert_outcomes(passed=4)
