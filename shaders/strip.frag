// Draws a pixel column as up to four stacked bands, bottom up. Each is `top << 24 | colour`; colour 0 is clear.
#version 330 core

uniform usampler2D strips;
uniform float opacity;

noperspective in vec3 place;

out vec4 pixel;

void main() {
    uvec4 bands = texelFetch(strips, ivec2(place.xy), 0);
    uint height = uint(int(place.z)) << 24 | 0xFFFFFFu;
    uint band = height < bands.x ? bands.x : height < bands.y ? bands.y : height < bands.z ? bands.z
              : height < bands.w ? bands.w : 0u;
    if ((band & 0xFFFFFFu) == 0u) discard;
    pixel = vec4(vec3(ivec3(band, band >> 8, band >> 16) & 255) * (1.0 / 255.0), opacity);
}
