"""One recording's labels and rhythm, by the steps that an import takes, but keeping no measurements."""

from functools import partial
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL, check_beat_scheme
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Texts
from qrsapp.core.ecg.analysis import cases_of, find_beats, first_guess, measure_each
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.ecg.measurement import Measurement, current_stamp
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.fibrillation import atrial_episodes
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes_stamp
from qrsapp.core.learn.model_file import read_model
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.progress import Progress
from qrsapp.core.records import Recording


def analysis_stamp() -> str:
    """It changes with the code and the weights that find and measure the beats."""
    return " ".join([signal_episodes_stamp(), *current_stamp()])


def read_predictor(path: Path) -> Predictor:
    """The predictor in a model file, which must be for beats as this version measures them."""
    model = read_model(path)
    model.check_serves(current_stamp().of_parameters, [each.key for each in (*PARAMETERS, BETA_BLOCKER)])
    check_beat_scheme(model.predictor.scheme)
    return model.predictor


def read_rhythm(
    recording: Recording, predictor: Predictor | None, progress: Progress
) -> tuple[Rhythm, Floats]:
    """The rhythm, and each label's confidence. Of a file's annotations, only the beats' times count."""
    given = recording.annotations
    times = None if given is None else given.sample[given.symbol != ARTEFACT]
    sample, detected = find_beats(recording, times, progress.part(0, 0.5))
    label = partial(_labels, predictor=predictor, beta_blocker=recording.beta_blocker)
    parts = measure_each(label, recording, sample, progress.part(0.5, 1))
    symbol, confidence, fibrillation = map(np.concatenate, zip(*parts, strict=True))
    atrial = atrial_episodes(sample, fibrillation, recording.fs, recording.length, detected)
    unmarked = (each for each in recording.episodes if each.kind == "unannotated" and given is not None)
    origin = np.full(len(sample), Origin.SUGGESTED, np.uint8)
    beats = Beats(sample, symbol, origin, recording.fs, recording.length)
    return Rhythm(beats, (*detected, *atrial, *unmarked), recording.start_s), confidence


def no_beats() -> Rhythm:
    """The rhythm of an empty second."""
    return Rhythm(Beats(np.zeros(0, np.int64), np.zeros(0, "U1"), np.zeros(0, np.uint8), 1.0, 1))


def _labels(
    measured: Measurement, predictor: Predictor | None, beta_blocker: bool | None
) -> tuple[Texts, Floats, Floats]:
    """Each beat's symbol, its confidence, and its chance of lying in fibrillation."""
    symbol, confidence = first_guess(measured.arrays["guess"], measured.arrays["flaw"])
    if predictor and len(symbol):
        scheme, cases = predictor.scheme, cases_of(measured, beta_blocker)
        chances = predictor.probabilities(cases, np.arange(len(symbol)))
        codes, confidence = chances.argmax(axis=1), chances.max(axis=1)
        # Where the model's class holds the first guess, that is the finer name: a paced beat is not just Q.
        kept = (scheme.codes(symbol) == codes) | ~cases.measurable
        symbol = np.where(kept, symbol, CLINICAL.symbols_of(CLINICAL.codes(scheme.symbols_of(codes))))
    return symbol, confidence, measured.arrays["fibrillation"]
