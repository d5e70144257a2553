"""ECG signals as rows of text. The rate and the unit come from the file or the user, never by default."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from qrsapp.core import limits
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records.leads import (
    Channel,
    choose_leads,
    in_millivolts,
    millivolts_per,
    names_ecg,
    names_lead,
    names_other_signal,
)
from qrsapp.core.records.patient import patient_key, takes_beta_blocker
from qrsapp.core.records.recording import ReadOptions, Recording
from qrsapp.core.records.refusals import check_size, reading
from qrsapp.core.records.text import columns
from qrsapp.core.records.text.blocks import DAY_S, Blocks, Clock, TextSource, index_blocks
from qrsapp.core.records.text.cells import to_seconds
from qrsapp.core.records.text.rdann import is_rdann
from qrsapp.core.records.text.sheet import Sheet, read_sheet

RAW = "raw"  # the unit of a converter's counts
_SAME_RATE = 0.05


def open_text(path: Path, options: ReadOptions) -> tuple[Recording, None]:
    """Open a signal in CSV, TSV, plain text or a workbook."""
    if is_rdann(path):
        raise InputError(f"{path.name} holds beat labels, not a signal. Open the signal's file beside it.")
    sheet = read_sheet(path)
    signals = signal_columns(sheet, options)
    blocks = index_blocks(sheet)
    fs, clock = _rate(blocks, signals, options.fs)
    check_size(path, fs, blocks.length, len(signals))
    channels = [Channel(column, _lead_name(sheet, column), "", fs) for column in signals]
    renamed = {sheet.names[channel.index].casefold(): channel.name for channel in channels}
    wanted = options.lead and renamed.get(options.lead.casefold(), options.lead)
    leads = choose_leads(path, channels, wanted, all_ecg=True)
    units = [_unit(sheet, lead.index, options) for lead in leads]
    # The rows and the preamble may name the patient, so the source keeps neither.
    bare = replace(
        sheet, layout=replace(sheet.layout, preamble=(), header=_headings(sheet, signals)), head=()
    )
    source = TextSource(replace(blocks, sheet=bare), tuple(lead.index for lead in leads), clock)
    for sample in (0, blocks.length - 1):
        source(sample, sample + 1, [0])
    recording = Recording(
        name=path.stem,
        path=path,
        files=(path,),
        fs=fs,
        length=blocks.length,
        leads=tuple(lead.name for lead in leads),
        source=source,
        patient=patient_key(path),
        channels=tuple(signals.index(lead.index) for lead in leads),
        first_sample=_first_sample(sheet),
        beta_blocker=takes_beta_blocker(
            [re.sub("[,;\t]", ":", line.lstrip("# "), count=1) for line in sheet.preamble]
        ),
    )
    if options.gain is not None and not 0 < options.gain < np.inf:
        raise InputError(f"The gain must be a number above 0, not {options.gain:g}.")
    scales = [millivolts_per(unit) or (1 / options.gain if options.gain else None) for unit in units]
    return in_millivolts(recording, scales, centre=RAW in units), None


def signal_columns(sheet: Sheet, options: ReadOptions) -> list[int]:
    """The columns stated, or named as ECG; or else the only ones that can be."""
    if options.columns:
        return list(dict.fromkeys(sheet.find(name) for name in options.columns))
    if sensors := _opensignals_columns(sheet):
        return sensors
    names, clock = sheet.names, _time_column(sheet)
    rest = [
        column
        for column in sheet.layout.numeric
        if column != clock and not (columns.is_time(names[column]) or columns.is_counter(names[column]))
    ]
    stated = {column: columns.split_unit(names[column]) for column in rest}
    if leads := [column for column, (stem, _) in stated.items() if names_ecg(stem)]:
        return leads
    rest = [column for column in rest if not names_other_signal(names[column])]
    if len(rest) == 1 or (rest and all(millivolts_per(stated[column][1]) for column in rest)):
        return rest
    if options.lead:
        return [sheet.find(options.lead)]
    if not rest and (leads := [n for n, name in enumerate(names) if names_ecg(columns.split_unit(name)[0])]):
        return leads  # they do not begin with numbers: reading them names the row at fault
    raise MissingOptionError(
        f"{sheet.path.name} does not say which of its columns hold the ECG. Name them (--columns).", "columns"
    )


def _opensignals_columns(sheet: Sheet) -> list[int]:
    """The ECG columns that the JSON preamble of a BITalino or biosignalsplux file lists, device by device."""
    found: list[int] = []
    if len(sheet.preamble) > 1 and "opensignals" in sheet.preamble[0].casefold():
        with reading(sheet.path, "has a damaged OpenSignals header"):
            first = 0
            for device in sorted(
                json.loads(sheet.preamble[1].lstrip("# ")).values(), key=lambda d: d["position"]
            ):
                first += len(device["column"])  # the sensors have the last columns
                found += [
                    n
                    for n, kind in enumerate(device["sensor"], first - len(device["sensor"]))
                    if "ECG" in kind
                ]
    return [column for column in found if column in sheet.layout.numeric]


def _lead_name(sheet: Sheet, column: int) -> str:
    """A column's name if it is one word or a standard lead. A longer one may be a title with a name in it."""
    name = columns.split_unit(sheet.layout.header[column])[0]
    name = name or columns.stated_setting(sheet.preamble, "lead|labels?")
    is_word = len(name.split()) == 1 and (len(sheet.layout.numeric) > 1 or name.casefold() in ("ecg", "ekg"))
    return name if names_lead(name) or is_word or re.fullmatch(r"\w+ \d\d?", name) else "ECG"


def _headings(sheet: Sheet, signals: list[int]) -> tuple[str, ...]:
    return tuple(_lead_name(sheet, n) if n in signals else name for n, name in enumerate(sheet.layout.header))


def _unit(sheet: Sheet, column: int, options: ReadOptions) -> str:
    """A voltage, or `RAW`. What the file states comes before what the user does."""
    if in_name := columns.split_unit(sheet.layout.header[column])[1]:
        return in_name if millivolts_per(in_name) else RAW
    if millivolts_per(in_preamble := columns.stated_setting(sheet.preamble, "units?|einheit")):
        return in_preamble
    if options.unit:
        if millivolts_per(options.unit):
            return options.unit
        if options.unit.strip().casefold() != RAW:
            raise InputError(f"There is no unit “{options.unit}”. Choose from: mV, uV, V, raw.")
        return RAW
    states_bits = any(re.search(r"resolution\W+\d\d?\b", line, re.IGNORECASE) for line in sheet.preamble)
    if options.gain is not None or (states_bits and not (sheet.first_values(column) % 1).any()):
        return RAW
    raise MissingOptionError(
        f"{sheet.path.name} does not state the unit of its signal. State it (--unit): mV, uV, V or raw.",
        "unit",
    )


def _time_column(sheet: Sheet) -> int | None:
    """The first column named as a time that holds times; or an unnamed first column that only rises."""
    first_row = sheet.preview(1)[0]
    for column, name in enumerate(sheet.layout.header):
        if columns.is_time(name) or (column == 0 and not name and len(sheet.names) > 1):
            if to_seconds(first_row[column]) is not None:
                return column
            steps = np.diff(sheet.first_values(column))
            if len(steps) and (steps.any() if name else (steps > 0).all()):
                return column
    return None


def _rate(blocks: Blocks, signals: list[int], given: float | None) -> tuple[float, Clock | None]:
    """The sampling rate, and the time column if the rate rests on it."""
    sheet = blocks.sheet
    if stated := columns.stated_rate(sheet.preamble):
        return stated, None
    column = _time_column(sheet)
    clock = None if column is None or column in signals else _clock(sheet, column, guess_unit=given is None)
    try:
        rate = _measure_rate(blocks, clock) if clock else None
    except MissingOptionError:
        if given is None:
            raise
        rate = None
    if rate and not (given and abs(given / rate - 1) < _SAME_RATE):
        return rate, clock
    if given is None:
        raise MissingOptionError(
            f"{sheet.path.name} does not state its sampling rate. State it (--fs).", "fs"
        )
    return float(given), None


def _clock(sheet: Sheet, column: int, guess_unit: bool) -> Clock | None:
    """How to read a time column.

    Seconds, ms, µs and ns are 1000 times apart and the allowed rates only 400, so at most one unit fits a
    column that states none. A column that counts in ones may as well number the rows, and gives no rate.
    """
    if column not in sheet.layout.numeric:
        return Clock(column, None)
    if unit_s := columns.seconds_per(sheet.names[column]):
        return Clock(column, unit_s)
    steps = np.diff(sheet.first_values(column))
    if guess_unit and not (steps == 1).all():
        for unit_s in (1.0, 1e-3, 1e-6, 1e-9):
            if 1 / limits.MAX_RATE_HZ <= steps.mean() * unit_s <= 1.001 / limits.MIN_RATE_HZ:
                return Clock(column, unit_s)
    return None


def _measure_rate(blocks: Blocks, clock: Clock) -> float | None:
    """The rate between the first and the last row; a whole number where that is within half a sample."""
    last_block = int(np.searchsorted(blocks.starts, blocks.length)) - 1
    first, last = (clock.seconds(blocks.sheet, blocks.frame(block)) for block in (0, last_block))
    if first[-1] <= first[0]:
        return None
    steps, span = blocks.length - 1, float(last[-1] - first[0])
    expected = steps * float(first[-1] - first[0]) / (len(first) - 1)
    if clock.unit_s is None:
        span += DAY_S * round((expected - span) / DAY_S)
    if abs(span / expected - 1) > _SAME_RATE:
        raise MissingOptionError(
            f"The times in {blocks.sheet.path.name} have gaps or change pace. Split the file, or state the "
            "sampling rate (--fs) to read the rows as evenly spaced.",
            "fs",
        )
    whole = round(steps / span)
    return float(whole) if abs(whole * span - steps) < 0.5 else steps / span


def _first_sample(sheet: Sheet) -> int:
    """The number of the first row, where a "sample" column shows the file to be cut from a longer record."""
    numbered = columns.words(sheet.names[0]) == "sample" and 0 in sheet.layout.numeric
    first = int(sheet.first_values(0)[0]) if numbered else 0
    return first if first > 1 else 0
