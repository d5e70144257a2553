"""What the name of a column, or the preamble above it, says about it."""

import re
from collections.abc import Sequence

from qrsapp.core.records.contents import time_of_day
from qrsapp.core.records.leads import VOLTAGE, names_ecg, names_other_signal
from qrsapp.core.records.text.cells import to_number

# Each role's names, the surest first.
LABEL_NAMES = ("class", "label", "diagnosis|dx", "target", r".*\b(class|label|diagnosis)( name)?", "outcome",
               "category", "group", "(beat )?type", "species")  # fmt: skip
_PERSON, _NUMBER = "patient|pat|subject|subj|participant|person", "no|nr|nbr|num|number"
PATIENT_NAMES = (
    rf"(.* )?({_PERSON}|pt) ?(id|identifier|key|code|{_NUMBER})|{_PERSON}"
    r"|pid|u?subjid|patno|ptid|(.* )?mrn( .*)?",
    rf"(medical record|hospital|chart|nhs|chi|social security|insurance) ?({_NUMBER})"
    r"|medical record( id)?|ssn",
    rf"(.* )?({_PERSON})( s)? ?(full )?name|name of (the )?({_PERSON})|(full )?name",
    "record(ing)?( id)?",
)
ID_NAMES = ("id", r"(case|sample|row)( ?(id|no|nr|number))?|no|nr|index|unnamed 0", r".* id")

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
_SPELLED = {"s": "se[ckg](ond|und)?[eo]?[ns]?", "min": "minut[eoi][ns]?", "h": "hrs?|hours?|heures?|stunden?"}
_SPELLED |= {"ms": "m(illi)?se[ckg].*|millis?", "us": "(u|mi[ck]ro)se[ckg].*", "ns": "nanose[ckg].*"}
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{VOLTAGE}|v|raw|adu|[mμun]?s|m?sec\w*|min|samples?|hh:mm.*"
    r"|[mck]?[mg]|%|bpm|hz|mmhg|years?|-|no.?units?|n/a|a\.?u\.?|deg.*|m/.*"
)
_RATE = re.compile(  # known by its name
    r"(?:\bsampl\w*[ _-]?(?:rate|freq\w*)|\b(?:s|mess|data)?rate(?=\W+(?:hz\b|[\d.,]+ ?k?h(?:ert)?z))"
    r"|\bfs\b|\babtast\w+|[eé]chantillonnage|muestreo|campionamento|amostragem|дискретизации)"
    r"(?:[ _]*[(\[]?(?:in )?(k?)hz[)\]]?)?[\s\"':=,;|]*(\d+(?:[.,]\d+)*)\s*(khz)?"
)
_RATE_UNIT = re.compile(
    r"()(?<![\d.-])(\d{3,}(?:[.,]\d+)*|\d+(?:[.,]\d+)?(?= ?khz))[\s,;]*"
    r"(?:(khz)|hz|hertz|гц|ヘルツ|sps|samples/s)"
)
_INTERVAL = re.compile(r"(?:interval\W+|(?=.*/ ?sample))(\d+(?:[.,]\d+)?) ?([mμu]?s)(?:ec)?\b")
_START = re.compile(
    r"(?!.*(birth|durat|length|stop|\bend)).*?(?:start|record|time|date)"
    r".*?(?<![\d:])(\d\d?):(\d\d?):(\d\d?)(?![\d:])[.\d]* ?([ap]m)?"
)
_MARK_FIELDS = {*"time seconds minutes hours sample type symbol sub chan num aux".split()}
_SAMPLING = re.compile(r"^(?!.*filt).*(sampl(ing|e[ds]?[ _-]?(rate|freq|at|/s))|sps\b)")
_USUAL_FILTERS_HZ = (100, 120, 150, 300, 350)
_FILTER = re.compile(r"filt|notch|pas[sao]|band|cut|mains|\b[lh]pf?\b")


def words(name: str) -> str:
    """A name in lower case, with one space for any punctuation."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def named(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that fit a role, the surest first."""
    return [name for pattern in patterns for name in names if re.fullmatch(pattern, words(name))]


def is_unit(cell: str) -> bool:
    """Whether a cell names a unit."""
    return bool(_UNIT.fullmatch(cell.casefold()))


def is_time(name: str) -> bool:
    """Whether a column is named as a time."""
    return bool(re.search(r"time|zeit|elapsed|^t\b", words(name))) or _seconds(words(name)) is not None


def is_counter(name: str) -> bool:
    """Whether a column is named as the number of its row."""
    return bool(re.fullmatch(r"(samples?|index|n?seq|counter|frame)( ?(no|nr|number|index))?|n", words(name)))


def names_marks(names: Sequence[str]) -> bool:
    """Whether these are rdann's columns, in any order."""
    fields = {words(name) for name in names}
    return bool(fields <= _MARK_FIELDS and fields & {"type", "symbol"} and fields & {"sample", "seconds"})


def seconds_per(name: str) -> float | None:
    """The length of the time unit in a name such as "Time (ms)" or "ms since start"."""
    return next(filter(None, map(_seconds, reversed(words(name).split()))), None)


def _seconds(unit: str) -> float | None:
    return _SECONDS.get(next((key for key, word in _SPELLED.items() if re.fullmatch(word, unit)), unit))


def split_unit(name: str) -> tuple[str, str]:
    """A name such as "II (mV)" or "ecg_uV" as its stem and its unit; "" if it states no voltage."""
    unit = rf"{VOLTAGE}|raw|adu|adc|counts"
    pattern = rf"(?i)(.*?)(?:(?:^|[ _/,]+)(?:in )?({unit}|(?<=/)v)|[ _]*[(\[（]({unit}|v)[)\]）])"
    found = re.fullmatch(pattern, name)
    return (found[1], found[2] or found[3]) if found else (name, "")


def stated_rates(preamble: Sequence[str]) -> list[float]:
    """The ECG's rates (Hz) in lines such as "Messrate,512 Hertz", "# fs = 250" or "4 msec/sample"."""
    lines = [line.casefold() for line in preamble]
    found = [match for line in lines for match in _RATE.finditer(line)]
    found = found or [at for line in lines for at in _RATE_UNIT.finditer(line) if _SAMPLING.search(line)]
    steps = [float(at[1].replace(",", ".")) * _SECONDS[at[2]] for at in map(_INTERVAL.match, lines) if at]
    return _ecg_rates(found) or list(dict.fromkeys(round(1 / step, 6) for step in steps if step))


def possible_rates(preamble: Sequence[str]) -> list[float]:
    """The numbers in Hz under any name, but for those that by their name or value are a filter's."""
    lines = [line.casefold() for line in preamble if not _FILTER.search(line.casefold())]
    rates = _ecg_rates([at for line in lines for at in _RATE_UNIT.finditer(line)])
    return [rate for rate in rates if rate not in _USUAL_FILTERS_HZ]


def _ecg_rates(found: Sequence[re.Match[str]]) -> list[float]:
    rates = {}
    for match in found:
        kilo = 1000 if match[1] or match[3] else 1
        readings = [kilo * rate for mark in ".," if (rate := to_number(match[2], mark))]
        # 1,000 and 512,000 each read two ways, but only one of them is the rate of an ECG.
        rates[match] = min(readings, key=lambda rate: max(rate / 500, 500 / rate), default=0)
    ecg = [rate for match, rate in rates.items() if names_ecg(match.string[: match.end()])]
    rest = [rate for match, rate in rates.items() if not names_other_signal(match.string[: match.start()])]
    return list(dict.fromkeys(filter(None, ecg or rest)))


def stated_start(preamble: Sequence[str]) -> float | None:
    """The time of day in a line such as "Start time: 14:05:00" or "Recorded Date,2024-01-02 14:05:00"."""
    for at in filter(None, (_START.match(line.casefold()) for line in preamble)):
        hours = int(at[2]) % 12 + 12 * (at[5] == "pm") if at[5] else int(at[2])
        return time_of_day(hours, int(at[3]), int(at[4]))
    return None


def stated_setting(preamble: Sequence[str], key: str) -> str:
    """The value in a line such as "Unit,µV" or "# Labels:= ECG", or ""."""
    pattern = re.compile(rf"[#\s\"]*(?:{key})[\s\"]*[\s:=,;|][\s\":=]*(.*?)[\s\"]*", re.IGNORECASE)
    return next((found[1] for line in preamble if (found := pattern.fullmatch(line))), "")
