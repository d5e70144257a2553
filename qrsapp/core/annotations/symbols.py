"""WFDB beat symbols and the classes they fall in."""

import numpy as np

from qrsapp.core.arrays import Ints, Texts

ARTEFACT = "|"  # WFDB's mark for a QRS-like artefact. It is not a beat, and has no class.
ACCEPTED_NOTE = "accepted suggestion"  # marks a label that a model gave, so that it never returns as truth
FOUR_CLASSES = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "Q": "F/fQ?"}
FIVE_CLASSES = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F", "Q": "/fQ?"}
BEAT_SYMBOLS = "".join(FOUR_CLASSES.values())
SYMBOL_NAMES = {
    "N": "Normal",
    "S": "Supraventricular premature",
    "V": "Ventricular premature",
    "Q": "Unclassifiable",
    "L": "Left bundle branch block",
    "R": "Right bundle branch block",
    "B": "Bundle branch block",
    "e": "Atrial escape",
    "j": "Junctional escape",
    "A": "Atrial premature",
    "a": "Aberrated atrial premature",
    "J": "Junctional premature",
    "n": "Supraventricular escape",
    "E": "Ventricular escape",
    "r": "R-on-T ventricular",
    "F": "Fusion",
    "/": "Paced",
    "f": "Fusion of paced and normal",
    "?": "Not classified",
}


def class_codes(symbols: Texts, scheme: dict[str, str] = FOUR_CLASSES) -> Ints:
    """Each symbol's class as its position in `scheme`, or -1."""
    table = np.full(128, -1, np.int16)
    for code, members in enumerate(scheme.values()):
        table[[ord(symbol) for symbol in members]] = code
    return table.take(np.ascontiguousarray(symbols, "U1").view(np.uint32), mode="clip")
