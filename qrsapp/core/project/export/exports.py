"""The table of the formats that are exported, and the steps that every export shares."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.learn.model_file import MODEL_SUFFIX, write_model
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.export import case_tables, npz, wfdb_files
from qrsapp.core.project.export.data_sheet import data_sheet
from qrsapp.core.project.export.estimator import to_estimator
from qrsapp.core.project.export.manifest import describe_export, describe_training
from qrsapp.core.project.export.request import Contents, Export
from qrsapp.core.project.storage.sources import MANIFEST, protect_sources
from qrsapp.core.records.catalogue import is_annotator
from qrsapp.core.writing import written_whole


@dataclass(frozen=True)
class Writer:
    """A format that is exported."""

    title: str
    suffixes: tuple[str, ...]
    holds: str  # "cases", "model", or "labels", which are one record's
    write: Callable[[Path, Contents, Progress], dict[str, Any] | None]  # may return more for the manifest
    needs_signal: bool = False
    takes_windows: bool = False  # it holds coordinates, and evenly sampled waveforms if they are asked for
    has_manifest: bool = True


def _write_model(path: Path, contents: Contents, _: Progress) -> None:
    write_model(path, contents.model.predictor, describe_training(contents))


def _write_estimator(path: Path, contents: Contents, _: Progress) -> None:
    import joblib

    joblib.dump(to_estimator(contents.model.predictor), path)


_ANNOTATIONS = Writer(
    "WFDB annotations", (".rev", ".atr"), "labels", wfdb_files.write_labels, needs_signal=True
)
WRITERS = (
    Writer("CSV table", (".csv",), "cases", case_tables.write_csv),
    Writer("Parquet table", (".parquet",), "cases", case_tables.write_parquet),
    Writer("NumPy arrays", (".npz",), "cases", npz.write_npz, takes_windows=True),
    Writer("Folder of WFDB excerpts", (".wfdb",), "cases", wfdb_files.write_excerpts, needs_signal=True),
    _ANNOTATIONS,
    Writer("qrsapp model", (MODEL_SUFFIX,), "model", _write_model, has_manifest=False),
    Writer("scikit-learn model", (".joblib",), "model", _write_estimator),
)


def writers_for(state: State, *holds: str) -> list[Writer]:
    """The formats that suit a project and hold one of some things, in that order."""
    suited = [each for each in WRITERS if state.can.show_signal or not each.needs_signal]
    return [each for what in holds for each in suited if each.holds == what]


def describe_writers() -> str:
    """The formats in one line, for help texts and messages."""
    purposes = {"cases": "cases", "model": "a model", "labels": "a record’s labels"}
    return "; ".join(
        ", ".join(", ".join(each.suffixes) for each in WRITERS if each.holds == holds) + f" for {purpose}"
        for holds, purpose in purposes.items()
    )


def write_export(state: State, project: Path, target: Path, what: Export, progress: Progress) -> int:
    """Write the format that the target's suffix names, whole or not at all. Returns the number of cases."""
    protect_sources(state.records, project, target)
    writer = _writer(state, target, what)
    contents = Contents.of(state, project.parent, what, writer.takes_windows)
    manifest: dict[str, Any] = {}
    if writer.takes_windows and (fitted := contents.fitted):
        placed = {name: rows[fitted.can_place(state.cases, rows)] for name, rows in contents.parts.items()}
        asked, contents = len(contents.rows), replace(contents, parts=placed)
        manifest["unmeasurable_left_out"] = asked - len(contents.rows)
    manifest = describe_export(contents) | manifest if writer.has_manifest else {}
    with written_whole(target, what.overwrite) as draft:
        manifest |= writer.write(draft, contents, progress) or {}
        beside = {MANIFEST: json.dumps(manifest, indent=1)} if writer.has_manifest else {}
        if writer.holds != "model":
            beside["datasheet.html"] = data_sheet(target.name, contents, manifest)
        for name, text in beside.items():
            place = draft / name if draft.is_dir() else draft.with_name(f"{draft.name}.{name}")
            place.write_text(text, encoding="utf-8", errors="replace")
    return len(contents.rows)


def _writer(state: State, target: Path, what: Export) -> Writer:
    writer = next((each for each in WRITERS if target.suffix.lower() in each.suffixes), None)
    if writer is None and what.record is not None and is_annotator(target.suffix):
        writer = _ANNOTATIONS
    if writer is None:
        raise InputError(f"{target.name} has no suffix that qrsapp exports. Use {describe_writers()}.")
    if (what.model is not None) != (writer.holds == "model"):
        raise InputError(f"A model, and nothing else, is exported as a {MODEL_SUFFIX} or .joblib file.")
    if writer.holds == "labels" and what.record is None:
        raise MissingOptionError(f"{target.name} would hold the labels of one record. Say which.", "record")
    if (writer.needs_signal or what.windows or what.with_waveforms) and not state.can.show_signal:
        raise InputError("A table of cases has no recordings, so no waveforms or WFDB files to export.")
    if what.windows and not writer.takes_windows:
        raise InputError("Waveforms at a chosen rate, window or leads are exported as .npz.")
    return writer
