"""The commands, a module for each area. Importing this package adds them to the application."""

from qrsapp.cli.commands import analysing, demo, exporting, housekeeping, importing, learning, reviewers

__all__ = ["analysing", "demo", "exporting", "housekeeping", "importing", "learning", "reviewers"]
