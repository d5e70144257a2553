"""Which channels are ECG leads, in what order they are measured, and how they come to be in mV."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.recording import Recording

_MILLIVOLTS = {"mv": 1.0, "uv": 1e-3, "μv": 1e-3, "nv": 1e-6, "v": 1e3}
_SPELLED = {"millivolt": "mv", "microvolt": "uv", "volt": "v"}
_LEAD = re.compile(r"i{1,3}|av[rlf]|v\d?r?|(mcl|cm|cc|cs|mv|d)\d|mcl|v[xyz]|[ae][si]")
_ECG = re.compile(r"e[ck]g|\blead", re.IGNORECASE)
_OTHER = re.compile(
    r"resp|pleth|ppg|pulse|press|flow|thora|chest|snor|temp|gyro|annot|marker|status|trigger|event|quality"
    r"|e[emo]g|[sa]p?o2|co2|\b(abdo?|abp|art|bp|nibp|pap|cvp|icp|hr|rr|eda|gsr|acc[a-z]*|pcg|scg)(?![a-z])"
)
_SCALP = re.compile(r"\b(fp|af|f[tc]|[tc]p|po|[fctpo])(z|\d\d?)\b", re.IGNORECASE)  # EEG electrodes
_MAIN_LEADS = ("ii", "v5", "cm5", "i", "avf", "iii")  # tall R waves and clear P waves
_SECOND_LEADS = ("v1", "mcl1", "v2", "v", "v3", "v5", "v4")  # most unlike lead II
_USUAL_SWING_MV = 1.5


@dataclass(frozen=True)
class Channel:
    """One signal of a file, as its header describes it."""

    index: int
    name: str
    unit: str
    fs: float


def millivolts_per(unit: str) -> float | None:
    """The size of a unit in mV, or None if it is not a voltage."""
    key = unit.replace(" ", "").casefold()
    return _MILLIVOLTS.get(_SPELLED.get(key.removesuffix("s"), key))


def lead_key(name: str) -> str:
    """A lead's name without its trimmings: "ECG Lead II", "MLII" and "ii" all give "ii"."""
    return re.sub(r"e[ck]g|lead|[\W_]", "", name.casefold()).removeprefix("ml")


def names_lead(name: str) -> bool:
    """Whether a name is that of a standard lead, such as "II" or "ECG V1"."""
    return bool(_LEAD.fullmatch(lead_key(name)))


def names_ecg(name: str) -> bool:
    return bool(names_lead(name) or _ECG.search(name)) and not names_other_signal(name)


def names_other_signal(name: str) -> bool:
    return bool(_OTHER.search(name.casefold().replace("_", " ")))


def choose_leads(
    path: Path, channels: Sequence[Channel], wanted: str | None, all_ecg: bool = False
) -> list[Channel]:
    """The ECG channels under unique names, the two to measure first. All have the first one's rate.

    Unless all are known to be ECG, those named as leads count; where there is none, every voltage that is
    not named as something else.
    """
    names = name_apart([channel.name for channel in channels], "Channel")
    named = [replace(channel, name=name) for channel, name in zip(channels, names, strict=True)]
    leads = [
        channel for channel, source in zip(named, channels, strict=True) if all_ecg or names_ecg(source.name)
    ]
    if not leads:
        voltages = [c for c in named if millivolts_per(c.unit)]
        leads = [c for c in voltages if not (names_other_signal(c.name) or _SCALP.search(c.name))]
    listed = ", ".join(channel.name for channel in named) or "none"
    if wanted:
        matches = [c for c in named if c.name.casefold() == wanted.strip().casefold()]
        matches += [c for c in leads if lead_key(c.name) == lead_key(wanted)]
        if not matches:
            raise InputError(f"{path.name} has no lead “{wanted}”. Its channels are: {listed}.")
        main = matches[0]
    elif leads:
        main = min(leads, key=_rank(_MAIN_LEADS))
    else:
        raise InputError(f"{path.name} has no ECG channel. Its channels are: {listed}.")
    rest = [channel for channel in leads if channel != main and channel.fs == main.fs]
    if rest:
        order = _SECOND_LEADS + _MAIN_LEADS if lead_key(main.name) in _MAIN_LEADS else _MAIN_LEADS
        second = min(rest, key=_rank(order))
        rest.sort(key=lambda channel: channel != second)
    return [main, *rest]


def _rank(order: tuple[str, ...]) -> Callable[[Channel], int]:
    return lambda channel: order.index(key) if (key := lead_key(channel.name)) in order else len(order)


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


@dataclass(frozen=True)
class _Scaled:
    source: Callable[[int, int, Sequence[int]], Floats]
    zero: Floats  # (lead, 1), in the file's units
    scale: Floats  # (lead, 1), mV a unit

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        rows = list(leads)
        window: Floats = (self.source(start, stop, leads) - self.zero[rows]) * self.scale[rows]
        return window


def in_millivolts(recording: Recording, scales: Sequence[float | None], centre: bool = False) -> Recording:
    """Convert a recording that is still in its file's units, given the mV a unit of each lead.

    A lead with no known scale is centred and stretched to the size of a usual ECG, and the recording is
    marked as not calibrated. `centre` removes a converter's offset from the other leads too.
    """
    if not centre and all(scale == 1 for scale in scales):
        return recording
    zeros, factors = [], []
    for lead, scale in enumerate(scales):
        middle, swing = _typical_range(recording, lead) if centre or scale is None else (0.0, 0.0)
        zeros.append([middle])
        factors.append([scale or (_USUAL_SWING_MV / swing if swing else 1.0)])
    source = _Scaled(recording.source, np.array(zeros, np.float32), np.array(factors, np.float32))
    return replace(recording, source=source, calibrated=None not in scales)


def _typical_range(recording: Recording, lead: int) -> tuple[float, float]:
    """The median level and peak-to-peak swing of two-second windows spread over a lead."""
    width = round(2 * recording.fs)
    starts = np.linspace(0, max(recording.length - width, 0), 41).astype(int).tolist()
    windows = (recording.read(start, start + width, [lead])[0] for start in starts)
    present = [values for window in windows if len(values := window[np.isfinite(window)])]
    if not (live := [values for values in present if np.ptp(values)] or present):
        return 0.0, 0.0
    return float(np.median(np.concatenate(live))), float(np.median([np.ptp(values) for values in live]))
