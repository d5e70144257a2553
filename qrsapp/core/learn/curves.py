"""What a study's runs come to: learning curves, and paired comparisons with random sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.learn.scores import Difference, Scores, score_records
from qrsapp.core.learn.study import REFERENCE, Run
from qrsapp.core.recruit import METHODS

_HEADLINE_SIZE = 200
Repeats = dict[tuple[int, int], Scores]  # by seed and fold


@dataclass(frozen=True)
class Curve:
    """Macro F1 of all folds and seeds together against set size.

    The band is its 95 % interval or, with too few test patients for one, the range of the runs.
    """

    sizes: Ints
    mean: Floats
    low: Floats
    high: Floats


def _gather(runs: Sequence[Run], group: str) -> dict[str, dict[int, Repeats]]:
    """The scores by curve and size. A curve is a method, in a space if there are several."""
    several = len({run.space for run in runs}) > 1
    found: dict[str, dict[int, Repeats]] = {}
    for run in sorted(runs, key=lambda run: (run.space, list(METHODS).index(run.method), run.size)):
        if run.scores[group].tested.any():
            curve = found.setdefault(f"{run.method} in {run.space}" if several else run.method, {})
            curve.setdefault(run.size, {})[run.seed, run.fold] = run.scores[group]
    return found


def method_of(curve: str) -> str:
    """The method of the curve with a name."""
    return curve.partition(" ")[0]


def learning_curves(runs: Sequence[Run], group: str) -> dict[str, Curve]:
    """A curve for each method, unless the group has no test cases."""

    def point(repeats: Repeats) -> tuple[float, float, float]:
        scores, each = Scores.pooled(list(repeats.values())), [run.macro_f1 for run in repeats.values()]
        return scores.macro_f1, *(scores.interval() or (min(each), max(each)))

    return {
        name: Curve(np.array(list(points)), *np.array([point(each) for each in points.values()]).T)
        for name, points in _gather(runs, group).items()
    }


def band_text(runs: Sequence[Run], group: str) -> str:
    """What the curves' bands and brackets mean."""
    if Scores.pooled([run.scores[group] for run in runs]).interval():
        return "95 % intervals, from resampling the test patients"
    return "the range of the runs, as there are too few test patients for intervals"


def curve_rows(runs: Sequence[Run], group: str) -> list[list[str]]:
    """The curves as text, a row a size, under a row of headings."""
    curves = learning_curves(runs, group)
    cells = {
        (method, size): f"{curve.mean[at]:.1f} ({curve.low[at]:.1f}–{curve.high[at]:.1f})"
        for method, curve in curves.items()
        for at, size in enumerate(curve.sizes.tolist())
    }
    sizes = sorted({size for _, size in cells})
    return [
        ["Macro F1 %, by size", *curves],
        *([f"{n:,}", *(cells.get((m, n), "") for m in curves)] for n in sizes),
    ]


def curve_records(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Rows of numbers for a CSV file: each class at each point of each curve, over all its runs."""
    return [
        {"group": group, "space": space, "method": method, "size": size, "runs": len(repeats)} | row
        for group in runs[0].scores
        for space in dict.fromkeys(run.space for run in runs)
        for method, points in _gather([run for run in runs if run.space == space], group).items()
        for size, repeats in points.items()
        for row in score_records(Scores.pooled(list(repeats.values())))
    ]


def verdicts(runs: Sequence[Run], group: str, noun: str) -> list[str]:
    """For each method, in words, how its set of about 200 compares with random sets on the same patients.

    In a small study the set is about a third of the largest random one: near the whole pool, all sets agree.
    """
    curves, lines = _gather(runs, group), []
    for name, points in curves.items():
        method = METHODS[method_of(name)]
        reference = curves.get(REFERENCE + name.removeprefix(method.name), {})
        wanted = min(_HEADLINE_SIZE, max(reference, default=_HEADLINE_SIZE) / 3)
        size = min(points, key=lambda size: abs(np.log(size / wanted)))
        paired = {n: _paired(points[size], repeats) for n, repeats in reference.items() if n >= size}
        differences = {n: difference for n, difference in paired.items() if difference}
        if method.name != REFERENCE and differences:
            reads = "reads the pool’s labels" if method.reads_labels else "reads no labels"
            title = method.title + name.removeprefix(method.name)
            lines.append(f"{title} ({reads}), {size:,} {noun}: {_against_random(differences)}.")
    return lines


def _paired(ours: Repeats, theirs: Repeats) -> Difference | None:
    """The difference over the seeds and folds that both have finished."""
    if not (both := [key for key in ours if key in theirs]):
        return None
    return Difference.between(*(Scores.pooled([each[key] for key in both]) for each in (ours, theirs)))


def _against_random(differences: dict[int, Difference]) -> str:
    """The largest random set that is clearly beaten, as all smaller ones are, and then the next size."""
    sizes = list(differences)
    beaten = next((at for at, size in enumerate(sizes) if differences[size].sign <= 0), len(sizes))
    first, *rest = sizes[max(beaten - 1, 0) : beaten + 1]
    text = f"{differences[first].verdict} {first:,} random ones ({differences[first].text})"
    return text + "".join(f"; {differences[size].verdict} {size:,}" for size in rest)
