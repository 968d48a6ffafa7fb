// Marks, torn edges and hatching: one instance for each box, which the fragment shader cuts a shape from.
#version 330 core

uniform vec2 viewport;
uniform vec2 origin;

in vec4 box;  // left, top, right, bottom
in vec4 colour;
in int shape;

noperspective out vec2 place;  // pixels from the box's centre
flat out vec2 half_size;
flat out vec4 fill;
flat out int form;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 position = mix(box.xy, box.zw, corner) - origin;
    gl_Position = vec4(position / viewport * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    half_size = (box.zw - box.xy) / 2.0;
    place = (corner * 2.0 - 1.0) * half_size;
    fill = colour;
    form = shape;
}
