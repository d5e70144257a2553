"""The linear classifier: multinomial logistic regression with a ridge penalty."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.kernel import chunks, total_variance
from qrsapp.core.progress import Progress

_PENALTY = 0.1  # on the squared weights, where the pool's total variance is 1
_STEPS = 300


def softmax(scores: Floats) -> Floats:
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def fit(X: Floats, targets: Floats, pool: Floats, seed: int, progress: Progress) -> Arrays:
    from scipy.optimize import minimize

    centre, scale = pool.mean(axis=0, dtype=np.float64), total_variance(pool) ** -0.5
    inputs = np.ones((len(X), X.shape[1] + 1), np.float32)
    for part in chunks(*X.shape):
        inputs[part, :-1] = (X[part] - centre) * scale
    steps = iter(range(_STEPS))

    def cost(flat: Floats) -> tuple[float, Floats]:
        progress.report(next(steps, _STEPS) / _STEPS)
        weights = flat.reshape(inputs.shape[1], -1)
        gradient = _PENALTY * weights
        gradient[-1] = 0  # the bias is free
        loss = (gradient * weights).sum() / 2
        for part in chunks(len(inputs), inputs.shape[1], progress.quiet()):
            probabilities = softmax(inputs[part] @ weights)
            loss -= (targets[part] * np.log(probabilities)).sum()
            gradient += inputs[part].T @ (probabilities - targets[part])
        return loss / len(X), gradient.ravel() / len(X)

    start = np.zeros(inputs.shape[1] * targets.shape[1])
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    weights = best.reshape(inputs.shape[1], -1)
    return {"weights": scale * weights[:-1], "bias": weights[-1] - scale * centre @ weights[:-1]}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    scores = np.empty((len(X), len(arrays["bias"])))
    for part in chunks(len(X), X.shape[1], progress):
        scores[part] = X[part] @ arrays["weights"] + arrays["bias"]
    return scores


def sklearn_steps(arrays: Arrays, names: Sequence[str]) -> list[Any]:
    return [logistic_step(arrays["weights"], arrays["bias"], names)]


def logistic_step(weights: Floats, bias: Floats, names: Sequence[str]) -> Any:
    """A fitted LogisticRegression with these weights (input, class)."""
    from sklearn.linear_model import LogisticRegression

    step = LogisticRegression()
    weights, bias, step.classes_ = sklearn_outputs(weights, bias, names)
    step.coef_, step.intercept_, step.n_features_in_ = weights.T, bias, len(weights)
    return step


def sklearn_outputs(weights: Floats, bias: Floats, names: Sequence[str]) -> tuple[Floats, Floats, Any]:
    """An output layer as scikit-learn has it: classes in order of name, and one output for two classes."""
    order = np.argsort(names)
    weights, bias = weights[:, order].astype(np.float64), bias[order].astype(np.float64)
    if len(names) == 2:
        weights, bias = np.diff(weights), np.diff(bias)
    return weights, bias, np.array(names)[order]
