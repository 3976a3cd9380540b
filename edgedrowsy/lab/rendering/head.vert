#version 330
// Lengths are centimetres in the head's own frame: x to the image's right, y up, z forwards.
uniform mat3 turn;
uniform float half_side;
in vec3 position;
in vec3 normal;
in vec3 rest;    // Where the vertex lies on the mean, neutral head.
in vec2 marks;   // The part of the head, and the distance from the lids' edge.
out vec3 at, facing, home;
out vec2 mark;

void main() {
    at = position, facing = normal, home = rest, mark = marks;
    vec3 seen = turn * (position - vec3(0, 1.5, 7));
    gl_Position = vec4(seen.x / half_side, -seen.y / half_side, -seen.z / 50, 1);
}
