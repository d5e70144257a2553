"""What a project holds, as counts and plain values."""

from typing import Any

import numpy as np

from qrsapp.core.annotations.origin import origin_counts
from qrsapp.core.ecg.features.parameters import FLAWS
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.learning.results import class_make_up, describe_model, describe_set


def describe_project(state: State) -> dict[str, Any]:
    """What a project holds, as JSON values."""
    flaws = np.bincount(state.measured.flaw, minlength=max(FLAWS) + 1)
    return {
        "records": len(state.records),
        "beats": len(state.measured),
        "patients": state.patient_count,
        "simulated": state.simulated,
        "classes": class_make_up(state, np.arange(len(state.measured))),
        "label_origins": origin_counts(state.labels.origin),
        "unmeasurable": {reason: int(flaws[code]) for code, reason in FLAWS.items() if code and flaws[code]},
        "record_names": [record.name for record in state.records],
        "spaces": list(state.spaces),
        "sets": [describe_set(state, chosen) for chosen in state.sets.values()],
        "models": [describe_model(state, model) for model in state.models.values()],
        "studies": list(state.studies),
    }
