from pathlib import Path

import numpy as np
import pytest

from engine import Color, CommandBuffer, Graphics, Material, RenderTexture, RenderTextureFormat, Texture2D
from engine.base import watched
from engine.base.errors import UserError

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8)
MIRROR = "void main() { fragColor = texture(_MainTex, vec2(1.0 - uv.x, uv.y)); }"


@pytest.fixture
def picture():
    texture = Texture2D(5, 3)
    texture.SetPixelData(PIXELS)
    return texture


def drawn(material, source=None):
    target = RenderTexture(2, 4, 0, RenderTextureFormat.ARGBFloat)
    Graphics.Blit(source, target, material)
    return target.GetPixelData()[0, 0]


@pytest.mark.parametrize(
    "text",
    [
        MIRROR,
        "#version 330 core\nin vec2 uv; uniform sampler2D _MainTex; layout(location = 0) out vec4 fragColor;" + MIRROR,
        "#extension GL_ARB_gpu_shader5 : enable\nvoid unused(in vec2 uv, out vec4 result) {}\n" + MIRROR,
    ],
)
def test_the_built_in_names_may_be_declared_or_not(picture, text):
    target = RenderTexture(5, 3)
    Graphics.Blit(picture, target, Material(text))
    np.testing.assert_array_equal(target.GetPixelData(), PIXELS[:, ::-1])


def test_the_source_may_be_the_destination(picture):
    target = RenderTexture(5, 3)
    Graphics.Blit(picture, target)
    Graphics.Blit(target, target, Material(MIRROR))
    np.testing.assert_array_equal(target.GetPixelData(), PIXELS[:, ::-1])


def test_sizes_and_time(picture, play):
    play("objects: []", frames=6, fps=10)
    material = Material("void main() { fragColor = vec4(_MainTex_TexelSize.z, _ScreenParams.xy, _Time.y); }")
    np.testing.assert_allclose(drawn(material, picture), [5, 2, 4, 0.5], rtol=1e-6)


def test_uniforms_are_set_by_name(picture):
    material = Material("""
        uniform float gain, weights[2]; uniform vec3 tint; uniform vec2 points[2]; uniform int at;
        uniform sampler2D other;
        void main() {
            fragColor = vec4(gain * tint.g, weights[at], points[at].y, 255.0 * texelFetch(other, ivec2(0), 0).r);
        }""")
    material.SetFloat("gain", 3)
    material.SetColor("tint", Color.gray)
    material.SetInt("at", 1)
    material.SetFloatArray("weights", [6, 7])
    material.SetVectorArray("points", [(1, 2), (3, 4)])
    with pytest.raises(UserError, match="needs a texture for 'other'"):
        drawn(material)
    material.SetTexture("other", picture)
    np.testing.assert_allclose(drawn(material), [1.5, 7, 4, PIXELS[-1, 0, 0]], rtol=1e-5)
    with pytest.raises(UserError, match="Did you mean 'gain'"):
        material.SetFloat("gian", 1)
    with pytest.raises(UserError, match="rows of 2 numbers"):
        material.SetVectorArray("points", [(1, 2, 3, 4)])


def test_a_recorded_blit_uses_the_values_at_execution():
    material = Material("uniform vec4 paint; void main() { fragColor = paint; }")
    commands, target = CommandBuffer(), RenderTexture(1, 1)
    commands.Blit(None, target, material)
    material.SetColor("paint", Color.green)
    assert not target.GetPixelData().any()
    Graphics.ExecuteCommandBuffer(commands)
    assert target.GetPixelData().tolist() == [[[0, 255, 0, 255]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// Glow\nvoid main() {\n  fragColor = glow;\n}", r"glow.frag:3: .*glow.*\n +fragColor = glow;"),
        ("#version 330\n\nuniform float _Time;\nvoid main() { fragColor = vec4(_Time); }", "glow.frag:3: _Time is"),
        ("void mainImage() {}", "glow.frag: it needs GLSL with a `void main"),
    ],
)
def test_a_mistake_is_shown_at_the_users_line(write, text, message):
    with pytest.raises(UserError, match=message):
        Material.Load(write("glow.frag", text)).compile_now()
    assert Path("glow.frag").absolute() in watched.stamps
