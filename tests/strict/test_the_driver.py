"""The strict driver catches what it is there to catch, and the product runs under it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.strict import glslang
from tests.strict.arithmetic import LIBRARY, coarsened

ROOT = Path(__file__).parents[2]


@pytest.fixture
def strictly(tmp_path):
    """Runs a program, from its path or its text, in a process of its own."""

    def run(profile, program, *arguments, **environment):
        if isinstance(program, str):
            (tmp_path / "program.py").write_text(dedent(program))
            program = tmp_path / "program.py"
        command = [sys.executable, "-m", "tests.strict", profile, program, *arguments]
        environment = os.environ | environment
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300)

    return run


SCENE_ON_A_BACKEND = """
    import sys
    from engine.cli import main
    from engine.graphics.device import device
    from sentis.backends import choice

    made, create = [], choice.create
    choice.create = lambda kind: made.append(kind) or create(kind)
    code = main(["--frames", "2", "--size", "64x36", *sys.argv[1:]])
    print(code, device().driver, *made)
"""
GRANTED = [("hardware", "4.5", "GPUCompute"), ("smallest", "4.4", "GPUCompute"), ("mac", "4.1", "GPUPixel")]


@pytest.mark.parametrize(("profile", "version", "backend"), [*GRANTED, ("oldest", "3.3", "GPUPixel")])
def test_the_default_scene_gets_the_best_backend(strictly, profile, version, backend):
    run = strictly(profile, SCENE_ON_A_BACKEND, "--headless")
    assert run.stdout == f"0 {version}.0 Strict {backend}\n", run.stderr


@pytest.mark.parametrize(("profile", "version", "backend"), GRANTED[::2])
def test_so_it_does_in_a_window(strictly, display, profile, version, backend):
    run = strictly(profile, SCENE_ON_A_BACKEND, DISPLAY=display)
    assert run.stdout == f"0 {version}.0 Strict {backend}\n", run.stderr


def test_it_grants_no_more_than_is_asked_for(strictly):
    program = """
        from engine.graphics import drivers
        from engine.graphics.device import device
        from engine.graphics.gl import GL
        drivers.VERSIONS = drivers.VERSIONS[-1:]
        print(device().version)
        GL.glMemoryBarrier(0)
    """
    run = strictly("hardware", program)
    assert run.stdout == "(3, 3)\n" and "glMemoryBarrier needs OpenGL (4, 2)" in run.stderr


def test_it_refuses_timers_that_are_nested_or_have_no_bits(strictly):
    program = """
        from engine.graphics.timers import Stopwatch, has_timers
        from tests.strict.driver import Violation

        print(has_timers())
        with Stopwatch() as stopwatch:
            try:
                with stopwatch.lap(), stopwatch.lap():
                    pass
            except Violation as violation:
                print(violation)
            stopwatch.seconds()
    """
    run = strictly("oldest", program)
    assert run.stdout == "False\na query begins inside another\n" and "counts with no bits" in run.stderr


REMOVING_EACH_BARRIER = """
    import itertools
    import numpy as np
    from engine import *
    from engine.graphics.gl import BARE_GL, GL
    from engine.graphics.device import device
    from sentis import *
    from tests.strict.driver import Violation

    graph = FunctionalGraph()
    x = graph.AddInput(DataType.Float, (1, 3, 8, 8))
    worker = Worker(graph.Compile(x - x.ReduceMean([2, 3], True)), BackendType.GPUCompute)
    picture, tensor = RenderTexture(8, 8), Tensor[float](TensorShape(1, 3, 8, 8))
    shader = ComputeShader('''layout(rgba8) uniform writeonly image2D image; layout(local_size_x = 1) in;
        void main() { imageStore(image, ivec2(0), vec4(1)); }''')
    shader.SetTexture(0, "image", picture)

    def refill_after(reading):
        reading()
        TextureConverter.ToTensor(picture, tensor)
        tensor.DownloadToArray()

    def draw_after_a_dispatch():
        Graphics.Blit(picture, RenderTexture(8, 8))
        shader.Dispatch(0, 1)
        Graphics.Blit(picture, RenderTexture(8, 8))

    def run_a_model():
        worker.Schedule(tensor)
        worker.PeekOutput().DownloadToArray()

    def outcome(work, removed):
        GL.glMemoryBarrier = BARE_GL.glMemoryBarrier = real
        real(GL.GL_ALL_BARRIER_BITS)
        refill_after(lambda: None)
        count = itertools.count()
        GL.glMemoryBarrier = BARE_GL.glMemoryBarrier = lambda bits: None if next(count) == removed else real(bits)
        try:
            work()
        except Violation as violation:
            return str(violation).split()[-3]
        return "fine"

    real = device() and GL.glMemoryBarrier
    for work, places in [
        (lambda: refill_after(lambda: TextureConverter.RenderToTexture(tensor, picture)), [0, 1]),
        (lambda: refill_after(tensor.ReadbackRequest), [1, 2]),
        (draw_after_a_dispatch, [0, 1]),
        (run_a_model, [1, 2]),
    ]:
        print(*(outcome(work, removed) for removed in [None, *places]))
    worker.Dispose(), tensor.Dispose()
"""


def test_it_fails_when_a_barrier_is_removed(strictly):
    run = strictly("software", REMOVING_EACH_BARRIER)
    assert run.stdout.splitlines() == [
        "fine SHADER_STORAGE BUFFER_UPDATE",
        "fine SHADER_STORAGE BUFFER_UPDATE",
        "fine SHADER_IMAGE_ACCESS TEXTURE_FETCH",
        "fine TEXTURE_FETCH BUFFER_UPDATE",
    ], run.stderr


def test_it_refuses_what_else_mesa_forgives(strictly):
    program = """
        from engine import *
        from engine.graphics.gl import GL
        from engine.graphics.programs import full_screen_program
        from tests.strict.driver import Violation

        picture, target = RenderTexture(8, 8), RenderTexture(8, 8)
        Graphics.Blit(picture, target)
        shader = ComputeShader('''layout(rgba8) uniform writeonly image2D image; uniform sampler2D same;
            layout(local_size_x = 1) in; void main() { imageStore(image, ivec2(0), texture(same, vec2(1))); }''')
        shader.SetTexture(0, "image", picture), shader.SetTexture(0, "same", picture)
        for mistake in [
            lambda: shader.Dispatch(0, 1),
            lambda: (GL.glViewport(0, 0, -1, -1), Graphics.Blit(picture, target)),
            lambda: full_screen_program("#version 330\\nuniform highp sampler2D t; void main() {}"),
            lambda: GL.glReadPixels,
        ]:
            try:
                mistake()
            except Violation as violation:
                print(*str(violation).split()[:3])
    """
    run = strictly("software", program)
    expected = ["a dispatch samples", "OpenGL error 0x0501", "a sampler takes", "the strict driver"]
    assert run.stdout.splitlines() == expected, run.stderr


def test_it_holds_samples_and_depth_targets_to_opengl_3_3(strictly):
    program = """
        from engine import RenderTexture, RenderTextureFormat
        from engine.graphics.depth_maps import DepthMaps
        from engine.graphics.gl import GL
        from engine.graphics.multisampling import Multisampled
        from tests.strict.driver import Violation

        floats = RenderTexture(8, 8, 24, RenderTextureFormat.ARGBFloat).gpu_surface()
        for mistake in [
            lambda: Multisampled(8, 8, floats.format, 8),
            lambda: Multisampled(8, 8, RenderTextureFormat.ARGB32.value, 4).resolve_into(floats),
            lambda: (setattr(GL, "glReadBuffer", lambda _: None), DepthMaps(8, 8, 1)),
        ]:
            try:
                mistake()
            except (Violation, Exception) as refusal:
                print(*str(refusal).split()[-2:])
    """
    run = strictly("oldest", program)
    assert run.stdout.splitlines() == ["of MAX_SAMPLES", "the format", "depth texture."], run.stderr


def test_a_plain_quotient_falls_short_under_it_and_a_models_does_not(strictly):
    program = """
        import numpy as np
        from engine import ComputeBuffer, ComputeShader
        from sentis import BackendType, DataType, FunctionalGraph, Tensor, Worker

        wholes = np.arange(1, 101, dtype=np.float32)
        shader = ComputeShader('''buffer B { float x[]; }; uniform float divisor; layout(local_size_x = 100) in;
            void main() { x[gl_LocalInvocationIndex] = floor(x[gl_LocalInvocationIndex] / divisor); }''')
        buffer, graph = ComputeBuffer(100), FunctionalGraph()
        buffer.SetData(41 * wholes)
        shader.SetBuffer(0, "x", buffer), shader.SetFloat("divisor", 41), shader.Dispatch(0, 1)
        model = graph.Compile((graph.AddInput(DataType.Float, [100]) / 41).Floor())
        with Worker(model, BackendType.GPUCompute) as worker, Tensor(41 * wholes) as x:
            worker.Schedule(x)
            print(*((each != wholes).sum() for each in (buffer.GetData(), worker.PeekOutput().DownloadToArray())))
    """
    run = strictly("software", program)
    assert run.stdout == "29 0\n", run.stderr


def test_a_divisor_is_found_whole():
    rewritten = coarsened("#version 330\nx = a / -f(b, c[1]).y * 2e-3 / (d / 3);  // a / b").replace(LIBRARY, "")
    inner = "(d * I( 3) / W( 3))"
    expected = f"x = a * I( -f(b, c[1]).y) / W( -f(b, c[1]).y) * 2e-3 * I( {inner}) / W( {inner});"
    assert rewritten.replace("strictInverse", "I").replace("strictWhole", "W").splitlines()[1].strip() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="CI has glslang only on Linux")
def test_glslangs_complaints_name_their_shader():
    if not shutil.which("glslangValidator"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("glslangValidator is not installed")
    good = "#version 330 core\nuniform sampler2D t; out vec4 c; void main() { c = texture(t, vec2(0)); }\n"
    bad = good.replace("out vec4 c;", "out vec4 c; layout(std430) buffer B { float b[]; };")
    (complaint,) = glslang.complaints({("frag", good): "the good one", ("frag", bad): "the bad one"})
    assert complaint.startswith("the bad one")
