"""The labelling of beats as a task for the active learner."""

from collections.abc import Callable

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.network import logistic
from qrsapp.core.ecg.review.answer_spaces import Beats, input_names
from qrsapp.core.ecg.review.tree import ECTOPIC, PACED, VENTRICULAR, ClassTree, Node
from qrsapp.core.learn.active import Decision, Evidence, Task
from qrsapp.core.learn.propagation import Tuning
from qrsapp.core.weights import read_weights

_SCALARS = ("trust", "floor", "gap", "caution", "adaptation")  # the fitted numbers of a Tuning
_MOST_GROUP_DOUBT = 0.03  # few training records have more, so the regression is not taken beyond it
_LOOKS = {  # parameters and the ranges that count; the first two are of shape
    "novelty_ratio": (1, 7),
    "qrs_length_ratio": (0.8, 1.8),
    "ectopy_score": (0.01, 1),
    "noise_level": (0.05, 1),
}
_SHARED = {"origin": 0.08, "timing": 0.08, "conduction": 1.0}  # the variance that all records share


def beat_task(
    beats: Beats,
    tree: ClassTree,
    class_guess: Callable[[Ints], Floats] | None = None,
    weights: Arrays | None = None,
) -> Task:
    """`class_guess` gives a model's (leaf, case) probabilities to start from, in place of the first guess."""
    weights = weights or read_weights("review")
    keys = parameter_keys(weights)
    names = input_names(keys)
    low, high = np.array([weights[f"range.{name}"] for name in names]).T
    scales = [
        np.array([weights.get(f"{node.name}.{name}", 0) for name in names], np.float32) for node in tree.nodes
    ]

    def place(cases: Ints) -> list[Floats]:
        inputs = np.clip(beats.inputs(cases, keys), low, high)
        return [inputs[:, scale > 0] * scale[scale > 0] for scale in scales]

    def guess(cases: Ints) -> Floats:
        return tree.shares @ beats.prior(cases)

    def calibrate(evidence: Evidence) -> Floats:
        *slopes, intercept = weights["calibration"]
        return logistic(slopes @ calibration_inputs(evidence, beats, tree) + intercept)

    decisions = [Decision(node.branch_of, _tuning(node, weights)) for node in tree.nodes]
    return Task(beats.sizes, tree.class_of, decisions, class_guess or guess, place, calibrate)


def parameter_keys(weights: Arrays) -> list[str]:
    """The parameters that some weights read."""
    ranged = (key.removeprefix("range.") for key in weights if key.startswith("range."))
    others = set(input_names([]))
    return [key for key in ranged if key not in others]


def calibration_inputs(evidence: Evidence, beats: Beats, tree: ClassTree) -> Floats:
    """(input, case) of the logistic regression that gives the chance of an error.

    A beat's own looks are among them: an odd beat is more often wrong than the model's odds say.
    """
    doubt, first = (np.log((each + 1e-4) / (1.001 - each)) for each in (evidence.doubt, evidence.first_doubt))
    answered = evidence.group_answers / (evidence.group_answers + 4)
    group = np.log(np.minimum(evidence.group_doubt + 1e-3, _MOST_GROUP_DOUBT))
    agreed = np.minimum(first, 0)  # how sure the first guess is, where the answers have not overturned it
    of_group = group, answered, evidence.group_surprise
    kind = tree.kind_of[np.searchsorted(tree.class_of, evidence.classes)]
    kinds = kind == ECTOPIC, kind == VENTRICULAR, kind == PACED, (kind > VENTRICULAR) & (kind != PACED)
    rows = beats.rows[evidence.cases]
    looks = [np.log(beats.columns[key][rows].clip(*limits)) for key, limits in _LOOKS.items()]
    of_conducted = (each * (kind <= ECTOPIC) for each in looks[:2])
    of_model = doubt, first, agreed, evidence.variance, doubt * answered
    return np.array([*of_model, *of_group, *kinds, *looks, *of_conducted], np.float32)


def _tuning(node: Node, weights: Arrays) -> Tuning:
    fitted = "timing" if node.name == "timing" else "origin"
    trust, floor, gap, caution, adaptation = (float(weights[f"{fitted}.{name}"]) for name in _SCALARS)
    amplitudes, noise = weights[f"{fitted}.amplitudes"], weights[f"{fitted}.noise"][node.kinds]
    return Tuning(amplitudes, noise, trust, floor, gap, caution, adaptation, _SHARED[node.name])
