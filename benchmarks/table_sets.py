"""The defaults on tables that are not ECG, and recruiting for an estimator: scikit-learn's own data sets."""

import numpy as np
from common import SEEDS
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from qrsapp import recruit
from qrsapp.core.learn.classifiers import train_classifier

TABLES = {"breast cancer": (load_breast_cancer, 30), "digits": (load_digits, 100)}


def one_seed(X: np.ndarray, y: np.ndarray, count: int, seed: int) -> dict[str, float]:
    X, test, y, truth = train_test_split(X, y, test_size=0.3, random_state=seed, stratify=y)
    X, test = map(StandardScaler().fit(X).transform, (X, test))

    def score(kind: object, rows: np.ndarray) -> float:
        return 100 * f1_score(
            truth, train_classifier(kind, X[rows], y[rows], pool=X).predict(test), average="macro"
        )

    sets = {m: recruit(X, count, method=m, labels=y, seed=seed) for m in ("random", "coverage", "boundary")}
    scores = {f"kernel, {method}": score("kernel", rows) for method, rows in sets.items()}
    scores["kernel, the whole pool"] = score("kernel", np.arange(len(X)))
    for own in (GaussianNB(), DecisionTreeClassifier()):
        scores[f"{own}, boundary"] = score(own, sets["boundary"])
        scores[f"{own}, recruited for it"] = score(own, recruit(X, count, labels=y, seed=seed, estimator=own))
    return scores


def main() -> None:
    for name, (load, count) in TABLES.items():
        seeds = [one_seed(*load(return_X_y=True), count, seed) for seed in SEEDS]
        print(f"{name}, {count} cases: macro F1 (SD of seeds)")
        for title in seeds[0]:
            scores = [each[title] for each in seeds]
            print(f"  {title}: {np.mean(scores):.1f} ({np.std(scores):.1f})")


if __name__ == "__main__":
    main()
