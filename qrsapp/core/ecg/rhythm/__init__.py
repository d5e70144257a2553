"""Episodes of rhythm, and the figures of a Holter report."""
