"""The commands, a module for each area. Importing this package adds them to the application."""

from qrsapp.cli.commands import demo, exporting, housekeeping, importing, learning

__all__ = ["demo", "exporting", "housekeeping", "importing", "learning"]
