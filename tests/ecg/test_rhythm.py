import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrsapp.core.annotations.episodes import KINDS, Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.derived import RUNS, may_hold_run_or_pause
from qrsapp.core.ecg.rhythm.record import BEAT_RHYTHMS, Rhythm

FS = 1000
CALM = "N" * 12


def rhythm(text, statements=(), rr=None, origin=Origin.SUGGESTED, confirmed=(), tail=400, start_s=None):
    """A beat a letter. An ectopic beat comes after 0.4 s and any other after 0.8 s, unless `rr` says so."""
    intervals = [400 if letter in "VS" else 800 for letter in text]
    for position, interval in (rr or {}).items():
        intervals[position] = interval
    sample = np.cumsum(intervals, dtype=np.int64)
    origins = np.full(len(text), origin, np.uint8)
    origins[list(confirmed)] = Origin.CONFIRMED
    beats = Beats(sample, np.array(list(text), "U1"), origins, FS, sum(intervals) + tail)
    return Rhythm(beats, statements, start_s)


def found(record, *kinds):
    return [each for each in record.findings if each.kind in kinds]


def said(episode, present=True, time=1, **changes):
    place = {"start": episode.start, "stop": episode.stop, "kind": episode.kind} | changes
    return Episode(**place, origin=Origin.CONFIRMED, time=time, present=present)


@pytest.mark.parametrize(
    ("text", "kind", "beats"),
    [
        ("VVVV", "VT", 4),
        ("SSS", "SVT", 3),
        ("VNVNV", "bigeminy", 5),
        ("VNNVNNV", "trigeminy", 7),
        ("///V//", "paced", 6),
        ("VV", "V couplet", 2),
        ("SS", "S couplet", 2),
        ("VNV", None, 0),
    ],
)
def test_labels_give_their_finding_and_no_other(text, kind, beats):
    findings = rhythm(CALM + text + CALM).findings
    rest = [(each.kind, each.beats) for each in findings if each.kind not in ("fastest", "slowest")]
    assert rest == ([(kind, beats)] if kind else [])


def test_a_run_has_its_rate_and_a_slow_one_is_no_tachycardia():
    (fast,) = found(rhythm(CALM + "VVV" + CALM), "VT", "IVR")
    assert (fast.title, fast.bpm, fast.reviewed) == ("Ventricular tachycardia", 150, False)
    (slow,) = found(rhythm(CALM + "VVV" + CALM, rr={13: 1000, 14: 1000}), "VT", "IVR")
    assert (slow.title, slow.bpm) == ("Slow ventricular run", 60)
    record = rhythm(CALM + "SSS" + CALM, rr={13: 700, 14: 700})
    assert not found(record, "SVT")
    assert record.summary.ectopy["S"].slow_runs == 1


def test_findings_come_worst_first():
    text = CALM + "SSS" + CALM + "VV" + CALM + "VVV" + CALM + "VVVVV" + CALM
    findings = rhythm(text, rr={3: 2100, 8: 5000}).findings
    kinds = ["pause", "VT", "VT", "pause", "SVT", "fastest", "slowest", "V couplet"]
    assert [each.kind for each in findings] == kinds
    assert (findings[0].seconds, findings[1].beats) == (5, 5)


def test_a_reviewer_confirms_rejects_and_shortens_a_derived_run():
    text = CALM + "VVVVVV" + CALM
    (run,) = rhythm(text).episodes
    assert [each.reviewed for each in found(rhythm(text, [said(run)]), "VT")] == [True]
    assert not found(rhythm(text, [said(run, False, stop=run.stop - 20)]), "VT")
    shorter = [said(run, False), said(run, time=2, stop=run.stop - 800)]
    assert [each.beats for each in found(rhythm(text, shorter), "VT")] == [4]


def test_a_confirmed_run_that_grows_is_one_run_and_unreviewed_again():
    (run,) = rhythm(CALM + "VVV" + CALM).episodes
    (grown,) = found(rhythm(CALM + "V" * 9 + CALM, [said(run)]), "VT")
    assert (grown.beats, grown.reviewed) == (9, False)


def test_a_files_run_counts_once_and_follows_an_edit():
    stated = [Episode(9_950, 11_200, "VT", Origin.FILE, mark="(VT")]
    (run,) = found(rhythm(CALM + "VVV" + CALM, stated, origin=Origin.FILE), "VT")
    assert (run.beats, run.origin, run.episode.mark) == (3, Origin.FILE, "(VT")
    assert not found(rhythm(CALM + "VNV" + CALM, stated, {13: 400}, Origin.FILE, confirmed=[13]), "VT")


def test_pauses_side_by_side_stay_two_when_one_is_confirmed():
    first, _ = rhythm(CALM, rr={5: 3000, 6: 4000}).episodes
    pauses = found(rhythm(CALM, [said(first)], {5: 3000, 6: 4000}), "pause")
    assert [(each.seconds, each.reviewed) for each in pauses] == [(4, False), (3, True)]


@pytest.mark.parametrize(
    ("text", "rr", "tail", "seconds"),
    [(CALM, {6: 13_000}, 400, 13), (CALM, {0: 9000}, 400, 9), (CALM, {}, 600_000, 600), ("", {}, 10_000, 10)],
)
def test_a_living_signal_without_beats_is_a_pause(text, rr, tail, seconds):
    record = rhythm(text, rr=rr, tail=tail)
    assert (record.findings[0].kind, record.findings[0].seconds) == ("pause", seconds)
    assert (record.summary.mean_bpm or 0) < 40


@pytest.mark.parametrize("kind", ["noise", "lost", "VF", "unannotated"])
def test_no_pause_or_rate_is_read_where_no_beat_can_be(kind):
    record = rhythm(CALM * 2, [Episode(10_000, 22_000, kind)], {12: 13_000})
    summary = record.summary
    assert not found(record, "pause")
    assert (summary.longest_rr_s, summary.slowest_bpm) == (0.8, 75)
    assert summary.mean_bpm == pytest.approx(75)
    assert summary.seconds - summary.analysable_s == pytest.approx(0 if kind == "VF" else 12)
    assert np.isnan(record.rate.line()[1]).sum() == 1


def test_a_rejected_pause_is_no_longest_interval():
    (pause,) = rhythm(CALM, rr={6: 2400}).episodes
    assert rhythm(CALM, [said(pause, False)], {6: 2400}).summary.longest_rr_s == 0.8


def test_an_artefact_between_beats_leaves_their_interval_whole():
    summary = rhythm(CALM + "|" + CALM, rr={12: 300, 13: 500}).summary
    assert (summary.beats, summary.artefacts, summary.fastest_bpm, summary.slowest_bpm) == (24, 1, 75, 75)


@pytest.mark.parametrize("count", [1, 5])
def test_artefacts_where_beats_were_due_are_no_pause(count):
    clean = [Episode(0, 99_000, "clean", Origin.FILE)]
    record = rhythm(CALM + "|" * count + CALM, clean, confirmed=range(12, 12 + count))
    assert [each.kind for each in found(record, "pause", "noise")] == ["noise"] * (count > 1)
    assert record.summary.longest_rr_s == 0.8


def test_an_artefact_does_not_hide_a_pause():
    (pause,) = found(rhythm(CALM + "|" + CALM, rr={12: 1600, 13: 1700}), "pause")
    assert pause.seconds == 3.3


def test_burden_is_of_analysable_time():
    episodes = [Episode(0, 40_000, "AF"), Episode(30_000, 50_000, "noise")]
    record = rhythm("N" * 99 + "V", episodes, tail=400)
    assert (record.summary.analysable_s, record.summary.af_percent) == (60, 50)
    assert (record.summary.beats, record.summary.beats_left_out) == (75, 25)
    assert record.summary.classes["V"].per_hour == 60
    assert [BEAT_RHYTHMS[code] for code in record.beat_rhythms[[0, 45, 70]]] == ["AF", "noise", ""]


def test_fibrillation_that_noise_interrupts_is_one_finding():
    episodes = [Episode(0, 20_000, "AF"), Episode(20_000, 30_000, "noise"), Episode(31_000, 50_000, "AF")]
    record = rhythm("N" * 125, [*episodes, Episode(70_000, 90_000, "AF")])
    assert [each.seconds for each in record.of_kind("AF")] == [50, 20]
    assert record.summary.af_s == record.summary.kinds["AF"].seconds == 59


def test_a_files_beats_outweigh_detected_noise():
    record = rhythm(CALM * 3, [Episode(5000, 15_000, "noise")], origin=Origin.FILE)
    assert (record.summary.beats, record.episodes) == (36, ())


def test_no_noise_is_left_between_a_files_fibrillation_and_its_next_beat():
    episodes = [Episode(9700, 20_000, "VF", Origin.FILE), Episode(15_000, 22_000, "noise")]
    record = rhythm(CALM * 2, episodes, {12: 11_900}, origin=Origin.FILE)
    assert [each.kind for each in record.episodes] == ["VF"]


def test_a_persons_edges_leave_no_scrap_of_a_detected_episode():
    detected = [Episode(0, 60_000, "AF"), Episode(70_000, 90_000, "VF"), Episode(95_000, 99_000, "noise")]
    stated = [Episode(500, 40_000, "AF", Origin.CONFIRMED), Episode(70_400, 100_000, "VF", Origin.FILE)]
    episodes = rhythm("N" * 130, detected + stated).episodes
    assert [(e.kind, e.start) for e in episodes] == [("AF", 500), ("AF", 40_000), ("VF", 70_400)]


def test_variability_is_of_normal_beats_outside_fibrillation():
    text, rr = "N" * 2000 + "V" + "N" * 199, dict.fromkeys(range(1, 2000, 2), 900) | {2001: 1300}
    hrv = rhythm(text, [Episode(1_701_000, 2_000_000, "AF")], rr).summary.variability
    assert (hrv.intervals, hrv.rmssd_ms, hrv.triangular_index) == (1999, 100, pytest.approx(2, abs=0.01))
    assert (hrv.sdnn_ms, hrv.sdnn_index_ms, hrv.sdann_ms) == pytest.approx((50, 50, 0), abs=0.2)
    assert rhythm(text, [Episode(0, 2_000_000, "AF")], rr).summary.variability is None
    assert rhythm("/" * 500).summary.variability is None


def test_hours_follow_the_clock_past_midnight():
    record = rhythm("N" * 9000, start_s=23.5 * 3600)
    hours = record.periods()
    assert hours.edges_s.tolist() == [0, 1800, 5400, 7200.4]
    assert hours.beats.tolist() == [2249, 4500, 2251]
    assert hours.mean_bpm == pytest.approx([75] * 3)
    assert record.time_text(1_900_000) == "00:01:40 day 2"
    assert rhythm(CALM).time_text(3_700_000) == "1h 01m 40s"


@given(
    st.lists(st.tuples(st.sampled_from("NNVVS/|Q"), st.sampled_from([1, 300, 800, 2500, 9000])), max_size=40),
    st.lists(
        st.tuples(
            st.integers(0, 30_000),
            st.integers(1, 20_000),
            st.sampled_from(list(KINDS)),
            st.sampled_from(list(Origin)[1:]),
            st.booleans(),
        ),
        max_size=6,
    ),
)
def test_any_record_gives_figures_that_add_up(beats, statements):
    episodes = [
        Episode(a, a + n, kind, origin, present=present) for a, n, kind, origin, present in statements
    ]
    record = rhythm("".join(each[0] for each in beats), episodes, dict(enumerate(each[1] for each in beats)))
    summary, periods = record.summary, record.periods(7)
    assert summary.beats + summary.beats_left_out + summary.artefacts == len(record.beat_rhythms)
    assert periods.beats.sum() == summary.beats == sum(each.beats for each in summary.classes.values())
    assert periods.analysable_s.sum() == pytest.approx(summary.analysable_s)
    assert 0 <= summary.af_s <= summary.analysable_s <= summary.seconds
    for track in {kind.track for kind in KINDS.values()} - {"note"}:
        edges = [edge for e in record.episodes if KINDS[e.kind].track == track for edge in (e.start, e.stop)]
        assert edges == sorted(edges)


def test_the_quick_test_misses_no_run_or_pause():
    rng, spared = np.random.default_rng(0), 0
    for _ in range(300):
        sample = np.cumsum(rng.choice([400, 900, 2_100], 10, p=[0.6, 0.37, 0.03]))
        symbol = rng.choice(list("NVS|"), 10, p=[0.55, 0.2, 0.2, 0.05])
        beats = Beats(sample, symbol, np.ones(10, np.uint8), 1_000, int(sample[-1]) + 500)
        if not may_hold_run_or_pause(beats):
            spared += 1
            assert not {each.kind for each in Rhythm(beats).episodes} & {*RUNS, "pause"}
    assert spared > 50
