"""The files that an analysis writes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.analysis.ledger import ANNOTATIONS, BEATS, EPISODES
from qrsapp.core.annotations.episodes import Episode, inside
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE
from qrsapp.core.arrays import Floats
from qrsapp.core.clock import time_of_day
from qrsapp.core.ecg.rhythm.beats import bounds
from qrsapp.core.ecg.rhythm.derived import ATRIAL, PATTERNS
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.ecg.rhythm.summary import UNLABELLED
from qrsapp.core.records.formats.wfdb_writing import write_annotations
from qrsapp.core.writing import csv_cell, written_whole

EPISODE_KINDS = (
    "AF",
    "flutter",
    "VF",
    "VT",
    "SVT",
    "bigeminy",
    "trigeminy",
    "paced",
    "pause",
    "noise",
    "lost",
)
_VARIABILITY = ("sdnn_ms", "sdann_ms", "sdnn_index_ms", "rmssd_ms", "pnn50_percent", "triangular_index")
_ROWS_AT_ONCE = 50_000


def write_results(out: Path, name: str, rhythm: Rhythm, confidence: Floats) -> None:
    """Write one record's three files: all of them, or none."""
    beats, fs = rhythm.beats, rhythm.beats.fs
    with written_whole(out / f"{name}{BEATS}", overwrite=True) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write("sample,time_s,symbol,confidence\n")
            for first in range(0, len(beats), _ROWS_AT_ONCE):
                rows = slice(first, first + _ROWS_AT_ONCE)
                columns = (each[rows].tolist() for each in (beats.sample, beats.symbol, confidence))
                file.writelines(
                    f"{sample},{sample / fs:.4f},{symbol},{chance:.3f}\n"
                    for sample, symbol, chance in zip(*columns, strict=True)
                )
        lines = (
            f"{each.start / fs:.3f},{each.stop / fs:.3f},{each.kind}\n"
            for each in rhythm.episodes
            if each.kind in EPISODE_KINDS
        )
        text = "".join(["start_s,stop_s,kind\n", *lines])
        draft.with_name(f"{name}{EPISODES}").write_text(text, encoding="utf-8", newline="")
        # The note keeps a model's label from being imported later as an annotator's.
        notes = np.full(len(beats), np.array(ACCEPTED_NOTE, object))
        marks = draft.with_name(f"{name}{ANNOTATIONS}")
        write_annotations(
            marks, beats.sample, beats.symbol, fs, notes, _marked(rhythm.episodes), beats.length
        )


def _marked(episodes: Sequence[Episode]) -> list[Episode]:
    """WFDB knows one rhythm at a time, and a pause or a pattern of ectopic beats does not end AF."""
    in_af = inside(episodes, bounds(episodes).sum(axis=1) // 2, *ATRIAL).tolist()
    return [
        e
        for e, within in zip(episodes, in_af, strict=True)
        if not within or e.kind not in ("pause", *PATTERNS)
    ]


def summary_figures(rhythm: Rhythm) -> dict[str, Any]:
    """A record's figures, by their columns in the summary. None stands for no such figure."""
    summary = rhythm.summary
    row: dict[str, Any] = {
        "start": None if rhythm.start_s is None else time_of_day(rhythm.start_s),
        "duration_s": summary.seconds,
        "analysable_s": summary.analysable_s,
        "beats": summary.beats,
    }
    row |= {
        "paced_beats" if name == "P" else f"{name}_beats": each.beats
        for name, each in summary.classes.items()
        if name != UNLABELLED
    }
    row |= {key: getattr(summary, key) for key in ("mean_bpm", "slowest_bpm", "fastest_bpm", "longest_rr_s")}
    row["AF_burden_percent"] = summary.af_percent
    for kind in (*EPISODE_KINDS, "IVR", "unannotated"):
        found = summary.kinds.get(kind)
        row[f"{kind}_episodes"], row[f"{kind}_s"] = (found.count, found.seconds) if found else (0, 0.0)
        if kind in ("VT", "SVT"):
            row[f"{kind}_longest_beats"] = found.longest.beats if found else None
            row[f"{kind}_fastest_bpm"] = found.fastest.bpm if found and found.fastest else None
        elif kind == "pause":
            row["pause_longest_s"] = found.longest.seconds if found else None
    row |= {f"{name}_couplets": each.couplets for name, each in summary.ectopy.items()}
    hrv = summary.variability
    row |= {key: getattr(hrv, key) if hrv else None for key in _VARIABILITY}
    return {key: round(value, 3) if isinstance(value, float) else value for key, value in row.items()}


def write_summary(path: Path, columns: Iterable[str], rows: Iterable[dict[str, Any]]) -> None:
    """Write the rows one by one, so that their number does not matter."""
    columns = list(columns)
    with (
        written_whole(path, overwrite=True) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.write(",".join(columns) + "\n")
        for row in rows:
            values = (row.get(column) for column in columns)
            file.write(",".join("" if value is None else csv_cell(str(value)) for value in values) + "\n")
