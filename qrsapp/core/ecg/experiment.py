"""The paper's experiment (section 4): its plan, and its two tables beside ours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.learn.study import Plan, Run
from qrsapp.core.recruit import METHODS

EXPERIMENT = "The paper’s experiment"
PAPER_METHODS = ("random", "max-volume", "equidistant")
TABLE_TITLES = {"paper": "Table 1: parameter space", "disease": "Table 2: disease space"}
LOST_DIGITS = "A “?” is a digit lost from the scan of the paper; “1 ?” may be read in either order."
_PUBLISHED = {
    "paper": {"N": "93,97,98", "S": "63,93,9?", "V": "87,98,98", "Q": "1 ?,78,71"},
    "disease": {"N": "78,8?,88", "S": "6 ?,9?,91", "V": "81,8?,91", "Q": "3 ?,77,74"},
}


@dataclass(frozen=True)
class Cell:
    """Percent correct for one class and method. Ours is None where the class has no test beats yet."""

    published: str
    mean: float | None
    sd: float | None

    @property
    def ours(self) -> str:
        """Our figure as it is shown."""
        return "absent" if self.mean is None else f"{self.mean:.0f} ± {self.sd:.0f}"


def experiment_plan(size: int, seeds: int) -> Plan:
    """The paper's three methods in its two spaces, with its network and its random test set."""
    spaces = tuple(TABLE_TITLES)
    return Plan(PAPER_METHODS, (size,), seeds, spaces, "network", "random", False, is_experiment=True)


def paper_tables(runs: Sequence[Run]) -> dict[str, dict[str, dict[str, Cell]]]:
    """Cells by space, class and method."""

    def cell(space: str, name: str, method: str, published: str) -> Cell:
        scores = [run.scores["known"] for run in runs if (run.space, run.method) == (space, method)]
        recalls = np.array([each.sensitivity[each.classes.index(name)] for each in scores])
        if not np.isfinite(recalls).any():
            return Cell(published, None, None)
        return Cell(published, float(recalls.mean()), float(recalls.std(ddof=min(1, len(recalls) - 1))))

    return {
        space: {
            name: {
                m: cell(space, name, m, text) for m, text in zip(PAPER_METHODS, row.split(","), strict=True)
            }
            for name, row in table.items()
        }
        for space, table in _PUBLISHED.items()
    }


def experiment_rows(runs: Sequence[Run]) -> dict[str, list[list[str]]]:
    """Each table as text, under a row of headings."""
    heads = [f"{METHODS[method].title}\n{side}" for method in PAPER_METHODS for side in ("published", "ours")]
    return {
        space: [
            [f"{TABLE_TITLES[space]}\n% correct, mean ± SD", *heads],
            *(
                [
                    PAPER.classes[PAPER.names.index(name)].title,
                    *(t for cell in row.values() for t in (cell.published, cell.ours)),
                ]
                for name, row in table.items()
            ),
        ]
        for space, table in paper_tables(runs).items()
    }
