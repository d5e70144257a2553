"""Simulated patients of every common rhythm, far more varied than the demo's, for a network to learn from."""
