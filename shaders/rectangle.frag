// Fills a rectangle with one colour. Most of the window passes through here, so it does nothing else.
#version 330 core

uniform float opacity;

flat in vec3 fill;

out vec4 pixel;

void main() {
    pixel = vec4(fill, opacity);
}
