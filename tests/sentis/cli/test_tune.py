"""`sentis tune` on tiny workloads. They really run and are checked, but a table's time is made up."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

import pytest

from sentis import BackendType
from sentis.backends import choice
from sentis.backends.gpu import functions, tuned, tuning
from sentis.backends.gpu.loads import Loads
from sentis.cli import doctor, main, tune
from sentis.cli.doctor.judging import noise
from sentis.cli.doctor.kernels import KERNEL_CASES
from sentis.cli.tune import searching, timing
from sentis.cli.tune.workloads import Workload, workloads
from sentis.functional import Functional as F

TINY = Workload((4, 8), lambda x: F.Relu(x @ noise(8, 12)))
REAL_SECONDS = timing.Trial.seconds


def table_of(trial):
    return trial._worker.live_execution().runner.backend._target.tuning


@pytest.fixture(autouse=True)
def costs(monkeypatch, tmp_path):
    """The factor by which a field's value changes a table's time, or a function that gives it."""
    factors = defaultdict(lambda: 1)

    def seconds(trial):
        table, total = table_of(trial), 1
        for factor in map(factors.__getitem__, vars(table).items()):
            total *= factor() if callable(factor) else factor
        return total

    monkeypatch.setenv(tuned.FOLDER_VARIABLE, str(tmp_path / "tuning"))
    monkeypatch.setattr(timing.Trial, "seconds", seconds)
    monkeypatch.setattr(tune, "workloads_here", lambda: dict.fromkeys(workloads(32), TINY))
    monkeypatch.setattr(searching, "JUDGES", {"conv_tile": ["decoder"], "reading": ["decoder"]})
    for module in (tune, doctor):
        monkeypatch.setattr(module, "KERNEL_CASES", {"pooling": KERNEL_CASES["pooling"]})
    monkeypatch.setattr(doctor, "TEXTURE_CHECKS", {})
    return factors


@pytest.fixture
def sentis(capsys):
    def run(*arguments):
        code = main(arguments)
        return code, " ".join("".join(capsys.readouterr()).split())

    return run


def test_it_keeps_the_fastest_until_it_is_forgotten(sentis, costs, tmp_path):
    costs["conv_tile", (4, 4)], costs["conv_tile", (4, 2)] = 0.5, 0.8
    code, text = sentis("tune")
    assert (code, "becomes 4x4, 2.00 times as fast" in text) == (0, True)
    assert tuned.stored() == {"buffer": {"conv_tile": (4, 4)}, "texture": {"conv_tile": (4, 4)}}
    report = sentis("doctor")[1]
    assert ("GPUPixel a tuned table: conv_tile 4x4" in report, str(tmp_path) in report) == (True, False)
    (tuned.folder() / "notes.json").write_text("mine")
    assert sentis("tune", "--forget") == (0, "The tuned tables are forgotten.")
    assert [path.name for path in tuned.folder().iterdir()] == ["notes.json"]
    assert "GPUPixel the default table. `sentis tune`" in sentis("doctor")[1]


def test_the_doctor_says_why_a_table_is_ignored(sentis):
    tuned.store({})
    tuned.file().write_text("{")
    code, text = sentis("doctor")
    assert (code, "ignored, as its file is damaged" in text) == (0, True)


def test_a_small_gain_or_one_lucky_race_wins_nothing(sentis, costs):
    samples = count()
    costs["conv_tile", (4, 4)] = lambda: 0.9 if next(samples) == 1 else 1
    costs["reading", "textures"] = 0.99
    assert sentis("tune", "--backend", "GPUPixel")[0] == 0
    assert tuned.stored() == {"texture": {}}


def test_a_field_is_tried_again_once_another_has_changed(sentis, costs, monkeypatch):
    seconds = timing.Trial.seconds

    def coupled(trial):
        table = table_of(trial)
        return seconds(trial) / (2 if (table.conv_tile, table.reading) == ((4, 4), "textures") else 1)

    costs["reading", "textures"] = 0.8
    monkeypatch.setattr(timing.Trial, "seconds", coupled)
    code, text = sentis("tune", "--backend", "GPUPixel")
    assert (code, "pass 3" in text) == (0, False)
    assert tuned.stored() == {"texture": {"conv_tile": (4, 4), "reading": "textures"}}


def test_a_wrong_candidate_is_dropped_however_fast(sentis, costs, monkeypatch):
    costs["reading", "storage buffers"], from_buffer = 0.1, Loads._from_buffer
    monkeypatch.setattr(
        Loads, "_from_buffer", lambda loads, source, at: from_buffer(loads, source, "0" if loads.blocks else at)
    )
    code, text = sentis("tune", "--backend", "GPUCompute")
    assert (code, "storage buffers is dropped, as it gave a wrong answer" in text) == (0, True)
    assert tuned.stored() == {"buffer": {}}


def test_a_driver_that_is_always_wrong_gets_no_table(sentis, monkeypatch):
    monkeypatch.setitem(functions._FLOAT, "max", "minF({0}, {1})")
    code, text = sentis("tune", "--backend", "GPUPixel")
    assert (code, "sentis doctor" in text, tuned.file().exists()) == (1, True, False)


def test_another_row_lends_only_its_tuned_fields_and_must_beat_the_default(sentis, costs, monkeypatch):
    other = replace(tuned.default_row(), elementwise_points=2, submission_cost=1e15)
    default = tuned.default_row()
    monkeypatch.setattr(tuned, "default_row", lambda: default)
    monkeypatch.setattr(tuning, "HARDWARE", other)
    for cost, kept in ((0.5, {"elementwise_points": 2}), (2, {})):
        costs["elementwise_points", 2], costs["submission_cost", 1e15] = cost, lambda: pytest.fail("it was varied")
        assert sentis("tune", "--backend", "GPUPixel", "--start", "hardware")[0] == 0
        assert tuned.stored() == {"texture": kept}


def test_ctrl_c_on_the_second_backend_leaves_the_stored_table(sentis, costs, monkeypatch):
    def interrupted(backend, *arguments):
        if backend is BackendType.GPUPixel:
            raise KeyboardInterrupt
        return searching.search(backend, *arguments)

    tuned.store({"buffer": {"group_size": 32}})
    costs["conv_tile", (4, 4)], before = 0.5, tuned.file().read_bytes()
    monkeypatch.setattr(tune, "search", interrupted)
    assert sentis("tune")[0] == 130
    assert [path.read_bytes() for path in tuned.folder().iterdir()] == [before]


def test_it_stops_searching_when_its_time_is_up(sentis, monkeypatch):
    monkeypatch.setattr(searching, "perf_counter", count(step=40).__next__)
    code, text = sentis("tune", "--backend", "GPUPixel", "--seconds", "60")
    assert (code, "conv_tile stays" in text, "time is up" in text, "reading" in text) == (0, True, True, False)


def test_it_runs_against_the_real_clock(sentis, monkeypatch):
    monkeypatch.setattr(timing.Trial, "seconds", REAL_SECONDS)
    monkeypatch.setattr(timing, "SAMPLE_SECONDS", 1e-4)
    assert sentis("tune", "--backend", "GPUPixel")[0] == 0
    assert list(tuned.stored()) == ["texture"]


def test_what_cannot_be_done_is_refused_before_any_measuring(sentis, monkeypatch):
    monkeypatch.setattr(tune, "search", None)
    tuned.folder().write_text("in the way")
    refusals = {"is a file, and not a folder": sentis("tune"), "nothing to tune": sentis("tune", "--backend", "cpu")}
    refusals["Give it alone"] = sentis("tune", "--forget", "--backend", "GPUPixel")
    monkeypatch.setattr(choice, "best_available", lambda: (BackendType.GPUPixel, ""))
    refusals["Choose GPUPixel"] = sentis("tune", "--backend", "GPUCompute")
    monkeypatch.setattr(choice, "best_available", lambda: (BackendType.CPU, ""))
    refusals["no GPU"] = sentis("tune")
    for words, (code, text) in refusals.items():
        assert (code, words in text) == (2, True)


def test_every_tuned_field_has_a_step_with_real_workloads(monkeypatch):
    monkeypatch.undo()
    assert set(searching.JUDGES) == {*tuned.candidates("buffer"), *tuned.candidates("texture")}
    assert {name for names in searching.JUDGES.values() for name in names} == set(workloads(32))
