"""The demonstration: the whole job on a simulated cohort."""

from pathlib import Path

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.project import Project
from qrsapp.core.records import ReadOptions, open_recording
from qrsapp.core.writing import written_whole

_METHODS = ("random", "max-volume", "coverage", "boundary")
_COUNT = 20
_UNLABELLED = (0, 2, 4, 7)  # the simulated patients that come again, with new beats and no labels
_REVIEWER, _ANSWERS, _AUDITED = "Simulated reviewer", 24, 60
_MATCH_S = 0.15  # a detection farther than this from every true beat is an artefact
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
            part = progress.part(0.5, 0.8).part(number / len(_METHODS), (number + 1) / len(_METHODS))
            project.recruit(f"{method} {_COUNT}", _COUNT, method=method, progress=part.part(0, 0.7))
            project.train(f"{method} {_COUNT}", progress=part.part(0.7, 1))
        more = write_cohort(folder / "unlabelled", 1, progress.part(0.8, 0.85), "new")
        _label(project, [more[number] for number in _UNLABELLED], progress.part(0.85, 1))


def _label(project: Project, paths: list[Path], progress: Progress) -> None:
    """Import some records without their labels. A simulated reviewer answers a queue and an audit of them."""
    for error in project.import_paths(
        paths, ReadOptions(annotator="none"), progress=progress
    ).failed.values():
        raise error
    truth = {path.stem: open_recording(path) for path in paths}

    def symbol(record: str, sample: int) -> str:
        beats, reach = truth[record].annotations, _MATCH_S * truth[record].fs
        assert beats
        nearest = np.abs(beats.sample - sample).argmin()
        return str(beats.symbol[nearest]) if abs(beats.sample[nearest] - sample) <= reach else ARTEFACT

    queue = project.queue(_REVIEWER, records=list(truth), answers=_ANSWERS)
    while asked := queue.ask():
        queue.answer(*asked, symbol(*asked))
    audit = queue.audit(_AUDITED)
    while asked := audit.ask():
        progress.check()
        audit.answer(*asked, symbol(*asked))
    queue.save_suggestions()
