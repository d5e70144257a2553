"""What the names and units of a file's channels say: which are ECG leads, and which to measure first."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Channel, Contents

# A voltage's prefixes, by their size in mV. "âμ" and "î¼" are µ and μ in UTF-8, read as Latin-1.
_PREFIXES = {1.0: "m|mill?i|м", 1e-3: "u|μ|âμ|î¼|mi[ck]ro|m[ck]|мк", 1e-6: "n|nano", 1e3: ""}
_VOLT = "(?:v|volts?|voltios?|в)"
VOLTAGE = rf"(?:{'|'.join(filter(None, _PREFIXES.values()))}) ?{_VOLT}|volts?"  # but for a bare V, a lead too
_LEAD = re.compile(r"i{1,3}|av[rlf]|v\d?r?|(mcl|cm|cc|cs|mv|d)\d|mcl|v[xyz]|[ae][si]")
_TRIMMINGS = re.compile(r"e[ck]g|экг|lead|ableitung|d[eé]riva[a-zçãó]+|einthoven|[\W_]")
_BY_ELECTRODES = {"lara": "i", "llra": "ii", "llla": "iii"}
_ECG = re.compile(r"e[ck]g|экг|\blead", re.IGNORECASE)
_OTHER = re.compile(
    r"resp|atmung|pleth|ppg|bvp|blutdruck|pulse|press|flow|snor|temp|gyro"
    r"|e[emo]g|[sa]p?o2|co2|\b(abp|art|bp|nibp|pap|cvp|icp|hr|rr|eda|gsr|acc[a-z]*|pcg|scg)(?![a-z])"
)
_OTHER_TITLE = re.compile(  # before any colon, and not as the name of a value, as in "Respiration 14"
    r"[^:=]*?\b(e[emo]g|э[эм]г|ppg|\w*(en[cz]e(ph|f)alo|myogra|pleth)\w*|respiration)\b(?!\W*\d|\s*[:=])"
)
_BOOKKEEPING = re.compile(r"annot|marker|status|trigger|event|quality")
_SITE = re.compile(r"thora|chest|\babdo?(?![a-z])")  # a breathing belt, unless it is named as an ECG too
_SCALP = re.compile(r"\b(fp|af|f[tc]|[tc]p|po|[fctpo])(z|\d\d?)\b", re.IGNORECASE)  # EEG electrodes
_MAIN_LEADS = ("ii", "v5", "cm5", "i", "avf", "iii")  # tall R waves and clear P waves
_SECOND_LEADS = ("v1", "mcl1", "v2", "v", "v3", "v5", "v4")  # most unlike lead II
_MOST_LISTED = 12


def millivolts_per(unit: str) -> float | None:
    """The size of a unit in mV, or None if it is not a voltage."""
    key = unit.replace(" ", "").casefold()
    return next(
        (size for size, prefix in _PREFIXES.items() if re.fullmatch(f"(?:{prefix}){_VOLT}", key)), None
    )


def lead_key(name: str) -> str:
    """A lead's name without its trimmings: "ECG Lead II", "MLII" and "DII" all give "ii"."""
    key = re.sub("^(ml|d(?=i+$))", "", _TRIMMINGS.sub("", name.casefold()))
    return _BY_ELECTRODES.get(key, key)


def names_lead(name: str) -> bool:
    """Whether a name is that of a standard lead, such as "II" or "ECG V1"."""
    return bool(_LEAD.fullmatch(lead_key(name)))


def names_ecg(name: str) -> bool:
    """Whether a name is a standard lead's or speaks of an ECG, and of nothing derived from one."""
    return bool(names_lead(name) or _ECG.search(name)) and not names_other_signal(name)


def surely_ecg(name: str) -> bool:
    """Whether only an ECG has this name. D1 and D2 are limb leads in some countries, and EEG electrodes."""
    return names_ecg(name) and not re.fullmatch(r"[dD]\d", name)


def names_other_signal(name: str) -> bool:
    """Whether a name is that of a pressure, a plethysmogram, breathing or the like."""
    return _rules_out_ecg(name) or bool(_SITE.search(_plain(name)) and not _ECG.search(name))


def surely_other_signal(name: str) -> bool:
    """Whether a name is that of another signal of the body, with no word of an ECG."""
    return bool(_OTHER.search(_plain(name))) and not _ECG.search(name)


def titled_as_other_signal(preamble: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a title such as "EEG recording", or electrodes such as Fp1, come with no word of an ECG."""
    if re.search(r"e[ck]g|экг|[ck]ardio", _plain(" ".join([*preamble, *names]))):
        return False
    on_scalp = any(re.match(r"(fp[12]|[cpo]z)\b", _plain(name)) for name in names)
    return on_scalp or any(_OTHER_TITLE.match(_plain(line)) for line in preamble)


def _rules_out_ecg(name: str) -> bool:
    return bool(_OTHER.search(_plain(name)) or _BOOKKEEPING.search(_plain(name)))


def _plain(name: str) -> str:
    return name.casefold().replace("_", " ")


def ecg_channels(contents: Contents) -> list[int]:
    """The channels named as leads; where there is none, every voltage that is not named as something else."""
    held = {n: channel for n, channel in enumerate(contents.channels) if channel.length}
    if named := [n for n, channel in held.items() if contents.all_ecg or names_ecg(channel.name)]:
        return named
    return [
        n for n, c in held.items() if c.scale and not (names_other_signal(c.name) or _SCALP.search(c.name))
    ]


def possible_channels(contents: Contents) -> list[int]:
    """The channels that may be an ECG if they show heartbeats, such as a voltage named "HR ECG"."""
    return [
        number
        for number, channel in enumerate(contents.channels)
        if channel.length and limits.MIN_RATE_HZ <= channel.fs <= limits.MAX_RATE_HZ
        if not (_BOOKKEEPING.search(_plain(channel.name)) or surely_other_signal(channel.name))
        if channel.scale or not _rules_out_ecg(channel.name)
        if not _SCALP.search(channel.name) or re.fullmatch(r"[cC][1-6]", channel.name)  # IEC's chest leads
    ]


def find_channel(path: Path, names: Sequence[str], leads: Sequence[int], wanted: str) -> int:
    """The channel of a name in any letter case, or else the lead of that name in another spelling."""
    matches = [n for n, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    matches += [n for n in leads if lead_key(names[n]) == lead_key(wanted)]
    if not matches:
        raise InputError(f"{path.name} has no lead “{wanted}”. Its channels are: {listed(names)}.")
    return matches[0]


def in_order(
    channels: Sequence[Channel], names: Sequence[str], leads: Sequence[int], main: int | None
) -> list[int]:
    """The leads that have the main lead's rate and last as long, the two to measure first."""

    def rank(order: tuple[str, ...]) -> Callable[[int], int]:
        return lambda lead: order.index(key) if (key := lead_key(names[lead])) in order else len(order)

    main = min(leads, key=rank(_MAIN_LEADS)) if main is None else main
    rest = [lead for lead in leads if lead != main and channels[lead].fs == channels[main].fs]
    rest = [lead for lead in rest if channels[lead].length >= channels[main].length]
    order = _SECOND_LEADS + _MAIN_LEADS if lead_key(names[main]) in _MAIN_LEADS else _MAIN_LEADS
    second = min(rest, key=rank(order), default=None)
    return [main, *sorted(rest, key=lambda lead: lead != second)]


def listed(names: Sequence[str]) -> str:
    """Some names for a message."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more or "none"


def name_apart(names: Sequence[str], kind: str) -> list[str]:
    """Names that differ in more than letter case: "II", "II (2)", and "<kind> 3" for an empty third."""
    unique: dict[str, str] = {}
    for number, given in enumerate(names, 1):
        name = stem = " ".join(given.split()) or f"{kind} {number}"
        copy = 1
        while name.casefold() in unique:
            copy += 1
            name = f"{stem} ({copy})"
        unique[name.casefold()] = name
    return list(unique.values())
