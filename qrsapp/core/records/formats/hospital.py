"""Resting ECGs as hospitals store them (DICOM, SCP-ECG and the makers' XML), read by ecgdatakit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ecgdatakit import FileParser

from qrsapp.core import limits
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Channel, Contents, time_of_day
from qrsapp.core.records.leads import millivolts_per
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import check_channels, reading

_PARSERS = ("DICOMWaveformParser", "SCPECGParser", "HL7aECGParser", "GEMuseXMLParser", "SierraXMLParser")
_WAVEFORM_CLASS = b"1.2.840.10008.5.1.4.1.1.9."  # DICOM's waveform storage classes (PS3.4, table B.5-1)
_HEAD_BYTES = 4096


@dataclass(frozen=True, eq=False)
class _Source:
    leads: tuple[Floats, ...]

    def __call__(self, start: int, stop: int, channels: Sequence[int]) -> Floats:
        window = np.full((len(channels), stop - start), np.nan, np.float32)  # a lead may end early
        for row, channel in zip(window, channels, strict=True):
            held = self.leads[channel][start:stop]
            row[: len(held)] = held
        return window


def holds_ecg(path: Path) -> bool:
    """Whether a file is an ECG, and not an image or some other XML."""
    with reading(path), path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        if head[128:132] == b"DICM":
            return _WAVEFORM_CLASS in head
        return (FileParser.detect_format(path) or {}).get("parser") in _PARSERS


def _exact_rates(stated: dict[str, Any]) -> dict[int, float]:
    """The rates that a file states, by the whole numbers to which ecgdatakit rounds them."""
    rates = [group["sampling_frequency"] for group in stated.get("multiplex_groups", ())]  # DICOM
    if interval := stated.get("rhythm_sample_interval_us"):  # SCP-ECG
        rates.append(1e6 / interval)
    if exact := stated.get("rhythm_time", {}).get("sampling_rate_exact"):  # HL7 aECG
        rates.append(exact)
    # An interval of 2.778 ms is 360 Hz.
    return {round(fs): fs if abs(fs - round(fs)) > 1e-4 * fs else round(fs) for fs in reversed(rates)}


def open_hospital(path: Path, options: ReadOptions) -> Contents:
    """Read the rhythm strips. Median beats, measurements and the device's interpretation are not kept."""
    with reading(path, "is damaged, or holds no ECG"):
        found = FileParser.detect_format(path)
        if not found or found["parser"] not in _PARSERS:
            raise InputError(
                f"{path.name} is not an ECG in DICOM, SCP-ECG, HL7 aECG, GE MUSE or Philips XML."
            )
        if path.stat().st_size > limits.MAX_WHOLE_FILE_BYTES:
            raise InputError(
                f"{path.name} is too large: the limit is {limits.MAX_WHOLE_FILE_BYTES >> 20} MB."
            )
        record = found["parser_class"]().parse(path)
        check_channels(path, len(record.leads))
        leads = [
            lead.to_physical() if lead.resolution_unit and lead.resolution else lead for lead in record.leads
        ]
        source = _Source(tuple(np.asarray(lead.samples, np.float32) for lead in leads))
    longest = {
        lead.sampling_rate: len(lead.samples) for lead in sorted(leads, key=lambda lead: len(lead.samples))
    }
    start = record.recording.date
    failed = record.raw_metadata.get("checksum_valid") is False
    rates = _exact_rates(record.raw_metadata)
    return Contents(
        [
            Channel(
                each.label,
                rates.get(each.sampling_rate, each.sampling_rate),
                longest[each.sampling_rate],
                millivolts_per(each.units),
            )
            for each in leads
        ],
        source,
        start_s=start and time_of_day(start.hour, start.minute, start.second),
        comments=[f"Medications: {', '.join(record.patient.medications)}"],
        identifier=record.patient.patient_id or "",
        notes=["The file fails its own checksum, so parts of it may be damaged."] * failed,
    )
