"""The two facts taken from a header's comments: whose record it is, and whether they take a beta-blocker."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

SIMULATED = "Simulated by qrsapp: not a real patient"
PATIENT_KEY = "qrsapp patient key: "

# MIT-BIH's first comment: age, sex, tape, recorder, playback speed. Its second lists the medication.
_TAPE = re.compile(r"(?:-?\d+|\?) [MF?] (\d+) (\S+) x\d+")
_NOISE_STRESS = re.compile(r"Created by `nst' from records (118|119) and (?:em|ma|bw)\b.*")
_NOISE_STRESS_TAPES = {"118": ("1456", "653"), "119": ("1129", "654")}
_NUMBERED = re.compile(r"(patient|subject)[ _-]?(\d+)", re.IGNORECASE)

_MEDICATION = re.compile(r"[\w <-]*\b(?:medications?|medicines?|meds|drugs?)\b[\w >-]*[:=](.*)")
_NOT_CURRENT = re.compile(r"after discharge|allerg|previous|prior|past")
_UNKNOWN = re.compile(
    r"\W*(?:n/?a|unknown|not (?:known|recorded|available|stated)|no (?:data|information))?\W*"
)
_BETA_BLOCKER = re.compile(
    r"\b(?:(?!stanozolol)[a-z]+olole?|sotalol|labetalol|carvedilol|(?:beta|β|b)[ -]?block\w*"
    r"|inderal|inderide|innopran|lopress?or|toprol|betaloc|beloc|seloken|tenormin|tenoretic|corgard|corzide"
    r"|blocadren|visken|sectral|kerlone|zebeta|ziac|concor|cardicor|emcor|monocor|coreg|dilatrend|bystolic"
    r"|nebilet|trandate|normodyne|betapace|sotalex|sotacor|brevibloc|trasicor|levatol|cartrol|dociton)\b"
)
_DENIED_BEFORE = re.compile(r"\b(?:no|not|off|without|stopped|discontinued)\b(?: \w+)? $")
_DENIED_AFTER = re.compile(r"\W*(?:no|none|false|stopped|discontinued|withdrawn)\W*")


def patient_key(comments: Sequence[str]) -> str | None:
    """A key that one person's records share, from a MIT-BIH tape number or from an excerpt of ours."""
    for comment in comments:
        if ours := re.fullmatch(PATIENT_KEY + r"([0-9a-f]{12})", comment):
            return ours[1]
        if tape := _TAPE.fullmatch(comment):
            return opaque_key("tape", *tape.groups())
        if noisy := _NOISE_STRESS.fullmatch(comment):
            return opaque_key("tape", *_NOISE_STRESS_TAPES[noisy[1]])
    return None


def numbered_patient(path: Path, comments: Sequence[str] = ()) -> str | None:
    """A digest of a patient's number in a comment or as the folder's name, such as "patient007".

    The rest of the path plays no part, so that a folder may be moved or renamed. Like any identifier, it is
    never stored.
    """
    found = next(filter(None, map(_NUMBERED.fullmatch, (*comments, path.parent.name))), None)
    return found and opaque_key(found[1].casefold(), found[2].lstrip("0"))


def opaque_key(*parts: str) -> str:
    """Twelve hexadecimal digits that stand for some texts."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def takes_beta_blocker(comments: Sequence[str]) -> bool | None:
    """True if a beta-blocker is listed, False if medication is listed without one, None with no list."""
    listed = False
    for before, comment in zip(["", *comments], comments, strict=False):
        text = comment.casefold()
        if _NOT_CURRENT.search(text.partition(":")[0]):
            continue
        labelled = _MEDICATION.fullmatch(text)
        if labelled or _TAPE.fullmatch(before):
            listed |= not _UNKNOWN.fullmatch(labelled[1] if labelled else text)
        for item in re.split(r"[,;.]", text):
            for drug in _BETA_BLOCKER.finditer(item):
                rest = item[drug.end() :]
                if _DENIED_BEFORE.search(item[: drug.start()]) or _DENIED_AFTER.fullmatch(rest):
                    listed |= "block" in drug[0]
                elif not (rest.startswith(":") and _UNKNOWN.fullmatch(rest)):
                    return True
    return False if listed else None
