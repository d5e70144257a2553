"""Recruitment: choose rows of any array as a learning set. Nothing here knows of ECG."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit import checks
from qrsapp.core.recruit.request import Recruitment, Request
from qrsapp.core.recruit.spacing import Spacing

__all__ = ["METHODS", "Method", "Recruitment", "Spacing", "recruit", "run_recruitment"]


@dataclass(frozen=True)
class Method:
    """A way to recruit. Its work is done by `choose(request)` in the module of its name."""

    name: str
    title: str
    summary: str
    reads_labels: bool = False
    takes_distance: bool = False


METHODS = {
    method.name: method
    for method in (
        Method("random", "Random", "Draws cases by chance: the baseline for every other method."),
        Method(
            "balanced",
            "Balanced",
            "Draws cases by chance, the same number from each class.",
            reads_labels=True,
        ),
        Method(
            "max-volume",
            "Maximum volume",
            "Always takes the case least like those already chosen, as in the paper; it favours outliers.",
            takes_distance=True,
        ),
        Method(
            "equidistant",
            "Equidistant support",
            "Spreads cases at an even spacing, as in the paper, however crowded or sparse a region is.",
            takes_distance=True,
        ),
        Method(
            "coverage",
            "Coverage",
            "Choose what to label: takes a typical case of each kind, common or rare, and reads no labels.",
        ),
        Method(
            "boundary",
            "Boundary",
            "Choose what to learn from: reads the labels and takes the cases that tell classes apart best.",
            reads_labels=True,
        ),
    )
}


def run_recruitment(
    X: ArrayLike,
    count: int | None = None,
    *,
    method: str | None = None,
    labels: ArrayLike | None = None,
    distance: float | None = None,
    seed: int = 0,
    pinned: Sequence[int] | Ints = (),
    barred: Sequence[int] | Ints = (),
    general: ArrayLike | None = None,
    estimator: Any = None,
    progress: Progress = SILENT,
) -> Recruitment:
    """As `recruit`, but also tells why the method stopped short and which spacing it used."""
    points = checks.as_points(X)
    codes = checks.as_codes(labels, len(points))
    first, left_out = (
        checks.as_rows(pinned, len(points), "pinned"),
        checks.as_rows(barred, len(points), "barred"),
    )
    if len(both := np.intersect1d(first, left_out)):
        raise InputError(f"Row {both[0]} is both pinned and barred.")
    if len(left_out) == len(points):
        raise InputError("Every case is barred, so none can be recruited.")
    kept = np.delete(np.arange(len(points)), left_out) if len(left_out) else None
    if kept is not None:
        points, codes, first = points[kept], codes[kept], np.searchsorted(kept, first)
    chosen = _method(method, labelled=bool((codes >= 0).any()))
    _check_stop(chosen, count, distance, len(first))
    if estimator is not None and chosen.name != "boundary":
        raise InputError("Only the boundary method, which needs labels, can recruit for an estimator.")
    request = Request(
        points=points,
        count=None if count is None else min(int(count), len(points)),
        distance=None if distance is None else float(distance),
        labels=codes if chosen.reads_labels else codes[:0],
        pinned=first,
        seed=checks.as_whole(seed, "The seed", least=0),
        progress=progress,
        general=checks.as_general(general, points.shape[1]),
        estimator=estimator,
    )
    progress.report(0.0, f"Recruiting: {chosen.title.lower()}")
    result: Recruitment = import_module(f"{__name__}.{chosen.name.replace('-', '_')}").choose(request)
    progress.report(1.0)
    if count is not None and len(result.rows) < count:
        kind = "different labelled" if chosen.reads_labels else "different"
        cause = result.note or f"There are no more {kind} cases to recruit."
        result = replace(result, note=f"Stopped at {len(result.rows):,} of {int(count):,}. {cause}")
    return result if kept is None else replace(result, rows=kept[result.rows])


def recruit(
    X: ArrayLike,
    count: int | None = None,
    *,
    method: str | None = None,
    labels: ArrayLike | None = None,
    distance: float | None = None,
    seed: int = 0,
    pinned: Sequence[int] | Ints = (),
    barred: Sequence[int] | Ints = (),
    general: ArrayLike | None = None,
    estimator: Any = None,
    progress: Progress = SILENT,
) -> Ints:
    """Choose `count` rows of `X` (case, dimension) and return their positions in order of recruitment.

    `method` is one of `METHODS`: by default boundary where there are labels, else coverage. `labels` are
    class names or codes, with -1, "", None or NaN for none. `distance` stops the paper's two methods in
    place of a count, or before it. `pinned` rows come first and are counted, which also extends a set;
    `barred` rows are ignored. Equal rows are recruited once, so there may be fewer than `count`.
    Boundary also takes `general`, the weights of `Space.general`, and `estimator`, a scikit-learn
    classifier to recruit for.
    """
    return run_recruitment(
        X,
        count,
        method=method,
        labels=labels,
        distance=distance,
        seed=seed,
        pinned=pinned,
        barred=barred,
        general=general,
        estimator=estimator,
        progress=progress,
    ).rows


def _method(name: str | None, labelled: bool) -> Method:
    if name is None:
        name = "boundary" if labelled else "coverage"
    if choose("method", name, METHODS).reads_labels and not labelled:
        raise InputError(f"The {name} method needs class labels, and no case has one. Coverage needs none.")
    return METHODS[name]


def _check_stop(method: Method, count: int | None, distance: float | None, pinned: int) -> None:
    if distance is not None:
        if not method.takes_distance:
            raise InputError(f"The {method.name} method stops at a count, not at a distance.")
        checks.check_distance(distance)
    if count is not None:
        if checks.as_whole(count, "The number of cases to recruit", least=1) < pinned:
            raise InputError(f"{pinned:,} cases are pinned, which is more than the {count:,} asked for.")
    elif distance is None and method.name != "equidistant":  # which finds its own spacing
        either = " or a distance to stop at" if method.takes_distance else ""
        raise InputError(f"The {method.name} method needs a number of cases to recruit{either}.")
