"""Class schemes, labels and episodes."""
