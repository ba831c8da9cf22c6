import gc

import numpy as np
import pytest

from engine import (
    Color,
    CommandBuffer,
    ComputeBuffer,
    ComputeShader,
    GameObject,
    Graphics,
    RenderTexture,
    RenderTextureFormat,
    Texture2D,
    TextureFormat,
    Vector2,
)
from engine.base import watched
from engine.base.errors import DisposedError, GraphicsError, UserError
from engine.graphics import shader_source
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.programs import BuildError

ARITHMETIC = """\
#pragma kernel Scale
#pragma kernel Count START=10
buffer Values { float values[]; };
layout(binding = 0) readonly buffer Source { vec3 points[]; } source;
layout(binding = 0) buffer Counts { int counts[]; };
uniform float factor = 1.0, unused;
uniform int shift;

layout(local_size_x = 4) in;
void Scale() { values[gl_GlobalInvocationID.x] *= factor * float(gl_WorkGroupSize.x) / 4.0; }

layout(local_size_x = 1, local_size_y = 2) in;
void Count() {
#ifdef START
    counts[gl_GlobalInvocationID.y] = START + shift + source.points.length() * int(gl_GlobalInvocationID.y);
#endif
}
"""
UNIFORMS = """\
layout(local_size_x = 1) in;
buffer Result { float result[]; };
struct Lamp { float power; float unused; };
uniform Lamp lamp;
uniform bool flag; uniform uint count; uniform ivec2 size; uniform vec3 tint; uniform vec4 place;
uniform float weights[3]; uniform mat2 turn;
void main() {
    vec2 turned = turn * vec2(1, 10);
    float all[] = float[](lamp.power, float(flag), count, size.y, tint.b, place.y, place.w, weights[1], turned.x);
    for (int i = 0; i < all.length(); i++) result[i] = all[i];
}
"""
PICTURES = """\
layout(local_size_x = 1) in;
uniform sampler2D first, second;
layout(rgba8) writeonly uniform image2D result;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(result, at, texelFetch(first, at, 0) + texelFetch(second, at, 0));
}
"""


def buffer_of(numbers):
    buffer = ComputeBuffer(len(numbers))
    buffer.SetData(numbers)
    return buffer


@pytest.fixture(scope="module")
def shaders():
    return {source: ComputeShader(source, "mine.compute") for source in (ARITHMETIC, UNIFORMS, PICTURES)}


def test_kernels_share_numbers_and_have_their_own_sizes_and_buffers():
    shader, values, counts = ComputeShader(ARITHMETIC), buffer_of(np.arange(8.0)), ComputeBuffer(2)
    scale, count = shader.FindKernel("Scale"), shader.FindKernel("Count")
    assert shader.HasKernel("Count")
    assert not shader.HasKernel("main")
    assert [shader.GetKernelThreadGroupSizes(kernel) for kernel in (scale, count)] == [(4, 1, 1), (1, 2, 1)]
    shader.SetFloat("factor", 3)
    shader.SetFloat("unused", 1)
    shader.SetInt("shift", 5)
    shader.SetBuffer(scale, "values", values)
    shader.SetBuffer(scale, "counts", counts)
    shader.SetBuffer(count, "Counts", counts)
    shader.SetBuffer(count, "source", ComputeBuffer(3, 16))
    shader.Dispatch(scale, 2, 1, 1)
    shader.Dispatch(scale, 0)
    shader.Dispatch(count, 1)
    assert values.GetData().tolist() == list(range(0, 24, 3))
    assert counts.GetData(int).tolist() == [15, 18]


def test_a_kernel_needs_the_buffers_that_its_helpers_use():
    shader = ComputeShader("""
        #pragma kernel Idle
        #pragma kernel Mark
        layout(local_size_x = 1) in;
        struct Box { vec2 corner; float score; };
        buffer Boxes { Box boxes[]; };
        void mark(uint index) { if (index > 0u) { boxes[index].score = 1.0; } }
        void Idle() {}
        void Mark() { mark(gl_GlobalInvocationID.x); }
    """)
    shader.Dispatch(0, 1)
    with pytest.raises(GraphicsError, match="Mark needs a buffer for 'Boxes'"):
        shader.Dispatch(1, 2)
    with pytest.raises(GraphicsError, match="16 bytes apart"):
        shader.SetBuffer(1, "boxes", ComputeBuffer(2, 12))
    shader.SetBuffer(1, "boxes", boxes := ComputeBuffer(2, 16))
    shader.Dispatch(1, 2)
    assert boxes.GetData().tolist() == [0, 0, 0, 0, 0, 0, 1, 0]


def test_every_kind_of_number_arrives(shaders):
    shader, result = shaders[UNIFORMS], ComputeBuffer(9)
    shader.SetFloat("lamp.power", 0.5)
    shader.SetFloat("lamp.unused", 0)
    shader.SetBool("flag", True)
    shader.SetInt("count", 2**31)
    shader.SetInts("size", 3, -4)
    shader.SetVector("tint", Color(0, 0, 0.25))
    shader.SetVector("place", Vector2(6, 7))
    shader.SetFloats("weights", [1, 2, 3])
    shader.SetMatrix("turn", [[1, 2], [3, 4]])
    shader.SetBuffer(0, "result", result)
    shader.Dispatch(shader.FindKernel("main"), 1)
    assert result.GetData().tolist() == [0.5, 1, 2**31, -4, 0.25, 7, 0, 2, 21]


def test_samplers_are_read_and_images_written(shaders):
    pixels = np.random.default_rng(0).integers(0, 128, (2, 2, 3, 4), np.uint8)
    shader, commands, result = shaders[PICTURES], CommandBuffer(), RenderTexture(3, 2)
    for name, own in zip(("first", "second"), pixels, strict=True):
        with Texture2D(3, 2) as texture:
            texture.SetPixelData(own)
            commands.SetComputeTextureParam(shader, 0, name, texture)
    shader.SetTexture(0, "result", result)
    result.Release()
    commands.DispatchCompute(shader, 0, 3, 2, 1)
    Graphics.ExecuteCommandBuffer(commands)
    np.testing.assert_array_equal(result.GetPixelData(), pixels.sum(0))


def test_a_recording_sets_and_dispatches_in_order_each_time(shaders):
    shader, commands, values, factor = shaders[ARITHMETIC], CommandBuffer(), buffer_of([1.0] * 4), np.array([2.0])
    commands.SetComputeBufferParam(shader, 0, "values", values)
    commands.SetComputeFloatParams(shader, "factor", factor)
    commands.DispatchCompute(shader, 0, 1)
    commands.SetComputeFloatParam(shader, "factor", 5)
    commands.DispatchCompute(shader, 0, 1)
    with ComputeBuffer(4) as disposed_meanwhile:
        commands.SetComputeBufferParam(shader, 0, "values", disposed_meanwhile)
    commands.DispatchCompute(shader, 0, 1)
    factor[0] = 0
    for answer in (1, 10, 100):
        assert values.GetData().tolist() == [answer] * 4
        Graphics.ExecuteCommandBuffer(commands)


def test_recorded_numbers_of_every_kind(shaders):
    shader, commands, result = shaders[UNIFORMS], CommandBuffer(), ComputeBuffer(9)
    commands.SetComputeIntParam(shader, "flag", 0)
    commands.SetComputeIntParams(shader, "size", (1, 2))
    commands.SetComputeVectorParam(shader, "tint", (0, 0, 3))
    commands.SetComputeMatrixParam(shader, "turn", np.eye(2) * 4)
    commands.SetComputeBufferParam(shader, 0, "result", result)
    commands.DispatchCompute(shader, 0, 1)
    Graphics.ExecuteCommandBuffer(commands)
    assert result.GetData()[[1, 3, 4, 8]].tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize(
    ("source", "call", "arguments", "message"),
    [
        (ARITHMETIC, "FindKernel", ("Scal",), "Did you mean 'Scale'"),
        (ARITHMETIC, "Dispatch", ("Scale", 1), "FindKernel"),
        (ARITHMETIC, "Dispatch", (0, 1, 2**31 - 1), "threadGroupsY"),
        (ARITHMETIC, "Dispatch", (0, 9 / 4), "whole number"),
        (ARITHMETIC, "Dispatch", (1, 1), "Count needs a buffer"),
        (ARITHMETIC, "SetFloat", ("factr", 1), "Did you mean 'factor'"),
        (ARITHMETIC, "SetFloat", ("shift", 1), "Use SetInt"),
        (ARITHMETIC, "SetFloat", ("factor", "1"), "takes numbers"),
        (ARITHMETIC, "SetInt", ("shift", 1.5), "whole numbers"),
        (ARITHMETIC, "SetBuffer", (0, "valus", lambda: ComputeBuffer(4)), "Did you mean '[vV]alues'"),
        (ARITHMETIC, "SetBuffer", (0, "values", [1.0]), "takes a ComputeBuffer"),
        (ARITHMETIC, "SetBuffer", (0, "values", lambda: ComputeBuffer(0)), "too small"),
        (ARITHMETIC, "SetBuffer", (1, "source", lambda: ComputeBuffer(4, 12)), "16 bytes apart"),
        (UNIFORMS, "SetInt", ("count", -1), "fit uint32"),
        (UNIFORMS, "SetInts", ("size", 1, 2, 3), "takes 2 number"),
        (UNIFORMS, "SetFloats", ("weights", 1, 2, 3, 4), "'weights' takes"),
        (UNIFORMS, "SetFloat", ("weights[1]", 1), "Did you mean 'weights'"),
        (UNIFORMS, "SetFloat", ("lamp.powr", 1), "Did you mean 'lamp.power'"),
        (UNIFORMS, "SetFloat", ("lamp", 1), "no uniform"),
        (UNIFORMS, "SetMatrix", ("turn", np.eye(4)), r"shaped \(2, 2\)"),
        (PICTURES, "SetTexture", (0, "result", Texture2D(1, 1, TextureFormat.RGB24)), "sampler2D"),
        (PICTURES, "SetTexture", (0, "result", RenderTexture(1, 1, 0, RenderTextureFormat.RFloat)), r"layout\(r32f\)"),
        (PICTURES, "SetTexture", (0, "first", RenderTexture(1, 1, 0, RenderTextureFormat.ARGBInt)), "isampler2D"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and "\n" not in value else "",
)
def test_mistakes_name_the_file_and_the_fix(shaders, source, call, arguments, message):
    with pytest.raises(GraphicsError, match=f"mine.compute: .*{message}"):
        getattr(shaders[source], call)(*(each() if callable(each) else each for each in arguments))


def test_what_is_unbound_or_disposed_stops_a_dispatch(shaders):
    with pytest.raises(GraphicsError, match="Call SetTexture first"):
        ComputeShader(PICTURES).Dispatch(0, 1)
    with ComputeBuffer(4) as values:
        shaders[ARITHMETIC].SetBuffer(0, "values", values)
    with pytest.raises(DisposedError, match="'Values' has been disposed"):
        shaders[ARITHMETIC].Dispatch(0, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_an_error_has_the_users_file_and_line_however_it_was_saved(tmp_path, encoding):
    text = "// größe\n#version 430\n/* é\n*/\n" + ARITHMETIC
    path = tmp_path / "mine.compute"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert ComputeShader.Load(path).FindKernel("Count") == 1
    path.write_bytes(text.replace("+ shift", "+ shfit").replace("\n", "\r\n").encode(encoding))
    with pytest.raises(GraphicsError, match=r"mine.compute:19: .*shfit.*\n    counts\["):
        ComputeShader.Load(path).FindKernel("Count")


@pytest.mark.parametrize(
    "log", ["0:3(7): error: no such name", "0(3) : error C1008: no such name", "ERROR: 0:3: 'x' : no such name"]
)
def test_each_drivers_log_is_understood(monkeypatch, log):
    def refuse(**sources):
        raise BuildError("", f"{log}\nThat was all.\n")

    monkeypatch.setattr(shader_source, "Program", refuse)
    with pytest.raises(GraphicsError, match=r"^mine:2: .*no such name\n    x;\nmine: That was all.$"):
        ComputeShader("void main() {\n x;\n}", "mine").FindKernel("main")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("blur.compute", "ComputeShader.Load"),
        ("\n#pragma kernel Blur\nvoid Blurr() {}", ":2: the kernel Blur needs"),
        ("#pragma kernel Blur\n[numthreads(8,8,1)]\nvoid Blur() {}", ":2: this is HLSL"),
        ("void main() {\n int größe; }", ":2: GLSL allows 'ö' only in a comment"),
        ("void main() {}", "local group size|local_size"),
        (PICTURES.replace("first, second", "first[2], second").replace("(first,", "(first[1],"), "single 2D textures"),
    ],
)
def test_text_that_cannot_work(text, message):
    with pytest.raises(GraphicsError, match=message):
        ComputeShader(text).Dispatch(0, 1)


def test_it_says_when_the_device_has_no_compute_shaders(monkeypatch):
    monkeypatch.setattr(device(), "has_compute", False)
    shader = ComputeShader(PICTURES)
    shader.compile_now()
    with pytest.raises(GraphicsError, match="needs compute shaders"):
        shader.FindKernel("main")


def test_live_editing_watches_its_file_and_checks_every_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(watched, "stamps", {})
    path = tmp_path / "mine.compute"
    with pytest.raises(UserError, match="could not be read"):
        ComputeShader.Load(path)
    assert list(watched.stamps) == [path]
    path.write_text(ARITHMETIC.replace("+ shift", "+ shfit"))
    shader = ComputeShader.Load(path)
    with pytest.raises(UserError, match=r"mine.compute:15: .*shfit"):
        shader.compile_now()


def test_it_is_a_scene_asset(probe, write, play):
    write("mine.compute", ARITHMETIC)
    play(probe("shader: ComputeShader", "{shader: mine.compute}"))
    assert GameObject.Find("Thing").GetComponent("Probe").shader.FindKernel("Count") == 1


def test_programs_go_with_their_shader(shaders):
    name = ComputeShader(PICTURES)._kernel(0).program.name
    gc.collect()
    assert GL.glIsProgram(name)
    shaders[ARITHMETIC].SetInt("shift", 0)
    assert not GL.glIsProgram(name)
