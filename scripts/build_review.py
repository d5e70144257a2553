"""Fit the weights of assisted review to simulated reviews, and write resources/review.json.

Usage: QRSAPP_DATA=FOLDER python scripts/build_review.py

It needs jax and optax, and the folds that scripts/build_guess.py leaves, so that every first guess is of a
patient new to it. The training records are mitdb's DS1 and paced records and half of svdb: DS2 and the other
half are left to test on. Run it whenever the first guess or the meaning of an input changes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from provenance import with_checksums
from review_fit import first_parameters, fit, natural
from sklearn.linear_model import LogisticRegression

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.ecg.features.parameters import PARAMETERS
from qrsapp.core.ecg.review.answer_spaces import input_names
from qrsapp.core.ecg.review.task import calibration_inputs, parameter_keys
from qrsapp.core.ecg.review.tree import class_tree
from qrsapp.core.learn.active import branch_guess
from qrsapp.core.recruit.geometry import draw
from qrsapp.core.weights import write_weights

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
from simulated_review import COHORTS, Cohort, S, V, f1, measured_records  # noqa: E402

STAGES = (0, 1, 2, 4, 6, 8, 12, 16)  # mean answers a record
MOST_ANSWERS, OTHERS = 40, 160  # the beats of an episode
CALIBRATION_WEIGHTS = 19  # one for each of its inputs, and the intercept
LEAST_SCALE = 0.025  # an input that counts for less is dropped
# Too few patients have bundle branch blocks to fit their space: it is the outline, and the QRS length.
CONDUCTION = {f"outline_{n}": 0.9 for n in range(12)} | {"qrs_ms": 1.5}
KEYS = [
    each.key for each in PARAMETERS if not each.key.startswith("spike_")
]  # those depend on the sampling rate
TREE = class_tree(CLINICAL)


class Inputs:
    """Every beat's inputs, clipped and divided by their spread. The cosines of one wave share a spread."""

    def __init__(self, cohort):
        self.cohort, names, truth = cohort, input_names(KEYS), cohort.truth()
        self.names = list(dict.fromkeys(names))
        self.name_of = np.array([self.names.index(name) for name in names])
        values = np.vstack(
            [cohort.beats.inputs(part, KEYS) for part in np.array_split(np.arange(len(truth)), 16)]
        )
        even = values[draw(np.bincount(truth)[truth] ** -0.5, 20_000, np.random.default_rng(0))[0]]
        some = [even[:, self.name_of == number] for number in range(len(self.names))]
        self.ranges = np.array([np.quantile(each, [0.002, 0.998]) for each in some], np.float32)
        spread = np.array(
            [each.clip(*limits).std() + 1e-3 for each, limits in zip(some, self.ranges, strict=True)]
        )
        wave = np.array([name if name in KEYS else name.rstrip("0123456789") for name in self.names])
        self.spread = np.array([spread[wave == each].max() for each in wave])
        values = values.clip(*self.ranges[self.name_of].T)
        self.values = ((values - values.mean(axis=0)) / self.spread[self.name_of]).astype(np.float32)

    def weights(self, fitted):
        """The contents of the weights file, from each decision's parameters. The doubt is left as it is."""
        weights = {f"conduction.{name}": np.float32(scale) for name, scale in CONDUCTION.items()}
        for decision, parameters in fitted.items():
            values = {key: np.array(value) for key, value in natural(parameters).items()}
            scales = zip(self.names, values.pop("scales"), self.spread, strict=True)
            weights |= {
                f"{decision}.{name}": scale / spread for name, scale, spread in scales if scale > LEAST_SCALE
            }
            weights |= {f"{decision}.{key}": value for key, value in values.items()}
        used = {key.partition(".")[2] for key in weights} | set(input_names([]))
        weights |= {
            f"range.{name}": limits
            for name, limits in zip(self.names, self.ranges, strict=True)
            if name in used
        }
        return weights | {"calibration": np.eye(CALIBRATION_WEIGHTS, dtype=np.float32)[0]}


def moments(cohort, weights, seed):
    """The answers, the suggestions and the evidence for their doubt, at each stage of a simulated review."""
    found = []
    for learner in cohort.review(STAGES, seed, weights):
        evidence = []

        def note(each, evidence=evidence):
            evidence.append(calibration_inputs(each, cohort.beats, TREE))
            return each.doubt

        learner.task = replace(learner.task, calibrate=note)
        found.append(
            (learner.answers.copy(), learner.suggest(np.arange(len(cohort.symbol))), np.hstack(evidence).T)
        )
    return found


def episodes(inputs, node, stages):
    """A row for each record at each of some `moments`, of the beats that one decision applies to."""
    rng, truth, beats, found = np.random.default_rng(0), inputs.cohort.truth(), inputs.cohort.beats, []
    branches = node.branch_of[truth]
    guess = branch_guess(node.branch_of, TREE.shares @ beats.prior(np.arange(len(truth)))).T
    for record, rows in enumerate(np.split(np.arange(len(truth)), np.cumsum(beats.sizes)[:-1])):
        own, variances = rows[branches[rows] >= 0], inputs.values[rows].var(axis=0)
        for answers, suggested, _ in stages if len(own) > OTHERS else ():
            given = rng.permutation(own[answers[own] >= 0])[:MOST_ANSWERS]
            priority = np.sqrt(1.003 - suggested.chances[own, truth[own]]) + 0.1 * (branches[own] > 0)
            drawn, stands_for = draw(priority * (answers[own] < 0), OTHERS, rng)
            answered, others = (
                np.resize(np.append(given, own[0]), MOST_ANSWERS),
                np.resize(own[drawn], OTHERS),
            )
            episode = {"record": record, "variances": variances, "truth": branches[others]}
            episode["answers"] = np.where(np.arange(MOST_ANSWERS) < len(given), branches[answered], -1)
            episode["weights"] = np.append(stands_for / len(rows), np.zeros(OTHERS, np.float32))[:OTHERS]
            for name, cases in (("answered", answered), ("others", others)):
                episode |= {name: inputs.values[cases], f"{name}_guess": guess[cases]}
            found.append(episode)
    return {key: np.array([each[key] for each in found]) for key in found[0]}


def fitted_weights(inputs, tables, records):
    """Weights from the episodes of some records. `tables` has the episodes of each decision."""
    fitted = {}
    for node, table in zip(TREE.nodes, tables, strict=True):
        chosen = np.isin(table["record"], records)
        own = {key: column[chosen] for key, column in table.items()}
        fitted[node.name] = fit(first_parameters(len(inputs.names)), inputs.name_of, node.kinds, own)
    return inputs.weights(fitted)


def calibration(reviews):
    """Logistic regression of the errors in some reviews, each a cohort's true classes and its `moments`."""
    rng, inputs, wrong, weights = np.random.default_rng(0), [], [], []
    for truth, stages in reviews:
        for answers, suggested, evidence in stages:
            errors = suggested.classes != truth
            drawn, stands_for = draw((np.sqrt(suggested.doubt + 1e-3) + errors) * (answers < 0), 5_000, rng)
            inputs.append(evidence[drawn])
            wrong.append(errors[drawn])
            weights.append(stands_for)
    model = LogisticRegression(max_iter=500).fit(
        np.vstack(inputs), np.concatenate(wrong), np.concatenate(weights)
    )
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def build(records):
    """The weights, and their scores. Those and the calibration come from halves of the patients left out."""
    cohort, everyone = Cohort.of(records), np.arange(len(records))
    inputs = Inputs(cohort)
    first = first_parameters(len(inputs.names))
    weights, stages = inputs.weights({node.name: first for node in TREE.nodes}), []
    for seed in range(2):  # the second review asks as the fitted weights would
        stages += moments(cohort, weights, seed)
        tables = [episodes(inputs, node, stages) for node in TREE.nodes]
        weights = fitted_weights(inputs, tables, everyone)
    reviews = []
    for half in (everyone % 2 == 0, everyone % 2 == 1):
        left_out, others = (
            Cohort.of([records[at] for at in everyone[half]]),
            fitted_weights(inputs, tables, everyone[~half]),
        )
        reviews.append((left_out.truth(), moments(left_out, others, 0)))
    truth = np.concatenate([truth for truth, _ in reviews])
    found = np.concatenate([stages[STAGES.index(12)][1].classes for _, stages in reviews])
    scores = {
        f"F1 of {CLINICAL.names[c]} after 12 answers a record, patients left out": f1(truth, found, c)
        for c in (S, V)
    }
    return weights | {"calibration": calibration(reviews)}, scores


def main():
    cohorts = [COHORTS[name] for name in ("DS1", "paced", "svdb-a")]
    weights, scores = build(
        [record for database, names in cohorts for record in measured_records(database, names)]
    )
    names = {
        database: [n for own, each in cohorts if own == database for n in each] for database, _ in cohorts
    }
    write_weights(
        ROOT / "resources" / "review.json",
        weights,
        purpose="assisted review",
        inputs=list(dict.fromkeys(input_names(parameter_keys(weights)))),
        records=with_checksums(names),
        scores=scores,
        decimals=5,
    )
    print(scores)


if __name__ == "__main__":
    main()
