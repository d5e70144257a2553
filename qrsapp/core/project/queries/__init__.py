"""Questions about a project's state that the window and scripts ask. Nothing here writes."""
