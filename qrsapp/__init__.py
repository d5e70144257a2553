"""Recruit the few ECG beats that teach a classifier most."""

from qrsapp.core.errors import InputError
from qrsapp.core.learn.study import Plan
from qrsapp.core.project import Project
from qrsapp.core.records import ReadOptions
from qrsapp.core.recruit import recruit

__all__ = ["InputError", "Plan", "Project", "ReadOptions", "recruit"]
