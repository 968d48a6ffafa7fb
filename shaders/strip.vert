// Merged spans and counter plots: one instance for each run of pixel columns, which looks them up in a strip.
#version 330 core

uniform vec2 viewport;
uniform vec2 origin;

in vec4 box;  // left, top, right, bottom
in vec4 texel;  // the column at the left edge, the strip's line in the texture, and the heights at the bottom and top

noperspective out vec2 place;  // column, and height from 0 to 255
flat out int line;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 position = mix(box.xy, box.zw, corner) - origin;
    gl_Position = vec4(position / viewport * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    place = vec2(texel.x + corner.x * (box.z - box.x), mix(texel.w, texel.z, corner.y));
    line = int(texel.y);
}
