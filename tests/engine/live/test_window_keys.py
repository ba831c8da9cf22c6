from pathlib import Path

import jsonschema
import pytest
import yaml
from PIL import Image

from engine.base.icons import square_icon
from engine.loading.scene_file import SceneFile
from engine.loading.schema import scene_schema

KEYS = "window: {title: 2048, icon: icon.png, fullscreen: true, width: 40, height: 30}\ninclude: [data]\n"


def test_the_defaults(write):
    scene = SceneFile(write("garden.yaml", "window: {title: , icon: }\nobjects: []"))
    assert (scene.title, scene.icon(), scene.full_screen) == ("garden", None, False)


def test_an_icon_keeps_its_shape(write):
    Image.new("RGB", (8, 4), "blue").save("icon.png")
    icon = square_icon(SceneFile(write("scene.yaml", KEYS)).icon())
    assert (icon.getpixel((128, 128)), icon.getpixel((128, 9))) == ((0, 0, 255, 255), (0, 0, 0, 0))


def test_the_check_finds_a_broken_icon(write, run):
    write("icon.png", "text")
    code, _, errors = run(write("scene.yaml", KEYS), "--check")
    assert (code, errors[:13]) == (1, "scene.yaml:1:")


def test_the_schema_has_them():
    jsonschema.validate(yaml.safe_load(KEYS), schema := scene_schema(None))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"window": {"title": []}}, schema)


def test_a_plain_run_has_the_title_and_full_screen(probe, launch, display):
    body = """
        def Start(self):
            import gc
            from engine.live.window import Window
            [window] = [each._window for each in gc.get_objects() if type(each) is Window]
            print(Screen.fullScreen, window.title)
    """
    scene = probe(body)
    Image.new("RGB", (8, 4), "blue").save("icon.png")
    Path(scene).write_text(scene.read_text().replace("window: {width: 32, height: 24}\n", KEYS))
    assert launch(scene, "--frames", 1, DISPLAY=display).communicate(timeout=60)[0] == "True 2048\n"
