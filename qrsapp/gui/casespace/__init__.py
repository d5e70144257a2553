"""The 3D case space."""
