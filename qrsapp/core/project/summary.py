"""What a project holds, as counts and plain values."""

from typing import Any

import numpy as np

from qrsapp.core.annotations.origin import origin_counts
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.features.parameters import FLAWS
from qrsapp.core.learn.splits import TEST_GROUPS
from qrsapp.core.project.labels import Labels
from qrsapp.core.project.state import State
from qrsapp.core.project.values import LearningSet, Model

_FEW_TESTS = 50
_WIDE_GAP = 20  # points of macro F1


def shown_counts(state: State, labels: Labels) -> Ints:
    """(record, class) counts of the labels on show; the last column is the cases with no class."""
    width = len(labels.classes) + 1
    cells = state.measured.record.astype(np.int64) * width + labels.shown % width
    return np.bincount(cells, minlength=len(state.records) * width).reshape(-1, width)


def class_make_up(state: State, rows: Ints) -> dict[str, int]:
    counts = dict(zip(state.cases.classes, state.cases.class_counts(rows).tolist(), strict=True))
    unlabelled = len(rows) - sum(counts.values())
    return counts | ({"unlabelled": unlabelled} if unlabelled else {})


def describe_set(state: State, chosen: LearningSet) -> dict[str, Any]:
    rows = state.measured.rows(chosen.keys)
    return {
        "name": chosen.name,
        "count": len(rows),
        "method": chosen.method,
        "space": chosen.fitted.space.name,
        "seed": chosen.seed,
        "split": state.splits[chosen.split].preset,
        "classes": class_make_up(state, rows),
        "note": chosen.note,
        "out_of_date": state.out_of_date(chosen),
    }


def caveat(state: State, model: Model) -> str:
    """Why a model's scores should be read with care, if there is a reason."""
    if model.imported:
        return "It was trained elsewhere, and has no test results in this project. An audit can score it."
    if not len(model.evaluation.test_keys):
        return (
            f"Its split has no labelled test {state.noun}. Label some of every patient’s, then recruit again."
        )
    if len(model.evaluation.test_keys) < _FEW_TESTS:
        return f"It was tested on only {len(model.evaluation.test_keys)} {state.noun}, too few to say much."
    if any(other.split not in (model.split, "") for other in state.models.values()):
        return "The project’s models were not all tested on the same split, so compare them with care."
    gap = model.scores("known").macro_f1 - model.scores("new").macro_f1
    if model.method == "boundary" and gap > _WIDE_GAP and state.can.show_signal:
        return (
            "Boundary fits the known patients. "
            "For new ones, try the space for new patients with coverage and the linear classifier."
        )
    return ""


def describe_model(state: State, model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "set": model.learning_set,
        "classifier": model.classifier.kind,
        "learned_from": len(model.keys),
        "note": caveat(state, model),
        "out_of_date": state.out_of_date(model),
    } | {group: model.scores(group).describe() for group in TEST_GROUPS}


def describe_project(state: State) -> dict[str, Any]:
    flaws = np.bincount(state.measured.flaw, minlength=max(FLAWS) + 1)
    return {
        "records": len(state.records),
        "beats": len(state.measured),
        "patients": len(state.patients[0]),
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
