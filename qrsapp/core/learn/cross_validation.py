"""Cross-validation of a whole recipe: each fold is classed by a model that was made without it."""

from dataclasses import dataclass
from typing import Any

from qrsapp.core.arrays import Ints
from qrsapp.core.learn.classifiers import Classifier, train_classifier
from qrsapp.core.learn.study import SCALE_CASES
from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.recruit import run_recruitment
from qrsapp.core.space.cases import Cases, thin
from qrsapp.core.space.space import FittedSpace, fit_space


@dataclass(frozen=True)
class Recipe:
    """How a model was made, so that it can be made again from other cases."""

    fitted: FittedSpace
    classifier: str | Any
    seed: int
    method: str | None = None  # None where there is nothing to recruit: every labelled case is learned
    count: int = 0
    method_seed: int = 0


@dataclass(frozen=True)
class Fold:
    """The rows of one round of cross-validation. None of the `test` patients is in the other two."""

    pool: Ints  # the space is fitted to these
    candidates: Ints  # and the set is taken from these
    test: Ints


def train_on(
    cases: Cases, fitted: FittedSpace, rows: Ints, pool: Ints, kind: str | Any, seed: int, progress: Progress
) -> Classifier:
    """A classifier that has learned some labelled rows, with its scale from the rows of `pool`."""
    X, scale = (fitted.coordinates(cases, each) for each in (rows, thin(pool, SCALE_CASES)))
    general = fitted.space.general
    return train_classifier(
        kind, X, cases.label[rows], pool=scale, general=general, seed=seed, progress=progress
    )


def cross_predict(cases: Cases, recipe: Recipe, folds: list[Fold], progress: Progress) -> list[Ints]:
    """The class codes given to each fold's test rows."""

    def one(fold: Fold, progress: Progress) -> Ints:
        fitted = fit_space(recipe.fitted.space, cases, fold.pool, recipe.fitted.templates)
        rows = fold.candidates
        if recipe.method:
            chosen = run_recruitment(
                fitted.coordinates(cases, rows, progress),
                recipe.count,
                method=recipe.method,
                labels=cases.label[rows],
                seed=recipe.method_seed,
                general=fitted.space.general,
                progress=progress,
            )
            rows = rows[chosen.rows]
        model = train_on(cases, fitted, rows, fold.pool, recipe.classifier, recipe.seed, progress)
        return model.predict(fitted.coordinates(cases, fold.test, progress), progress)

    calls = []
    with in_parallel(one, [(fold,) for fold in folds], progress) as results:
        for result in results:
            calls.append(result)
            progress.report(len(calls) / len(folds))
    return calls
