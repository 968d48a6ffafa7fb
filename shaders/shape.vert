// Marks, torn edges and hatching: one instance for each box that a shape is cut from. Follows corner.glsl.

in vec4 colour;
in int shape;

noperspective out vec2 place;  // pixels from the box's centre
flat out vec2 half_size;
flat out vec4 fill;
flat out int form;

void main() {
    half_size = (box.zw - box.xy) / 2.0;
    place = (place_corner() * 2.0 - 1.0) * half_size;
    fill = colour;
    form = shape;
}
