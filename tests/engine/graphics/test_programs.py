from unittest.mock import Mock

import numpy as np
import pytest

from engine import RenderTexture
from engine.base import disk_cache
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.programs import FULL_SCREEN_VERTICES, BuildError, cached_program, draw_full_screen

PAINT = "#version 330 core\nuniform vec4 paint; out vec4 color; void main() { color = paint.yxzw; }"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Draws as a new process would, and tells whether the driver was given any source."""
    monkeypatch.setenv(disk_cache.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(GL, "glCompileShader", compile_shader := Mock(wraps=device() and GL.glCompileShader))

    def compiles():
        compile_shader.reset_mock()
        program = cached_program.__wrapped__(vertex=FULL_SCREEN_VERTICES, fragment=PAINT)
        (surface := RenderTexture(1, 1).gpu_surface()).draw_here()
        program.use()
        program.set({"paint": (1, 0, 0, 1)})
        draw_full_screen()
        assert np.ravel(surface.read()).tolist() == [0, 255, 0, 255]
        return compile_shader.called

    return compiles


def test_a_later_process_takes_the_binary_where_the_driver_gives_one(compiles):
    assert compiles()
    assert compiles() == (not device().binary_formats)


@pytest.mark.parametrize("part", ["vendor", "renderer", "driver"])
def test_another_driver_compiles_for_itself(compiles, monkeypatch, part):
    compiles()
    monkeypatch.setattr(device(), part, "another")
    assert compiles()


@pytest.mark.parametrize("kept", [0, 4], ids=["unknown format", "refused binary"])
def test_a_stale_binary_is_replaced(compiles, monkeypatch, kept):
    write = disk_cache.write
    with monkeypatch.context() as patch:
        patch.setattr(disk_cache, "write", lambda content, *key: write(content[:kept] + bytes(len(content)), *key))
        compiles()
    assert compiles()
    assert compiles() == (not device().binary_formats)


def test_a_program_that_fails_says_so_at_every_use_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv(disk_cache.FOLDER_VARIABLE, str(tmp_path))
    program = cached_program(vertex=FULL_SCREEN_VERTICES, fragment="#version 330 core\nvoid main() { oops; }")
    for _ in range(2):
        with pytest.raises(BuildError, match="fragment shader did not compile"):
            program.use()
    assert not list(tmp_path.iterdir())
