"""The application, its window, and the ways in and out."""
