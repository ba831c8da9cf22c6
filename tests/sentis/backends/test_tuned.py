"""The stored table: who gets it, and that nothing in its file can do harm."""

import json
import math
import os
import random
from dataclasses import fields, replace

import pytest

from engine.frame import run_state
from engine.graphics.device import device
from sentis import Worker
from sentis.backends.gpu import tuned, tuning
from sentis.backends.gpu.shader import Shader
from sentis.cli.doctor.judging import noise
from sentis.cli.tune.searching import MEDIA
from sentis.cli.tune.timing import checked
from sentis.cli.tune.workloads import Workload, workloads

CHANGES = {"conv_tile": (4, 4), "reduce_steps": 32}
SMALL_PRODUCT = Workload((4, 8), lambda x: x @ noise(8, 12))


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv(tuned.FOLDER_VARIABLE, str(tmp_path / "tuning"))
    return tmp_path / "tuning"


@pytest.fixture
def shaders(monkeypatch):
    made, source = [], Shader.source

    def recorded(shader, *arguments):
        made.append((shader.target.tuning, source(shader, *arguments)))
        return made[-1][1]

    monkeypatch.setattr(Shader, "source", recorded)
    return made


def test_a_later_worker_gets_the_stored_fields_over_the_default_row(gpu_backend, shaders):
    tuned.store({MEDIA[gpu_backend]: CHANGES})
    with Worker(SMALL_PRODUCT.model, gpu_backend) as worker:
        worker.WarmUp()
    assert {table for table, _ in shaders} == {replace(tuned.default_row(), **CHANGES)}


def test_each_backend_keeps_its_own_table():
    tuned.store({"buffer": {"least_winograd_channels": math.inf}})
    assert tuned.table_for("texture") == tuned.default_row()
    tuned.store({"texture": CHANGES})
    assert tuned.stored() == {"buffer": {"least_winograd_channels": math.inf}, "texture": CHANGES}


@pytest.mark.parametrize("name", ["vendor", "renderer", "driver"])
def test_another_driver_neither_gets_it_nor_replaces_it(name, monkeypatch):
    tuned.store({"texture": CHANGES})
    own = tuned.file()
    with monkeypatch.context() as other:
        other.setattr(device(), name, "Another")
        assert tuned.stored() == {}
        tuned.file().write_bytes(own.read_bytes())
        assert tuned.table_for("texture") == tuned.default_row()
        tuned.store({"texture": {}})
    assert tuned.stored() == {"texture": CHANGES}


def test_a_scene_under_test_keeps_the_default(monkeypatch):
    tuned.store({"texture": CHANGES})
    monkeypatch.setattr(run_state, "observer", run_state.Observer())
    assert tuned.table_for("texture") == tuned.default_row()


def with_table(table):
    return lambda content: json.dumps(content | {"tables": {"GPUPixel": table}})


DAMAGE = {
    "empty": lambda content: "",
    "cut short": lambda content: json.dumps(content)[:-9],
    "a list": lambda content: "[]",
    "nested deeply": lambda content: "[" * 50_000,
    "huge": lambda content: " " * tuned.MOST_BYTES + json.dumps(content),
    "newer": lambda content: json.dumps(content | {"version": tuned.VERSION + 1}),
    "no tables": lambda content: json.dumps(content | {"tables": None}),
    "no fields": with_table(7),
    "a vast tile": with_table({"conv_tile": "4096x4096"}),
    "a step that never ends": with_table({"reduce_steps": "1"}),
    "a list as a value": with_table({"conv_tile": [4, 4]}),
    "the safety limit": with_table({"submission_cost": "never"}),
    "the other backend's field": with_table({"group_size": "32"}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_file_is_ignored_and_can_be_replaced(damage):
    tuned.store({"texture": CHANGES})
    tuned.file().write_text(DAMAGE[damage](json.loads(tuned.file().read_text())))
    with pytest.raises(tuned.UnusableTable):
        tuned.stored()
    assert tuned.table_for("texture") == tuned.default_row()
    tuned.store({"texture": CHANGES})
    assert tuned.stored() == {"texture": CHANGES}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_notepad_saved_still_serves(encoding):
    tuned.store({"texture": CHANGES})
    tuned.file().write_text(tuned.file().read_text(), encoding, newline="\r\n")
    assert tuned.stored() == {"texture": CHANGES}


@pytest.mark.parametrize("make", [os.mkdir, *([os.mkfifo] if hasattr(os, "mkfifo") else [])])
def test_what_is_no_file_is_not_opened(make, folder):
    folder.mkdir()
    make(tuned.file())
    assert tuned.table_for("texture") == tuned.default_row()


@pytest.mark.parametrize("changes", [{"render_targets": 8}, {"reading": "storage buffers"}], ids=str)
def test_a_mac_ignores_what_it_cannot_do(changes, monkeypatch):
    tuned.store({"texture": changes})
    monkeypatch.setattr(device(), "has_compute", False)
    with pytest.raises(tuned.UnusableTable, match="no candidate"):
        tuned.stored()


def test_either_row_can_be_reached_from_the_other(monkeypatch):
    monkeypatch.setattr(device(), "has_compute", True)
    candidates = tuned.candidates("buffer") | tuned.candidates("texture")
    for name in (field.name for field in fields(tuning.Tuning)):
        if len(values := {getattr(tuning.SOFTWARE, name), getattr(tuning.HARDWARE, name)}) > 1:
            assert (values <= set(candidates.get(name, ()))) == (name != "submission_cost"), name


def test_each_way_of_reading_is_taken_and_is_right(gpu_backend, shaders):
    declared = {"buffer textures": "samplerBuffer", "textures": "sampler2D ", "storage buffers": "readonly buffer"}
    counts = {}
    for reading in tuned.candidates(MEDIA[gpu_backend])["reading"]:
        with checked(replace(tuned.default_row(), reading=reading), gpu_backend, [SMALL_PRODUCT]):
            counts[reading] = {way: sum(text.count(word) for _, text in shaders) for way, word in declared.items()}
        shaders.clear()
    for reading, own in counts.items():
        assert all(own[reading] > other[reading] for other in counts.values() if other is not own)


@pytest.mark.exhaustive
def test_a_mixture_of_candidates_is_right(gpu_backend):
    pick = random.Random(str(gpu_backend)).choice
    mixture = {field: pick(values) for field, values in tuned.candidates(MEDIA[gpu_backend]).items()}
    table = replace(tuned.default_row(), **mixture | {"least_invocations": 0, "least_tiled_cost": 0})
    with checked(table, gpu_backend, list(workloads(32).values())) as trials:  # It compares with the CPU.
        assert len(trials) == len(workloads(32))
