"""How far the review of each record has come."""

from enum import Enum

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.project.labels import Labels


class Standing(Enum):
    """By the labels of a record's beats."""

    EMPTY = "No beats"
    WAITING = "To review"
    STARTED = "In review"
    FINISHED = "Reviewed"
    FROM_FILE = "Annotated"


def standings(labels: Labels) -> list[Standing]:
    """The standing of each record, by position."""
    width, records = len(Origin), len(labels.measured.record_ids)
    cells = labels.measured.record.astype(np.int64) * width + labels.own_origin
    counts = np.bincount(cells, minlength=records * width).reshape(records, width)
    reviewed, waiting = (
        (counts[:, [Origin.ACCEPTED, Origin.CONFIRMED]] > 0).any(axis=1),
        counts[:, Origin.NONE] > 0,
    )
    order = (Standing.FROM_FILE, Standing.FINISHED, Standing.WAITING, Standing.STARTED, Standing.EMPTY)
    return [order[code] for code in np.where(counts.any(axis=1), 2 * waiting + reviewed, -1).tolist()]
