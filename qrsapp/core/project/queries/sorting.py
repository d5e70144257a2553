"""Filtering and sorting a group of cases, for looking through them."""

import numpy as np

from qrsapp.core.annotations.episodes import KINDS
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State

# Parameters to sort by, the highest value first.
_ORDERS = {
    "prematurity_pct": "Most premature",
    "rr_before_ms": "Longest RR",
    "qrs_ms": "Widest QRS",
    "novelty_ratio": "Least usual shape",
    "noise_level": "Noisiest",
}
_RHYTHMS = ("AF", "VT", "SVT", "noise")


def filters(state: State, labels: Labels, with_rhythms: bool = True) -> dict[str, str]:
    """The title of each filter that suits some labels, by its key."""
    found = {"": f"All {state.noun}"} | {f"class:{each.name}": each.title for each in labels.scheme.classes}
    found |= {f"class:{ARTEFACT}": "Artefact"} if state.can.use_beat_classes else {}
    found |= {"unreviewed": "Unreviewed", "confirmed": "Confirmed"}
    rhythms = _RHYTHMS if with_rhythms and state.can.read_rhythm else ()
    return found | {f"rhythm:{kind}": f"In {KINDS[kind].title.lower()}" for kind in rhythms}


def filtered(state: State, labels: Labels, rows: Ints, key: str) -> Ints:
    """Those of the rows that pass one of the `filters`."""
    kind, _, name = key.partition(":")
    if kind == "class":
        passed = labels.of_class(name)[rows]
    elif kind == "rhythm":
        passed = state.beat_rhythm_names(rows) == name
    elif kind == "confirmed":
        passed = labels.origin[rows] == Origin.CONFIRMED
    elif kind == "unreviewed":
        passed = ~np.isin(labels.origin[rows], (Origin.CONFIRMED, Origin.FILE))
    else:
        return rows
    chosen: Ints = rows[passed]
    return chosen


def orders(state: State, with_doubt: bool = True) -> dict[str, str]:
    """The title of each order that suits the cases, by its key. A table sorts by any of its columns."""
    found = {"": "In order"} | ({"doubt": "Most in doubt"} if with_doubt else {})
    if state.can.read_rhythm:
        return found | _ORDERS
    return found | {f"column:{key}": f"Highest {key}" for key in state.measured.keys}


def ordered(state: State, labels: Labels, rows: Ints, key: str) -> Ints:
    """The rows in one of the `orders`. Cases without the value come last."""
    if not key:
        return rows
    if key == "doubt":
        reviewed = np.isin(labels.origin[rows], (Origin.CONFIRMED, Origin.FILE))
        values = np.where(reviewed, np.nan, labels.confidence[rows])
    else:
        values = -state.cases.column(key.removeprefix("column:"), rows)
    return rows[np.argsort(values, kind="stable")]
