"""An audit: how good some suggested classes are, from blind answers on a stratified random sample.

The strata are the suggested classes, each cut into bands of doubt. Answers are allotted to them by Neyman's
rule. The intervals are Bayesian. Each stratum's error rate has a heavy-tailed prior round the rate that its
doubt predicts, and all strata share an unknown bias, so the answers overrule a doubt that is badly
calibrated.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.space.cases import thin

_BANDS = (0.002, 0.006, 0.02, 0.06, 0.15, 0.35)  # of doubt
_UNFORESEEN = 0.003  # of the smaller of any two classes: the confusion that is expected whatever the doubt
_WARINESS = 15  # times that confusion is what the allotment provides for
_RARE_SHARE = 0.02  # of all cases: the F1 of a rarer class counts for less in the allotment
_LOG_ODDS = np.linspace(-13, 7, 161)  # the grid of a stratum's error rate
_BIASES = np.linspace(-5, 7, 37)  # the grid of the shared bias, in log odds
_BIAS_SCALE, _STRATUM_SCALE, _FREEDOM = 1.5, 1.5, 4  # of the two priors, which are Student's t
_BELOW_MEAN = 0.6  # in log odds. The doubt predicts a mean rate, and a skewed prior's median is lower
_PRIOR_ERRORS = 1.5  # how many observed errors the predicted kinds of error are worth
_PREDICTED_FROM = 20_000  # cases of a stratum are enough to predict its errors
_DRAWS = 4_000
_TAIL = 0.02  # of the draws, left out at each end. In simulation, 0.025 holds the truth too rarely
# Se, +P and the count each rest on one kind of error. A sample often misses a cluster of that kind, so only
# wider intervals than the model's own hold the truth as often as they claim.
_TAIL_OF_ONE_KIND = 0.005
_GROWTHS = (1, 1.5, 2.5, 4, 6, 10, 16, 32)  # of the sample, tried in search of half the width


class Interval(NamedTuple):
    """A median and its 95 % interval. All are NaN for a figure that does not exist."""

    low: float
    value: float
    high: float


@dataclass(frozen=True)
class ClassEstimate:
    """One class's sensitivity, positive predictivity and F1 in percent, and its true number of cases."""

    se: Interval
    pp: Interval
    f1: Interval
    count: Interval
    suggested: int  # how many cases were suggested to be of this class


@dataclass(frozen=True)
class Design:
    """Frozen suggestions, reduced to what an estimate needs, and the sample to ask about.

    The sample is in the order of asking. Any first part of it is a stratified random sample too.
    """

    suggested: Ints  # by stratum: its class
    sizes: Ints  # by stratum
    expected: (
        Floats  # (stratum, class): the share of its cases that are expected to be truly of another class
    )
    known: Ints  # (true class, suggested class): the cases that were answered before, which are not sampled
    sample: Ints  # positions among the cases
    strata: Ints  # of the sample


def design_audit(
    suggested: Ints, doubt: Floats, chances: Floats, known: Ints, count: int, seed: int
) -> Design:
    """Draw up to `count` of the cases whose class is not `known` (-1).

    `doubt` is the chance that each suggestion is wrong, and `chances`, (case, class), says what else it may
    be.
    """
    classes, bands, rng = chances.shape[1], len(_BANDS) + 1, np.random.default_rng(seed)
    cells = known[known >= 0].astype(int) * classes + suggested[known >= 0]
    confusion = np.bincount(cells, minlength=classes**2).reshape(classes, classes)
    key_of = np.where(known < 0, suggested * bands + np.searchsorted(_BANDS, doubt), -1).astype(np.int32)
    keys = np.flatnonzero(np.bincount(key_of[known < 0]))
    sizes, expected, members = np.zeros(len(keys), int), np.zeros((len(keys), classes)), []
    for stratum, key in enumerate(keys):
        cases = np.flatnonzero(key_of == key)
        some = thin(cases, _PREDICTED_FROM)
        rivals = (chances[some] + 1e-9) * (np.arange(classes) != key // bands)
        sizes[stratum], expected[stratum] = len(cases), doubt[some] @ _normalised(rivals) / len(some)
        members.append(cases[_scattered(len(cases), count, rng)])
    counts = np.bincount(suggested, minlength=classes)
    confused = _UNFORESEEN * np.minimum(counts[:, None], counts) * (1 - np.eye(classes))
    unforeseen = (1 - expected.sum(axis=1, keepdims=True)) * (confused / counts[:, None].clip(1))[
        keys // bands
    ]
    shares = _neyman_shares(keys // bands, sizes, expected + _WARINESS * unforeseen, confusion.sum(axis=1))
    expected += unforeseen
    turns = [
        (np.arange(len(each)) + rng.random()) / share for each, share in zip(members, shares, strict=True)
    ]
    order = np.argsort(np.concatenate(turns))[:count]
    strata = np.repeat(np.arange(len(sizes)), [len(each) for each in members])
    return Design(keys // bands, sizes, expected, confusion, np.concatenate(members)[order], strata[order])


def estimate(design: Design, answers: Ints) -> list[ClassEstimate]:
    """Each class's figures. `answers` has a class for each case of the sample, or -1."""
    confusions = _confusions(design, _tally(design, answers))
    tails = (_TAIL_OF_ONE_KIND, _TAIL_OF_ONE_KIND, _TAIL, _TAIL_OF_ONE_KIND)
    figures = [_intervals(each, tail) for each, tail in zip(_figures(confusions), tails, strict=True)]
    suggested = confusions[0].sum(axis=0).round().astype(int).tolist()
    return [ClassEstimate(*each) for each in zip(*figures, suggested, strict=True)]


def error_rate(design: Design, answers: Ints) -> Interval:
    """The percentage of all cases whose suggestion is wrong."""
    confusions = _confusions(design, _tally(design, answers))
    return _intervals(100 - 100 * np.trace(confusions, axis1=1, axis2=2)[:, None] / confusions[0].sum())[0]


def answers_to_halve(design: Design, answers: Ints) -> list[int | None]:
    """For each class, about how many more answers would halve the interval of its F1.

    It supposes that further answers show the error rates estimated so far. None where there is no interval to
    halve, or where a sample of 32 times the size would not do it.
    """
    tally = _tally(design, answers)
    asked, rates = tally.sum(axis=1), np.median(_rates(design, tally, np.random.default_rng(0)), axis=0)
    likely = rates[:, None] * _normalised(_error_kinds(design, tally))
    likely[np.arange(len(likely)), design.suggested] = 1 - rates
    shares = np.bincount(design.strata, minlength=len(asked)) / len(design.strata)
    extra, widths = [], []
    for growth in _GROWTHS:
        more = np.minimum((growth - 1) * asked.sum() * shares, design.sizes - asked)
        f1 = _intervals(_figures(_confusions(design, tally + more[:, None] * likely, _DRAWS // 4))[2])
        extra.append(more.sum())
        widths.append([each.high - each.low for each in f1])
    return [_crossing(extra, np.minimum.accumulate(each)) for each in np.array(widths).T]


def _crossing(extra: Sequence[float], widths: Floats) -> int | None:
    """Where falling widths reach half of the first, to two significant digits."""
    if not widths[-1] <= widths[0] / 2 > 0:
        return None
    return max(int(float(f"{np.interp(-widths[0] / 2, -widths, extra):.2g}")), 1)


def _scattered(size: int, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` positions, each equally likely.

    Any first part of them is spread evenly, so over all records.

    They start anywhere and go round in steps near the golden ratio of the size.
    """
    step = next(each for each in itertools.count(round(size * 0.618034)) if math.gcd(each, size) == 1)
    return (rng.integers(size) + step * np.arange(min(count, size))) % size


def _neyman_shares(suggested: Ints, sizes: Ints, expected: Floats, known: Ints) -> Floats:
    """Each stratum's share of the answers, to minimise the summed variance of the classes' F1."""
    counts = np.bincount(suggested, sizes * (1 - expected.sum(axis=1)), len(known)) + sizes @ expected + known
    influence = 1 / (counts + _RARE_SHARE * counts.sum()) ** 2  # of one error on a class's F1, squared
    variances = ((expected + 1e-5) * (1 - expected).clip(0.5) * (influence + influence[suggested, None])).sum(
        axis=1
    )
    shares: Floats = _normalised(sizes * np.sqrt(variances))
    return shares


def _tally(design: Design, answers: Ints) -> Floats:
    """(stratum, true class): the answers, counted."""
    tally = np.zeros(design.expected.shape)
    np.add.at(tally, (design.strata[answers >= 0], answers[answers >= 0]), 1)
    return tally


def _normalised(weights: Floats) -> Floats:
    shares: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return shares


def _student(deviations: Floats) -> Floats:
    return (1 + deviations**2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2)


def _rates(design: Design, tally: Floats, rng: np.random.Generator, draws: int = _DRAWS) -> Floats:
    """(draw, stratum) from the posterior of the error rates."""
    right = tally[np.arange(len(tally)), design.suggested]
    wrong, predicted = tally.sum(axis=1) - right, design.expected.sum(axis=1).clip(2e-4, 0.95)
    logs = -np.outer(wrong, np.logaddexp(0, -_LOG_ODDS)) - np.outer(right, np.logaddexp(0, _LOG_ODDS))
    centres = np.log(predicted / (1 - predicted)) - _BELOW_MEAN + _BIASES[:, None]
    prior = _normalised(_student((_LOG_ODDS - centres[..., None]) / _STRATUM_SCALE))
    joint = prior * np.exp(logs - logs.max(axis=1, keepdims=True))  # (bias, stratum, rate)
    evidence = np.log(joint.sum(axis=2)).sum(axis=1) + np.log(_student(_BIASES / _BIAS_SCALE))
    bias = rng.choice(len(_BIASES), draws, p=_normalised(np.exp(evidence - evidence.max())))
    # One search serves every distribution: the running total over all of them rises by 1 across each.
    distribution = bias[:, None] * len(tally) + np.arange(len(tally))
    found = np.searchsorted(np.cumsum(_normalised(joint)), distribution + rng.random(distribution.shape))
    rates: Floats = 1 / (1 + np.exp(-_LOG_ODDS[found % len(_LOG_ODDS)]))
    return rates


def _error_kinds(design: Design, tally: Floats) -> Floats:
    """(stratum, true class): the Dirichlet posterior of what a stratum's errors really are."""
    others = np.arange(tally.shape[1]) != design.suggested[:, None]
    of_class = (design.suggested[:, None] == design.suggested) @ (tally * others)  # like strata err alike
    kinds: Floats = tally * others + _PRIOR_ERRORS * _normalised(_normalised(design.expected) + of_class)
    return kinds


def _confusions(design: Design, tally: Floats, draws: int = _DRAWS) -> Floats:
    """(draw, true class, suggested class) from the posterior of the confusion matrix of all cases."""
    rng = np.random.default_rng(0)
    unasked = (design.sizes - tally.sum(axis=1)).round().astype(int)
    errors = rng.binomial(unasked, _rates(design, tally, rng, draws))
    confusions = np.tile(design.known.astype(float), (draws, 1, 1))
    for h, kinds in enumerate(_error_kinds(design, tally)):
        own, possible = design.suggested[h], np.flatnonzero(kinds > 1e-6)
        confusions[:, :, own] += tally[h]
        confusions[:, own, own] += unasked[h] - errors[:, h]
        if len(possible):
            confusions[:, possible, own] += rng.multinomial(
                errors[:, h], rng.dirichlet(kinds[possible], draws)
            )
        else:
            confusions[:, own, own] += errors[:, h]
    return confusions


def _figures(confusions: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """(draw, class) of Se, +P, F1 and the count. A ratio of nothing is NaN."""
    right, true, called = (
        confusions.diagonal(axis1=1, axis2=2),
        confusions.sum(axis=2),
        confusions.sum(axis=1),
    )
    with np.errstate(invalid="ignore"):
        return 100 * right / true, 100 * right / called, 200 * right / (true + called), true


def _intervals(draws: Floats, tail: float = _TAIL) -> list[Interval]:
    """By column. A figure exists if it does in most draws."""
    known = (column[~np.isnan(column)] for column in draws.T)
    return [
        Interval(
            *np.quantile(each, [tail, 0.5, 1 - tail]).tolist() if 2 * len(each) > len(draws) else [np.nan] * 3
        )
        for each in known
    ]
