// What every vertex shader begins with. An instance is a box, in framebuffer pixels from the top left.
//
// Mesa's software renderer fills a rectangle up to four times as fast as two triangles. It recognises one only in a
// list of triangles (not a strip), and only if nothing is `flat`. Its fast fill also cannot read uniforms.
#version 330 core

uniform vec2 viewport;
uniform vec2 origin;

in vec4 box;  // left, top, right, bottom

// Places this vertex, and returns which corner it is: 0 or 1 on each axis.
vec2 place_corner() {
    vec2 corner = vec2(ivec2(0x16, 0x34) >> gl_VertexID & 1);
    vec2 position = mix(box.xy, box.zw, corner) - origin;
    gl_Position = vec4(position / viewport * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    return corner;
}
