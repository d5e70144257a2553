"""WFDB beat symbols and their names."""

ARTEFACT = "|"  # WFDB's mark for a QRS-like artefact. It is not a beat, and has no class.
ACCEPTED_NOTE = "accepted suggestion"  # marks a label that a model gave, so that it never returns as truth
BEAT_SYMBOLS = "NLRBejAaJSnVErF/fQ?"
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
