"""The timeline: camera, layout, scene and input."""
