"""How many random beats a recruited set is worth, on mitdb and svdb: the kernel classifier, known patients.

With --picture, every method is run at every size and the learning curves are drawn (needs matplotlib).
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from common import SEEDS, Database, load_database, macro_f1, random_trial, recalls, side_by_side

DATABASES = {"mitdb": "MIT-BIH Arrhythmia", "svdb": "MIT-BIH Supraventricular"}
RUNS = {
    "random": (200, 500, 1_000, 2_000, 5_000, 10_000),
    "coverage": (200, 500),
    "boundary": (100, 150, 200, 500),
}
CURVES = {
    "random": (50, 100, *RUNS["random"]),
    "max-volume": (50, 100, 200, 500, 1_000, 2_000),
    "equidistant": (50, 100, 200, 500, 1_000, 2_000),
    "coverage": (50, 100, 200, 500, 1_000, 2_000),
    "boundary": (50, *RUNS["boundary"], 1_000),
}
STYLES = {
    "boundary": ("Boundary (reads the labels)", "#D55E00", "o-"),
    "coverage": ("Coverage (reads no labels)", "#0072B2", "s-"),
    "random": ("Random", "#333333", "D-"),
    "equidistant": ("Equidistant (the paper's; no labels)", "#009E73", "^:"),
    "max-volume": ("Maximum volume (the paper's; no labels)", "#CC79A7", "v:"),
}
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "learning-curves.png"

Results = dict[str, dict[int, np.ndarray]]  # by method and size: (seed, macro F1 and the four recalls)


def one_seed(
    database: Database, runs: dict[str, tuple[int, ...]], seed: int
) -> dict[tuple[str, int], list[float]]:
    trial = random_trial(database, seed)
    scores = {}
    for method, sizes in runs.items():
        for size in sizes:
            predicted = trial.predictions(trial.recruit(method, size, seed))
            scores[method, size] = [macro_f1(trial.test_y, predicted), *recalls(trial.test_y, predicted)]
    return scores


def measure(name: str, runs: dict[str, tuple[int, ...]]) -> Results:
    seeds = side_by_side(partial(one_seed, load_database(name), runs), SEEDS)
    return {
        method: {size: np.array([scores[method, size] for scores in seeds]) for size in sizes}
        for method, sizes in runs.items()
    }


def report(name: str, results: Results) -> None:
    f1 = {
        method: {size: runs[:, 0].mean() for size, runs in by_size.items()}
        for method, by_size in results.items()
    }
    print(f"{name}: macro F1 ± SD over {len(SEEDS)} seeds")
    for method, by_size in results.items():
        cells = (
            f"{size:,}: {runs[:, 0].mean():.2f} ±{runs[:, 0].std():.1f}" for size, runs in by_size.items()
        )
        print(f"  {method:<12}" + "   ".join(cells))
    enough = [size for size, score in f1["boundary"].items() if score >= f1["random"][10_000]]
    print(f"  Q1  boundary beats that match random 10,000: {min(enough, default='none of these sizes')}")
    curve = np.maximum.accumulate(list(f1["random"].values()))
    worth = np.exp(np.interp(f1["coverage"][200], curve, np.log(list(f1["random"]))))
    print(f"  Q2  coverage 200 matches about {round(worth, -2):,.0f} random beats (interpolated)")
    recall = results["boundary"][500][:, 1:].mean(axis=0)
    print("  Q3  recall N/S/V/Q from boundary 500: " + "/".join(f"{value:.1f}" for value in recall))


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
    everything = {}
    for name in DATABASES:
        everything[name] = measure(name, CURVES if picture else RUNS)
        report(name, everything[name])
    if picture:
        draw(everything)


if __name__ == "__main__":
    main()
