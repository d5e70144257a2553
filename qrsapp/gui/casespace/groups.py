"""The ways of colouring cases: each gives every case's group, and the groups' entries in the legend."""

from typing import NamedTuple

import numpy as np

from qrsapp.core.annotations.episodes import KINDS
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.rhythm.record import BEAT_RHYTHMS
from qrsapp.core.learn.splits import Role
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State
from qrsapp.gui.common import theme
from qrsapp.gui.common.words import class_title
from qrsapp.gui.viewer.bands import colour_of

COLOURINGS = {"class": "By class", "rhythm": "By rhythm", "record": "By record", "set": "By learning set"}
_SHORT_RHYTHMS = {
    "VF": "VF or flutter",
    "VT": "VT",
    "SVT": "SVT",
    "bigeminy": "Bigeminy",
    "trigeminy": "Trigeminy",
}
# On the ECG these share a colour with a related rhythm. Points have no name beside them, so here they cannot.
_OWN_COLOURS = {"sinus": 0, "flutter": 9, "trigeminy": 5, "other": 7, "IVR": 11}


class Group(NamedTuple):
    """An entry of the legend."""

    title: str
    colour: str
    letter: str = " "


Grouping = tuple[Ints, list[Group]]


def by_class(labels: Labels) -> Grouping:
    """The scheme's classes, then the cases in none, then artefacts."""
    colours, count = theme.colours(), len(labels.classes)
    scheme = labels.scheme
    groups = [
        Group(class_title(scheme, each.name), colours.numbered(each.colour), each.name)
        for each in scheme.classes
    ]
    codes = np.where(labels.shown >= 0, labels.shown, count + (labels.symbol == ARTEFACT))
    return codes, [
        *groups,
        Group("No class", colours.faint, "?"),
        Group("Artefact", colours.warning, ARTEFACT),
    ]


def by_rhythm(codes: Ints) -> Grouping:
    """From a state's `beat_rhythms`."""
    colours = theme.colours()
    return codes, [
        Group(
            _SHORT_RHYTHMS.get(kind, KINDS[kind].title),
            colours.numbered(_OWN_COLOURS[kind]) if kind in _OWN_COLOURS else colour_of(kind, colours),
        )
        if kind
        else Group("In no episode", colours.faint)
        for kind in BEAT_RHYTHMS
    ]


def by_record(state: State) -> Grouping:
    """A group for each record."""
    groups = [Group(record.name, theme.further_colour(number)) for number, record in enumerate(state.records)]
    return state.record_positions, groups


def by_set(state: State, split: str, recruited: Ints) -> Grouping:
    """The roles of a learning set's split, then its cases as far as they are `recruited`."""
    colours, codes = theme.colours(), state.roles(state.splits[split])
    codes[recruited] = Role.NEW + 1
    titles = "Not in the split", "Pool", "Test, known", "Test, new", "Recruited"
    tones = colours.line, colours.faint, colours.series[5], colours.series[6], colours.series[4]
    return codes, list(map(Group, titles, tones))
