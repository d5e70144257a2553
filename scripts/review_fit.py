"""Fit the spaces and kernels in which answers spread, by gradient descent through the kernel model.

An *episode* is one record at one moment of a simulated review: the answers given so far, and a weighted
sample of its other beats. The loss is the cross-entropy of those beats' classes given the answers.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from qrsapp.core.learn.propagation import BROAD_GAMMA, LEAST_VARIANCE

STEPS, BATCH = 400, 24
PULL = 0.0003  # toward the first hyperparameters
EVENNESS = 0.0001  # pulls the logarithm of each scale toward its first value
POWER = 0.75  # of an episode's loss: under 1, so that no one patient shapes the fit


def first_parameters(inputs):
    """The logarithms of the hyperparameters before any fitting, for this many distinct inputs."""
    values = {"scales": np.full(inputs, 0.06), "amplitudes": [0.1, 0.3, 0.5, 0.1], "noise": np.full(7, 0.15)}
    values |= {"trust": 1.0, "floor": 0.003, "gap": 8.0, "caution": 0.1, "adaptation": 0.5}
    return {key: jnp.log(jnp.asarray(value, jnp.float32)) for key, value in values.items()}


def natural(parameters):
    values = {key: jnp.exp(value) for key, value in parameters.items()}
    return values | {"amplitudes": values["amplitudes"] / values["amplitudes"].sum()}


def _log_chances(values, name_of, kinds, episode):
    """What `Propagation` computes, without its shared part."""
    scales = values["scales"][name_of]
    gamma = BROAD_GAMMA / (episode["variances"] @ scales**2 + LEAST_VARIANCE) ** values["adaptation"]
    answered, others = episode["answered"] * scales, episode["others"] * scales

    def kernel(a, b):
        squares = gamma * jnp.maximum((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T, 0)
        term = jnp.exp(-jnp.minimum(squares, 4))
        return values["amplitudes"][0] + sum(values["amplitudes"][n + 1] * term ** (4**n) for n in range(3))

    def prior(guess):
        return values["trust"] * jnp.log(guess + values["floor"])

    branches = episode["answers"]
    noise = jnp.where(branches >= 0, values["noise"][kinds[branches]], 1e6)  # -1 pads
    residuals = values["gap"] * (jax.nn.one_hot(branches, len(kinds)) - 1) - prior(episode["answered_guess"])
    cross = kernel(others, answered)
    solved = cross @ jnp.linalg.inv(kernel(answered, answered) + jnp.diag(noise))
    variance = 1 - (solved * cross).sum(1, keepdims=True)
    mean = prior(episode["others_guess"]) + solved @ residuals
    return jax.nn.log_softmax(mean * jnp.exp(-values["caution"] * variance))


def episode_losses(parameters, name_of, kinds, episodes):
    """The cross-entropy and the share of errors in each episode."""

    def one(episode):
        logs = _log_chances(natural(parameters), name_of, kinds, episode)
        true = jnp.take_along_axis(logs, episode["truth"][:, None], 1)[:, 0]
        return -episode["weights"] @ true, episode["weights"] @ (true < logs.max(1))

    return jax.vmap(one)(episodes)


OPTIMISER = optax.adam(optax.cosine_decay_schedule(0.06, STEPS))


@jax.jit
def _step(parameters, state, start, name_of, kinds, batch):
    def loss(parameters):
        entropy = episode_losses(parameters, name_of, kinds, batch)[0]
        moved = {key: jnp.square(parameters[key] - start[key]).sum() for key in start}
        return (
            ((entropy + 0.003) ** POWER).mean() + EVENNESS * moved.pop("scales") + PULL * sum(moved.values())
        )

    updates, state = OPTIMISER.update(jax.grad(loss)(parameters), state)
    return optax.apply_updates(parameters, updates), state


def fit(start, name_of, kinds, episodes):
    """The parameters after some steps of Adam on random batches of episodes."""
    rng, parameters, state = np.random.default_rng(0), start, OPTIMISER.init(start)
    for _ in range(STEPS):
        chosen = rng.integers(len(episodes["truth"]), size=BATCH)
        batch = {key: each[chosen] for key, each in episodes.items()}
        parameters, state = _step(parameters, state, start, name_of, kinds, batch)
    return parameters
