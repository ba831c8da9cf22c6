"""The GLSL that draws meshes. Each feature is a macro, so that a scene pays only for what it uses."""

from engine.graphics.programs import Program, cached_program

MOST_LAMPS = 64
"""Their uniforms fit the 1,024 numbers that OpenGL 3.3 promises a fragment shader."""

# A directional light is matte, so lighting each vertex looks the same as lighting each pixel, and costs less.
VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 vertex_color;
layout(location = 3) in vec2 vertex_uv;
uniform mat4 world_to_clip;
uniform vec3 ambient, to_suns[SUNS], sun_colors[SUNS];
uniform vec4 uv_transform;
out vec3 world, facing, matte;
out vec4 shade;
out vec2 uv;
flat out float unlit;

#if FROM_BUFFER
uniform samplerBuffer numbers;
uniform int row_length;
uniform ivec4 position_at, heading_at, scale_at, color_at;
uniform mat3 shape;
uniform vec4 shared_color;
uniform float shared_unlit;

vec4 columns(ivec4 at, float absent) {
    vec4 found = vec4(absent);
    for (int i = 0; i < 4; i++) if (at[i] >= 0) found[i] = texelFetch(numbers, gl_InstanceID * row_length + at[i]).r;
    return found;
}

// heading_at.w is not a column, but minus the number of columns.
mat3 turn() {
    vec3 way = columns(heading_at, 0.0).xyz;
    if (heading_at.w == -1) way = vec3(cos(way.x), sin(way.x), 0.0);
    if (dot(way, way) < 1e-30) return mat3(1.0);
    way = normalize(way);
    vec3 side = cross(heading_at.w == -3 ? vec3(0, 1, 0) : vec3(0, 0, -1), way);
    side = dot(side, side) < 1e-12 ? vec3(1, 0, 0) : normalize(side);
    return mat3(side, way, cross(side, way));
}
#else
layout(location = 4) in mat3x4 to_world_rows;
layout(location = 7) in vec4 instance_color;
layout(location = 8) in float instance_unlit;
#endif

void main() {
#if FROM_BUFFER
    vec3 size = columns(scale_at, 1.0).xyz;
    mat3 m = turn() * shape * mat3(size.x, 0, 0, 0, size.y, 0, 0, 0, size.z);
    world = m * position + columns(position_at, 0.0).xyz;
    vec4 paint = shared_color * columns(color_at, 1.0) * vertex_color;
    unlit = shared_unlit;
#else
    mat3 m = transpose(mat3(to_world_rows));
    world = vec4(position, 1.0) * to_world_rows;
    vec4 paint = instance_color * vertex_color;
    unlit = instance_unlit;
#endif
    gl_Position = world_to_clip * vec4(world, 1.0);
    // Cofactors keep normals upright under uneven scale, and need no division by a scale of zero.
    facing = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
    facing *= (determinant(m) < 0.0 ? -1.0 : 1.0) / max(length(facing), 1e-30);
    vec3 light = ambient;
    for (int i = 0; i < SUNS; i++) light += sun_colors[i] * max(dot(facing, to_suns[i]), 0.0);
    shade = vec4(paint.rgb * mix(light, vec3(1.0), unlit), paint.a);
    matte = paint.rgb * (1.0 - unlit);
    uv = vertex_uv * uv_transform.xy + uv_transform.zw;
}
"""

FRAGMENT = """
in vec3 world, facing, matte;
in vec4 shade;
in vec2 uv;
flat in float unlit;
uniform vec3 eye, fog_color;
uniform float fog_start, fog_density, mist_density, mist_height, cutoff;
uniform sampler2D picture;
out vec4 color;

#if LAMPS
uniform int lamp_count;
uniform vec4 lamps[3 * MOST_LAMPS];

vec3 lamplight() {
    vec3 sum = vec3(0.0), normal = facing / max(length(facing), 1e-30);
    for (int i = 0; i < lamp_count; i++) {
        vec4 place = lamps[3 * i], beam = lamps[3 * i + 1], glow = lamps[3 * i + 2];
        float span = max(distance(place.xyz, world), 1e-6), reach = max(1.0 - span * span / (place.w * place.w), 0.0);
        vec3 way = (world - place.xyz) / span;
        sum += glow.rgb * reach * reach * smoothstep(beam.w, glow.w, dot(way, beam.xyz)) * max(-dot(normal, way), 0.0);
    }
    return sum;
}
#endif

void main() {
    vec4 lit = shade;
#if LAMPS
    lit.rgb += matte * lamplight();
#endif
#if TEXTURED
    lit *= texture(picture, uv);
#endif
#if CUT_OUT
    if (lit.a < cutoff) discard;
#endif
    float density = fog_density + mist_density * exp(min(-world.y / mist_height, 20.0));
    float clarity = max(exp(-density * max(distance(world, eye) - fog_start, 0.0)), unlit);
    color = vec4(mix(fog_color, min(lit.rgb, 1.0), clarity), BLENDED == 1 ? clamp(lit.a, 0.0, 1.0) : 1.0);
}
"""


def mesh_program(*, suns: int, lamps: bool, textured: bool, cut_out: bool, blended: bool, from_buffer: bool) -> Program:
    header = f"""#version 330 core
        #define SUNS {max(suns, 1)}
        #define LAMPS {lamps:d}
        #define MOST_LAMPS {MOST_LAMPS}
        #define TEXTURED {textured:d}
        #define CUT_OUT {cut_out:d}
        #define BLENDED {blended:d}
        #define FROM_BUFFER {from_buffer:d}"""
    return cached_program(vertex=header + VERTEX, fragment=header + FRAGMENT)
