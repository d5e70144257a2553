"""From a file's contents to a recording: its leads in mV, on a true time base. The same for every format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import duration
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import leads as naming
from qrsapp.core.records.complexes import windows
from qrsapp.core.records.contents import Contents, Source, identifier_digest
from qrsapp.core.records.patient import SIMULATED, numbered_patient, patient_key, takes_beta_blocker
from qrsapp.core.records.plausibility import impossible_size
from qrsapp.core.records.recording import Recording, noted
from qrsapp.core.records.refusals import check_channels, check_gaps, check_size

_USUAL_SWING_MV = 1.5
_CLEARER = 2  # times the contrast of the lead chosen by name, for another to take its place


def assemble(path: Path, contents: Contents, wanted: str | None) -> Recording:
    """The recording of a file's ECG leads. `wanted` names the lead to measure first."""
    check_channels(path, len(contents.channels))
    names = naming.name_apart([channel.name for channel in contents.channels], "Channel")
    leads = naming.ecg_channels(contents)
    if wanted:
        main = naming.find_channel(path, names, leads, wanted)
        recording = _of_leads(path, contents, names, naming.in_order(contents.channels, names, leads, main))
    else:
        recording = _with_heartbeats(path, contents, names, leads)
    held_s, notes = contents.channels[recording.channels[0]].length / recording.fs, list(contents.notes)
    if size := impossible_size(recording):
        recording = _rescaled(recording)
        notes.append(
            f"By its stated unit a beat is {float(f'{size:.2g}'):,g} mV tall, so it is not calibrated."
        )
    if contents.claimed_s > held_s + 0.5 / recording.fs:
        notes.append(
            f"The file is cut short: it holds {duration(held_s)} of the {duration(contents.claimed_s)} "
            "that its header states, and the rest is missing."
        )
    if contents.gaps:
        lost = duration(sum(length for _, length in contents.gaps))
        notes.append(
            f"Samples are missing by the file's times (gaps: {len(contents.gaps):,}; in all {lost})."
        )
    if left_out := [name for number, name in enumerate(names) if number not in recording.channels]:
        notes.append(f"Channels left out: {naming.listed(left_out)}.")
    return noted(recording, *notes)


def reassembled(
    path: Path, contents: Contents, leads: Sequence[str], calibrated: bool
) -> Iterator[Recording]:
    """The recordings that these leads may have been at an import, the likeliest first.

    A text file's leads may have had other names then, so any run of its columns may be meant.
    """
    names = naming.name_apart([channel.name for channel in contents.channels], "Channel")
    choices = [[names.index(lead) for lead in leads]] if {*leads} <= {*names} else []
    if contents.all_ecg:
        main = names.index(contents.lead) if contents.lead in names else None
        choices.append(naming.in_order(contents.channels, names, range(len(names)), main))
        choices += [list(range(n, n + len(leads))) for n in range(len(names) - len(leads) + 1)]
    for choice in (each for each in choices if len(each) == len(leads)):
        recording = replace(_of_leads(path, contents, names, choice), leads=tuple(leads))
        yield _rescaled(recording) if not calibrated and impossible_size(recording) else recording


def _rescaled(recording: Recording) -> Recording:
    return _in_millivolts(replace(recording, calibrated=False), [None] * len(recording.leads), centre=True)


def _with_heartbeats(path: Path, contents: Contents, names: list[str], leads: list[int]) -> Recording:
    """The leads chosen by their names, unless the first has no heartbeats and another channel plainly has."""

    def of(channels: list[int]) -> Recording:
        return _of_leads(path, contents, names, naming.in_order(contents.channels, names, channels, None))

    by_name, contrast = of(leads) if leads else None, 0.0
    others = [n for n in naming.possible_channels(contents) if not by_name or n != by_name.channels[0]]
    if by_name:
        if not others:
            return by_name
        for window in windows(by_name):
            if window.is_plain:
                return by_name
            if len(window.maxima) > 2:  # the two ends of a window are peaks even in pure hum
                contrast = max(contrast, window.contrast)
    beating = []
    for other in others:
        seen = list(windows(of([other])))
        if 2 * sum(each.is_plain and each.contrast > _CLEARER * contrast for each in seen) > len(seen):
            beating.append(other)
    if beating:
        found = of(beating)
        why = f"No heartbeats were seen in {by_name.leads[0]}" if by_name else "No channel is named as a lead"
        return noted(found, f"{why}, so {found.leads[0]} is measured.")
    if by_name is None:
        raise InputError(f"{path.name} has no ECG channel. Its channels are: {naming.listed(names)}.")
    if not contents.all_ecg and not any(map(naming.surely_ecg, by_name.leads)):
        raise MissingOptionError(
            f"{path.name} does not say which channel is the ECG, and none shows plain heartbeats.",
            "lead",
            [names[number] for number in naming.possible_channels(contents)],
        )
    return by_name


def _of_leads(path: Path, contents: Contents, names: list[str], leads: list[int]) -> Recording:
    """The recording of some channels, in the order given. All have the first one's rate."""
    channels = [contents.channels[lead] for lead in leads]
    fs, held = float(channels[0].fs), channels[0].length
    check_size(path, fs, held, contents.claimed_s + sum(length for _, length in contents.gaps))
    before, missing = np.rint(np.array([(0, 0), *contents.gaps]) * fs).astype(np.int64).T
    check_gaps(path, held, int(missing.sum()))
    recording = Recording(
        name=path.stem,
        path=path,
        files=contents.files or (path,),
        fs=fs,
        length=held + int(missing.sum()),
        leads=tuple(names[lead] for lead in leads),
        source=_Leads(contents.source, tuple(leads), np.r_[before, held], before + np.cumsum(missing)),
        patient=patient_key(contents.comments),
        beta_blocker=takes_beta_blocker(contents.comments),
        calibrated=all(channel.scale and channel.calibrated for channel in channels),
        simulated=SIMULATED in contents.comments,
        start_s=contents.start_s,
        channels=tuple(leads),
        first_sample=contents.first_sample,
        identifier=identifier_digest(contents.identifier) or numbered_patient(path, contents.comments),
    )
    return _in_millivolts(recording, [channel.scale for channel in channels], contents.has_offset)


@dataclass(frozen=True, eq=False)
class _Leads:
    """Some channels of a source, with NaN in the gaps between its unbroken runs of samples."""

    source: Source
    channels: tuple[int, ...]
    bounds: Ints  # where each run starts in the source, and where the last ends
    starts: Ints  # where each run starts in the recording

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        channels = [self.channels[lead] for lead in leads]
        if len(self.starts) == 1:
            return self.source(start, stop, channels)
        sample = np.arange(start, stop)
        run = np.searchsorted(self.starts, sample, "right") - 1
        held = sample - self.starts[run] + self.bounds[run]
        present = held < self.bounds[run + 1]
        window = np.full((len(channels), stop - start), np.nan, np.float32)
        if len(held := held[present]):
            window[:, present] = self.source(int(held[0]), int(held[-1]) + 1, channels)
        return window


@dataclass(frozen=True, eq=False)
class _Scaled:
    source: Source
    zero: Floats  # (lead, 1), in the file's units
    scale: Floats  # (lead, 1), mV a unit

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        rows = list(leads)
        window: Floats = (self.source(start, stop, leads) - self.zero[rows]) * self.scale[rows]
        return window


def _in_millivolts(recording: Recording, scales: Sequence[float | None], centre: bool) -> Recording:
    """Convert from the file's units. A lead with no known scale is centred and given a usual ECG's size."""
    if not centre and all(scale == 1 for scale in scales):
        return recording
    zeros, factors = [], []
    for lead, scale in enumerate(scales):
        middle, swing = _typical_range(recording, lead) if centre or scale is None else (0.0, 0.0)
        zeros.append([middle])
        factors.append([scale or (_USUAL_SWING_MV / swing if swing else 1.0)])
    return replace(
        recording,
        source=_Scaled(recording.source, np.array(zeros, np.float32), np.array(factors, np.float32)),
    )


def _typical_range(recording: Recording, lead: int) -> tuple[float, float]:
    """The median level and peak-to-peak swing of two-second windows spread over a lead."""
    width = round(2 * recording.fs)
    starts = np.linspace(0, max(recording.length - width, 0), 41).astype(int).tolist()
    windows = (recording.read(start, start + width, [lead])[0] for start in starts)
    present = [values for window in windows if len(values := window[np.isfinite(window)])]
    if not (live := [values for values in present if np.ptp(values)] or present):
        return 0.0, 0.0
    return float(np.median(np.concatenate(live))), float(np.median([np.ptp(values) for values in live]))
