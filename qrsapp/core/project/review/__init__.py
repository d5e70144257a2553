"""Labelling cases, editing beats and marking episodes."""
