// Cuts an anti-aliased shape from a box, by its distance from the outline. The numbers match Shape in layers.py.
#version 330 core

uniform vec3 rim;  // outlines a mark, so that it shows on any span

noperspective in vec2 place;
flat in vec2 half_size;
flat in vec4 fill;
flat in int form;

out vec4 pixel;

const int TRIANGLE = 0, DOT = 1, DIAMOND = 2, TORN_LEFT = 3, TORN_RIGHT = 4;

float zigzag(float along, float period) {
    return abs(fract(along / period) * 2.0 - 1.0);
}

void main() {
    float inside;
    if (form == TRIANGLE) inside = min((half_size.y - place.y) * 0.5 - abs(place.x), place.y + half_size.y);
    else if (form == DOT) inside = half_size.x - length(place);
    else if (form == DIAMOND) inside = (half_size.x - abs(place.x) - abs(place.y)) * 0.71;
    else if (form <= TORN_RIGHT) {
        float from_edge = half_size.x + (form == TORN_LEFT ? place.x : -place.x);
        inside = zigzag(place.y, half_size.y * 0.67) * half_size.x * 2.0 - from_edge;
    } else inside = zigzag(gl_FragCoord.x - gl_FragCoord.y, 12.0) * 4.0 - 3.0;
    vec3 colour = form <= DIAMOND ? mix(rim, fill.rgb, clamp(inside - 0.5, 0.0, 1.0)) : fill.rgb;
    pixel = vec4(colour, fill.a * clamp(inside + 0.5, 0.0, 1.0));
}
