#version 330
const float SKIN = 0, GUMS = 1, TEETH = 2, EYE = 3, LASHES = 4;
// The model's eyeballs are larger than real ones, so the iris is not drawn on them: it is a disc
// this far from a real eye's centre of rotation, which makes it move as far as a real one.
const float IRIS_REACH = 1.08;

uniform sampler2D photo;
uniform mat3 turn;
uniform mat3 to_photo;
uniform vec3 light, gaze;
uniform vec3 pivots[2];
uniform vec3 lids[2];  // The upper lids' edges, as parabolas.
uniform float tone, contrast, sclera, iris, iris_radius, pupil_radius, glint;
uniform float liner, lashes, lash_length, lid_shadow, hair, hairline, clothes;
in vec3 at, facing, home;
in vec2 mark;
out vec4 colour;

float strands(float x) { return fract(sin(floor(x) * 91.7) * 437.5); }

float eye(vec3 view) {
    int side = int(home.x > 0);
    vec3 centre = pivots[side] + IRIS_REACH * gaze;
    float slant = max(dot(view, gaze), 0.15);
    vec3 offset = at - view * dot(at - centre, gaze) / slant - centre;
    float radius = length(offset), rim = smoothstep(-0.05, 0.04, radius - iris_radius);
    float coloured = iris * (1 - 0.55 * smoothstep(0.6, 1.0, radius / iris_radius));
    float shade = mix(0.02, coloured, smoothstep(-0.03, 0.03, radius - pupil_radius));
    float outwards = abs(at.x - pivots[side].x);
    shade = mix(shade, sclera * (1 - 0.28 * outwards * outwards), rim);
    float under_lid = dot(lids[side], vec3(at.x * at.x, at.x, 1)) - at.y;
    shade *= 1 - 0.8 * exp(-max(under_lid, 0) / lid_shadow);
    vec3 spot = pivots[side] + 0.5 * gaze + 0.6 * normalize(light + view) - at;
    return shade + glint * smoothstep(0.1, 0.04, length(spot - view * dot(spot, view)));
}

float skin() {
    float shade = texture(photo, (to_photo * vec3(home.xy, 1)).xy).r;
    shade = mix(shade, tone, max(smoothstep(7.0, 4.0, home.z), smoothstep(-6.5, -8.0, home.y)));
    shade *= 1 - liner * exp(-mark.y / 0.09) * mix(0.35, 1.0, smoothstep(3.2, 3.6, home.y));
    float edge = hairline + strands(home.x * 3) - 9 * smoothstep(6.0, 2.0, home.z);
    shade = mix(shade, hair * (0.7 + 0.6 * strands(home.x * 5)), smoothstep(-0.4, 0.4, home.y - edge));
    return mix(shade, clothes, smoothstep(-12.0, -12.5, home.y));
}

void main() {
    float part = round(mark.x), cover = 1;
    vec3 view = vec3(0, 0, 1) * turn;
    float lit = 1 + contrast * (max(dot(normalize(facing), light), 0) - 0.7), shade;
    if (part == EYE) {
        shade = eye(view);
    } else if (part == LASHES) {
        shade = 0.1 * tone;
        cover = lashes * smoothstep(lash_length, 0.0, mark.y) * (0.5 + 0.5 * strands(home.x * 22));
        cover *= mix(0.3, 1.0, smoothstep(3.1, 3.6, home.y));
    } else if (part == SKIN) {
        shade = skin() * lit;
    } else {
        shade = (part == TEETH ? sclera : 0.4 * tone) * smoothstep(7.0, 11.0, at.z);
    }
    colour = vec4(vec3(shade), cover);
}
