"""The parameters of each beat."""
