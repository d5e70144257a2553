"""The loss of the detector's network, and its fit."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from detection.batches import Batch, Batches
from detection.references import UNKNOWN
from qrsapp.core.arrays import Arrays
from qrsapp.core.ecg.detect.network import BEAT, LAYERS, NOISE, TRUST, VF, Array, decode, encode, pooled

_BATCH = 24
_LOUD, _QUIET = 0.12, 0.06  # added noise, in heights of a beat
_UNREADABLE, _READABLE = 0.5, 0.66  # of the Dice overlap between the network's beats and the true ones


def fit(batches: Batches, steps: int, seed: int = 0) -> Arrays:
    rate = optax.warmup_cosine_decay_schedule(0.0, 0.012, steps // 50, steps, 1e-4)
    optimiser = optax.contrib.muon(rate, weight_decay=0.03, adam_learning_rate=lambda step: 0.3 * rate(step))

    @jax.jit
    def step(weights: Arrays, state: optax.OptState, batch: Batch) -> tuple[Arrays, optax.OptState, Array]:
        gradient, losses = jax.grad(_loss, has_aux=True)(weights, batch)
        gradient, _ = optax.clip_by_global_norm(1.0).update(gradient, optax.EmptyState())
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, losses

    weights = _initial_weights(np.random.default_rng(seed))
    state = optimiser.init(weights)
    for _ in range(steps):
        rows, batch = batches.draw(_BATCH)
        weights, state, losses = step(weights, state, batch)
        batches.note_losses(rows, batch, np.asarray(losses))
    return jax.device_get(weights)


def _initial_weights(rng: np.random.Generator) -> Arrays:
    weights = {}
    for name, layer in LAYERS.items():
        inputs = layer.taps * layer.inputs
        gain = 2 if name.startswith("down") else 0.5
        weights[name] = rng.normal(0, np.sqrt(gain / inputs), (inputs, layer.outputs * layer.spread))
        if layer.spread == 1:
            weights[f"{name}_bias"] = np.zeros(layer.outputs)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _loss(weights: Arrays, batch: Batch) -> tuple[Array, Array]:
    """The loss of each lead alone and of both together; and each crop's loss on beats and VF."""
    layers = encode(weights, batch.wave.reshape(-1, batch.wave.shape[2]))
    frames, cells = (
        each.reshape(-1, 2, *each.shape[1:]) for each in (layers["frames"], decode(weights, layers))
    )
    connected = batch.connected.reshape(*frames.shape[:3], -1).mean(axis=3)
    # A marked beat that a lead does not show would teach the network to make beats up.
    lead_beat = jnp.where(batch.visible | (batch.beat[:, None] != 1), batch.beat[:, None], UNKNOWN)
    lead_beat = jnp.where(batch.connected, lead_beat, 0)
    lead_vf = jnp.where(connected == 1, batch.vf[:, None], jnp.where(connected == 0, 0, UNKNOWN))
    beat = jnp.where((lead_beat == 1).any(axis=1), 1, lead_beat.min(axis=1))
    vf = jnp.where((connected == 1).any(axis=1), batch.vf, lead_vf.min(axis=1))

    beats = _entropy(cells[..., BEAT], lead_beat).mean(axis=1)
    beats += _entropy(pooled(cells[..., BEAT], cells[..., TRUST]), beat)
    vfs = _entropy(frames[..., VF], lead_vf).mean(axis=1)
    vfs += _entropy(pooled(frames[..., VF], frames[..., TRUST]), vf)
    noise = _noise_truth(batch, jax.lax.stop_gradient(cells[..., BEAT]), lead_beat, connected)
    noises = _entropy(frames[..., NOISE], noise).mean(axis=1) * jnp.where(batch.by_record, 0.6, 1)
    return (beats + 0.45 * vfs + 0.25 * noises).mean(), beats + 0.1 * vfs


def _noise_truth(batch: Batch, odds: Array, beat: Array, connected: Array) -> Array:
    """(crop, lead, frame). Added noise counts as noise where the network itself cannot find the beats."""

    def nearby(values: Array) -> Array:
        sums = jnp.pad(values.reshape(*connected.shape, -1).sum(axis=3), ((0, 0), (0, 0), (2, 2)))
        return sum(sums[..., shift : shift + connected.shape[2]] for shift in range(5))

    found = jax.nn.sigmoid(odds) * (beat != UNKNOWN)
    overlap = 2 * nearby(found * (beat == 1)) / (nearby(found**2 + (beat == 1)) + 0.1)
    annotated = (beat != UNKNOWN).reshape(*connected.shape, -1).any(axis=3)
    unreadable = (batch.added > _LOUD) & ((connected == 0) | (annotated & (overlap < _UNREADABLE)))
    unspoiled = (batch.added < _QUIET) | ((batch.vf[:, None] == 1) & (connected == 1))
    original = jnp.where(connected == 0, 0, batch.noise[:, None])
    return jnp.select([unreadable, unspoiled, annotated & (overlap > _READABLE)], [1, original, 0], UNKNOWN)


def _entropy(odds: Array, truth: Array) -> Array:
    """The mean cross-entropy over the last axis, to which an unknown truth adds nothing."""
    return (optax.sigmoid_binary_cross_entropy(odds, truth == 1) * (truth != UNKNOWN)).mean(axis=-1)
