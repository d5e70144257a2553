"""What the name of a column, or the preamble above it, says about it."""

import re
from collections.abc import Sequence

from qrsapp.core.records.text.cells import to_number

# Each role's names, the surest first.
LABEL_NAMES = ("class", "label", "diagnosis|dx", "target", r".*\b(class|label|diagnosis)( name)?", "outcome",
               "category", "group", "(beat )?type", "species")  # fmt: skip
PATIENT_NAMES = (
    r"(patient|pat|subject|participant|person) ?(id|no|nr|number|code)?|pid|mrn",
    "record(ing)?( id)?",
)
ID_NAMES = ("id", r"(case|sample|row)( ?(id|no|nr|number))?|no|nr|index|unnamed 0", r".* id")

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
_SPELLED = {"sec": "s", "second": "s", "msec": "ms", "millisecond": "ms", "microsecond": "us", "milli": "ms"}
_VOLTAGE = r"[mμun] ?v|(?:milli|micro)?volts?"
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{_VOLTAGE}|v|raw|adu|[mμun]?s|m?sec\w*|samples?|hh:mm.*"
    r"|[mck]?[mg]|%|bpm|hz|mmhg|years?|-"
)
_RATE = re.compile(
    r"(?:\bsampl\w*[ _-]?(?:rate|freq\w*)|\bs?rate(?=\W+(?:hz\b|[\d.,]+ ?k?hz))|\bfs\b|\babtast\w+)"
    r"(?:[ _]*[(\[]?(?:in )?(k?)hz[)\]]?)?[\s\"':=,;|]*(\d+(?:[.,]\d+)*)\s*(khz)?"
)


def words(name: str) -> str:
    """A name in lower case, with one space for any punctuation."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def named(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that fit a role, the surest first."""
    return [name for pattern in patterns for name in names if re.fullmatch(pattern, words(name))]


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell.casefold()))


def is_time(name: str) -> bool:
    return bool(re.search(r"time|zeit|elapsed|^t\b", words(name))) or _seconds(words(name)) is not None


def is_counter(name: str) -> bool:
    return bool(re.fullmatch(r"(samples?|index|n?seq|counter|frame)( ?(no|nr|number|index))?|n", words(name)))


def seconds_per(name: str) -> float | None:
    """The length of the time unit that ends a name such as "Time (ms)"."""
    return _seconds(words(name).rpartition(" ")[2])


def _seconds(unit: str) -> float | None:
    return _SECONDS.get(_SPELLED.get(unit.removesuffix("s"), unit))


def split_unit(name: str) -> tuple[str, str]:
    """A name such as "II (mV)" or "ecg_uV" as its stem and its unit; "" if it states no voltage."""
    unit = rf"{_VOLTAGE}|raw|adu|adc|counts"
    found = re.fullmatch(
        rf"(.*?)(?:(?:^|[ _/,]+)(?:in )?({unit})|[ _]*[(\[]({unit}|v)[)\]])", name, re.IGNORECASE
    )
    return (found[1], found[2] or found[3]) if found else (name, "")


def stated_rate(preamble: Sequence[str]) -> float | None:
    """The sampling rate (Hz) in a line such as "Sample Rate,512 hertz" or "# fs = 250"."""
    for line in preamble:
        if found := _RATE.search(line.casefold()):
            kilo = 1000 if found[1] or found[3] else 1
            readings = [kilo * rate for mark in ".," if (rate := to_number(found[2], mark))]
            # 1,000 and 512,000 each read two ways, but only one of them is the rate of an ECG.
            return min(readings, key=lambda rate: max(rate / 500, 500 / rate), default=None)
    return None


def stated_setting(preamble: Sequence[str], key: str) -> str:
    """The value in a line such as "Unit,µV" or "# Labels:= ECG", or ""."""
    pattern = re.compile(rf"[#\s\"]*(?:{key})[\s\"]*[\s:=,;|][\s\":=]*(.*?)[\s\"]*", re.IGNORECASE)
    return next((found[1] for line in preamble if (found := pattern.fullmatch(line))), "")
