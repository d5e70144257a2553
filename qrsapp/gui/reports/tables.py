"""The tables of a record's report."""

from qrsapp.core.annotations.episodes import UNANALYSABLE
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.clock import duration, elapsed, time_of_day
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.ecg.rhythm.summary import UNLABELLED
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.reports.page import Cell, Pages
from qrsapp.gui.reports.wording import NONE, percent, size, whole

_GRAVE = ("VF", "pause", "VT", "AF", "flutter")
_SOUGHT = {
    "VF": "ventricular fibrillation",
    "pause": "pause over 2 s",
    "VT": "ventricular tachycardia",
    "AF": "atrial fibrillation or flutter",
    "SVT": "supraventricular tachycardia",
}
_LISTED = ("VF", "pause", "VT", "AF", "flutter", "SVT")
_MOST_LISTED = 10  # of each kind
_SHORTEST_FOR_HOURLY_RATE_S = 600


def add_findings(pages: Pages, rhythm: Rhythm) -> None:
    """A row for each kind of finding, worst first, and what was sought in vain."""
    summary = rhythm.summary
    rows: list[list[str | Cell]] = [["", "Count", "In all", "Longest", "at", "Fastest", "Review"]]
    for group in summary.groups:
        if group.kind in ("fastest", "slowest", "note"):
            continue
        lasting = group.longest.episode is not None
        rows.append(
            [
                Cell(
                    group.title,
                    LIGHT.muted if group.kind in UNANALYSABLE else LIGHT.text,
                    group.kind in _GRAVE,
                ),
                f"{group.count:,}",
                duration(group.seconds) if lasting else "",
                size(group.longest) if lasting else "",
                rhythm.time_text(group.longest.start) if lasting else "",
                whole(group.fastest.bpm, "bpm") if group.fastest else "",
                _review(group.count, group.unreviewed, group.confirmed),
            ]
        )
    pages.heading("Findings")
    pages.table(rows, widths=(222, 42, 80, 80, 92, 60, 104), sides="<>>>>>>")
    found = {"AF" if kind == "flutter" else kind for kind in summary.kinds}
    if not summary.analysable_s:
        pages.paragraph("None of this recording could be analysed, so nothing is ruled out.")
    elif absent := [text for kind, text in _SOUGHT.items() if kind not in found]:
        pages.paragraph(f"Not found in the analysable time: {'; '.join(absent)}.")
    for note in (each for each in rhythm.findings if each.kind == "note" and each.episode):
        pages.paragraph(f"Note at {rhythm.time_text(note.start)}: {note.episode and note.episode.text}")


def _review(count: int, unreviewed: int, confirmed: int) -> Cell:
    if unreviewed:
        return Cell("unreviewed" if unreviewed == count else f"{unreviewed:,} unreviewed", LIGHT.warning)
    return Cell(
        {0: "from the file", count: "confirmed"}.get(confirmed, f"{confirmed:,} confirmed"), LIGHT.muted
    )


def add_beats(pages: Pages, rhythm: Rhythm) -> None:
    """The beats by class, and how the ectopic ones are grouped."""
    summary, titles = rhythm.summary, {each.name: each.title for each in CLINICAL.classes}
    titles["N"] += " or in AF" * bool(summary.af_s)
    head = ["", "Beats", "Burden", "Per hour", "Single", "Couplets", "Runs", "Longest\nrun", "Unreviewed"]
    rows: list[list[str | Cell]] = [[*head]]
    for name, each in summary.classes.items():
        if each.beats or name in ("N", "S", "V"):
            groups = [""] * 4
            if ectopy := summary.ectopy.get(name):
                counts = map(whole, (ectopy.singles, ectopy.couplets, ectopy.runs))
                groups = [*counts, whole(ectopy.longest_run or None)]
            rows.append(
                [
                    "Not labelled" if name == UNLABELLED else titles[name],
                    whole(each.beats),
                    "" if name == "N" else percent(each.percent),
                    whole(each.per_hour if summary.analysable_s >= _SHORTEST_FOR_HOURLY_RATE_S else None),
                    *groups,
                    Cell(whole(each.unreviewed), LIGHT.warning if each.unreviewed else LIGHT.text),
                ]
            )
    total = Cell(
        whole(summary.unreviewed_beats), LIGHT.warning if summary.unreviewed_beats else LIGHT.text, True
    )
    rows.append([Cell("All beats", bold=True), Cell(whole(summary.beats), bold=True), *[""] * 6, total])
    pages.heading("Beats", keep=17 * len(rows) + 40)
    pages.table(rows, first=0.18)
    notes = ["A run is three beats or more with no pause between them, and a tachycardia from 100 bpm."]
    notes += [
        f"{titles[name]} runs under 100 bpm: {each.slow_runs:,}."
        for name, each in summary.ectopy.items()
        if each.slow_runs
    ]
    notes += [f"Artefacts, not counted: {summary.artefacts:,}."] * bool(summary.artefacts)
    left_out = f"Marks in VF, noise or lost signal, not counted: {summary.beats_left_out:,}."
    pages.note(" ".join(notes + [left_out] * bool(summary.beats_left_out)))


def add_variability(pages: Pages, rhythm: Rhythm) -> None:
    """The time-domain measures, or why there are none."""
    pages.heading("Heart rate variability")
    if (hrv := rhythm.summary.variability) is None:
        pages.paragraph("Not given: there are under 2 minutes of normal beats outside AF and paced rhythm.")
        return
    figures = {
        "NN intervals": whole(hrv.intervals),
        "Mean NN": whole(hrv.mean_nn_ms, "ms"),
        "SDNN": whole(hrv.sdnn_ms, "ms"),
        "SDANN": whole(hrv.sdann_ms, "ms"),
        "SDNN index": whole(hrv.sdnn_index_ms, "ms"),
        "RMSSD": whole(hrv.rmssd_ms, "ms"),
        "pNN50": percent(hrv.pnn50_percent),
        "Triangular index": NONE if hrv.triangular_index is None else f"{hrv.triangular_index:.1f}",
    }
    pages.table([list(figures), list(figures.values())], first=0.11)
    pages.note(
        f"Over {duration(hrv.seconds)} of intervals between normal beats, outside AF, runs, pauses and paced "
        "rhythm, as the Task Force of 1996 defines them. Compare SDNN only between recordings of like length."
        + " A wrong label among the unreviewed beats inflates them."
        * bool(rhythm.summary.classes["N"].unreviewed)
    )


def add_hours(pages: Pages, rhythm: Rhythm) -> None:
    """A row an hour or, in a record of up to an hour, a row for each 10 minutes."""
    summary, start = rhythm.summary, rhythm.start_s
    hourly = summary.seconds > 3600
    hours = rhythm.periods(3600 if hourly else 600)
    edges = hours.edges_s[:-1].tolist()
    if start is None:
        names = [f"{edge / 3600:.0f} h" if hourly else elapsed(edge) for edge in edges]
    else:
        names = [time_of_day(start + edge + 1e-6) for edge in edges]
        names = [name[:5] + name[8:] * name.startswith("00:") for name in names]
    columns = {
        "Analysed\nmin": hours.analysable_s / 60,
        "Beats": hours.beats,
        "Slowest\nbpm": hours.slowest_bpm,
        "Mean\nbpm": hours.mean_bpm,
        "Fastest\nbpm": hours.fastest_bpm,
        "V\nbeats": hours.ventricular,
        "VT\nruns": hours.vt,
        "S\nbeats": hours.supraventricular,
        "SVT\nruns": hours.svt,
        "Pauses": hours.pauses,
        "AF\nmin": hours.af_s / 60,
    }
    columns |= {"VF\nmin": hours.vf_s / 60} if "VF" in summary.kinds else {}
    columns |= {"Paced\nbeats": hours.paced} if summary.classes["P"].beats else {}
    rows: list[list[str | Cell]] = [["From\n(elapsed)" if start is None else "From", *columns]]
    for name, *values in zip(names, *(column.tolist() for column in columns.values()), strict=True):
        cells = (Cell("< 1" if 0 < v < 1 else whole(v), LIGHT.text if v else LIGHT.faint) for v in values)
        rows.append([name, *cells])
    pages.heading("Hour by hour" if hourly else "Every 10 minutes", keep=15 * min(len(rows), 10) + 20)
    pages.table(rows, first=0.11, height=15)


def add_episodes(pages: Pages, rhythm: Rhythm) -> None:
    """The longest episodes of each grave kind, in time order."""
    groups = [group for group in rhythm.summary.groups if group.kind in _LISTED]
    if groups:
        pages.heading("Episodes", keep=15 * min(groups[0].count, _MOST_LISTED) + 20)
    for group in groups:
        listed = sorted(rhythm.of_kind(group.kind)[:_MOST_LISTED], key=lambda each: each.start)
        title = group.title + f": the {len(listed)} longest of {group.count:,}" * (group.count > len(listed))
        figures = ("Beats", "Mean rate") if group.fastest else ("", "")
        rows: list[list[str | Cell]] = [[Cell(title, bold=True), "Length", *figures, "Review"]]
        rows += (
            [
                rhythm.time_text(each.start) + ", sustained" * (each.title != group.title),
                duration(each.seconds),
                whole(each.beats) if each.beats else "",
                whole(each.bpm, "bpm") if each.bpm else "",
                _review(1, not each.reviewed, each.origin == Origin.CONFIRMED),
            ]
            for each in listed
        )
        pages.block(6 * (group is not groups[0]), keep=15 * len(rows) + 2)
        pages.table(rows, widths=(340, 85, 70, 85, 100), height=15)
