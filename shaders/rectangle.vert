// Spans, stack frames and backgrounds: one instance for each flat rectangle.
// Positions are framebuffer pixels from the top left; time never reaches the GPU.
#version 330 core

uniform vec2 viewport;
uniform vec2 origin;

in vec4 box;  // left, top, right, bottom
in vec4 colour;

flat out vec3 fill;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 position = mix(box.xy, box.zw, corner) - origin;
    gl_Position = vec4(position / viewport * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    fill = colour.rgb;
}
