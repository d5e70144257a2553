"""Times within a recording, as people read and type them.

A time of day has colons, "14:05:09". Elapsed time has units, "2h 05m 09s", and so cannot be taken for one.
`start_s` is always the time of day of the first sample, in seconds, or None where that is not known.
"""

import math
import re

from qrsapp.core.errors import InputError

_DAY = 86_400
ROUND_STEPS_S = (
    *(0.2, 0.5, 1, 2, 5, 10, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(3_600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 168)),
)
_NUMBER = r"(\d+(?:\.\d+)?)"
_WITH_UNITS = re.compile(rf"\+?(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m(?:in)?)?(?:{_NUMBER}s(?:ec)?)?")
_WITH_COLONS = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?([ap]m)?(?:day(\d+))?")


def elapsed(seconds: float, decimals: int = 0) -> str:
    """Time since the start of a recording, as "9s", "5m 09s" or "2h 05m 09.3s"."""
    minutes, rest = divmod(round(max(seconds, 0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    if not hours and not minutes:
        return f"{rest:.{decimals}f}s"
    tail = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}s"
    return f"{hours}h {minutes:02}m {tail}" if hours else f"{minutes}m {tail}"


def duration(seconds: float) -> str:
    """How long something lasts, to the precision that its length calls for: "2.4 s", "4m 55s", "23h 58m"."""
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    return (
        elapsed(seconds) if round(seconds) < 3_600 else elapsed(60 * round(seconds / 60)).removesuffix(" 00s")
    )


def time_of_day(seconds: float, with_day: bool = True, decimals: int = 0) -> str:
    """Seconds from the first day's midnight, as "14:05:09" or "02:10:00 day 2"."""
    whole, fraction = divmod(math.floor(seconds * 10**decimals + 1e-6), 10**decimals)
    day, rest = divmod(whole, _DAY)
    text = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    text += f".{fraction:0{decimals}}" if decimals else ""
    return f"{text} day {day + 1}" if day and with_day else text


def time_text(seconds: float, start_s: float | None, decimals: int = 0) -> str:
    """A moment of a recording: its time of day if that is known, and otherwise the time elapsed."""
    if start_s is None:
        return elapsed(math.floor(seconds * 10**decimals + 1e-6) / 10**decimals, decimals)
    return time_of_day(start_s + seconds, decimals=decimals)


def ticks(first: float, last: float, start_s: float | None, least_step: float) -> list[tuple[float, str]]:
    """The round times between two moments, at least `least_step` seconds apart, each with a short label."""
    step = next((each for each in ROUND_STEPS_S if each >= least_step), ROUND_STEPS_S[-1])
    offset = start_s or 0
    numbers = range(math.ceil((first + offset) / step), math.floor((last + offset) / step) + 1)
    return [(n * step - offset, _tick_label(n * step, step, start_s is not None)) for n in numbers]


def parse_time(text: str, start_s: float | None, length_s: float) -> float:
    """The seconds into a recording that a typed time means.

    "1h 20m" and "90s" are elapsed time. "14:05", "2:05 pm" and "02:10:30 day 2" are times of day, the first
    such unless the day is given. Where the recording has no clock, "1:20:00" is elapsed time too.
    """
    typed = "".join(text.lower().replace(",", ".").split())
    if (found := _WITH_UNITS.fullmatch(typed)) and any(found.groups()):
        units = zip(found.groups(), (_DAY, 3_600, 60, 1), strict=True)
        seconds = sum(float(number or 0) * unit for number, unit in units)
    elif not (found := _WITH_COLONS.fullmatch(typed)):
        clock = "" if start_s is None else "a time of day, as 14:05, or "
        raise InputError(f"Type {clock}the time elapsed with its units, as 1h 20m or 90s.")
    elif start_s is None:
        seconds = _elapsed_with_colons(found, length_s)
    else:
        seconds = _since_start(found, start_s)
    if not 0 <= seconds <= length_s:
        ends = time_text(0, start_s), time_text(length_s, start_s)
        raise InputError(f"That is outside the recording, which runs from {ends[0]} to {ends[1]}.")
    return seconds


def _tick_label(seconds: float, step: float, is_clock: bool) -> str:
    if not is_clock:
        text = elapsed(seconds, int(step < 1))
        text = text.removesuffix(" 00s") if step >= 60 else text
        return text.removesuffix(" 00m") if step >= 3_600 else text
    if step >= 60 and seconds % _DAY == 0:
        return f"day {int(seconds // _DAY) + 1}"
    return time_of_day(seconds, False, int(step < 1))[: 5 if step >= 60 else None]


def _elapsed_with_colons(found: re.Match[str], length_s: float) -> float:
    first, second, third, half, day = found.groups()
    if half or day:
        raise InputError("This recording does not state its time of day. Type the time elapsed, as 1h 20m.")
    pair = 60 * int(first) + int(second)
    if third:
        return 60 * pair + float(third)
    if 0 < 60 * pair <= length_s:
        raise InputError(f"That may be {first}h {second}m or {first}m {second}s. Type it with its units.")
    return pair


def _since_start(found: re.Match[str], start_s: float) -> float:
    hours, minutes, seconds, half, day = found.groups()
    if int(hours) > (12 if half else 24):
        raise InputError("That is no time of day. Type the time elapsed with its units, as 30h 15m.")
    hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours)
    since = 3_600 * hour + 60 * int(minutes) + float(seconds or 0) - start_s
    since += _DAY * (int(day) - 1) if day else 0
    if -(1 if seconds else 60) < since < 0:  # the second or minute in which the recording starts
        return 0.0
    return since if day else since % _DAY
