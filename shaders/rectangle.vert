// Spans, stack frames and backgrounds: one instance for each flat rectangle. Follows corner.glsl.

in vec4 colour;

out vec4 fill;

void main() {
    place_corner();
    fill = colour;
}
