"""QRS length on ludb lead ii, as an import measures it, beside wfdb, NeuroKit2 and the median.

The shipped weights were fitted to the odd-numbered records, so their figure on those flatters them. The fair
figure comes from weights fitted again here to every other record, and scored on the rest.
"""

import sys
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import neurokit2
import numpy as np
import wfdb.processing
from common import data_folder

from qrsapp.core.ecg.features import delineate
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.records import ReadOptions, open_recording

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from build_delineator import FS, LEAD_II, WIDE_MS, fit_network, read_ludb


def ours(record):
    recording = open_recording(record.path, ReadOptions(annotator="ii"))
    samples = recording.annotations.sample
    return measure_beats(recording, samples).columns["qrs_ms"][np.searchsorted(samples, record.peaks)]


def by_wfdb(record):
    marks = wfdb.processing.delineate(record.signal[LEAD_II], FS, record.peaks)
    text, lengths = "".join(marks.symbol), np.full(len(record.peaks), np.nan)
    for at in range(len(text)):
        if text.startswith("(N)", at):
            onset, peak, end = marks.sample[at : at + 3]
            lengths[np.abs(record.peaks - peak).argmin()] = (end - onset) * 1000 / FS
    return lengths


def by_neurokit(record):
    with warnings.catch_warnings(action="ignore"):
        clean = neurokit2.ecg_clean(record.signal[LEAD_II], FS)
        waves = neurokit2.ecg_delineate(clean, record.peaks, int(FS), method="prominence")[1]
    return (np.array(waves["ECG_R_Offsets"], float) - np.array(waves["ECG_R_Onsets"], float)) * 1000 / FS


def lengths(records):
    return np.concatenate([np.ptp(record.bounds_ms, axis=1) for record in records])


def report(title, method, records):
    truth = lengths(records)
    error = np.concatenate([method(record) for record in records]) - truth
    print(
        f"{title:44} {np.nanmean(np.abs(error)):6.1f} {np.nanmean(error):+6.1f}"
        f" {np.nanmean(np.abs(error[truth > WIDE_MS])):6.1f} {np.isfinite(error).sum():5}/{len(error)}"
    )


def main():
    records = read_ludb(data_folder() / "ludb")
    fitting, held_out = records[::2], records[1::2]
    median = np.median(lengths(records))
    print(f"{'QRS length, ms':44} {'error':>6} {'bias':>6} {'wide':>6}  beats")
    with patch.object(delineate, "read_weights", return_value=vars(fit_network(fitting))):
        report("qrsapp fitted to half, on the other half", ours, held_out)
        report("qrsapp fitted to half, on that half", ours, fitting)
    report("qrsapp as shipped, all records", ours, records)
    report("wfdb.processing.delineate", by_wfdb, records)
    report("NeuroKit2, prominence method", by_neurokit, records)
    report("guessing the median", lambda record: np.full(len(record.peaks), median), records)

    seconds = beats = 0
    for path in sorted((data_folder() / "mitdb").glob("*.hea")):
        recording = open_recording(path)
        signal, start = recording.read(0, recording.length), time.process_time()
        beats += len(delineate.delineate(signal, recording.fs, recording.annotations.sample)[0])
        seconds += time.process_time() - start
    print(f"mitdb: {beats:,} beats in {seconds:.2f} s of CPU time")


if __name__ == "__main__":
    main()
