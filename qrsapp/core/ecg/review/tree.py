"""The classes of a scheme as a tree of three decisions.

The first is where the QRS comes from, which its shape mostly tells. The second is whether a conducted beat is
sinus or ectopic, which timing and the P wave tell. The third is how a sinus beat is conducted, if the scheme
tells bundle branch blocks apart. So an answer of N also teaches the shape of S beats, and V says nothing of
timing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qrsapp.core.annotations.scheme import CLINICAL, CaseClass, Scheme
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints, Mask, Texts

SINUS, ECTOPIC, VENTRICULAR, PACED = map(CLINICAL.names.index, "NSVP")
NOT_A_BEAT = len(CLINICAL.classes)
_ARTEFACT = CaseClass("artefact", "Artefact", "", 5, (ARTEFACT,))
_COMMON_SYMBOLS = "NSV/FQ"
_RARE_SHARE = 0.02  # of a clinical class's first guess, for a part of it that has none of the common symbols
_ESCAPES = "ej"  # count as normal, but only their timing tells them from sinus beats


class Node(NamedTuple):
    """One decision.

    `branch_of` has a branch for each leaf, or -1; `kinds` a clinical class for each branch.
    """

    name: str
    branch_of: Ints
    kinds: Ints


@dataclass(frozen=True)
class ClassTree:
    """A leaf is the part of one of the `answers` that lies within one clinical class."""

    answers: Scheme  # the scheme's classes, then the beats that it leaves out, then artefact
    class_of: Ints  # by leaf
    kind_of: Ints  # by leaf: its clinical class, or NOT_A_BEAT
    symbols: Texts  # by leaf: one of its symbols
    shares: Floats  # (leaf, clinical class): how the first guess is divided
    nodes: tuple[Node, ...]


def class_tree(scheme: Scheme) -> ClassTree:
    """The tree of a scheme.

    Beats in none of its classes keep a class of their own, and so stay out of them.
    """
    answers = Scheme(scheme.name, (*scheme.classes, *left_out(scheme), _ARTEFACT))
    leaves = [
        (code, kind, symbols)
        for code, each in enumerate(answers.classes)
        for kind, clinical in enumerate((*CLINICAL.classes, _ARTEFACT))
        if (symbols := {*each.symbols} & {*clinical.symbols})
    ]
    class_of, kind_of = np.array([leaf[:2] for leaf in leaves]).T
    common = np.array([not symbols.isdisjoint(_COMMON_SYMBOLS) for *_, symbols in leaves])
    chosen = class_of < len(scheme.classes)
    # A scheme of only L and R expects mostly those; one with N as well expects mostly N.
    weights = np.where(chosen, np.where(common, 1, _RARE_SHARE), np.where(common, 2, 0.1) * _RARE_SHARE)
    shares = (kind_of[:, None] == np.arange(NOT_A_BEAT)) * weights[:, None]
    conducted = kind_of <= ECTOPIC
    sinus = (kind_of == SINUS) & np.array([not symbols <= {*_ESCAPES} for *_, symbols in leaves])
    nodes = (
        _node("origin", kind_of, np.ones_like(conducted), conducted),
        _node("timing", kind_of, conducted, sinus),
        _node("conduction", kind_of, sinus, np.zeros_like(sinus)),
    )
    shares = (shares / shares.sum(axis=0)).astype(np.float32)
    return ClassTree(
        answers,
        class_of,
        kind_of,
        np.array([min(leaf[2]) for leaf in leaves]),
        shares,
        tuple(node for node in nodes if len(node.kinds) > 1),
    )


def left_out(scheme: Scheme) -> list[CaseClass]:
    """What remains of each clinical class beside a scheme's classes."""
    classes = []
    for each in CLINICAL.classes:
        symbols = tuple(symbol for symbol in each.symbols if scheme.codes(np.array([symbol]))[0] < 0)
        if symbols:
            title = f"Other {each.title.lower()}" if symbols != each.symbols else each.title
            classes.append(replace(each, name=f"other {each.name}", title=title, key="", symbols=symbols))
    return classes


def _node(name: str, kind_of: Ints, within: Mask, together: Mask) -> Node:
    """The decision between the leaves `within`, of which those `together` form the first branch."""
    apart = within & ~together
    branch_of = np.where(apart, np.cumsum(apart) - (not together.any()), np.where(together, 0, -1))
    return Node(name, branch_of, np.array([SINUS] * int(together.any()) + kind_of[apart].tolist()))
