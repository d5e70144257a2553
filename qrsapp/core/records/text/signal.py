"""ECG signals as rows of text. The rate and the unit come from the file or the user, never by default."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import leads as naming
from qrsapp.core.records.contents import Channel, Contents
from qrsapp.core.records.leads import millivolts_per, name_apart, names_ecg, names_lead, names_other_signal
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import check_size, reading
from qrsapp.core.records.text import columns
from qrsapp.core.records.text.blocks import TextSource, index_blocks
from qrsapp.core.records.text.cells import to_seconds
from qrsapp.core.records.text.clock import DAY_S, time_base, time_column
from qrsapp.core.records.text.rdann import is_rdann
from qrsapp.core.records.text.sheet import Sheet, read_sheet

_KIND = "labels?|signal(?: ?type?)?|sensor|channel|modality|(?:data )?type"
_CHANNEL = re.compile(r"(?i)\w\w?|(?:e[ck]g|ch(?:an|annel)?|[ck]anal|lead|col(?:umn)?)[ _]?\d{0,2}")
_HIGH_RESOLUTION = re.compile(r"(?i)hr[ _-]e[ck]g.*|e[ck]g[ _-]hr")  # in volts, it is no heart rate
RAW = "raw"  # the unit of a converter's counts


def open_text(path: Path, options: ReadOptions) -> Contents:
    """Index a signal in CSV, TSV, plain text or a workbook."""
    if is_rdann(path):
        raise InputError(f"{path.name} holds beat labels, not a signal. Open the signal's file beside it.")
    if options.gain is not None and not 0 < options.gain < np.inf:
        raise InputError(f"The gain must be a number above 0, not {options.gain:g}.")
    sheet = read_sheet(path)
    if has_count := _starts_with_count(sheet):
        sheet = replace(sheet, layout=replace(sheet.layout, skip=sheet.layout.skip + 1), head=sheet.head[1:])
    signals, clock = signal_columns(sheet, options), time_column(sheet)
    blocks, guesses = index_blocks(sheet, signals if clock is None else [clock, *signals]), []
    try:
        fs, gaps = time_base(blocks, signals, options.fs)
    except MissingOptionError:
        if (
            columns.stated_rates(sheet.preamble)
            or len(guesses := columns.possible_rates(sheet.preamble)) != 1
        ):
            raise
        fs, gaps = time_base(blocks, signals, guesses[0])
    check_size(path, fs, blocks.length)
    names = dict(zip(signals, name_apart([_lead_name(sheet, n) for n in signals], "Channel"), strict=True))
    units = [_unit(sheet, n, options) for n in signals]
    scales = [millivolts_per(unit) or (1 / options.gain if options.gain else None) for unit in units]
    # The rows and the preamble may name the patient, so the source keeps neither.
    header = tuple(names.get(n, name) for n, name in enumerate(sheet.layout.header))
    bare = replace(sheet, layout=replace(sheet.layout, preamble=(), header=header), head=())
    source = TextSource(replace(blocks, sheet=bare, edge_rows=""), tuple(signals))
    for sample in (0, blocks.length - 1):
        source(sample, sample + 1, [0])
    start = (clock is not None and to_seconds(sheet.preview(1)[0][clock])) or 0
    first = int(next(iter(sheet.first_values(0)), 0)) if re.match(r"(?i)samples?\b", sheet.names[0]) else 0
    unread = sum(not columns.is_counter(header[n]) for n in {*sheet.layout.numeric} - {*signals, clock})
    renamed = {sheet.names[n].casefold(): name for n, name in names.items()}
    notes = [f"Columns of numbers that were not read as ECG: {unread}."] * bool(unread)
    notes += ["The first row of numbers was taken for a count, and not a sample."] * has_count
    notes += [f"Last rows that hold no whole sample were left out: {blocks.footer}."] * bool(blocks.footer)
    if gaps is None and clock is not None:
        notes.append("The time column was not used: the rows are read as evenly spaced.")
    return Contents(
        [Channel(name, fs, blocks.length, scale) for name, scale in zip(names.values(), scales, strict=True)],
        source,
        all_ecg=True,
        lead=renamed.get((options.lead or "").casefold()),
        has_offset=RAW in units,
        fs_is_guess=bool(guesses),
        footer_rows=blocks.footer,
        gaps=tuple((row / fs, step - 1 / fs) for row, step in (gaps or {}).items()),
        start_s=start % DAY_S if start >= 60 else columns.stated_start(sheet.preamble),  # not 0:00.004
        first_sample=first if first > 1 else 0,
        comments=[re.sub("[,;\t]", ":", line.lstrip("# "), count=1) for line in sheet.preamble],
        notes=notes,
    )


def _starts_with_count(sheet: Sheet) -> bool:
    """Whether the first row repeats one whole number, such as of samples, that is far from all below it."""
    first = {*filter(str.isdecimal, sheet.head[0])}
    below = [sheet.first_values(n)[1:] for n, cell in enumerate(sheet.head[0]) if cell in first]
    count = float(first.pop()) if len(first) == 1 and not any(map(to_seconds, sheet.head[0])) else 0
    return count >= 50 and all(len(v) > 50 and count - v.max() > 3 * np.ptp(v) > 0 for v in below)


def signal_columns(sheet: Sheet, options: ReadOptions) -> list[int]:
    """The columns stated, or named as ECG; or else the only ones that can be."""
    if options.columns:
        return list(dict.fromkeys(sheet.find(name) for name in options.columns))
    if sensors := _opensignals_columns(sheet):
        return sensors
    names, clock = sheet.names, time_column(sheet)
    rest = [n for n in sheet.layout.numeric if n != clock and not columns.is_counter(names[n])]
    rest = [n for n in rest if not columns.is_time(names[n])]
    stated = {column: columns.split_unit(names[column]) for column in rest}
    if leads := [column for column, (stem, _) in stated.items() if names_ecg(stem)]:
        return leads
    kind = columns.stated_setting(sheet.preamble, _KIND)
    kinds = [sheet.layout.header[column] or kind for column in rest]
    is_other = bool(kinds) and all(map(naming.surely_other_signal, kinds))
    if (is_other or naming.titled_as_other_signal(sheet.preamble, names)) and not options.lead:
        raise InputError(f"{sheet.path.name} says that it holds another kind of signal, not an ECG.")
    resolved = [n for n in rest if _HIGH_RESOLUTION.fullmatch(stated[n][0]) and stated[n][1]]
    rest = resolved or [column for column in rest if not names_other_signal(names[column])]
    if len(rest) == 1 or (rest and all(millivolts_per(stated[column][1]) for column in rest)):
        return rest
    if options.lead:
        return [sheet.find(options.lead)]
    if not rest and (leads := [n for n, name in enumerate(names) if names_ecg(columns.split_unit(name)[0])]):
        return leads  # they do not begin with numbers: reading them names the row at fault
    raise MissingOptionError(f"{sheet.path.name} does not say which of its columns hold the ECG.", "columns")


def _opensignals_columns(sheet: Sheet) -> list[int]:
    """The ECG columns that the JSON preamble of a BITalino or biosignalsplux file lists, device by device."""
    found: list[int] = []
    if len(sheet.preamble) > 1 and "opensignals" in sheet.preamble[0].casefold():
        with reading(sheet.path, "has a damaged OpenSignals header"):
            end, devices = 0, json.loads(sheet.preamble[1].lstrip("# ")).values()
            for device in sorted(devices, key=lambda each: each["position"]):
                end += len(device["column"])  # the sensors have the last columns
                sensors = enumerate(device["sensor"], end - len(device["sensor"]))
                found += [column for column, kind in sensors if "ECG" in kind]
    return [column for column in found if column in sheet.layout.numeric]


def _lead_name(sheet: Sheet, column: int) -> str:
    """A column's name if it is that of a lead or a channel. Any other may be, or hold, a patient's name."""
    name = columns.split_unit(sheet.layout.header[column])[0]
    name = name or columns.stated_setting(sheet.preamble, "lead|labels?")
    is_word = len(sheet.layout.numeric) > 1 and " " not in name and names_ecg(name)
    return name if names_lead(name) or is_word or _CHANNEL.fullmatch(name) else "ECG"


def _unit(sheet: Sheet, column: int, options: ReadOptions) -> str:
    """A voltage, or `RAW`. What the file states comes before what the user does."""
    if in_name := columns.split_unit(sheet.layout.header[column])[1]:
        return in_name if millivolts_per(in_name) else RAW
    in_preamble = columns.stated_setting(sheet.preamble, r"units?|[^\W\d]+(?=\W+[mμµun]v\W*$)")
    if millivolts_per(in_preamble):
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
    raise MissingOptionError(f"{sheet.path.name} does not state its unit.", "unit", ("mV", "uV", "V", RAW))
