import os
import subprocess
import sys

import pytest

from sentis import BackendType
from sentis.backends.gpu import functions, tuning
from sentis.backends.gpu.bodies import BODIES
from sentis.backends.gpu.shader import Shader
from sentis.cli import doctor, main
from sentis.cli.doctor.kernels import KERNEL_CASES, check_kernel


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture
def few_checks(monkeypatch):
    monkeypatch.setattr(doctor, "KERNEL_CASES", {name: KERNEL_CASES[name] for name in ("integers", "pooling")})


def test_it_names_the_machine_and_checks_every_backend(capsys):
    assert main(["doctor"]) == 0
    report = words(capsys.readouterr().out)
    assert {"Driver", "Limits", *(f"{backend} available" for backend in BackendType)} <= set(report)
    assert (report.count("sort ok"), report.count("texture to tensor ok")) == (3, 2)
    assert report[-1] == f"All {sum(line.endswith(' ok') for line in report)} checks passed."


def test_its_models_reach_every_kind_of_kernel_and_the_tiles_of_hardware(monkeypatch):
    kinds, tiled, best_tile = set(), set(), Shader.best_tile

    def recorded(shader, *arguments):
        tile = best_tile(shader, *arguments)
        kinds.add(type(shader.body))
        if shader.target.tuning.least_invocations and max(tile, default=1) > 1:
            tiled.add(type(shader.body).__name__)
        return tile

    monkeypatch.setattr(Shader, "best_tile", recorded)
    for table in (tuning.SOFTWARE, tuning.HARDWARE):
        for name in ("SOFTWARE", "HARDWARE"):
            monkeypatch.setattr(tuning, name, table)
        for case in KERNEL_CASES.values():
            check_kernel(case, BackendType.GPUCompute)
    assert kinds == {type(None), *BODIES.values()}
    assert tiled == {"DenseConvolution", "DepthwiseConvolution", "MatrixProduct"}


def test_a_wrong_answer_is_shown_and_fails_it(few_checks, monkeypatch, capsys):
    monkeypatch.setitem(functions._FLOAT, "max", "minF({0}, {1})")
    assert main(["doctor"]) == 1
    report = words(capsys.readouterr().out)
    assert [line.split()[1] for line in report if line.startswith("pooling")] == ["ok", "WRONG:", "WRONG:"]
    assert report[-1].startswith("2 of ")


def test_a_shader_that_does_not_compile_stops_no_other_check(few_checks, monkeypatch, capsys):
    monkeypatch.setitem(functions._SIGNED, "xor", "nonsense({0})")
    assert main(["doctor"]) == 1
    report = words(capsys.readouterr().out)
    assert sum(line.startswith("integers FAILED") and "nonsense" in line for line in report) == 2
    assert report.count("pooling ok") == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Mesa on Linux takes these settings")
@pytest.mark.parametrize(
    ("settings", "lines", "checked"),
    [
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "none"}, ["GPUPixel missing. No OpenGL 3.3 driver", "Install an"], ["CPU"]),
        (
            {"MESA_GL_VERSION_OVERRIDE": "3.3", "LIBGL_ALWAYS_SOFTWARE": "1"},
            ["GPUCompute missing. It needs OpenGL 4.4, and this driver has 3.3.", "kind software", "MESA_GL_VERSION"],
            ["CPU", "GPUPixel"],
        ),
    ],
    ids=["no driver", "old driver"],
)
def test_it_says_why_a_backend_is_missing_and_checks_the_others(settings, lines, checked):
    command = [sys.executable, "-m", "sentis", "doctor"]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=300)
    report = words(run.stdout)
    assert (run.returncode, run.stderr) == (0, "")
    assert [line for line in lines if not any(each.startswith(line) for each in report)] == []
    assert [line.split()[2].rstrip(",") for line in report if line.startswith("Checks on")] == checked
