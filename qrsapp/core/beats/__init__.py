"""A recording in, cases out: detection, delineation and parameters."""
