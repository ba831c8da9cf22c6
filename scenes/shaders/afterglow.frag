// Lays the camera's picture, a little softened, over what is left of the last frame.
uniform sampler2D earlier;
uniform float kept;

void main() {
    vec3 fresh = texture(_MainTex, uv + 0.3 * _MainTex_TexelSize.xy).rgb;
    vec3 trail = max(texture(earlier, uv).rgb * kept - 1.0 / 255.0, 0.0);  // Or rounding would leave a stain.
    fragColor = vec4(max(fresh, mix(trail, vec3(1.0), 0.35 * fresh * trail)), 1.0);
}
