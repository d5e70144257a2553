"""What an export says about itself. It names records and gives their checksums, but no path."""

from collections import Counter
from importlib.metadata import version
from typing import Any

import numpy as np

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.annotations.origin import ORIGIN_NAMES, origin_counts
from qrsapp.core.learn.predictor import pack_space
from qrsapp.core.learn.splits import TEST_GROUPS
from qrsapp.core.project.contents.audits import StoredAudit
from qrsapp.core.project.contents.values import Model
from qrsapp.core.project.export.estimator import input_columns
from qrsapp.core.project.export.request import Contents
from qrsapp.core.project.learning.results import class_make_up
from qrsapp.core.project.queries.agreement import agreements


def describe_export(contents: Contents) -> dict[str, Any]:
    """The manifest, as JSON values."""
    state, made, rows = contents.state, contents.made, contents.rows
    scheme = made.predictor.scheme if isinstance(made, Model) else state.scheme
    manifest: dict[str, Any] = {
        "application": "qrsapp",
        "version": VERSION,
        "notice": RESEARCH_ONLY,
        "cases": {name: len(part) for name, part in contents.parts.items()},
        "classes": scheme.names,
        "scheme": {each.name: {"title": each.title, "symbols": each.symbols} for each in scheme.classes},
        "class_counts": class_make_up(state, rows),
        "patients": len(np.unique(state.patients[1][rows])),
        "label_origins": origin_counts(state.labels.own_origin[rows]),
        "label_authors": _authors(contents),
        "agreement": [each.describe() for each in agreements(state, rows)],
        "audits": [each.describe() for each in audits(contents)],
        "sources": [
            {"record": r.name, "sha256": r.source.checksum, "simulated": r.simulated, "notes": r.notes}
            | ({} if not r.has_signal else {"fs": r.fs, "leads": r.leads[:2], "calibrated": r.calibrated})
            for r in contents.records
        ],
    }
    if windows := contents.what.windows:
        leads = {r.name: [r.leads[at] for at in windows.leads_of(r)] for r in contents.records}
        manifest["waveforms"] = {"rate_hz": windows.rate, "window_ms": windows.window, "leads": leads}
    if made is not None:
        manifest |= {"name": made.name, "method": made.method, "out_of_date": state.out_of_date(made)}
        if split := state.splits.get(made.split):
            manifest["split"] = {"preset": split.preset, "seed": split.seed}
    chosen = state.sets.get(made.learning_set) if isinstance(made, Model) else made
    if chosen:
        manifest |= {"seed": chosen.seed, "count": chosen.count, "distance": chosen.distance}
    if isinstance(made, Model):
        manifest |= describe_training(contents) | {"inputs": input_columns(made.predictor)}
        manifest["scikit_learn"] = version("scikit-learn")
    return manifest | (pack_space(contents.fitted)[0] if contents.fitted else {})


def describe_training(contents: Contents) -> dict[str, Any]:
    """How a model was trained and how it scored, with no name of a record, a set or a person."""
    model, state = contents.model, contents.state
    if model.imported:
        return model.trained
    learned = model.classifier.classes[model.classifier.arrays.get("labels", np.empty(0, int))]
    return {
        "classifier": model.classifier.kind,
        "method": model.method,
        "training_seed": model.seed,
        "learned_from": dict(Counter(model.classes[code] for code in sorted(learned))),
        "patients": len(np.unique(state.patients[1][contents.rows])),
        "simulated": any(record.simulated for record in contents.records),
        "scores": {group: model.scores(group).describe() for group in TEST_GROUPS},
    }


def audits(contents: Contents) -> list[StoredAudit]:
    """The finished audits of the exported model, or of the labels of the exported records, oldest first."""
    if isinstance(contents.made, Model):
        return contents.state.audits_of(None, contents.made.name)
    return contents.state.audits_of([record.id for record in contents.records])


def _authors(contents: Contents) -> list[dict[str, Any]]:
    """How many of the labels in force each author gave, by origin, the most first."""
    rows, counts = contents.rows, Counter[tuple[str, int]]()
    for part in np.array_split(rows, len(rows) // 100_000 + 1):
        origins = contents.state.labels.own_origin[part].tolist()
        counts.update(zip(contents.authors(part).tolist(), origins, strict=True))
    return [
        {"author": author, "origin": str(ORIGIN_NAMES[origin]), "labels": count}
        for (author, origin), count in counts.most_common()
        if origin
    ]
