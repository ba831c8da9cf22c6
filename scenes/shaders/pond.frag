// Puts water under whatever the camera drew on black: ripples of light, and the shadows of the fish.

float covered(vec2 at) {
    vec3 color = texture(_MainTex, at).rgb;
    return min(8.0 * (color.r + color.g + color.b), 1.0);
}

void main() {
    vec2 aspect = vec2(_ScreenParams.x / _ScreenParams.y, 1.0), point = (uv - 0.5) * aspect;
    vec2 swell = sin(point.yx * vec2(11.0, 13.0) + _Time.y * vec2(0.9, 0.7));
    swell += 0.6 * sin((point.yx + 0.04 * swell.yx) * vec2(23.0, 19.0) + point * 9.0 - _Time.y);
    vec2 waves = sin(point * 21.0 + 1.3 * swell);
    float glint = 1.0 - min(abs(waves.x + waves.y), 1.0);

    vec3 water = mix(vec3(0.05, 0.33, 0.36), vec3(0.01, 0.09, 0.15), min(length(point), 1.0));
    water *= 1.0 + 0.2 * glint * glint;
    vec2 sunward = (vec2(-0.016, 0.024) + 0.002 * swell) / aspect;
    water *= 1.0 - 0.22 * (covered(uv + sunward) + covered(uv + 1.2 * sunward));

    // Halfway between pixels, which smooths the edges.
    vec2 at = uv + 0.3 * _MainTex_TexelSize.xy;
    vec3 above = texture(_MainTex, at).rgb;
    fragColor = vec4(above + water * (1.0 - min(1.6 * max(above.r, above.g), 1.0)), 1.0);
}
