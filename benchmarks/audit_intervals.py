"""Whether an audit's 95 % intervals hold the truth, and how wide they are.

The answers are a simulated reviewer's.

Usage: QRSAPP_DATA=FOLDER python benchmarks/audit_intervals.py

Each row is 100 audits of 200 answers, 20 on each of five reviews. The truth counts every beat, F and Q too.
"""

import numpy as np
from common import SEEDS
from simulated_review import COHORTS, Cohort, S, V, measured_records

from qrsapp.core.learn.audit import answers_to_halve, design_audit, estimate
from qrsapp.core.learn.scores import Scores

ANSWERS, AUDITS, STAGES = 200, 20, (0, 12)


def audits(learner, truth, seed):
    """For each audit, for S and V: whether Se, +P, F1 and count are held, and F1's half-width.

    Then, for the last audit, the share of that width which is left after the answers said to halve it.
    """
    found, rows = learner.suggest(np.arange(len(truth))), []
    scores = Scores.compare(("",) * found.chances.shape[1], truth, found.classes)
    real = np.column_stack([scores.sensitivity, scores.predictivity, scores.f1, scores.tested])

    def first(count):
        return np.where(np.arange(len(design.sample)) < count, truth[design.sample], -1)

    for number in range(AUDITS):
        design = design_audit(*found, learner.answers, 10 * ANSWERS, AUDITS * seed + number)
        estimates = estimate(design, first(ANSWERS))
        intervals = np.array([[each.se, each.pp, each.f1, each.count] for each in estimates])
        held = (intervals[..., 0] <= real + 1e-9) & (real - 1e-9 <= intervals[..., 2])
        rows.append(np.column_stack([100 * held, (intervals[:, 2, 2] - intervals[:, 2, 0]) / 2])[[S, V]])
    more = answers_to_halve(design, first(ANSWERS))[S] or np.inf
    after = estimate(design, first(ANSWERS + more))[S].f1
    return rows, (after.high - after.low) / 2 / rows[-1][0, -1]


def report(name, cohort, weights=None, seeds=SEEDS):
    truth = cohort.truth()
    runs = [
        [audits(learner, truth, seed) for learner in cohort.review(STAGES, seed, weights)] for seed in seeds
    ]
    for at, stage in enumerate(STAGES):
        rows, left = np.concatenate([run[at][0] for run in runs]), np.mean([run[at][1] for run in runs])
        for title, own in zip("SV", np.moveaxis(rows, 1, 0), strict=True):
            held = " | ".join(f"{each:.0f}" for each in own[:, :4].mean(axis=0))
            low, high = np.quantile(own[:, 4], [0.1, 0.9])
            halved = f" | {left:.2f}" * (title == "S")
            width = f"{own[:, 4].mean():.1f} ({low:.1f}-{high:.1f})"
            print(f"{name} | {stage} | {title} | {held} | {width}{halved}", flush=True)


if __name__ == "__main__":
    print(
        "cohort | answers a record | class | % held: Se | +P | F1 | count | F1's half-width (10-90 %) | left"
    )
    for name in ("svdb-b", "DS2"):
        report(name, Cohort.of(measured_records(*COHORTS[name])))
