"""The report of one record: findings, figures, trends, tables and strips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.clock import duration, time_of_day
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import Project
from qrsapp.core.project.storage.sources import protect_sources
from qrsapp.core.records.recording import worth_telling
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.reports import tables
from qrsapp.gui.reports.page import SHEET, Pages, rule, wrapped, write
from qrsapp.gui.reports.strips import WHOLE_RECORD_S, add_strips
from qrsapp.gui.reports.subject import Subject
from qrsapp.gui.reports.trends import add_trends
from qrsapp.gui.reports.wording import NONE, percent, whole

_SHORTEST_FOR_TRENDS_S, _SHORTEST_FOR_PERIODS_S = 120, 600
_BEATS_AND_CONCLUSION = 340  # the height that they take together
_CAUTION_TINT = "#fdf3e0"


@dataclass(frozen=True)
class Form:
    """What the reader adds to a report. It goes into the PDF and nowhere else."""

    identifier: str = ""
    date: str = ""  # of the recording, as typed
    conclusion: str = ""
    signed_by: str = ""
    strips: Sequence[Finding] | None = None  # None: the usual choice


def write_record_report(
    project: Project,
    name: str,
    path: Path,
    overwrite: bool = False,
    progress: Progress = SILENT,
    form: Form | None = None,
) -> None:
    """Write the report of a record as it now stands. It needs a QApplication, but not the window's thread."""
    save_report(project, Subject.of(project, name, progress), form or Form(), path, overwrite, progress)


def save_report(
    project: Project, subject: Subject, form: Form, path: Path, overwrite: bool, progress: Progress = SILENT
) -> None:
    """Write the report that a preview shows."""
    protect_sources(project.state.records, project.path, path)
    lay_out(subject, form).save(path, f"Record {subject.record.title}", overwrite, progress)


def usual_strips(subject: Subject) -> tuple[Finding, ...]:
    """The strips that are printed unless the reader chooses others. A short record needs none."""
    return () if subject.record.seconds <= WHOLE_RECORD_S else (*subject.rhythm.examples, *subject.typical)


def lay_out(subject: Subject, form: Form) -> Pages:
    """The first page can stand alone: findings, main figures, trends, conclusion and signature."""
    rhythm, summary = subject.rhythm, subject.rhythm.summary
    names = (
        " ".join(each.split()) for each in (f"Record {subject.record.title}", form.identifier, form.date)
    )
    unreviewed = summary.unreviewed_beats or summary.unreviewed_episodes
    pages = Pages(" · ".join(filter(None, names)), "Contains unreviewed results" if unreviewed else "")
    strips = usual_strips(subject) if form.strips is None else form.strips
    short = summary.seconds <= WHOLE_RECORD_S
    _add_title(pages, subject)
    tables.add_findings(pages, rhythm)
    _add_figures(pages, subject)
    if short:
        add_strips(pages, subject, strips)
    elif summary.seconds >= _SHORTEST_FOR_TRENDS_S:
        add_trends(pages, rhythm)
    beats_first = pages.fits(_BEATS_AND_CONCLUSION)
    if summary.beats and not short and beats_first:
        tables.add_beats(pages, rhythm)
    _add_conclusion(pages, form)
    if summary.beats and not short and not beats_first:
        tables.add_beats(pages, rhythm)
    if summary.seconds >= _SHORTEST_FOR_TRENDS_S:
        tables.add_variability(pages, rhythm)
        if summary.seconds > _SHORTEST_FOR_PERIODS_S:
            tables.add_hours(pages, rhythm)
        tables.add_episodes(pages, rhythm)
    if not short:
        add_strips(pages, subject, strips)
    return pages


def _add_title(pages: Pages, subject: Subject) -> None:
    record, summary = subject.record, subject.rhythm.summary
    pages.heading("Holter report" if record.seconds >= 3600 else "ECG rhythm report", 20)
    facts = [
        duration(record.seconds) + ("" if record.start_s is None else f" from {time_of_day(record.start_s)}"),
        f"{'leads' if len(record.leads) > 1 else 'lead'} {', '.join(record.leads)}",
        f"{record.fs:g} Hz",
        f"beats {'detected by qrsapp' if record.detected else 'from the file'}",
    ]
    facts += ["times are elapsed time"] * (record.start_s is None)
    pages.paragraph(" · ".join(facts), LIGHT.muted)
    if notes := worth_telling(record.notes):
        pages.note(" ".join(notes))
    waiting = summary.unreviewed_beats - summary.accepted_beats
    parts = [_part(waiting, summary.beats, "beat label")] * bool(waiting)
    if summary.unreviewed_episodes:
        parts.append(_part(summary.unreviewed_episodes, summary.episodes, "episode"))
    cautions = [f"Suggested by qrsapp and not reviewed: {' and '.join(parts)}."] * bool(parts)
    if summary.accepted_beats:
        accepted = _part(summary.accepted_beats, summary.beats, "beat label")
        cautions.append(f"Accepted by the reader without being reviewed one by one: {accepted}.")
    if cautions:
        text = " ".join([*cautions, "The figures include them."])
        lines = wrapped(text, 10, SHEET.width() - 20)
        pages.block(8)
        pages.block(12 + 13 * len(lines), partial(_paint_caution, text="\n".join(lines)))


def _part(count: int, total: int, noun: str) -> str:
    if count < total:
        return f"{count:,} of {total:,} {noun}s"
    return f"all {total:,} {noun}s" if total > 1 else f"the one {noun}"


def _paint_caution(painter: QPainter, box: QRectF, text: str) -> None:
    painter.fillRect(box, QColor(_CAUTION_TINT))
    painter.fillRect(QRectF(box.left(), box.top(), 3, box.height()), QColor(LIGHT.warning))
    write(painter, box.adjusted(12, 0, -4, 0), text, 10, LIGHT.warning)


def _add_figures(pages: Pages, subject: Subject) -> None:
    rhythm, summary = subject.rhythm, subject.rhythm.summary
    in_vf = summary.kinds.get("VF")

    def rate(kind: str) -> tuple[str, str]:
        found = summary.kinds.get(kind)
        return (
            (whole(found.longest.bpm, "bpm"), f"at {rhythm.time_text(found.longest.start)}")
            if found
            else (NONE, "")
        )

    def burden(name: str) -> tuple[str, str]:
        each = summary.classes[name]
        return percent(each.percent if summary.beats else None), f"{each.beats:,} of {summary.beats:,} beats"

    longest = NONE, ""
    if summary.longest_rr_s is not None and summary.longest_rr_at is not None:
        longest = f"{summary.longest_rr_s:.2f} s", f"at {rhythm.time_text(summary.longest_rr_at)}"
    share = f"{percent(summary.analysable_percent)} of the recording"
    rates = {
        "Analysable time": (duration(summary.analysable_s), share),
        "Mean rate": (
            whole(summary.mean_bpm, "bpm"),
            f"outside {duration(in_vf.seconds)} of VF" if in_vf else "",
        ),
        "Slowest rate": rate("slowest"),
        "Fastest rate": rate("fastest"),
        "Longest RR": longest,
    }
    burdens = {
        "AF or flutter": (percent(summary.af_percent), duration(summary.af_s) if summary.af_s else ""),
        "Ventricular beats": burden("V"),
        "Supraventricular beats": burden("S"),
        "Paced beats": burden("P"),
    }
    if in_vf:
        burdens = {"VF": (percent(summary.vf_percent), duration(in_vf.seconds))} | burdens
    else:
        burdens = {"Beats": (whole(summary.beats), "")} | burdens
    pages.block(12)
    for figures in (rates, burdens):
        pages.block(54, partial(_paint_figures, figures=figures))
    if summary.fastest_bpm is not None:
        pages.note(
            f"Rates and burdens are of analysable time. The slowest and fastest rates are over "
            f"{rhythm.rate.intervals} consecutive RR intervals, and an episode’s rate is its mean."
        )


def _paint_figures(painter: QPainter, box: QRectF, figures: dict[str, tuple[str, str]]) -> None:
    width = (box.width() + 4) / len(figures)
    for number, (title, (value, remark)) in enumerate(figures.items()):
        tile = QRectF(box.left() + number * width, box.top(), width - 4, box.height() - 4)
        painter.fillRect(tile, QColor(LIGHT.window))
        left, inner = tile.left() + 7, tile.width() - 9
        write(painter, QRectF(left, tile.top() + 4, inner, 12), title, 9, LIGHT.muted)
        write(painter, QRectF(left, tile.top() + 16, inner, 19), value, 15, bold=True)
        write(painter, QRectF(left, tile.top() + 35, inner, 11), remark, 8, LIGHT.muted)


def _add_conclusion(pages: Pages, form: Form) -> None:
    """Without a typed conclusion there are lines to write one on."""
    pages.heading("Conclusion", keep=84)
    if form.conclusion.strip():
        pages.paragraph(form.conclusion.strip(), size=11)
    else:
        for _ in range(2):
            pages.block(20, rule)
    pages.block(44, partial(_paint_signature, name=" ".join(form.signed_by.split())))


def _paint_signature(painter: QPainter, box: QRectF, name: str) -> None:
    left = box.left()
    for title, share, text in (("Read by", 0.42, name), ("Signature", 0.38, ""), ("Date", 0.2, "")):
        line = QRectF(left, box.bottom() - 30, box.width() * share - 16 * (title != "Date"), 17)
        write(painter, line, text, 11)
        rule(painter, line, LIGHT.muted)
        write(painter, line.translated(0, 15), title, 8, LIGHT.muted)
        left += box.width() * share
