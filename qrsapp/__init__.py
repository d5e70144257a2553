"""Recruit the few ECG beats that teach a classifier most."""

from typing import Any

from qrsapp.core.analysis import analyse
from qrsapp.core.annotations.scheme import CaseClass, Scheme
from qrsapp.core.errors import InputError
from qrsapp.core.learn.study import Plan
from qrsapp.core.project import Project
from qrsapp.core.records import ReadOptions
from qrsapp.core.records.text.table_options import TableOptions
from qrsapp.core.recruit import recruit

__all__ = [
    "CaseClass",
    "InputError",
    "Plan",
    "Project",
    "ReadOptions",
    "Scheme",
    "TableOptions",
    "analyse",
    "recruit",
]


def __getattr__(name: str) -> Any:
    """`RecruitSampler` is imported on first use, since scikit-learn takes a second to load."""
    if name != "RecruitSampler":
        raise AttributeError(f"module 'qrsapp' has no attribute {name!r}")
    from qrsapp.core.recruit.sampler import RecruitSampler

    return RecruitSampler
