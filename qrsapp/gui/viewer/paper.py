"""ECG paper: its geometry and its grid, at true proportions. On screen and in print."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import ticks
from qrsapp.gui.common import drawing
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import CENTRE, RIGHT

# Heights in pixels, from the top: episodes, class letters with RR intervals, and under the grid the time.
LANE, HEADER, FOOTER = 17, 31, 15
LEAD_IN_MM = 10  # paper before the signal, for the lead's name and the calibration pulse
OUTLINE_BELOW = 2.0  # mm/s; on slower paper the beats run together, so signal and grid are drawn pale
_TICK_ROOM = 90  # pixels


@dataclass(frozen=True)
class Paper:
    """A stretch of paper in `box`, whose signal begins `start` seconds into the recording."""

    box: QRectF
    pixels_per_mm: float
    start: float
    speed: float = 25.0  # mm/s
    gain: float = 10.0  # mm/mV
    with_lane: bool = False  # for episodes

    @property
    def lane(self) -> QRectF:
        """Where episodes are named."""
        return QRectF(self.left, self.box.top(), self.box.right() - self.left, LANE * self.with_lane)

    @property
    def header(self) -> QRectF:
        """Where the beats' classes and RR intervals stand."""
        return QRectF(self.left, self.lane.bottom(), self.lane.width(), HEADER)

    @property
    def grid(self) -> QRectF:
        """The ruled part, which holds only the leads."""
        return self.box.adjusted(0, self.lane.height() + HEADER, 0, -FOOTER)

    @property
    def left(self) -> float:
        """The x at which the signal begins."""
        return self.box.left() + LEAD_IN_MM * self.pixels_per_mm

    @property
    def per_second(self) -> float:
        """Pixels for a second."""
        return self.speed * self.pixels_per_mm

    @property
    def per_mv(self) -> float:
        """Pixels for a millivolt."""
        return self.gain * self.pixels_per_mm

    @property
    def seconds(self) -> float:
        """How much time fits on it."""
        return max(self.box.right() - self.left, 1) / self.per_second

    def x(self, seconds: float) -> float:
        """Where a time is."""
        return self.left + (seconds - self.start) * self.per_second

    def xs(self, seconds: Floats) -> Floats:
        """Where some times are."""
        return self.left + (seconds - self.start) * self.per_second

    def time(self, x: float) -> float:
        """The inverse of `x`."""
        return self.start + (x - self.left) / self.per_second

    def holds(self, seconds: float) -> bool:
        """Whether a time is on this paper."""
        return self.start <= seconds <= self.start + self.seconds

    def window(self, fs: float) -> tuple[int, int]:
        """The samples on this paper."""
        return int(self.start * fs), int((self.start + self.seconds) * fs) + 2

    def among(self, samples: Ints, fs: float) -> slice:
        """Which of some rising samples are on this paper."""
        return slice(*samples.searchsorted(np.array(self.window(fs), samples.dtype)).tolist())


def paint_grid(painter: QPainter, paper: Paper, colours: Colours, hairline: float = 0.0) -> None:
    """1 mm and 5 mm squares that move with the signal. A `hairline` of 0 is one pixel of the device wide."""
    grid, mm = paper.grid, paper.pixels_per_mm
    painter.fillRect(grid, QColor(colours.paper))
    left, top, right, bottom = grid.left(), grid.top(), grid.right(), grid.bottom()
    offset = paper.start * paper.speed - LEAD_IN_MM
    across = np.arange(np.ceil(offset), offset + grid.width() / mm)
    down = np.arange(0, grid.height() / mm)
    rulings = (1, colours.fine_grid), (5, colours.grid)
    for every, colour in rulings if paper.speed >= OUTLINE_BELOW else [(5, colours.fine_grid)]:
        xs = left + (across[across % every == 0] - offset) * mm
        ys = top + down[down % every == 0] * mm
        painter.setPen(pen(colour, hairline))
        painter.drawLines([QLineF(x, top, x, bottom) for x in xs.tolist()])
        painter.drawLines([QLineF(left, y, right, y) for y in ys.tolist()])


def paint_footer(
    painter: QPainter, paper: Paper, start_s: float | None, colours: Colours, scale: str, caution: str = ""
) -> None:
    """Under the grid: round times, and at the right a `caution` and the `scale`."""
    box = QRectF(paper.box.left(), paper.grid.bottom() + 2, paper.box.width(), FOOTER - 2)
    for text, colour in ((scale, colours.text), (caution, colours.warning)):
        if text:
            drawing.text(painter, box, text, colour, RIGHT, 10)
            box.setRight(box.right() - painter.fontMetrics().horizontalAdvance(text) - 12)
    for time, text in ticks(paper.start, paper.start + paper.seconds, start_s, _TICK_ROOM / paper.per_second):
        x = paper.x(time)
        if x + 30 < box.right():
            painter.setPen(pen(colours.muted, 0.8))
            painter.drawLine(QLineF(x, box.top() - 4, x, box.top() + 1))
            drawing.text(
                painter, QRectF(x - 45, box.top(), 90, box.height()), text, colours.muted, CENTRE, 10
            )
