"""Splits, classifiers, scores, studies and assisted review."""
