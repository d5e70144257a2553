from types import SimpleNamespace

import edfio
import numpy as np
import pytest
import wfdb


@pytest.fixture
def heart(tmp_path):
    """Half a minute of ECG at 200 Hz with known beats, and ways to save it."""
    fs, random = 200, np.random.default_rng(3)
    beats = 90 + np.cumsum(np.r_[0, random.integers(160, 200, 31)])
    time = (np.arange(30 * fs)[:, None] - beats) / fs
    waves = np.exp(-((time / 0.015) ** 2)) + 0.25 * np.exp(-(((time - 0.26) / 0.06) ** 2))
    mv = np.round(waves.sum(axis=1) + random.normal(0, 0.005, len(time)), 3)

    def header(channels=None, line="200 6000", name="r"):
        channels = channels or {"II": mv}
        lines = [
            f"{name} {len(channels)} {line}",
            *(f"{name}.dat 16 1000/mV 16 0 0 0 0 {each}" for each in channels),
        ]
        (tmp_path / f"{name}.hea").write_text("\n".join(lines) + "\n")
        np.rint(1000 * np.column_stack(list(channels.values()))).astype("<i2").tofile(
            tmp_path / f"{name}.dat"
        )
        return tmp_path / f"{name}.hea"

    def labels(sample, symbol="N", name="r.atr", **fields):
        symbols = list(symbol * len(sample))[: len(sample)]
        wfdb.write_annotations(
            tmp_path / name, wfdb.Annotation("r", "atr", np.array(sample), symbols, **fields)
        )

    def edf(events=(), channels=None):
        signals = [
            edfio.EdfSignal(1000 * values, fs, label=name, physical_dimension="uV")
            for name, values in (channels or {"ECG": mv}).items()
        ]
        marks = [edfio.EdfAnnotation(sample / fs, None, text) for sample, text in events]
        edfio.Edf(signals, annotations=marks, patient=edfio.Patient(code="H77", name="Roe")).write(
            tmp_path / "r.edf"
        )
        return tmp_path / "r.edf"

    def text(heading, row="{mv}", rows=range(6000), name="r.csv"):
        lines = [row.format(n=n, s=n / fs, ms=5 * n, minutes=n / fs / 60, mv=mv[n]) for n in rows]
        (tmp_path / name).write_text("\n".join([heading, *lines]) + "\n", "utf-8")
        return tmp_path / name

    noise = random.normal(0, 0.03, len(mv))
    return SimpleNamespace(mv=mv, beats=beats, noise=noise, header=header, labels=labels, edf=edf, text=text)
