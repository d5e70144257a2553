"""Beats to fit networks to, with what is known of each: from simulated patients and from real databases.

Each source is measured once and cached in the folder QRSAPP_CACHE, by default .cache in the repository. Empty
that folder when the detector, the simulator or the first step of measuring changes.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import wfdb
from folds import CACHE
from joblib import Memory
from patients.hearts import any_heart
from patients.recorder import Recorded, record
from patients.replayed import UNKNOWN, Replayed, excerpt, read_series, rhythm_at
from patients.rhythm import PACED, UNDETERMINED, Chance, N, S, V
from patients.signal import as_recording
from provenance import with_checksums

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.ecg.detect.detector import detect_beats
from qrsapp.core.ecg.features.context import OWN_KEYS, Context, read_context
from qrsapp.core.ecg.features.measure import measure_signal
from qrsapp.core.records import ReadOptions, Recording, open_recording

RESOURCES = Path(__file__).parents[1] / "resources"
SIMULATED = "simulated"
_EXCERPTS = {"ltafdb": 7, "afdb": 8, "edb": 2, "ltdb": 4, "vitaldb": 1}  # from each record
_MATCH_S = 0.15
_FEWEST_BEATS = 5
_cached = Memory(CACHE, verbose=0).cache


@dataclass(frozen=True)
class Example:
    """Successive measurable beats of one patient, after the first step of measuring."""

    database: str
    name: str
    version: str  # how the recording was altered and its beats found
    samples: Ints
    own: Floats  # (OWN_KEYS, beat)
    waves: Ints
    classes: Ints  # clinical codes, or UNKNOWN
    fibrillation: Ints  # 1, 0 or UNKNOWN

    def context(self) -> Context:
        """The beats as the networks read them."""
        return read_context(dict(zip(OWN_KEYS, self.own, strict=True)), self.waves / np.float32(1000))

    def part(self, rows: slice) -> "Example":
        """Some of the beats, as if no more had been recorded."""
        columns = {key: getattr(self, key)[rows] for key in ("samples", "waves", "classes", "fibrillation")}
        return replace(self, version="excerpt", own=self.own[:, rows], **columns)


def measured(
    title: tuple[str, str, str], recording: Recording, samples: Ints, classes: Ints, fibrillation: Ints
) -> list[Example]:
    """One example, or none if too few beats can be measured. `title` is its database, name and version."""
    found = measure_signal(recording, samples)
    sound = found.flaw == 0
    own = np.array([found.columns[key][sound] for key in OWN_KEYS])
    truth = (np.broadcast_to(each, len(samples))[sound].astype(np.int8) for each in (classes, fibrillation))
    return [Example(*title, samples[sound], own, found.waves[sound], *truth)] * (
        int(sound.sum()) >= _FEWEST_BEATS
    )


def training_records(examples: list[Example]) -> dict[str, dict[str, str]]:
    """The real records behind some examples, as `write_weights` takes them."""
    names: dict[str, set[str]] = {}
    for each in examples:
        if each.database != SIMULATED:
            names.setdefault(each.database, set()).add(each.name)
    return with_checksums({database: sorted(names[database]) for database in names})


def with_excerpts(examples: list[Example], count: int, longest: int = 50) -> list[Example]:
    """Add `count` strips of 8 to `longest` beats, like resting and hand-held recordings."""
    chance, long = Chance(0), [each for each in examples if len(each.samples) > 2 * longest]
    strips = []
    for each in chance.choices(long, k=count):
        start = chance.randrange(len(each.samples) - longest)
        strips.append(each.part(slice(start, start + round(chance.scale(8, longest)))))
    return examples + strips


def with_electrodes_moved(examples: list[Example]) -> list[Example]:
    """Add the records of `holter` again with a part seen by other leads, as after a change of posture."""
    chance, moved = Chance(0), []
    of_shape = [not key.startswith("rr_") for key in OWN_KEYS]
    for plain in (each for each in examples if each.version == "annotated"):
        mixed = next(each for each in examples if (each.name, each.version) == (plain.name, "altered"))
        if np.array_equal(plain.classes, mixed.classes):  # else other beats were measurable
            for one, other in ((plain, mixed), (mixed, plain)):
                length = round(len(one.samples) * chance.scale(0.05, 0.5))
                rows = slice(start := chance.randrange(len(one.samples) - length), start + length)
                own, waves = one.own.copy(), one.waves.copy()
                own[of_shape, rows], waves[rows] = other.own[of_shape, rows], other.waves[rows]
                moved.append(replace(one, version="moved", own=own, waves=waves))
    return examples + moved


@_cached
def simulated(patients: int = 2000, beats: int = 320) -> list[Example]:
    """Simulated patients of every kind."""
    examples = []
    for seed in range(patients):
        chance = Chance(seed)
        examples += _drawn(SIMULATED, str(seed), record(any_heart(chance, beats), chance))
    return examples


@_cached
def replayed(beats: int = 320) -> list[Example]:
    """Real series of annotated beats, with a simulated ECG."""
    chance, examples = Chance(0), []
    for series in read_series(_data() / "beat-series"):
        for _ in range(_EXCERPTS[series.database] * (len(series.time) > beats)):
            rows = excerpt(series, beats, chance)
            if PACED not in series.classes[rows]:
                examples += _drawn(
                    series.database, series.name, record(Replayed(series, rows, chance), chance)
                )
    # afdb marks every beat as normal.
    for each in examples:
        if each.database == "afdb":
            each.classes[each.fibrillation != 1] = UNKNOWN
    return examples


def _drawn(database: str, name: str, drawn: Recorded) -> list[Example]:
    """Regular flutter, and fibrillation under steady pacing, do not show in the rhythm and are not taught."""
    rr = np.log(np.diff(drawn.samples, prepend=0))
    irregular = _share_nearby(np.abs(np.diff(rr, prepend=rr[0])) > 0.1) > 0.4
    fibrillation = np.where(drawn.flutter, np.where(irregular, 1, UNKNOWN), drawn.fibrillation)
    fibrillation[_share_nearby(drawn.classes == PACED) > 0.7] = 0
    return measured((database, name, "drawn"), drawn.recording, drawn.samples, drawn.classes, fibrillation)


def _share_nearby(chosen: np.ndarray) -> Floats:
    return np.convolve(np.pad(chosen, 4, "reflect"), np.ones(9) / 9, "valid")


@_cached
def hand_held() -> list[Example]:
    """cinc2017 on detected beats. Its labels are of whole recordings, so few beats have a known class."""
    examples = []
    for name, label in pd.read_csv(_data() / "cinc2017" / "labels.csv").itertuples(index=False):
        recording = _open("cinc2017", name)
        title, known = ("cinc2017", name, label), N if label == "N" else UNKNOWN
        examples += measured(title, recording, detect_beats(recording), known, label == "A")
    return examples


@_cached
def resting() -> list[Example]:
    """ludb on detected beats, in several leads and pairs of leads. The classes follow from the diagnoses."""
    chance, examples = Chance(0), []
    for header in sorted((_data() / "ludb").glob("*.hea")):
        diagnoses, source = header.read_text().lower(), _open("ludb", header.stem)
        paced, signal = "ventricular pacing" in diagnoses, source.read(0, source.length)
        known = UNKNOWN if "extrasystole" in diagnoses else PACED if paced else N
        fibrillation = UNKNOWN if "flutter" in diagnoses else "fibrillation" in diagnoses and not paced
        for _ in range(24 if paced else 6):
            leads = chance.sample(range(len(signal)), chance.choice((1, 2, 2)))
            recording = as_recording(signal[leads], source.fs)
            title = "ludb", header.stem, str(leads)
            examples += measured(title, recording, detect_beats(recording), known, fibrillation)
    return examples


@_cached
def malignant() -> list[Example]:
    """vfdb on detected beats. Only its rhythms are marked, so only ventricular tachycardia gives a class."""
    examples = []
    for header in sorted((_data() / "vfdb").glob("*.hea")):
        source, marks = _open("vfdb", header.stem), wfdb.read_annotations(header.with_suffix(".atr"))
        for recording in (source, replace(source, leads=source.leads[:1])):
            samples = detect_beats(recording)
            rhythm = rhythm_at(marks, samples)
            classes = np.where(rhythm == "(VT", V, UNKNOWN)
            fibrillation = np.select(
                [rhythm == "(AFIB", np.isin(rhythm, ("(VT", "(BI", "(NOD", "(B"))], [1, 0], UNKNOWN
            )
            title = "vfdb", header.stem, "paced" if "(PM" in rhythm else "not paced"
            examples += measured(title, recording, samples, classes, fibrillation)
    return examples


@_cached
def holter(database: str) -> list[Example]:
    """mitdb or svdb, each record in several versions."""
    examples = []
    for number, header in enumerate(sorted((_data() / database).glob("*.hea"))):
        source, marks = open_recording(header), wfdb.read_annotations(header.with_suffix(".atr"))
        for version, recording, detected in _versions(source, np.random.default_rng(number)):
            samples = detect_beats(recording) if detected else source.annotations.sample
            rhythm = rhythm_at(marks, samples)
            classes = true_classes(source, samples, rhythm)
            unknown = (rhythm == "(AFL") | (database == "svdb")
            fibrillation = np.where(unknown, UNKNOWN, rhythm == "(AFIB")
            examples += measured((database, header.stem, version), recording, samples, classes, fibrillation)
    return examples


def true_classes(source: Recording, samples: Ints, rhythm: Texts) -> Ints:
    """The class of the annotated beat at each sample. A false detection is undetermined."""
    marked = source.annotations.sample
    nearest = np.searchsorted((marked[1:] + marked[:-1]) / 2, samples)
    matched = np.abs(marked[nearest] - samples) <= _MATCH_S * source.fs
    classes = np.where(matched, CLINICAL.codes(source.annotations.symbol)[nearest], UNDETERMINED)
    classes[(classes == S) & (rhythm == "(AFIB")] = N  # aberrantly conducted
    return np.where(rhythm == "(VFL", UNKNOWN, classes)


def _versions(source: Recording, rng: np.random.Generator) -> Iterator[tuple[str, Recording, bool]]:
    """Each with its name, and whether its beats are to be detected."""
    signal = source.read(0, source.length)
    yield "annotated", source, False
    yield "detected", source, True
    yield "one lead", as_recording(signal[:1], source.fs), True
    # Other electrode positions, and a faster or slower patient.
    for leads in (2, 1):
        mixed = (rng.normal(np.eye(2)[::-1], 0.5) @ signal).astype(np.float32)
        yield "altered", as_recording(mixed[:leads], round(source.fs * rng.lognormal(0, 0.09))), False


def _open(database: str, name: str) -> Recording:
    return open_recording(_data() / database / f"{name}.hea", ReadOptions(annotator="none"))


def _data() -> Path:
    return Path(os.environ["QRSAPP_DATA"])
