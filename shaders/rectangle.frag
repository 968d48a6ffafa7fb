// Fills a rectangle with one colour. Most of the window passes through here, so it does nothing else.
#version 330 core

in vec4 fill;

out vec4 pixel;

void main() {
    pixel = fill;
}
