"""What every method is given, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import Progress
from qrsapp.core.recruit.spacing import Spacing


@dataclass(frozen=True)
class Recruitment:
    """The rows that a method chose."""

    rows: Ints  # in order of recruitment, pinned rows first
    note: str = ""  # why the method stopped short, if it did
    spacing: Spacing | None = None  # of the equidistant method


@dataclass(frozen=True)
class Request:
    """Checked input. Barred cases are already gone."""

    points: Floats
    count: int | None
    distance: float | None
    labels: Ints  # codes, -1 for none; empty for a method that reads no labels
    pinned: Ints
    seed: int
    progress: Progress
    general: Floats | None = None  # see `Kernel.for_pool`
    estimator: Any = None  # the scikit-learn classifier that the set is for

    @property
    def most(self) -> int:
        """The largest size that the set may reach."""
        return self.count or len(self.points)


class Roster:
    """A growing set that starts with the pinned rows and turns away a row equal to one it has."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.rows: list[int] = request.pinned.tolist()
        self._places = {self._place(row) for row in self.rows}

    @property
    def room(self) -> int:
        """The number of places left."""
        return self._request.most - len(self.rows)

    def admit(self, row: int) -> bool:
        """Add a row if there is room and it is unlike all others. Says whether it was added."""
        place = self._place(row)
        if not self.room or place in self._places:
            return False
        self._places.add(place)
        self.rows.append(int(row))
        return True

    def fill(self, rows: Iterable[int]) -> None:
        """Admit rows in this order until the set is full."""
        for tried, row in enumerate(rows):
            if not self.room:
                break
            if not tried % 1024:
                self._request.progress.check()
            self.admit(row)

    def result(self) -> Recruitment:
        """The set as it stands."""
        return Recruitment(np.array(self.rows, np.intp))

    def _place(self, row: int) -> int:
        """A 64-bit hash of the row's values, the same in every run. Adding 0 turns -0 into 0."""
        return int.from_bytes(blake2b((self._request.points[row] + 0).tobytes(), digest_size=8).digest())
