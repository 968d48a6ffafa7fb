"""Import ImGui and glfw from here: imgui_bundle must come first, as it points glfw at its own copy of the library."""

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform.failures import GL_ADVICE

try:
    from imgui_bundle import ImVec2, ImVec4, imgui, implot  # isort: skip
    import glfw
except (ImportError, OSError) as error:
    raise TraceError(f"Cannot draw, as a library is missing: {error}. {GL_ADVICE}") from error

__all__ = ["ImVec2", "ImVec4", "glfw", "imgui", "implot"]
