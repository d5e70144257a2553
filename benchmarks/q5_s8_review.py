"""Q5 and S8: F1 of S and V after a simulated reviewer's answers, and the time to the next question.

The simulated reviewer answers with the database's label. As in bxb, a true F or Q called V, and a true Q
called S, are not counted. The settings were chosen on DS1, the paced records and svdb, not on DS2.
Each figure is the mean of five seeds; the last column is their range at 12 answers.
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import SEEDS, data_folder, timed
from large import fresh_project

from qrsapp import Project
from qrsapp.core.annotations.symbols import FIVE_CLASSES, class_codes
from qrsapp.core.ecg.features.starter import starter_probabilities
from qrsapp.core.ecg.review.reviewer import REVIEW_SYMBOLS, Reviewer
from qrsapp.core.learn.splits import DS1, DS2
from qrsapp.core.records import open_recording

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from build_starter import Beats, fit_starter, training_beats

ANSWERS = (0, 6, 12, 24)
N, S, V, Q, F = range(5)


def truth_of(beats):
    return class_codes(beats.symbol, {symbol: FIVE_CLASSES[symbol] for symbol in REVIEW_SYMBOLS[:5]})


def review(beats, weights, seed, at_random):
    """The classes after each number of answers."""
    reviewer = Reviewer(beats.columns, beats.waves, starter_probabilities(beats.columns, weights), seed)
    truth, stages, rng = truth_of(beats), [], np.random.default_rng(seed)
    for answered in range(max(ANSWERS) + 1):
        if answered in ANSWERS:
            stages.append(reviewer.classes())
        position = rng.integers(len(truth)) if at_random else reviewer.ask()
        reviewer.answer(position, truth[position])
    return np.array(stages)


def f1(truth, found, code, uncounted):
    called = (found == code) & ~np.isin(truth, uncounted)
    return 200 * np.sum(called & (truth == code)) / (called.sum() + np.sum(truth == code))


def report(title, records, weights, at_random=False):
    truth = np.concatenate([truth_of(beats) for beats in records])
    runs = [np.hstack([review(beats, weights, seed, at_random) for beats in records]) for seed in SEEDS]
    scores = np.array([[(f1(truth, c, S, [Q]), f1(truth, c, V, [Q, F])) for c in stages] for stages in runs])
    cells = "".join(f"{s:7.1f} / {v:4.1f}" for s, v in scores.mean(axis=0))
    spread = " / ".join(f"{f.min():.1f}-{f.max():.1f}" for f in scores[:, ANSWERS.index(12)].T)
    print(f"{title:42}{cells}   {spread}")


def time_review(size, record):
    """Through a project, as the window and scripts do it, so each answer is saved too."""
    with Project.open(fresh_project(size)) as project:
        span = project.state.span(record)
        truth = dict(zip(project.state.measured.sample[span], project.state.labels.own[span], strict=True))
        start_up, review = timed(lambda: project.review(record), 1)
        sample, replies = review.ask(), []
        for _ in range(200):
            start = time.perf_counter()
            review.answer(sample, truth[sample])
            review.classes(), review.in_doubt()
            sample = review.ask()
            replies.append(1000 * (time.perf_counter() - start))
    print(
        f"S8 {len(truth):,} beats: start {1000 * start_up:.0f} ms; answer to next question "
        f"{np.median(replies[:12]):.1f} ms, and {np.median(replies[-50:]):.1f} ms after 150 answers"
    )


def main():
    ds1 = [training_beats("mitdb", name) for name in sorted(DS1)]
    ds2 = [training_beats("mitdb", name) for name in sorted(DS2)]
    svdb = [Beats.of(open_recording(path)) for path in sorted((data_folder() / "svdb").glob("*.hea"))]
    weights = fit_starter(beats for pair in ds1 for beats in pair)
    two_leads, one_lead = zip(*ds2, strict=True)
    print(f"{'F1 of S / V, by answers a record':42}" + "".join(f"{count:14}" for count in ANSWERS))
    report("DS2, starter from DS1 (Q5)", two_leads, weights)
    report("  asking about random beats", two_leads, weights, at_random=True)
    report("  first lead only", one_lead, weights)
    report("DS2, shipped starter (DS1 and svdb)", two_leads, None)
    report("svdb, starter from DS1", svdb, weights)
    time_review("mitdb", "208")
    time_review("24 h", "holter")


if __name__ == "__main__":
    main()
