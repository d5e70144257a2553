"""The space editor."""
