"""The demonstration: the whole job on a simulated cohort."""

from pathlib import Path

from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.project import Project
from qrsapp.core.writing import written_whole

_METHODS = ("random", "max-volume", "coverage", "boundary")
_COUNT = 20
_ORIGINAL = "original.qrsproj"
_NAME = "Demonstration (simulated).qrsproj"


def open_demo(folder: Path, progress: Progress = SILENT) -> Project:
    """A fresh copy of the demonstration kept in `folder`, which is made now if it is not there."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(folder) as draft:
            _build(draft, progress)
    with Project.open(folder / _ORIGINAL) as original:
        original.copy_to(folder / _NAME, overwrite=True)
    return Project.open(folder / _NAME)


def _build(folder: Path, progress: Progress) -> None:
    from qrsapp.core.ecg.simulation.cohort import write_cohort

    progress.report(0, "Simulating patients")
    paths = write_cohort(folder / "simulated", 0, progress.part(0, 0.15))
    with Project.create(folder / _ORIGINAL) as project:
        for error in project.import_paths(paths, progress=progress.part(0.15, 0.5)).failed.values():
            raise error
        for number, method in enumerate(_METHODS):
            part = progress.part(0.5, 1).part(number / len(_METHODS), (number + 1) / len(_METHODS))
            project.recruit(f"{method} {_COUNT}", _COUNT, method=method, progress=part.part(0, 0.7))
            project.train(f"{method} {_COUNT}", progress=part.part(0.7, 1))
