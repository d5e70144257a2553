"""Analysing many recordings into one folder, and resuming where an earlier run stopped."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from qrsapp.core.about import VERSION
from qrsapp.core.analysis.files import summary_figures, write_results, write_summary
from qrsapp.core.analysis.ledger import SUMMARY, Entry, Ledger, file_states, source_key
from qrsapp.core.analysis.reading import analysis_stamp, no_beats, read_predictor, read_rhythm
from qrsapp.core.error_log import log_fault
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.parallel import dask_cluster, expect_files, in_parallel
from qrsapp.core.progress import SILENT, CancelledError, Progress
from qrsapp.core.records import ReadOptions, checksum, find_recordings, open_recording
from qrsapp.core.weights import fitted_to

Place = str | os.PathLike[str]
_SEEN = "weights_fitted_to_it"  # the summary's column for the purposes of those weights


@dataclass
class AnalysisReport:
    """What became of each recording. The names are those of its files in the output folder."""

    summary: Path
    analysed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # an earlier run had finished them
    failed: dict[Path, InputError] = field(default_factory=dict)
    seen: list[str] = field(default_factory=list)  # shipped weights were fitted to their labels


@dataclass(frozen=True)
class _Run:
    """What all the recordings of one run share."""

    ledger: Ledger
    options: ReadOptions
    predictor: Predictor | None
    model_name: str
    recipe: str
    overwrite: bool


def analyse(
    paths: Place | Iterable[Place],
    out: Place,
    options: ReadOptions | None = None,
    *,
    model: Place | None = None,
    dask: str | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> AnalysisReport:
    """Label the beats and find the episodes of recordings, or of folders of them, and write them to `out`.

    The beats are detected, unless `options.annotator` names the files that give their times. `model` is a
    .qrsmodel file that labels them in place of the first guess. A recording that cannot be read is reported,
    and the rest are done. One whose files, options, model and version are as before is skipped. `overwrite`
    allows files in `out` that no analysis wrote to be replaced, but never a source.
    """
    given = [Path(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    ledger = Ledger(Path(out).expanduser().absolute())
    run = _plan(ledger, options or ReadOptions(), None if model is None else Path(model), overwrite)
    report = AnalysisReport(ledger.out / SUMMARY)
    progress.report(0, "Looking for recordings")
    expect_files(() if dask else given)
    found = _find(given, ledger, report)
    if not found:
        return report
    _check_folder(ledger, found, overwrite)
    names = ledger.names(found)
    tasks, inputs = [], {path.resolve() for path in found}
    for path, name, source in zip(found, names, _short_paths(found), strict=True):
        progress.check()
        if (entry := ledger.get(name)) and ledger.is_current(entry, path, run.recipe):
            report.skipped.append(name)
        elif clash := next((each for each in ledger.results(name) if each.resolve() in inputs), None):
            report.failed[path] = _is_source(clash)
        else:
            tasks.append((run, path, name, source))
    with dask_cluster(dask):
        ledger.folder.mkdir(parents=True, exist_ok=True)
        try:
            with in_parallel(_analyse_one, tasks, progress, light=True) as results:
                for done, ((_, path, name, _), error) in enumerate(zip(tasks, results, strict=True), 1):
                    if error:
                        report.failed[path] = error
                    else:
                        report.analysed.append(name)
                    progress.report(done / len(tasks), f"Analysed {done:,} of {len(tasks):,}")
        finally:
            rows = (entry.row for entry in ledger.entries() if ledger.is_whole(entry))
            columns = ("record", "source", *summary_figures(no_beats()), "model", "version", "notes", _SEEN)
            write_summary(report.summary, columns, rows)
    report.seen = [name for name in names if (entry := ledger.get(name)) and entry.row.get(_SEEN)]
    return report


def _plan(ledger: Ledger, options: ReadOptions, model: Path | None, overwrite: bool) -> _Run:
    options = replace(options, annotator=(options.annotator or "").strip().lstrip(".") or "none")
    predictor = read_predictor(model) if model else None
    recipe = hashlib.sha256(repr((VERSION, analysis_stamp(), options)).encode())
    recipe.update(model.read_bytes() if model else b"")
    return _Run(
        ledger, options, predictor, model.name if model else "first guess", recipe.hexdigest(), overwrite
    )


def _find(given: Sequence[Path], ledger: Ledger, report: AnalysisReport) -> list[Path]:
    """Each recording once, and none of the results, which may lie among them."""
    found: dict[str, Path] = {}
    for path in given:
        try:
            files = [file for file in find_recordings(path.absolute()) if not ledger.wrote(file)]
            if not files:
                raise InputError(f"No recording was found in {path.name}.")
            found |= {source_key(file): file for file in files}
        except InputError as error:
            report.failed[path] = error
    return list(found.values())


def _short_paths(found: Sequence[Path]) -> list[str]:
    """The paths below the folder that they share, so that the summary names no user's home."""
    levels = zip(*(path.parent.parts for path in found), strict=False)
    shared = sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))
    return ["/".join(path.parts[max(shared, 1) :]) for path in found]


def _check_folder(ledger: Ledger, found: Sequence[Path], overwrite: bool) -> None:
    summary = ledger.out / SUMMARY
    if ledger.out.exists() and not ledger.out.is_dir():
        raise InputError(f"{ledger.out.name} is a file. Name a folder for the results.")
    if summary.exists():
        _check_target(summary, found, overwrite or ledger.wrote(summary))


def _check_target(target: Path, sources: Iterable[Path], replaceable: bool) -> None:
    if any(source.exists() and target.samefile(source) for source in sources):
        raise _is_source(target)
    if not replaceable:
        raise MissingOptionError(
            f"{target.name} is in {target.parent.name} already, and no analysis wrote it. "
            "Choose another folder, or ask to overwrite it.",
            "overwrite",
        )


def _is_source(target: Path) -> InputError:
    return InputError(f"{target.name} is a source file, and those are never changed. Choose another folder.")


def _analyse_one(run: _Run, path: Path, name: str, source: str, progress: Progress) -> InputError | None:
    """Why the recording could not be analysed, if it could not. Only that travels back from a worker."""
    progress.check()
    try:
        _write_record(run, path, name, source, progress)
    except CancelledError:
        raise
    except InputError as error:
        return copy(error)  # without the traceback, which holds the recording
    except OSError as error:
        return InputError(f"{path.name} could not be analysed: {error.strerror or error}.")
    except Exception as error:
        return InputError(f"{path.name} could not be analysed. {log_fault(error)}")
    return None


def _write_record(run: _Run, path: Path, name: str, source: str, progress: Progress) -> None:
    ledger, claim = run.ledger, Entry(name, source_key(path))
    ours, targets = ledger.claims(name), ledger.results(name)
    if ours:
        ledger.put(claim)  # results that are out of date leave the summary, whatever comes of this try
    recording = open_recording(path, run.options, to_analyse=True)
    sources = [path, *recording.files]
    if run.options.annotator != "none":
        from qrsapp.core.records.formats.annotation_files import annotation_file

        sources.append(annotation_file(recording, str(run.options.annotator)))
    for target in filter(Path.exists, targets):
        _check_target(target, sources, ours or run.overwrite)
    inputs = file_states(path, sources)
    rhythm, confidence = read_rhythm(recording, run.predictor, progress)
    ledger.put(claim)
    write_results(ledger.out, name, rhythm, confidence)
    seen = {_SEEN: "; ".join(fitted_to(checksum(recording, progress.quiet())))}
    about = {"model": run.model_name, "version": VERSION, "notes": " ".join(recording.notes)}
    row = {"record": name, "source": source} | summary_figures(rhythm) | about | seen
    sizes = [target.stat().st_size for target in targets]
    ledger.put(replace(claim, recipe=run.recipe, inputs=inputs, sizes=sizes, row=row))
