// Merged spans and counter plots: one instance for each run of pixel columns in a strip. Follows corner.glsl.

in vec4 texel;  // the column at the left edge, the strip's line in the texture, and the heights at the bottom and top

noperspective out vec3 place;  // column, line, and height from 0 to 255

void main() {
    vec2 corner = place_corner();
    place = vec3(texel.x + corner.x * (box.z - box.x), texel.y + 0.5, mix(texel.w, texel.z, corner.y));
}
