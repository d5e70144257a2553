"""Random recruitment: the baseline."""

import numpy as np

from qrsapp.core.recruit.request import Recruitment, Request, Roster


def choose(request: Request) -> Recruitment:
    """Fill the set in a random order."""
    roster = Roster(request)
    roster.fill(np.random.default_rng(request.seed).permutation(len(request.points)))
    return roster.result()
