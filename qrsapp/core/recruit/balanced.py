"""Balanced recruitment: random cases, the same number from each class for as long as it has any."""

import heapq

import numpy as np

from qrsapp.core.recruit.request import Recruitment, Request, Roster


def choose(request: Request) -> Recruitment:
    """Fill the set evenly by class."""
    roster = Roster(request)
    fill_evenly(roster, request)
    return roster.result()


def fill_evenly(roster: Roster, request: Request) -> None:
    """Give each place that is left to a random case of the class with the fewest recruits."""
    labels = request.labels
    shuffled = np.random.default_rng(request.seed).permutation(np.flatnonzero(labels >= 0))
    sizes = np.bincount(labels[shuffled])
    waiting = np.split(shuffled[np.argsort(labels[shuffled], kind="stable")], np.cumsum(sizes)[:-1])
    recruited = np.bincount(labels[roster.rows] + 1, minlength=len(sizes) + 1)[1:]
    turns = sorted((int(count), code, iter(waiting[code])) for code, count in enumerate(recruited))
    while turns and roster.room:
        request.progress.check()
        count, code, rows = heapq.heappop(turns)
        if any(map(roster.admit, rows)):
            heapq.heappush(turns, (count + 1, code, rows))
