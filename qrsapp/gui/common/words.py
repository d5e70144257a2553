"""How the window words times, figures, cases and the things a project holds."""

import numpy as np

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.annotations.symbols import ARTEFACT, SYMBOL_NAMES
from qrsapp.core.clock import time_text
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Model, Study
from qrsapp.core.project.learning.results import classifier_title, held_out_text
from qrsapp.core.records.text.cells import to_number
from qrsapp.core.recruit import METHODS, Spacing
from qrsapp.core.space.cases import CATEGORY

_SPACE_TITLES = {
    "paper": "The paper’s parameters",
    "disease": "Disease scores",
    "full": "Full space",
    "new-patients": "For new patients",
}


def figure(value: float, unit: str = "") -> str:
    """About three significant digits. A score has no unit to print."""
    size = abs(value)
    if np.isnan(value):
        return "–"
    if size >= 100 or unit in ("ms", "bpm", "%"):
        text = f"{round(value):,}"
    else:
        text = f"{value:.1f}" if size >= 10 else f"{value:.2f}" if size >= 0.1 or unit else f"{value:.2g}"
    text = text.removeprefix("-") if float(text.replace(",", "")) == 0 else text
    return text if unit in ("", "score") else f"{text} {unit}"


def parse_number(text: str) -> float | None:
    """A typed number, with a decimal point or comma. None for an empty field."""
    if not text.strip():
        return None
    if (number := to_number(text.strip(), "," if "," in text else ".")) is None or not np.isfinite(number):
        raise InputError(f"“{text}” is not a number.")
    return number


def counted(count: int, plural: str) -> str:
    """A count with its noun, in the singular for one."""
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def class_title(scheme: Scheme, name: str) -> str:
    """What a class is called in full. `name` may also be the artefact mark, another symbol or nothing.

    A class that holds several of those in which people label is called by them.
    """
    if name in scheme.names:
        own, finer = scheme.classes[scheme.names.index(name)], scheme.for_review.classes
        *others, _ = (each.title for each in finer if each.symbols[0] in own.symbols)
        return ", ".join([*others, "other"]).capitalize() if others else own.title
    return "Artefact" if name == ARTEFACT else SYMBOL_NAMES.get(name, name or "Not labelled")


def symbol_title(scheme: Scheme, symbol: str) -> str:
    """The title of a symbol's class, of those in which people label, or else of the symbol."""
    scheme = scheme.for_review
    return class_title(scheme, str(scheme.names_of(scheme.codes(np.array([symbol])))[0]) or symbol)


def case_class(labels: Labels, row: int) -> str:
    """The class on show or, for a case in no class, its symbol."""
    code = labels.shown[row]
    return labels.classes[code] if code >= 0 else str(labels.symbol[row])


def case_place(state: State, row: int, brief: bool = False) -> str:
    """Where a case is."""
    record = state.record_of(row)
    if not record.has_signal:
        return f"{'' if brief else f'{record.name} · case '}{state.case_id(row)}"
    time = time_text(state.samples[row] / record.fs, record.start_s, 1)
    return record.name if brief else f"{record.title} · {time}"


def space_title(name: str) -> str:
    """What a built-in space is called."""
    return _SPACE_TITLES.get(name, name[:1].upper() + name[1:])


def space_titles(state: State) -> dict[str, str]:
    """The title of each of the project's spaces, by name."""
    return {name: name if name in state.saved_spaces else space_title(name) for name in state.spaces}


def method_title(name: str) -> str:
    """A recruitment method's title, saying whether it reads labels."""
    return f"{METHODS[name].title} (reads {'labels' if METHODS[name].reads_labels else 'no labels'})"


def made_title(state: State, made: LearningSet | Model | Study) -> str:
    """The name of a set, model or study, saying if it is out of date."""
    return made.name + (" (out of date)" if state.out_of_date(made) else "")


def study_text(state: State, study: Study) -> str:
    """How a study was run."""
    plan = study.plan
    runs = (
        f"{len(study.runs)} of {study.planned} runs"
        if len(study.runs) < study.planned
        else f"{study.planned} runs"
    )
    seeds = "seed 0" if plan.seeds == 1 else f"seeds 0 to {plan.seeds - 1}"
    spaces = ", ".join(map(space_title, plan.spaces))
    subject = f"Sets of {plan.sizes[0]:,}" if plan.is_experiment else f"Space: {spaces}"
    return (
        f"{'Simulated data. ' * state.simulated}{runs}, with {seeds}. {subject}. "
        f"Classifier: {classifier_title(plan.classifier)}. {held_out_text(state, study)}"
    )


def spacing_text(spacing: Spacing) -> str:
    """What the histogram of pair distances shows."""
    fullest = spacing.edges[spacing.fullest : spacing.fullest + 2].mean()
    peaks = "" if spacing.unimodal else " The histogram is not unimodal, so no one distance is typical."
    return (
        f"The fullest bin is at {fullest:.3g}; the range is {spacing.low:.3g} to {spacing.high:.3g}.{peaks}"
    )


def categories(state: State, row: int) -> dict[str, str]:
    """A case's category in each of a table's columns of categories, or a dash where it has none."""
    found: dict[str, str] = {}
    for key in (each.key for each in state.cases.parameters if CATEGORY in each.key):
        name, _, category = key.partition(CATEGORY)
        found[name] = category if state.cases.column(key, np.array([row]))[0] else found.get(name, "–")
    return found
