"""What the timeline shows. Nothing here imports ImGui or GL."""
