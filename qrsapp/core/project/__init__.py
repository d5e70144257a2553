"""The engine's one door: `Project`, its file and its exports."""

from qrsapp.core.project.project import Project

__all__ = ["Project"]
