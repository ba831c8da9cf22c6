"""Puts a colour, a texture or a blur behind what a mask keeps."""

import math

from engine import Color, Graphics, Material, RenderTexture, RenderTextureFormat, Texture

from .canvas import Canvas

WIDEST_BLUR = 3
"""A deviation, in texels. A wider blur works on a smaller picture."""

KEPT = """
uniform sampler2D mask;
uniform float threshold, softness;
uniform bool invert;
float kept(vec2 at) {
    float amount = clamp((texture(mask, at).r - threshold) / max(softness, 1e-6) + 0.5, 0.0, 1.0);
    return invert ? 1.0 - amount : amount;
}
"""

# What is kept weighs next to nothing in the blur, or it would wear a halo of its own colours. Taps are whole
# texels, as one between two would bring those colours in all the same.
SHRINK = """
void main() {
    fragColor = vec4(0);
    for (int tap = 0; tap < 16; tap++) {
        vec2 at = uv + (vec2(tap % 4, tap / 4) - 1.5) / 4.0 / _ScreenParams.xy;
        at = (floor(at * _MainTex_TexelSize.zw) + 0.5) * _MainTex_TexelSize.xy;
        fragColor += vec4(texture(_MainTex, at).rgb, 1) * (1.001 - kept(at));
    }
}
"""

BLUR = """
uniform vec2 direction;
uniform float deviation;
void main() {
    fragColor = vec4(0);
    for (int tap = -9; tap <= 9; tap++) {
        float weight = exp(-0.5 * float(tap * tap) / (deviation * deviation));
        fragColor += weight * texture(_MainTex, uv + direction * _MainTex_TexelSize.xy * float(tap));
    }
}
"""

COMPOSITE = """
uniform sampler2D backdrop;
uniform vec4 color;
uniform bool isTexture, isBlur;
vec4 premultiplied(vec4 straight) { return vec4(straight.rgb * straight.a, straight.a); }
void main() {
    vec4 behind = premultiplied(color);
    if (isTexture) {
        vec2 zoom = _ScreenParams.xy / vec2(textureSize(backdrop, 0));
        vec4 picture = premultiplied(texture(backdrop, 0.5 + (uv - 0.5) * zoom / max(zoom.x, zoom.y)));
        behind = picture + behind * (1.0 - picture.a);
    } else if (isBlur) {
        vec4 sum = texture(backdrop, uv);
        behind = sum / sum.a;
    }
    vec4 both = mix(behind, premultiplied(texture(_MainTex, uv)), kept(uv));
    fragColor = vec4(both.rgb / max(both.a, 1e-6), both.a);
}
"""


class Backdrop:
    def __init__(self) -> None:
        self._shrink, self._blur, self._composite = Material(KEPT + SHRINK), Material(BLUR), Material(KEPT + COMPOSITE)
        self._canvases = [Canvas(RenderTextureFormat.ARGBHalf) for _ in range(2)]

    def set_mask(self, mask: Texture, threshold: float, softness: float, invert: bool) -> None:
        for material in (self._shrink, self._composite):
            material.SetTexture("mask", mask)
            material.SetFloat("threshold", threshold)
            material.SetFloat("softness", softness)
            material.SetBool("invert", invert)

    def draw(
        self, source: RenderTexture, destination: RenderTexture, color: Color, texture: Texture | None, blur: float
    ) -> None:
        self._composite.SetColor("color", color)
        self._composite.SetBool("isTexture", texture is not None)
        self._composite.SetBool("isBlur", blur > 0)
        self._composite.SetTexture("backdrop", texture or (self._blurred(source, blur) if blur > 0 else source))
        Graphics.Blit(source, destination, self._composite)

    def close(self) -> None:
        for canvas in self._canvases:
            canvas.close()

    def _blurred(self, source: RenderTexture, deviation: float) -> RenderTexture:
        shrinking = max(deviation / WIDEST_BLUR, 1)
        width, height = (max(math.ceil(side / shrinking), 1) for side in (source.width, source.height))
        small, spare = (canvas.sized(width, height) for canvas in self._canvases)
        Graphics.Blit(source, small, self._shrink)
        self._blur.SetFloat("deviation", min(max(deviation, 0.01), WIDEST_BLUR))
        for direction, before, after in (((1, 0), small, spare), ((0, 1), spare, small)):
            self._blur.SetVector("direction", direction)
            Graphics.Blit(before, after, self._blur)
        return small
