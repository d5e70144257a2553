"""The window. It computes nothing that a script would want."""
