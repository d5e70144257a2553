"""Recruit the few ECG beats that teach a classifier most."""
