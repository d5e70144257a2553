"""The report's figures beside a plain calculation from the databases' annotation files."""

import statistics
from collections import Counter
from itertools import groupby, pairwise
from types import SimpleNamespace

import pytest
import wfdb
from pypdf import PdfReader

from qrsapp import Project, ReadOptions
from qrsapp.gui.reports import write_record_report

RECORDS = ["mitdb/203", "mitdb/207", "mitdb/217", "mitdb/222", "mitdb/232", "cudb/cu01"]
CLASSES = {
    symbol: name
    for name, symbols in {"N": "NLRej", "S": "AaJS", "V": "VE", "F": "F", "P": "/f", "Q": "Q"}.items()
    for symbol in symbols
}


def by_hand(path):
    """Every figure from the annotation file alone, with none of qrsapp's code."""
    file = wfdb.read_annotations(f"{path}.atr")
    fs, end = map(int, path.with_suffix(".hea").read_text().split()[2:4])
    notes = [note.rstrip("\0") for note in file.aux_note]
    marks = list(zip(file.sample.tolist(), file.symbol, notes, file.subtype.tolist(), strict=True))

    def stretches(symbols):
        chosen = [mark for mark in marks if mark[1] in symbols]
        return [(mark, following[0]) for mark, following in pairwise([*chosen, (end,)])]

    def within(sample, spans):
        return any(start <= sample < stop for start, stop in spans)

    def rhythm(*names):
        return [(mark[0], stop) for mark, stop in stretches("+") if mark[2] in names]

    vf = [(mark[0], stop) for mark, stop in stretches("[]") if mark[1] == "["]
    noise = [(mark[0], stop) for mark, stop in stretches("~") if mark[3] == -1]
    af = rhythm("(AFIB", "(AFL")
    beats = [(at, symbol) for at, symbol, *_ in marks if symbol in CLASSES and not within(at, vf + noise)]
    rr = [
        None if any(start < b and a < stop for start, stop in vf + noise) else (b - a) / fs
        for (a, _), (b, _) in pairwise(beats)
    ]
    known = [each for each in rr if each]
    windows = [rr[at : at + 8] for at in range(len(rr) - 7)]
    rates = [480 / sum(window) for window in windows if all(window)]
    runs = {"S": [], "V": []}
    for at, (sample, symbol) in enumerate(beats):
        if (name := CLASSES[symbol]) in runs:
            if at and CLASSES[beats[at - 1][1]] == name and (rr[at - 1] or 9) <= 2:
                runs[name][-1].append(sample)
            else:
                runs[name].append([sample])
    fast = {
        name: [(len(run), bpm) for run in each if len(run) > 2 if (bpm := rate_of(run, fs)) >= 99.5]
        for name, each in runs.items()
    }
    barred = af + rhythm("(P", "(SVTA", "(VT")
    sinus = [symbol in "NLR" and not within(at, barred) for at, symbol in beats]
    nn = [
        1000 * x if x and x <= 2 and a and b else None for x, (a, b) in zip(rr, pairwise(sinus), strict=True)
    ]
    analysable = end - sum(stop - start for start, stop in noise)
    hidden = sum(max(min(b, d) - max(a, c), 0) for a, b in af for c, d in noise)
    return SimpleNamespace(
        analysable_s=analysable / fs,
        classes=Counter(CLASSES[symbol] for _, symbol in beats),
        mean_bpm=60 * len(known) / sum(known),
        rates=(min(rates), max(rates)),
        longest_rr_s=max(known),
        pauses=[each for each in known if each > 2],
        vf=[(stop - start) / fs for start, stop in vf],
        af_percent=100 * (sum(stop - start for start, stop in af) - hidden) / analysable,
        af_episodes=(len(rhythm("(AFIB")), len(rhythm("(AFL"))),
        stated={mark: len(rhythm(mark)) for mark in ("(B", "(T", "(P")},
        lengths={name: Counter(min(len(run), 3) for run in each) for name, each in runs.items()},
        fast=fast,
        nn=[each for each in nn if each],
        steps=[b - a for a, b in pairwise(nn) if a and b],
        periods=[len(list(group)) for _, group in groupby(beats, lambda beat: beat[0] // (600 * fs))],
    )


def rate_of(run, fs):
    return 60 * fs * (len(run) - 1) / (run[-1] - run[0])


def count(summary, kind):
    return summary.kinds[kind].count if kind in summary.kinds else 0


@pytest.fixture(params=RECORDS)
def path(request, data):
    return data / request.param


def test_every_figure_agrees_with_the_annotations(path, qapp, tmp_path):
    right = by_hand(path)
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([path])
        rhythm = project.state.rhythm(path.name)
        write_record_report(project, path.name, tmp_path / "a.pdf")
    summary = rhythm.summary
    assert summary.analysable_s == pytest.approx(right.analysable_s, abs=0.01)
    assert {name: each.beats for name, each in summary.classes.items() if each.beats} == right.classes
    assert summary.mean_bpm == pytest.approx(right.mean_bpm)
    assert (summary.slowest_bpm, summary.fastest_bpm) == pytest.approx(right.rates)
    assert summary.longest_rr_s == pytest.approx(right.longest_rr_s)
    assert [each.seconds for each in rhythm.of_kind("pause")] == pytest.approx(sorted(right.pauses)[::-1])
    assert [each.seconds for each in rhythm.of_kind("VF")] == pytest.approx(sorted(right.vf)[::-1], abs=0.01)
    assert summary.af_percent == pytest.approx(right.af_percent, abs=0.01)
    assert (count(summary, "AF"), count(summary, "flutter")) == right.af_episodes
    for kind, mark in (("bigeminy", "(B"), ("trigeminy", "(T"), ("paced", "(P")):
        assert sum(each.episode.mark == mark for each in rhythm.of_kind(kind)) == right.stated[mark]
    for name, kind in (("V", "VT"), ("S", "SVT")):
        ectopy, lengths = summary.ectopy[name], right.lengths[name]
        assert (ectopy.singles, ectopy.couplets, ectopy.runs) == (lengths[1], lengths[2], lengths[3])
        assert count(summary, kind) == len(right.fast[name])
        if fast := right.fast[name]:
            assert summary.kinds[kind].longest.beats == max(fast)[0]
            assert summary.kinds[kind].fastest.bpm == pytest.approx(max(bpm for _, bpm in fast))
    assert rhythm.periods(600).beats[: len(right.periods)].tolist() == right.periods
    assert (summary.variability is None) == (sum(right.nn) < 120_000)
    if hrv := summary.variability:
        assert (hrv.intervals, hrv.sdnn_ms) == pytest.approx((len(right.nn), statistics.stdev(right.nn)))
        assert hrv.rmssd_ms == pytest.approx(statistics.fmean(step**2 for step in right.steps) ** 0.5)
        over_50 = sum(abs(step) > 50.001 for step in right.steps)
        assert hrv.pnn50_percent == pytest.approx(100 * over_50 / len(right.nn))

    text = " ".join(" ".join(page.extract_text() for page in PdfReader(tmp_path / "a.pdf").pages).split())
    assert f"Mean rate {right.mean_bpm:.0f} bpm" in text
    assert f"Slowest rate {right.rates[0]:.0f} bpm" in text
    assert f"Longest RR {right.longest_rr_s:.2f} s" in text
    assert f"{right.classes['V']:,} of {right.classes.total():,} beats" in text
    assert ("Ventricular fibrillation or flutter" in text) == bool(right.vf)
    assert "Contains unreviewed" not in text


def test_without_annotations_the_main_figures_are_near_and_marked_unreviewed(path, tmp_path):
    """The shipped weights were fitted to these records, so this only guards against faults."""
    right = by_hand(path)
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([path], ReadOptions(annotator="none"))
        summary = project.state.rhythm(path.name).summary
    total = right.classes.total()
    assert (summary.unreviewed_beats, summary.unreviewed_episodes) == (summary.beats, summary.episodes)
    assert summary.beats == pytest.approx(total, rel=0.08)
    assert summary.mean_bpm == pytest.approx(right.mean_bpm, rel=0.05)
    assert summary.vf_percent == pytest.approx(100 * sum(right.vf) / right.analysable_s, abs=3)
    assert count(summary, "pause") == pytest.approx(len(right.pauses), abs=3)
    assert summary.af_percent == pytest.approx(right.af_percent, abs=30)
    for name in "VP":
        assert summary.classes[name].percent == pytest.approx(100 * right.classes[name] / total, abs=12)
