"""The ECG viewer."""
