"""The review desk and the gallery."""
