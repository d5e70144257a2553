"""Large inputs for the speed benchmarks, built once from mitdb with varied rate, gain and noise."""

import tempfile
from pathlib import Path

import numpy as np
from common import data_folder

from qrsapp import Project
from qrsapp.core.records import find_recordings, open_recording
from qrsapp.core.records.formats.wfdb_writing import write_annotations
from qrsapp.core.writing import written_whole

SIZES = ("10 s", "mitdb", "5000 strips", "24 h", "week", "million")
WORK = Path(tempfile.gettempdir(), "qrsapp-benchmarks")
WORK.mkdir(exist_ok=True)


def varied(recording, fs, rng):
    """A recording at another sampling rate, heart rate, gain and noise, with its beats."""
    step = recording.fs / fs * rng.uniform(0.92, 1.08)
    times, signal = np.arange(0, recording.length - 1, step), recording.read(0, recording.length)
    leads = np.array([np.interp(times, np.arange(recording.length), lead) for lead in signal], np.float32)
    leads = leads * rng.uniform(0.6, 1.4) + rng.standard_normal(leads.shape, np.float32) * rng.uniform(
        0, 0.03
    )
    return leads, (recording.annotations.sample / step).astype(int), recording.annotations.symbol


def write(path, fs, names, parts):
    length, samples, symbols = 0, [], []
    with path.with_suffix(".dat").open("wb") as file:
        for leads, sample, symbol in parts:
            np.round(200 * leads.T).astype("<i2").tofile(file)
            samples.append(sample + length)
            symbols.append(symbol)
            length += leads.shape[1]
    lines = [
        f"{path.stem} {len(names)} {fs} {length}",
        *(f"{path.stem}.dat 16 200/mV 16 0 0 0 0 {n}" for n in names),
    ]
    path.with_suffix(".hea").write_text("\n".join(lines) + "\n")
    write_annotations(path.with_suffix(".atr"), np.concatenate(samples), np.concatenate(symbols), fs)


def build(size, folder):
    rng = np.random.default_rng(0)
    sources = [open_recording(path) for path in find_recordings(data_folder() / "mitdb")]
    if size == "10 s":
        leads, sample, symbol = varied(sources[-2], 500, rng)
        write(
            folder / "strip",
            500,
            ["II", "V1"],
            [(leads[:, :5_000], sample[sample < 5_000], symbol[sample < 5_000])],
        )
    elif size in ("24 h", "week"):
        parts = (varied(source, 250, rng) for source in sources * (7 if size == "week" else 1))
        write(
            folder / "holter",
            250,
            ["II", "V1", "V5"],
            (([*two, two[0] - two[1]] * np.ones(1), *rest) for two, *rest in parts),
        )
    elif size == "5000 strips":
        for first in range(0, 5_000, 125):
            leads, sample, symbol = varied(sources[first // 125], 250, rng)
            for number, start in enumerate(range(0, 125 * 2_500, 2_500), first):
                own = (sample >= start) & (sample < start + 2_500)
                part = leads[:, start : start + 2_500], sample[own] - start, symbol[own]
                write(folder / f"s{number:04}", 250, ["II", "V1"], [part])
    else:
        for number in range(441):
            fs = int(rng.choice([128, 200, 250, 360]))
            write(folder / f"r{number:03}", fs, ["II", "V1"], [varied(sources[number % 48], fs, rng)])


def records(size):
    """The folder of one of the `SIZES`."""
    if size == "mitdb":
        return data_folder() / "mitdb"
    folder = WORK / size.replace(" ", "")
    if not folder.exists():
        with written_whole(folder) as draft:
            draft.mkdir()
            build(size, draft)
    return folder


def project_path(size):
    """Where the project of one of the `SIZES` is kept between benchmarks."""
    return WORK / f"{size.replace(' ', '')}.qrsproj"


def fresh_project(size):
    """A newly imported project of that size."""
    folder, path = records(size), project_path(size)
    path.unlink(missing_ok=True)
    with Project.create(path) as project:
        project.import_paths([folder])
    return path
