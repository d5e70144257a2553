"""Exports: what goes out, the manifest that goes with it, and which writer the suffix picks."""

import json
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.annotations.origin import origin_counts
from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError, StaleModelError, choose
from qrsapp.core.learn.predictor import pack_space
from qrsapp.core.learn.splits import TEST_GROUPS, Role
from qrsapp.core.progress import Progress
from qrsapp.core.project.export import writers
from qrsapp.core.project.sources import source_files
from qrsapp.core.project.state import State
from qrsapp.core.project.values import LearningSet, Model
from qrsapp.core.records.readers import is_annotator
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.writing import written_whole


@dataclass(frozen=True)
class Export:
    """At most one of `set`, `model`, `record` and `rows`. With none, every case is written."""

    set: str | None = None
    model: str | None = None
    record: str | None = None
    rows: Ints | None = None
    space: str | None = None  # for coordinates; a space, or a set or model to take it from
    with_test: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.set, self.model, self.record, self.rows)) > 1:
            raise InputError("Export a learning set, a model or a record, one at a time.")
        if self.with_test and self.set is None:
            raise InputError("Only a learning set has a test set to export with it.")


def write_export(state: State, project: Path, target: Path, what: Export, progress: Progress) -> int:
    suffix = target.suffix.lower()
    protect_sources(state, project, target)
    if (what.model is not None) != (suffix == ".joblib"):
        raise InputError("A model, and nothing else, is exported as a .joblib file.")
    made: LearningSet | Model | None = None
    if what.model is not None:
        made = state.model(what.model)
        if not state.serves(made.predictor):
            raise StaleModelError(made.name)
    elif what.set is not None:
        made = choose("learning set", what.set, state.sets)
    parts = _parts(state, what, made)
    fitted = _space(state, what, made) if made or what.space or suffix == ".npz" else None
    more: dict[str, Any] = {}
    with written_whole(target, what.overwrite) as draft:
        if isinstance(made, Model):
            writers.write_model(draft, made)
        elif suffix == ".csv":
            writers.write_csv(draft, state, parts, fitted if what.space else None, progress)
        elif suffix == ".npz" and fitted:
            measurable = {name: rows[state.cases.measurable[rows]] for name, rows in parts.items()}
            more["unmeasurable_left_out"] = sum(map(len, parts.values())) - sum(map(len, measurable.values()))
            writers.write_npz(draft, state, parts := measurable, fitted, progress)
        elif suffix == ".wfdb":
            more["excerpts"] = writers.write_excerpts(draft, state, parts, project.parent, progress)
        elif what.record is not None and state.can.show_signal and is_annotator(target.suffix):
            writers.write_labels(draft, state, what.record)
        else:
            raise InputError(
                f"{target.name} has no suffix that qrsapp exports. Use .csv, .npz or .wfdb; "
                ".joblib for a model; or an annotator’s, such as .atr, for a record’s labels."
            )
        manifest = json.dumps(_manifest(state, parts, made, fitted) | more, indent=1)
        place = draft / "manifest.json" if draft.is_dir() else draft.with_name(f"{draft.name}.manifest.json")
        place.write_text(manifest, encoding="utf-8")
    return sum(map(len, parts.values()))


def protect_sources(state: State, project: Path, target: Path) -> None:
    """No export may replace the project or a file that it was imported from."""
    if os.path.lexists(target):
        protected = {project, *(file for r in state.records for file in source_files(r, project.parent))}
        if target.resolve() in protected:
            raise InputError(
                f"{target.name} is a source file, and those are never changed. Choose another name."
            )


def _parts(state: State, what: Export, made: LearningSet | Model | None) -> dict[str, Ints]:
    if made is None:
        rows = np.arange(len(state.measured))
        chosen = state.span(what.record) if what.record is not None else what.rows
        return {"cases": rows if chosen is None else rows[chosen]}
    parts = {"learning": state.measured.rows(made.keys)}
    if what.with_test:
        parts |= {f"test_{g}": state.rows(state.splits[made.split], role) for g, role in TEST_GROUPS.items()}
    return parts


def _space(state: State, what: Export, made: LearningSet | Model | None) -> FittedSpace:
    owner = state.sets.get(what.space or "") or state.models.get(what.space or "")
    if owner and not (made and what.space == made.fitted.space.name) and not isinstance(made, Model):
        if what.space in state.spaces and owner.fitted.space.name != what.space:
            raise InputError(
                f"“{what.space}” is both a space, and a set or model in another space. "
                "Name one of the set’s models instead, or rename the set."
            )
        if isinstance(owner, Model) and not state.serves(owner.predictor):
            raise StaleModelError(owner.name)
        return owner.fitted
    if made is None:
        return state.fit(what.space or "full")
    if what.space in (None, made.fitted.space.name):
        return made.fitted
    if isinstance(made, Model):
        raise InputError(f"The model “{made.name}” works only in the space it was trained in.")
    return state.fit(what.space or "", state.rows(state.splits[made.split], Role.POOL))


def _manifest(
    state: State, parts: dict[str, Ints], made: LearningSet | Model | None, fitted: FittedSpace | None
) -> dict[str, Any]:
    """It names records and gives their checksums, but no path."""
    rows = np.concatenate(list(parts.values()))
    records = [state.records[position] for position in np.unique(state.measured.record[rows])]
    manifest: dict[str, Any] = {
        "application": "qrsapp",
        "version": VERSION,
        "notice": RESEARCH_ONLY,
        "cases": {name: len(part) for name, part in parts.items()},
        "classes": state.labels.classes,
        "label_origins": origin_counts(state.labels.own_origin[rows]),
        "sources": [
            {"record": r.name, "sha256": r.source.checksum, "simulated": r.simulated}
            | ({} if not r.has_signal else {"fs": r.fs, "leads": r.leads[:2], "calibrated": r.calibrated})
            for r in records
        ],
    }
    if made is not None:
        split = state.splits[made.split]
        manifest |= {"name": made.name, "method": made.method}
        manifest |= {
            "split": {"preset": split.preset, "seed": split.seed},
            "out_of_date": state.out_of_date(made),
        }
    chosen = state.sets.get(made.learning_set) if isinstance(made, Model) else made
    if chosen:
        manifest |= {"seed": chosen.seed, "count": chosen.count, "distance": chosen.distance}
    if isinstance(made, Model):
        manifest |= {"classes": made.classes, "training_seed": made.seed}
        manifest |= {"classifier": made.classifier.kind, "scikit_learn": version("scikit-learn")}
        manifest |= {"scores": {group: made.scores(group).describe() for group in TEST_GROUPS}}
    return manifest | (pack_space(fitted)[0] if fitted else {})
