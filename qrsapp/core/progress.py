"""The one progress-and-cancel object that long functions take."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from threading import Event, current_thread, main_thread
from typing import TypeVar

T = TypeVar("T")
_TURN_EVERY_S, _TURN_S = 0.005, 0.0002


class CancelledError(Exception):
    """The user cancelled the work."""


class RightOfWay:
    """Lets the main thread have the interpreter to itself for a moment: other threads wait at a check."""

    def __init__(self) -> None:
        self._until, self._released = 0.0, Event()

    def take(self, seconds: float) -> None:
        """Until `release`, or for so long at most."""
        self._released.clear()
        self._until = time.monotonic() + seconds

    def release(self) -> None:
        """Let the other threads go on."""
        self._until = 0.0
        self._released.set()

    def give(self) -> None:
        """Wait while the main thread has it."""
        if (left := self._until - time.monotonic()) > 0 and current_thread() is not main_thread():
            self._released.wait(left)


RIGHT_OF_WAY = RightOfWay()


@dataclass(frozen=True)
class Progress:
    """Tells a listener how far work has come, and stops the work once `cancel` is set."""

    listener: Callable[[float, str], None] | None = None
    cancel: Event = field(default_factory=Event)
    start: float = 0.0
    end: float = 1.0

    def check(self) -> None:
        """Raise `CancelledError` if the user has cancelled. Long work gets here at least every 0.1 s."""
        RIGHT_OF_WAY.give()
        if self.cancel.is_set():
            raise CancelledError

    def checked(self, items: Iterable[T]) -> Iterator[T]:
        """The items, with a `check` before each, and now and then a turn for other threads.

        A loop of small NumPy calls takes the interpreter back so quickly that a waiting thread can starve.
        """
        turn = time.monotonic() + _TURN_EVERY_S
        for item in items:
            self.check()
            if time.monotonic() > turn:
                time.sleep(_TURN_S)
                turn = time.monotonic() + _TURN_EVERY_S
            yield item

    def report(self, fraction: float, text: str = "") -> None:
        """Check for cancel, then report the fraction done. An empty text keeps the last one."""
        self.check()
        if self.listener:
            self.listener(self._overall(fraction), text)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of a step that spans `start` to `end` of this work."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def quiet(self) -> "Progress":
        """A progress that can be cancelled but reports nothing, for steps that run side by side."""
        return replace(self, listener=None)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Sent to another machine, a progress is silent."""
        return Progress, ()

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()
