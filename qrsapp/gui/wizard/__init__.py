"""The recruitment wizard."""
