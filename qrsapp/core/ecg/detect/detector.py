"""Beat detection on a recording's first two leads, a few minutes at a time.

A small network gives each candidate's odds of being a beat, and the train of candidates that best joins high
odds with a likely rhythm is kept. So rhythm decides in noise, and is overruled where the signal is clear.
The weights are fitted by scripts/build_detector.py.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, log

import numpy as np
from scipy.ndimage import median_filter

from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.evidence import RATE_HZ, Candidates, around, find_candidates, past_p_waves
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording
from qrsapp.core.weights import log_odds, read_weights

PAUSE_S = 2.0
_WINDOW_S, _MARGIN_S = 280, 10
_WINDOW_SAMPLES = 600_000
_REFRACTORY_S = 0.21
_T_WAVE_S = 0.36  # a wave nearer than this to a beat may be part of it
_CLOSEST_S = 0.12  # two marks nearer than this are of one beat
_BENEFIT = 0.5  # of the doubt, in log odds: a missed beat is harder to notice than a false one
_HOPELESS, _LIKELY = -5.0, 1.0
# What an interval costs, in log odds for each unit by which its log ratio to the usual one passes _FREE.
_FREE, _EARLY, _LATE = 0.25, 3.0, 6.0
_PAUSE = 5.0  # the most that a long interval costs, so that a true pause is not filled
_PEAK_SEARCH = np.arange(-11, 12)  # 60 ms either side


def detect_beats(
    recording: Recording, progress: Progress = SILENT, episodes: Sequence[Episode] | None = None
) -> Ints:
    """The sample of each beat, rising: the QRS's main peak in the first lead, or the second if it fails.

    None lies in an episode of VF, noise or lost signal. Those are found here unless `episodes` gives them.
    """
    if episodes is None:
        episodes = signal_episodes(recording, progress.quiet())
    fs, length = recording.fs, recording.length
    windows = ceil(length / min(_WINDOW_S * fs, _WINDOW_SAMPLES))
    edges = np.linspace(0, length, windows + 1).astype(int)
    found, lean = [np.empty(0, np.int64)], np.zeros(2)
    spans = list(pairwise(edges.tolist()))
    with in_pieces(_search, [(recording, *span) for span in spans]) as results:
        for (start, stop), (first, present, candidates, chosen) in zip(spans, results, strict=True):
            progress.report(stop / length)
            if candidates is None:
                continue
            samples = np.rint(candidates.source_samples(_peaks(candidates, chosen, lean))).astype(np.int64)
            samples = samples[(samples >= 0) & (samples < len(present))]
            samples = first + samples[present[samples]]
            found.append(samples[(samples >= start - _CLOSEST_S * fs) & (samples < stop)])
    beats = np.sort(np.concatenate(found))
    beats = beats[~inside(episodes, beats, *WITHOUT_BEATS)]
    return beats[np.diff(beats, prepend=-np.inf) > _CLOSEST_S * fs]


def detect(recording: Recording, progress: Progress = SILENT) -> tuple[Ints, tuple[Episode, ...]]:
    """`detect_beats` and `signal_episodes` together, for the cost of one."""
    episodes = signal_episodes(recording, progress.part(0, 0.1))
    return detect_beats(recording, progress.part(0.1, 1), episodes), episodes


def _search(recording: Recording, start: int, stop: int) -> tuple[int, Mask, Candidates | None, Ints]:
    """A window with its margins: its first sample, where it has signal, its candidates, and those chosen."""
    margin = int(_MARGIN_S * recording.fs)
    first, last = max(start - margin, 0), min(stop + margin, recording.length)
    window = recording.read(first, last, range(min(len(recording.leads), 2)))
    present: Mask = np.logical_or.reduce(np.isfinite(window))
    candidates = find_candidates(window, recording.fs)
    if candidates is None:
        return first, present, None, np.empty(0, np.int64)
    odds = log_odds(read_weights("detector"), candidates.features)[:, 0] + _BENEFIT
    sharpness = [lead.envelopes[2] for lead in candidates.leads.values()]
    return first, present, candidates, past_p_waves(_choose(candidates.at, odds), sharpness)


def _choose(at: Ints, odds: Floats) -> Ints:
    """The positions of the beats. The clear ones give the usual interval, by which all are then judged."""
    at, odds = at[odds > _HOPELESS], odds[odds > _HOPELESS]
    clear = at[odds > 0][_best_train(at[odds > 0], odds[odds > 0], None)]
    if len(clear) < 4:
        return clear
    usual = np.interp(at, clear[1:], median_filter(np.diff(clear), min(17, len(clear) - 1)))
    return _without_false_pauses(
        at[_best_train(at, odds, usual.tolist())], clear[np.isin(clear, at[odds > _LIKELY])]
    )


def _without_false_pauses(train: Ints, likely: Ints) -> Ints:
    """Rhythm alone may not make a pause: the likely beats that it left out of one are put back."""
    likely = likely[(likely > train[0]) & (likely < train[-1])]
    after = np.searchsorted(train, likely)
    since, until = (likely - train[after - 1]) / RATE_HZ, (train[after] - likely) / RATE_HZ
    return np.union1d(train, likely[(since + until > PAUSE_S) & (np.minimum(since, until) > _T_WAVE_S)])


def _best_train(at: Ints, odds: Floats, usual: list[float] | None) -> list[int]:
    """The candidates whose odds, less the costs of their intervals, add up to most (dynamic programming)."""
    times = at.tolist()
    pause = 0.0 if usual is None else _PAUSE
    trains: list[tuple[float, int]] = []  # the best total that ends at each candidate, and the one before it
    leaders = [(0.0, -1)]  # the best total among the first so many candidates, and where it ends
    for now, time in enumerate(times):
        eligible = bisect(times, time - _REFRACTORY_S * RATE_HZ)
        recent = eligible if usual is None else min(bisect(times, time - 3 * usual[now]), eligible)
        best = (leaders[recent][0] - pause, leaders[recent][1])
        if usual is not None:
            for before in range(recent, eligible):
                ratio = log((time - times[before]) / usual[now])
                cost = max(-_EARLY * (ratio + _FREE), min(_LATE * (ratio - _FREE), pause), 0.0)
                best = max(best, (trains[before][0] - cost, before))
        trains.append((best[0] + float(odds[now]), best[1]))
        leaders.append(max(leaders[-1], (trains[-1][0], now)))
    chosen, last = [], leaders[-1][1]
    while last >= 0:
        chosen.append(last)
        last = trains[last][1]
    return chosen[::-1]


def _peaks(candidates: Candidates, at: Ints, lean: Floats) -> Floats:
    """Each beat's main peak, between samples.

    A peak on the side to which the lead's beats lean is preferred, or an R and an S of like size would take
    turns. `lean` carries that side from window to window, and is updated.
    """
    peaks, quality = [], []
    for number, lead in candidates.leads.items():
        qrs = around(lead.wave, at, _PEAK_SEARCH)
        lean[number] += np.sum(qrs.max(axis=1) + 0.7 * qrs.min(axis=1))
        upright = qrs if lean[number] >= 0 else -qrs
        peak = at + _PEAK_SEARCH[np.maximum(upright, -0.4 * upright).argmax(axis=1)]
        before, top, after = around(lead.wave, peak, np.arange(-1, 2)).T
        bend = before - 2 * top + after
        offset = np.divide(before - after, 2 * bend, out=np.zeros_like(bend), where=bend != 0)
        peaks.append(peak + np.clip(offset, -0.5, 0.5))
        quality.append(lead.envelopes[1, at] / lead.noise[at])
    chosen: Floats = np.where(quality[0] < np.minimum(2.5, quality[-1] / 2), peaks[-1], peaks[0])
    return chosen
