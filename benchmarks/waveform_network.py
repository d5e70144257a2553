"""Whether a recruited set helps a small convolutional network that sees only raw waveforms. Needs JAX.

The network gets 1.3 s of both leads at 120 Hz, from 0.9 s before the beat, so an early beat shows by its
neighbour. It is tested on unseen beats of known patients of mitdb, and on a quarter of the patients.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from common import SEEDS, Database, data_folder, load_database, macro_f1, place
from scipy.signal import resample_poly

from qrsapp.core.learn.splits import FOLDS, draw_folds
from qrsapp.core.records import open_recording

SETS = (("random", 200), ("coverage", 200), ("boundary", 200), ("random", 2_000))
WINDOW = np.arange(-108, 48)  # samples at 120 Hz
WIDTHS, TAPS = (2, 12, 16), 7
STEPS, BATCH, TESTED = 500, 32, 8_000


def waveforms(database: Database) -> np.ndarray:
    """(beat, time, lead) in mV, each less its median."""
    parts = []
    for position, name in enumerate(database.names):
        recording = open_recording(data_folder() / "mitdb" / f"{name}.hea")
        signal = resample_poly(recording.read(0, recording.length, (0, 1)).T, 1, 3)
        at = database.sample[database.cases.record == position, None] // 3 + WINDOW
        beats = signal.astype(np.float32)[at.clip(0, len(signal) - 1)]
        parts.append(beats - np.median(beats[:, ::4], axis=1, keepdims=True))
    return np.concatenate(parts)


def logits(weights: list, x: jax.Array) -> jax.Array:
    """Two convolutions with a stride of 3, then a linear layer."""
    for taps, bias in weights[:-1]:
        windows = np.arange(0, x.shape[1] - TAPS + 1, 3)[:, None] + np.arange(TAPS)
        x = jax.nn.relu(x[:, windows].reshape(len(x), len(windows), -1) @ taps + bias)
    return x.reshape(len(x), -1) @ weights[-1][0] + weights[-1][1]


@jax.jit
def train(weights: list, x: jax.Array, y: jax.Array) -> list:
    """`x` and `y` hold a batch for each step."""
    optimiser = optax.adamw(optax.cosine_decay_schedule(0.01, STEPS), weight_decay=0.05)

    def loss(weights: list, x: jax.Array, y: jax.Array) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(logits(weights, x), y).mean()

    def step(carry: tuple, batch: tuple) -> tuple:
        change, state = optimiser.update(jax.grad(loss)(carry[0], *batch), carry[1], carry[0])
        return (optax.apply_updates(carry[0], change), state), None

    return jax.lax.scan(step, (weights, optimiser.init(weights)), (x, y))[0][0]


def one_seed(database: Database, waves: np.ndarray, seed: int) -> list[list[float]]:
    rng, rows, label = np.random.default_rng(seed), database.rows(), database.cases.label.astype(np.int32)
    new = draw_folds(database.cases.record[rows], label[rows], FOLDS, 0) == seed % FOLDS
    known, pool = np.split(rng.permutation(rows[~new]), [TESTED])
    pool, tests = np.sort(pool), (known, rng.choice(rows[new], TESTED, replace=False))
    trial, scores = place(database.cases, pool, known), []
    shapes = [(TAPS * WIDTHS[0], WIDTHS[1]), (TAPS * WIDTHS[1], WIDTHS[2]), (15 * WIDTHS[2], 4)]
    start = [(jnp.array(rng.normal(0, a**-0.5, (a, b)), jnp.float32), jnp.zeros(b)) for a, b in shapes]
    for method, size in SETS:
        batches = rng.choice(pool[trial.recruit(method, size, seed)], (STEPS, BATCH))
        weights = train(start, waves[batches], label[batches])
        calls = (np.array(jax.jit(logits)(weights, waves[test])).argmax(axis=1) for test in tests)
        scores.append([macro_f1(label[test], called) for test, called in zip(tests, calls, strict=True)])
    return scores


def main() -> None:
    database = load_database("mitdb")
    waves = waveforms(database)
    scores = np.array([one_seed(database, waves, seed) for seed in SEEDS])
    print("Macro F1 (SD of seeds) on known patients, and on new ones")
    for (method, size), seeds in zip(SETS, scores.swapaxes(0, 1), strict=True):
        print(f"  {method} {size:,}: " + ", ".join(f"{x.mean():.1f} ({x.std():.1f})" for x in seeds.T))


if __name__ == "__main__":
    main()
