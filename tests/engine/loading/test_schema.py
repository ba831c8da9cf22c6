import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from engine.loading.scene_file import SceneFile
from engine.loading.schema import scene_schema

SCENES = Path(__file__).parents[3] / "scenes"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(json.dumps(scene_schema(None), allow_nan=False))
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def components(schema):
    return schema["definitions"]["component"]["anyOf"][-1]["properties"]


def assert_all_valid(validator, folder):
    files = sorted(folder.rglob("*.yaml"))
    assert files
    for file in files:
        assert [error.message for error in validator.iter_errors(yaml.safe_load(file.read_bytes()))] == [], file


def test_the_stock_scenes_fit(validator):
    assert_all_valid(validator, SCENES)


def test_the_contract_scenes_fit(validator, test_data):
    assert_all_valid(validator, test_data / "contract")


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("objects: [components: [Mine, Other: {any: 1}, Light: , Light: {type: point, range: 1e-3}]]", True),
        ("{name: 7, prefab: a.yaml, children: [components: [Camera: {backgroundTexture: {webcam: 1}}]]}", True),
        ("objects: [components: [Camera: {fieldOfVeiw: 3}]]", False),
        ("objects: [components: [Camera: {fieldOfView: 300}]]", False),
        ("objects: [components: [Light: {type: Pont}]]", False),
        ("objects: [components: [Spin: {degreesPerSecond: [1, 2]}]]", False),
        ("objects: [postion: [0, 0, 0]]", False),
        ("{objects: [], position: [0, 0, 0]}", False),
    ],
)
def test_what_fits(validator, text, fits):
    assert validator.is_valid(yaml.safe_load(text)) == fits


def test_a_scenes_own_classes_are_described(probe, write):
    write("train.py", "class Net(dict): ...\nraise SystemExit('must not run')")
    write("broken.py", "from engine import *\nclass Broken(MonoBehaviour): 1 / 0")
    scene = probe('"""Looks."""\nspeed: float = 2.5\n"""In knots."""\nbuffer: ComputeBuffer')
    described = components(scene_schema(SceneFile(scene)))
    fields = described["Probe"]["properties"]
    assert (described["Probe"]["description"], list(fields)) == ("Looks.", ["speed", "enabled"])
    assert (fields["speed"]["description"], fields["speed"]["default"]) == ("In knots.", 2.5)
    assert {"Camera", "Spin"} <= described.keys()
