"""Import ImGui and glfw from here: imgui_bundle must come first, as it points glfw at its own copy of the library."""

# isort: off
from imgui_bundle import ImVec2, ImVec4, imgui, implot
import glfw
# isort: on

__all__ = ["ImVec2", "ImVec4", "glfw", "imgui", "implot"]
