"""Numbers and times as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

MISSING = frozenset({"", "na", "n/a", "nan", "#n/a", "null"})
_GROUPING = " '’\u00a0\u202f"
_NUMBER = {
    decimal: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}
_TO_PLAIN = {d: str.maketrans(d, ".", other + _GROUPING) for d, other in (".,", ",.")}
CENSORED = re.compile(r"(?:[<>]=?|[≤≥]) ?(.+)")  # a laboratory's "below 3"
NOT_KNOWN = re.compile(
    r"(?i)[?.–—-]+|n\.? ?[ad]\.?|none|missing|unknown|not (?:done|known|measured|available)"
)
_SPOILT = re.compile(r"#[a-z/0]+[!?]|#{4,}|[-+]?(?:inf|infinity|\d+[.,]\d*[a-z.,]\d?)", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_GAP = r'(?:\.0+)?"?[\s,;]+"?'
RDANN_LINE = re.compile(  # time, sample, symbol, subtype, channel, number and note
    rf'[\s"]*(\[.*?\]|[\d:]+(?:[.,]\d+)?){_GAP}(\d+){_GAP}([^\s\d,;]){_GAP}(-?\d+){_GAP}(\d+){_GAP}-?\d+\b(.*)'
)


def tidy(cell: str) -> str:
    """A cell without the spaces and single quotes around it, or doubled spaces within."""
    cell = unicodedata.normalize("NFC", " ".join(cell.split()))
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says that it is."""
    return cell.casefold() in MISSING


def to_number(cell: str, decimal: str) -> float | None:
    """A tidy cell's value, given the decimal mark. Thousands may be grouped."""
    cell = cell.replace("−", "-")
    return float(cell.translate(_TO_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or stands for one: missing, censored, mistyped, or an error."""
    if censored := CENSORED.fullmatch(cell):
        return is_number(censored[1])
    return is_number(cell) or is_missing(cell) or bool(_SPOILT.fullmatch(cell) or NOT_KNOWN.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most cells prove, if any; and a cell, such as 1,234, that reads both ways."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        point, comma = to_number(cell, "."), to_number(cell, ",")
        if (point is None) != (comma is None):
            votes["," if point is None else "."] += 1
        elif point != comma:
            doubtful = doubtful or cell
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), doubtful


def to_seconds(cell: str) -> float | None:
    """The seconds in a time such as 1:02.5 or 14:01:02.5, or since 1970 in an ISO date and time."""
    if ":" not in cell:
        return None
    try:
        return (datetime.fromisoformat(cell).replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds()
    except ValueError:
        if not (clock := _CLOCK.search(cell)):
            return None
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
