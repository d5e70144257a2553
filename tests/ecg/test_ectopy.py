import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import correlate1d
from scipy.special import softmax
from sklearn.metrics import f1_score

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.ecg.features.ectopy import ectopy_score
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.network import REACHES
from qrsapp.core.records import open_recording
from qrsapp.core.weights import read_weights


def plain_network(weights, evidence):
    """The chance of N, by SciPy's convolution of one channel at a time."""
    state = evidence @ weights["input"] + weights["input_bias"]
    for reach, mix, bias in zip(REACHES, weights["mix"], weights["mix_bias"], strict=True):
        taps = np.zeros((2 * reach + 1, *mix.shape[1:]))
        taps[::reach] = mix
        active, state = np.maximum(state, 0), state + bias
        for source, target in np.ndindex(mix.shape[1:]):
            state[:, target] += correlate1d(active[:, source], taps[:, source, target], mode="constant")
    return softmax(np.maximum(state, 0) @ weights["output"] + weights["output_bias"], axis=1)[:, 0]


@pytest.mark.parametrize("beats", [1, 5, 200])
def test_the_score_is_the_mean_of_the_networks_convolutions(beats):
    weights = read_weights("ectopy")
    networks, inputs, _ = weights["input"].shape
    evidence = np.random.default_rng(0).normal(0, 0.3, (beats, inputs)).astype(np.float32)
    normal = [plain_network({key: weights[key][n] for key in weights}, evidence) for n in range(networks)]
    assert ectopy_score(dict(enumerate(evidence.T))) == pytest.approx(1 - np.mean(normal, axis=0), abs=1e-4)


def test_the_shipped_weights_fit_the_evidence_of_unseen_simulated_patients(monkeypatch):
    """It fails if the evidence or the simulator changes much and the networks are not fitted again."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    simulate = importlib.import_module("patients.signal").simulate
    truth, called = [], []
    for seed in range(100_000, 100_040):
        recording, samples, classes = simulate(seed, 400)
        truth.extend(classes > 0)
        called.extend(measure_beats(recording, samples).columns["ectopy_score"] > 0.5)
    assert f1_score(truth, called) > 0.85


@pytest.mark.parametrize("name", ["mitdb/118", "mitdb/209", "mitdb/220", "mitdb/119"])
def test_it_finds_the_ectopic_beats_of_real_recordings(data, name):
    source = open_recording(data / name)
    score = measure_beats(source, source.annotations.sample).columns["ectopy_score"]
    assert f1_score(np.isin(PAPER.codes(source.annotations.symbol), (1, 2)), score > 0.5) > 0.9
