"""Atrial fibrillation on detected beats: mitdb by duration, and cinc2017 and ludb by record.

The shipped network has seen no record of mitdb. The other two are scored by networks fitted without the
record's fold, which scripts/build_fibrillation.py leaves in QRSAPP_CACHE.
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import data_folder
from scipy.stats import binomtest

from qrsapp.core.annotations.episodes import inside
from qrsapp.core.ecg.analysis import analyse_recording
from qrsapp.core.ecg.features import atrial_rhythm
from qrsapp.core.ecg.rhythm.fibrillation import atrial_episodes
from qrsapp.core.records import open_recording

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from folds import short_fold_of, weights_path


def episodes_of(recording):
    found = analyse_recording(recording, None)
    fibrillation = np.concatenate([each.arrays["fibrillation"] for each in found.measurements])
    return atrial_episodes(found.sample, fibrillation, recording.fs, recording.length, found.episodes)


def by_duration(leads):
    seconds = {}
    for path in sorted((data_folder() / "mitdb").glob("*.hea")):
        source = open_recording(path)
        times = np.arange(0, source.length, round(source.fs / 10))
        times = times[~inside(source.episodes, times, "flutter")]
        true = inside(source.episodes, times, "AF")
        called = inside(episodes_of(replace(source, leads=source.leads[:leads])), times, "AF")
        seconds[path.stem] = [np.sum(each) / 10 for each in (true & called, true & ~called, called & ~true)]
    table = np.array(list(seconds.values()))
    draws = np.random.default_rng(0).integers(len(table), size=(2000, len(table)))
    totals = np.vstack([table.sum(axis=0), table[draws].sum(axis=1)])
    for title, wrong in (("Se", 1), ("+P", 2)):
        value, *resampled = 100 * totals[:, 0] / np.maximum(totals[:, 0] + totals[:, wrong], 1)
        low, high = np.quantile(resampled, (0.025, 0.975))
        worst = {name: round(row[wrong]) for name, row in seconds.items() if row[wrong] > 30}
        print(f"mitdb, {leads} lead(s): {title} {value:.1f} ({low:.1f} to {high:.1f}); seconds wrong:", worst)


def by_record(database, truth):
    called = {}
    for name in truth:
        with np.load(weights_path(short_fold_of(database, name), "fibrillation")) as file:
            weights = dict(file)
        with patch.object(atrial_rhythm, "read_weights", return_value=weights):
            called[name] = bool(episodes_of(open_recording(data_folder() / database / f"{name}.hea")))
    for title, wanted in (("Se", True), ("specificity", False)):
        right = [called[name] == wanted for name in truth if truth[name] == wanted]
        low, high = 100 * np.array(binomtest(sum(right), len(right)).proportion_ci())
        print(
            f"{database}: {title} {100 * np.mean(right):.1f} ({low:.1f} to {high:.1f}) of {len(right)}",
            flush=True,
        )


def main():
    by_duration(2)
    by_duration(1)
    labels = pd.read_csv(data_folder() / "cinc2017" / "labels.csv", index_col="record")["label"]
    by_record("cinc2017", (labels == "A").to_dict())
    headers = {path.stem: path.read_text() for path in (data_folder() / "ludb").glob("*.hea")}
    by_record(
        "ludb", {name: "fibrillation" in text for name, text in headers.items() if "flutter" not in text}
    )


if __name__ == "__main__":
    main()
