"""Choosing the beats to ask a reviewer about, and learning from the answers."""
