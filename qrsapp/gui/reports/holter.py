"""The report of one record: counts, burden, heart rate, and sample strips at true scale."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import AAMI
from qrsapp.core.annotations.symbols import ARTEFACT, CLASS_NAMES, FIVE_CLASSES
from qrsapp.core.clock import clock
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import Project
from qrsapp.core.project.heart_rate import rhythm, run_lengths, typical_beat
from qrsapp.core.project.state import State
from qrsapp.core.records.envelope import thinned, usual_reach
from qrsapp.gui.common import drawing, words
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.reports.page import PIXELS_PER_MM, report
from qrsapp.gui.viewer import paper as papers
from qrsapp.gui.viewer.overview import paint_overview, paint_time_axis

_ORIGINS = {
    Origin.FILE: "From the file",
    Origin.CONFIRMED: "Confirmed",
    Origin.ACCEPTED: "Accepted\nsuggestions",
}
_TALLEST_MM = 80
_KEY = (
    "A bare letter is from the file, a ringed one an accepted suggestion, a filled one confirmed. "
    "RR in ms; ▲ marks the time."
)


def write_record_report(
    project: Project, name: str, path: Path, overwrite: bool, progress: Progress = SILENT
) -> None:
    """A suggestion that was not accepted is reported as no label."""
    state, recording = project.state, project.recording(name, progress)
    labels = replace(state.labels, suggested=np.zeros_like(state.labels.suggested), scheme=AAMI)
    state = replace(state, labels=labels)
    position, record = state.position(name), state.record(name)
    leads, rate = list(range(min(len(record.leads), 2))), rhythm(state, position)
    reach = usual_reach(recording)
    strips = [
        (f"{title} beat", typical_beat(state, position, code))
        for code, title in enumerate(CLASS_NAMES.values())
    ]
    times = {title: state.samples[row] / record.fs for title, row in strips if row is not None}
    with report(project, path, overwrite, f"Record {record.title}") as pages:
        pages.paragraph(
            f"Length {clock(record.seconds)} {'h' if record.seconds >= 3600 else 'min'}, "
            f"{record.fs:g} Hz, leads {', '.join(record.leads)}. "
            f"Beat times {'detected by qrsapp' if record.detected else 'from the file'}.",
            LIGHT.muted,
        )
        pages.heading("Beats")
        pages.table(_counts(state, position), first=0.22)
        for letter in "VS":
            if len(lengths := run_lengths(state, position, list(FIVE_CLASSES).index(letter))):
                longest = f", the longest of {lengths.max()} beats" if lengths.max() > 2 else ""
                pages.paragraph(
                    f"{CLASS_NAMES[letter]}: {(lengths == 1).sum():,} single, "
                    f"{words.counted(int((lengths == 2).sum()), 'couplets')}, "
                    f"{words.counted(int((lengths > 2).sum()), 'runs')}{longest}."
                )
        pages.heading("Heart rate")
        if rate:
            pages.paragraph(
                f"Mean {rate.mean_bpm:.0f} bpm; lowest {rate.bpm.min():.0f} and highest "
                f"{rate.bpm.max():.0f} bpm over {words.counted(rate.beats, 'beats')}. "
                f"Longest RR interval {rate.longest_rr_ms:,.0f} ms, at {clock(rate.longest_at)}."
                + (" Check its strip: a missed beat looks like a pause." if record.detected else "")
            )
            times |= {
                "Lowest rate": rate.seconds[rate.bpm.argmin()],
                "Highest rate": rate.seconds[rate.bpm.argmax()],
                "Longest RR interval": rate.longest_at,
            }
            paint_overview(pages.painter, pages.block(125), state, position, LIGHT, 11)
            paint_time_axis(pages.painter, pages.block(14), record.seconds, LIGHT)
        else:
            pages.paragraph("There are too few beats for a heart rate.")
        height = papers.HEADER + min(5 * np.ceil(2 * reach[leads].sum() + 2), _TALLEST_MM) * PIXELS_PER_MM
        pages.heading("Sample strips", keep=height + 60)
        gain = "10 mm/mV" if record.calibrated else "amplitude not in true mV"
        pages.paragraph(f"25 mm/s, {gain}, when printed at 100 %. {_KEY}", LIGHT.muted)
        for number, (title, time) in enumerate((times or {"Start": 0.0}).items()):
            progress.report(number / max(len(times), 1))
            pages.paragraph(f"\n{title}, at {clock(float(time))}", keep=height)
            paper = papers.Paper(pages.block(height), PIXELS_PER_MM, 0)
            paper = replace(
                paper, start=max(min(float(time) - paper.seconds / 2, record.seconds - paper.seconds), 0)
            )
            papers.paint_grid(pages.painter, paper, LIGHT, hairline=0.45)
            papers.paint_leads(
                pages.painter,
                paper,
                record,
                leads,
                reach,
                thinned(recording, *paper.window(record.fs), leads, 4_000),
                LIGHT,
            )
            mark = QRectF(paper.x(float(time)) - 6, paper.grid.bottom() - 11, 12, 12)
            drawing.text(pages.painter, mark, "▲", LIGHT.accent)
            papers.paint_beats(pages.painter, paper, state, position, LIGHT)


def _counts(state: State, position: int) -> list[list[str]]:
    span, hours = state.span_at(position), state.records[position].seconds / 3600
    codes, origins = state.labels.learnable[span], state.labels.own_origin[span]
    beats = state.labels.own[span] != ARTEFACT
    groups = {
        f"{letter}  {CLASS_NAMES[letter]}": codes == code for code, letter in enumerate(state.labels.classes)
    }
    groups |= {"Not labelled": origins == Origin.NONE, "All beats": beats}
    rows = [["Class", "Beats", "Burden", "Per hour", *_ORIGINS.values()]]
    for title, members in groups.items():
        count = int(members.sum())
        by_origin = (f"{(origins[members] == origin).sum():,}" for origin in _ORIGINS)
        rows.append(
            [
                title,
                f"{count:,}",
                f"{100 * count / max(beats.sum(), 1):.1f} %",
                f"{count / hours:,.0f}" if hours > 0.05 else "–",
                *by_origin,
            ]
        )
    others = {
        "Artefacts, not counted": (~beats).sum(),
        "Not measurable": (~state.cases.measurable[span]).sum(),
    }
    return rows + [[title, f"{count:,}", *[""] * 5] for title, count in others.items() if count]
