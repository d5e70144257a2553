"""How many random beats a recruited set is worth on known patients of mitdb and svdb, with every default.

Sets are scored by the kernel classifier and by five of scikit-learn's at their defaults. --picture also
draws the learning curves, which needs matplotlib.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import SEEDS, Database, Trial, load_database, macro_f1, random_trial, recalls, side_by_side
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from qrsapp.core.learn.classifiers import train_classifier

DATABASES = {"mitdb": "MIT-BIH Arrhythmia", "svdb": "MIT-BIH Supraventricular"}
CURVES = {
    "random": (50, 100, 200, 500, 1_000, 2_000, 10_000),
    "max-volume": (50, 200, 1_000),
    "equidistant": (50, 200, 1_000),
    "coverage": (50, 100, 200, 500, 1_000),
    "boundary": (50, 100, 200, 500),
}
OUTSIDE = (LogisticRegression(), SVC(), RandomForestClassifier(), MLPClassifier(), KNeighborsClassifier(3))
OUTSIDE_SETS = (("random", 200), ("random", 2_000), ("coverage", 200), ("boundary", 200))
STYLES = {
    "boundary": ("Boundary (reads the labels)", "#D55E00", "o-"),
    "coverage": ("Coverage (reads no labels)", "#0072B2", "s-"),
    "random": ("Random", "#333333", "D-"),
    "equidistant": ("Equidistant (the paper's; no labels)", "#009E73", "^:"),
    "max-volume": ("Maximum volume (the paper's; no labels)", "#CC79A7", "v:"),
}
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "learning-curves.png"

# By method and size, a row a seed: macro F1, the four recalls, and each outside classifier's macro F1 if any.
Results = dict[str, dict[int, np.ndarray]]


def outside_scores(trial: Trial, rows: np.ndarray, seed: int) -> list[float]:
    models = (
        train_classifier(own, trial.X[rows], trial.y[rows], pool=trial.X[::8], seed=seed) for own in OUTSIDE
    )
    return [macro_f1(trial.test_y, model.predict(trial.test_X)) for model in models]


def one_seed(database: Database, seed: int) -> dict[tuple[str, int], list[float]]:
    trial, scores = random_trial(database, seed), {}
    for method, sizes in CURVES.items():
        for size in sizes:
            rows = trial.recruit(method, size, seed)
            predicted = trial.predictions(rows)
            scores[method, size] = [macro_f1(trial.test_y, predicted), *recalls(trial.test_y, predicted)]
            if (method, size) in OUTSIDE_SETS:
                scores[method, size] += outside_scores(trial, rows, seed)
    return scores


def measure(name: str) -> Results:
    seeds = side_by_side(partial(one_seed, load_database(name)), SEEDS)
    return {
        method: {size: np.array([scores[method, size] for scores in seeds]) for size in sizes}
        for method, sizes in CURVES.items()
    }


def report(name: str, results: Results) -> None:
    print(f"{name}: macro F1 (SD of {len(SEEDS)} seeds)")
    for method, by_size in results.items():
        cells = (
            f"{size:,}: {runs[:, 0].mean():.2f} ({runs[:, 0].std():.1f})" for size, runs in by_size.items()
        )
        print(f"  {method:<12}" + "   ".join(cells))
    curve = np.maximum.accumulate([runs[:, 0].mean() for runs in results["random"].values()])
    worth = np.exp(np.interp(results["coverage"][200][:, 0].mean(), curve, np.log(CURVES["random"])))
    print(f"  coverage 200 matches about {round(worth, -2):,.0f} random beats (interpolated)")
    print(
        f"  recall of N, S, V, Q from boundary 500: {results['boundary'][500][:, 1:].mean(axis=0).round(1)}"
    )
    print(f"  mean (SD), then each of {', '.join(type(each).__name__ for each in OUTSIDE)}")
    for method, size in OUTSIDE_SETS:
        runs = results[method][size][:, -len(OUTSIDE) :]
        spread = runs.mean(axis=1).std()
        print(
            f"    {method} {size:,}: {runs.mean():.2f} ({spread:.1f}) {runs.mean(axis=0).round(1)}",
            flush=True,
        )


def draw(everything: dict[str, Results]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 4.6), layout="constrained")
    for axes, (name, results) in zip(figure.subplots(1, 2, sharey=True), everything.items(), strict=True):
        for method, (label, colour, style) in STYLES.items():
            sizes, f1 = list(results[method]), np.array([runs[:, 0] for runs in results[method].values()])
            axes.plot(sizes, f1.mean(axis=1), style, color=colour, label=label, markersize=4.5)
            axes.fill_between(sizes, f1.min(axis=1), f1.max(axis=1), color=colour, alpha=0.08, linewidth=0)
        level = results["random"][10_000][:, 0].mean()
        axes.axhline(level, color="#333333", linewidth=0.8, linestyle="--", label="10,000 random beats")
        axes.set(xscale="log", ylim=(70, 100), axisbelow=True, xlabel="Beats in the learning set")
        axes.set_title(DATABASES[name] + (" (N, S, V, Q)" if name == "mitdb" else " (N, S, V)"), loc="left")
        axes.set_xticks(CURVES["random"], [f"{size:,}" for size in CURVES["random"]])
        axes.minorticks_off()
        axes.grid(color="#EEEEEE")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel(
        f"Macro F1 (%), unseen beats of known patients\nmean and range of {len(SEEDS)} seeds"
    )
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PICTURE, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", action="store_true", help=f"write docs/images/{PICTURE.name}")
    picture = parser.parse_args().picture
    warnings.simplefilter("ignore", ConvergenceWarning)  # the perceptron stops at its default of 200 passes
    everything = {}
    for name in DATABASES:
        everything[name] = measure(name)
        report(name, everything[name])
    if picture:
        draw(everything)


if __name__ == "__main__":
    main()
