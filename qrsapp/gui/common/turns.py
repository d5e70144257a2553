"""Work on the window's thread, in turns so short that input and painting come between them."""

import time
from collections import deque
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QObject, QTimer
from shiboken6 import isValid

from qrsapp.core.progress import RIGHT_OF_WAY

_TURN_S = 0.02  # after which no further step begins
_PAINTED_S = 0.08  # by when a turn and its painting should be over
_PATIENCE_S = 0.15  # a held key may bring new steps without end
_Steps = deque[tuple[QObject, Callable[[], object]]]


class Turns:
    """Each step has an owner, and is left out if that has gone."""

    def __init__(self) -> None:
        self._first: _Steps = deque()
        self._later: _Steps = deque()
        self._due = 0.0
        self._timer = QTimer(singleShot=True, interval=0)
        self._timer.timeout.connect(self._take)

    @property
    def behind(self) -> bool:
        """Whether a step asked for with `soon` is yet to be taken."""
        return bool(self._first)

    def soon(self, owner: QObject, step: Callable[[], object]) -> None:
        """Take a step after those that wait already."""
        self._first.append((owner, step))
        self._timer.start()

    def when_painted(self, owner: QObject, step: Callable[[], object]) -> None:
        """Take a step once the others have been taken, and what they changed has been painted."""
        if not self._later:
            self._due = time.monotonic() + _PATIENCE_S
        self._later.append((owner, step))
        self._timer.start()

    def _take(self) -> None:
        overdue = self._later and time.monotonic() > self._due
        steps, end = self._later if overdue else self._first or self._later, time.monotonic() + _TURN_S
        if steps and steps is self._first:  # painting is many times slower while it shares the interpreter
            RIGHT_OF_WAY.take(_PAINTED_S)
        else:
            RIGHT_OF_WAY.release()
        while steps and time.monotonic() < end:
            owner, step = steps.popleft()
            self._timer.start()  # the step may fail, or wait in a dialog
            if isValid(owner):
                step()


@cache
def turns() -> Turns:
    """The program's one queue."""
    return Turns()
