"""Models and studies in words and tables: what was learned, what was held out, how they compare."""

from typing import Any

import numpy as np

from qrsapp.core.annotations.labels import key_records
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.scores import Scores, score_records
from qrsapp.core.learn.splits import RESULT_GROUPS, RESULT_TITLES, Role
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Model, Split, Study
from qrsapp.core.weights import fitted_to
from qrsapp.core.writing import csv_cell

BRACKETS = "Brackets are 95 % intervals from resampling the test patients, where there are five or more."
_FEW_TESTS = 50
_NAMED_RECORDS = 12
_BEST_EVIDENCE = ("other", "cross", "new", "known")  # the first of these that a model has is its headline


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural[:-1] if count == 1 else plural}"


def classifier_title(kind: str) -> str:
    """The title of one of our classifiers, or the class name of the user's own."""
    return CLASSIFIERS[kind].title if kind in CLASSIFIERS else f"Your own {kind}"


def split_text(state: State, split: Split) -> str:
    """What a split really holds out, as the project is labelled now."""
    patient = state.patients[1]
    new, known, pool = (state.rows(split, role) for role in (Role.NEW, Role.KNOWN, Role.POOL))
    parts, notes = [], []
    if len(new):
        held = np.unique(patient[new])
        names = [state.records[at].name for at in np.unique(state.record_positions[new])]
        listed = f" ({', '.join(names)})" if len(names) <= _NAMED_RECORDS and state.can.show_signal else ""
        whose = f" of {_counted(len(held), 'new patients')}{listed}" if len(held) < len(new) else ""
        parts.append(_counted(len(new), state.noun) + whose)
        if shared := len(np.intersect1d(patient[new], patient[pool])):
            notes.append(f"Of these patients, {shared} also gave a record to the pool.")
    if len(known):
        patients = _counted(len(np.unique(patient[known])), "known patients")
        parts.append(f"{_counted(len(known), state.noun)} of {patients}")
    if taught := np.count_nonzero(state.taught & (state.roles(split) > Role.POOL)):
        notes.append(f"Not tested, since accepted suggestions learned from them: {taught:,} answered.")
    held_out = f"Held out: {', and '.join(parts)}." if parts else f"No labelled {state.noun} are held out."
    return " ".join([held_out, *notes])


def cross_validation_text(state: State, model: Model) -> str:
    """How a model was cross-validated, or ""."""
    if not model.folds:
        return ""
    patients = len(np.unique(model.evaluation.patient[model.evaluation.test_roles == Role.CROSS]))
    over = (
        f"{patients:,} patients"
        if patients > 1
        else f"one patient’s {state.noun}, so it is no test on others"
    )
    if model.recruited_in_folds:
        return f"Cross-validated in {model.folds} folds of {over}; each recruits and trains afresh."
    return (
        f"Cross-validated in {model.folds} folds of {over}, on the labels there are. "
        f"Those are no random sample, so an audit says more of the other {state.noun}."
    )


def learned_counts(state: State, model: Model) -> dict[str, int]:
    """How many cases of each class a model learned from."""
    classifier = model.classifier
    if "labels" in classifier.arrays:
        codes = classifier.classes[classifier.arrays["labels"]]
    else:  # projects of formats 1 and 2 did not keep them, so these are the labels of today
        codes = model.predictor.scheme.codes(state.labels.own[state.rows_of(model.keys)])
    counts = np.bincount(codes[codes >= 0], minlength=len(model.classes))
    return dict(zip(model.classes, counts.tolist(), strict=True))


def learned_text(state: State, model: Model) -> str:
    """What a model learned from, in words."""
    counts = learned_counts(state, model)
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    text = f"Learned from {_counted(sum(counts.values()), state.noun)}: {listed}."
    chosen = state.sets.get(model.learning_set)
    if chosen and (added := len(np.setdiff1d(model.keys, chosen.keys))) and not state.out_of_date(model):
        text += f" Reviewers labelled {added:,} of them outside the set."
    return text


def caveats(state: State, model: Model) -> list[str]:
    """The reasons to use a model, or to read its scores, with care."""
    found, noun, tested = [], state.noun, model.evaluation
    if not state.serves(model.predictor):
        found.append(
            f"Its {noun} were measured by another version. Train it again to apply it to new records."
        )
    if not model.classifier.can_predict:
        found.append("It was trained from Python, and only its results are kept here.")
    if len(model.classifier.classes) == 1:
        found.append(
            f"It learned only one class, so it calls everything {model.classes[model.classifier.classes[0]]}."
        )
    if not model.imported:
        found += _left_out(state, model)
    if not len(tested.test_keys) and not state.audits_of(model=model.name):
        found.append(f"It has not been tested on these {noun}. An audit scores it with a few more answers.")
    elif 0 < (count := max((tested.scores(g).tested.sum() for g in tested.groups), default=0)) < _FEW_TESTS:
        found.append(f"It was tested on only {count} {noun}, too few to say much.")
    return [*found, *_seen_by_weights(state, np.unique(key_records(tested.test_keys)))]


def caveat(state: State, model: Model) -> str:
    """The `caveats` as one text."""
    return " ".join(caveats(state, model))


def _left_out(state: State, model: Model) -> list[str]:
    """The set's cases, and the reviewers' labels, that the model did not learn from."""
    found, chosen = [], state.sets.get(model.learning_set)
    if chosen and (missing := len(np.setdiff1d(chosen.keys, model.keys))):
        found.append(
            f"It left out {missing:,} of the set’s {len(chosen.keys):,} {state.noun}, which had no class."
        )
    unused = (state.labels.own_origin == Origin.CONFIRMED) & (state.labels.truth >= 0)
    unused[state.rows_of(model.keys)] = False
    if count := int(unused.sum()):
        held = np.count_nonzero(state.roles(state.splits[model.split])[unused] > Role.POOL)
        causes = {"held out for testing": held, "outside its set or given later": count - held}
        why = ", ".join(f"{n:,} {cause}" if n < count else cause for cause, n in causes.items() if n)
        found.append(f"It has not learned {_counted(count, 'labels')} that reviewers gave: {why}.")
    return found


def _seen_by_weights(state: State, ids: Ints | tuple[int, ...]) -> list[str]:
    wanted = set(ids)
    tested = [record for record in state.records if record.id in wanted]
    seen = [purposes for record in tested if (purposes := fitted_to(record.source.checksum))]
    if not seen:
        return []
    listed = "; ".join(dict.fromkeys(purpose for each in seen for purpose in each))
    return [
        f"qrsapp’s own weights (for {listed}) were fitted to {len(seen)} of the {len(tested)} records "
        "tested, so these scores may be optimistic."
    ]


def headline_group(model: Model) -> str:
    """The group of results that says most about new patients, or "" if there are none."""
    return next((group for group in _BEST_EVIDENCE if group in model.evaluation.groups), "")


def comparisons(state: State, model: Model, group: str) -> list[str]:
    """How a model compares with each other one on a group of results, paired by patient."""
    lines = []
    for other in state.models.values():
        if other.name != model.name and group in model.evaluation.groups and group in other.evaluation.groups:
            difference = model.evaluation.difference(other.evaluation, group)
            line = f"{difference.verdict} {other.name} ({difference.text})" if difference else ""
            lines.append(line or f"not tested on the same labels as {other.name}")
    return [f"{line[0].upper()}{line[1:]}." for line in lines]


def errors_in(state: State, model: Model, record: str, group: str) -> Ints:
    """The rows of a record's cases that a model got wrong in one group of results."""
    tested = model.evaluation
    wrong = tested.test_keys[(tested.truth != tested.predicted) & (tested.test_roles == RESULT_GROUPS[group])]
    return state.rows_of(wrong[key_records(wrong) == state.record(record).id])


def scores_by_record(state: State, model: Model) -> list[tuple[str, str, Scores]]:
    """Record name, group of results and scores, the record with the largest share of errors first."""
    found, tested = [], model.evaluation
    for group, role in RESULT_GROUPS.items():
        positions = np.flatnonzero(tested.test_roles == role)
        ids = key_records(tested.test_keys[positions])  # rising, as the rows were
        for record in state.records:
            if len(own := positions[slice(*np.searchsorted(ids, [record.id, record.id + 1]))]):
                scores = Scores.compare(model.classes, tested.truth[own], tested.predicted[own])
                found.append((record.name, group, scores))
    return sorted(found, key=lambda entry: -entry[2].errors / entry[2].tested.sum())


def model_records(state: State) -> list[dict[str, Any]]:
    """Rows of numbers for a CSV file: each class in each group of results of each model."""
    rows = []
    for model in state.models.values():
        facts = {"model": model.name, "method": model.method, "space": model.fitted.space.name}
        learned = learned_counts(state, model)
        for group in model.evaluation.groups:
            for row in score_records(model.scores(group)):
                count = learned.get(row["class"], sum(learned.values()))
                rows.append(
                    facts | {"classifier": model.classifier.kind, "group": group} | row | {"learned": count}
                )
    return rows


def as_csv(rows: list[dict[str, Any]]) -> str:
    """Rows as CSV text, with the first one's keys as headings. A figure that is not known is left empty."""
    lines: list[list[Any]] = [list(rows[0]), *([row.get(key) for key in rows[0]] for row in rows)]
    return "".join(",".join("" if v is None else csv_cell(str(v)) for v in line) + "\n" for line in lines)


def class_make_up(state: State, rows: Ints) -> dict[str, int]:
    """How many of some cases have each class, and how many have none."""
    counts = dict(zip(state.cases.classes, state.cases.class_counts(rows).tolist(), strict=True))
    unlabelled = len(rows) - sum(counts.values())
    return counts | ({"unlabelled": unlabelled} if unlabelled else {})


def describe_set(state: State, chosen: LearningSet) -> dict[str, Any]:
    """A learning set, as JSON can hold it."""
    rows = state.measured.rows(chosen.keys)
    return {
        "name": chosen.name,
        "count": len(rows),
        "method": chosen.method,
        "space": chosen.fitted.space.name,
        "seed": chosen.seed,
        "split": state.splits[chosen.split].preset,
        "test": split_text(state, state.splits[chosen.split]),
        "classes": class_make_up(state, rows),
        "note": chosen.note,
        "out_of_date": state.out_of_date(chosen),
    }


def describe_model(state: State, model: Model) -> dict[str, Any]:
    """A model and its results, as JSON can hold them."""
    learned = learned_counts(state, model)
    return {
        "name": model.name,
        "set": model.learning_set,
        "classifier": model.classifier.kind,
        "learned_from": sum(learned.values()),
        "learned_classes": learned,
        "test": held_out_text(state, model),
        "note": caveat(state, model),
        "out_of_date": state.out_of_date(model),
    } | {group: model.scores(group).describe() for group in RESULT_TITLES}


def held_out_text(state: State, made: Model | Study) -> str:
    """What a model or a study was tested on."""
    if isinstance(made, Model):
        held = "" if made.imported else split_text(state, state.splits[made.split])
        return f"{held} {cross_validation_text(state, made)}".strip()
    split = state.splits[made.split]
    text = f"Cross-validated in {made.plan.folds} folds of patients." if made.plan.folds > 1 else ""
    return " ".join([text or split_text(state, split), *_seen_by_weights(state, split.records)])
