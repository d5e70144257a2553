"""Measured values may change only together with their stamp, or projects would mix two versions.

After raising a revision or refitting weights, record the new values: python tests/ecg/test_stamp.py
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from qrsapp.core.ecg.features.context import OWN_KEYS
from qrsapp.core.ecg.measurement import current_stamp, measure_stretch, remeasure_context, unmeasured
from qrsapp.core.ecg.simulation.waves import COMPLEXES, SINUS_P, SPIKE, draw
from qrsapp.core.records import Recording

RECORDED = Path(__file__).parents[1] / "data" / "measured.json"
FS = 250


def measured():
    """Sinus rhythm with ventricular beats, then fibrillation, then pacing."""
    rng = np.random.default_rng(0)
    sinus = [*np.add(SINUS_P, [-160, 0, 0, 0, 0]), *COMPLEXES["N"]]
    beats = ([(rng.normal(850, 20), sinus)] * 5 + [(520, COMPLEXES["outflow tract"]), (1180, sinus)]) * 12
    beats += [(rr, COMPLEXES["N"]) for rr in rng.uniform(450, 1100, 80)] + [
        (856, SPIKE + COMPLEXES["/"])
    ] * 40
    times = np.cumsum([rr for rr, _ in beats])
    waves = np.concatenate(
        [np.add(shape, [t, 0, 0, 0, 0]) for t, (_, shape) in zip(times, beats, strict=True)]
    )
    length = round(times[-1] * FS / 1000) + FS
    signal = draw(waves, FS, length) + rng.normal(0, 0.01, (2, length))
    recording = Recording(
        "r", Path(), (), FS, length, ("a", "b"), lambda a, b, leads: signal[list(leads), a:b]
    )
    return measure_stretch(recording, np.rint(times * FS / 1000).astype(int), slice(0, len(times)))


def summary():
    """The mean size of each value, under the part of the stamp that answers for it."""
    found, steps = measured(), {"signal": {}, "context": {}, "guess": {}}
    guesses = {f"guess {code}": column for code, column in enumerate(found.arrays["guess"].T)}
    for key, values in (found.columns | found.arrays | guesses).items():
        step = "signal" if key in (*OWN_KEYS, "qrs_end_ms", "waves", "flaw") else "context"
        step = "guess" if key.startswith("guess") or key == "fibrillation" else step
        steps[step][key] = round(float(np.abs(values.astype(float)).mean()), 5)
    stamp = current_stamp()
    stamps = stamp.signal, stamp.context.partition("+")[0], stamp.context
    return {step: {"stamp": text, "values": steps[step]} for step, text in zip(steps, stamps, strict=True)}


def unchanged(old, new):
    return new["values"] == pytest.approx(old["values"], rel=5e-3, abs=1e-3)


@pytest.mark.parametrize("step", ["signal", "context", "guess"])
def test_values_change_only_with_their_stamp(step):
    old, new = json.loads(RECORDED.read_bytes())[step], summary()[step]
    assert new["stamp"] == old["stamp"], "record the new version's values: python tests/ecg/test_stamp.py"
    assert unchanged(old, new), f"raise the {step} revision in measurement.py"


def test_the_second_step_is_made_again_from_what_is_stored():
    first = measured()
    stored = {key: first.columns[key] for key in (*OWN_KEYS, "qrs_end_ms")}
    arrays = {key: first.arrays[key] for key in ("waves", "flaw")}
    again = remeasure_context(type(first)(first.stamp._replace(context="old"), stored, arrays))
    assert again.stamp == first.stamp
    np.testing.assert_equal((again.columns, again.arrays), (first.columns, first.arrays))


def test_unmeasured_beats_have_the_same_arrays():
    arrays = measured().arrays
    blank = unmeasured(len(arrays["flaw"])).arrays
    assert {k: (v.shape, v.dtype) for k, v in blank.items()} == {
        k: (v.shape, v.dtype) for k, v in arrays.items()
    }


if __name__ == "__main__":
    recorded, current = json.loads(RECORDED.read_bytes()), summary()
    for step, old in recorded.items():
        if old["stamp"] == current[step]["stamp"] and not unchanged(old, current[step]):
            sys.exit(f"The values have changed: raise the {step} revision in measurement.py first.")
    RECORDED.write_text(json.dumps(current, indent=1) + "\n", encoding="utf-8")
