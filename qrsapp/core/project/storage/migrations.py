"""Bringing a project of an earlier format up to date. Format 1 lacks one parameter of beats."""

import numpy as np

from qrsapp.core.arrays import Arrays
from qrsapp.core.ecg.features.parameters import PARAMETERS
from qrsapp.core.progress import Progress
from qrsapp.core.project.record import PARAMETER_PREFIX

ADDED = PARAMETER_PREFIX + "ectopy_score"


def completed(cases: Arrays, progress: Progress) -> Arrays:
    """A record's stored cases, with the parameter that they may lack. No recording is needed."""
    if ADDED in cases or "waves" not in cases:
        return cases
    from qrsapp.core.ecg.features.measure import Measurements, measure_context

    progress.report(0, "Upgrading the project")
    cases = cases | {ADDED: np.full(len(cases["flaw"]), np.nan, np.float32)}
    scratch = {each.key: cases[PARAMETER_PREFIX + each.key].copy() for each in PARAMETERS}
    measure_context(Measurements(scratch, cases["waves"], cases["flaw"]), progress)
    return cases | {ADDED: scratch[ADDED.removeprefix(PARAMETER_PREFIX)]}
