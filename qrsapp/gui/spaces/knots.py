"""One dimension's histogram by class, under its linearisation: a curve whose knots can be dragged."""

from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.space.linearise import Knots
from qrsapp.gui.common.plots import Plot

_BINS = 60
_GRAB = 10  # pixels


class KnotPlot(Plot):
    """Drag a knot; click elsewhere to add one; right-click one to remove it."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__("Linearisation", "", "Linearised value")
        self.knots: Knots | None = None
        self._held = -1
        accent = self.colours.accent
        marks = {
            "symbol": "o",
            "symbolSize": 10,
            "symbolBrush": self.colours.surface,
            "symbolPen": self.line(accent),
        }
        self._curve = pg.PlotDataItem(pen=self.line(accent), antialias=True, **marks)
        self.add_legend(5)

    def show_dimension(self, title: str, values: Floats, labels: Ints, scheme: Scheme, knots: Knots) -> None:
        """Each class's histogram is scaled to its own peak, so that a rare class can be seen."""
        if self._held >= 0:
            return
        self.clear()
        self.name_axes(title, "Linearised value")
        low, high = (
            min(knots.x[0], float(np.quantile(values, 0.002))),
            max(knots.x[-1], float(np.quantile(values, 0.998))),
        )
        edges = np.linspace(low, high, _BINS + 1)
        for code in np.unique(labels)[:10].tolist():
            counts = np.histogram(values[labels == code], edges)[0]
            name = escape(scheme.names[code]) if code >= 0 else "No class"
            self.add_bars(
                edges, 0.6 * counts / max(counts.max(), 1), self.colours.of(scheme, code), 0.18, name
            )
        self.addItem(self._curve)
        self.setRange(xRange=(low, high), yRange=(0, 1), padding=0.04)
        self._draw(knots)

    def pixel_of(self, knot: int) -> QPointF:
        """Where a knot is drawn."""
        assert self.knots
        point: QPointF = self.getViewBox().mapViewToScene(QPointF(self.knots.x[knot], self.knots.y[knot]))
        return point

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.knots is None:
            return
        x, y = list(self.knots.x), list(self.knots.y)
        apart = [(self.pixel_of(knot) - event.position()).manhattanLength() for knot in range(len(x))]
        near = int(np.argmin(apart)) if min(apart) <= _GRAB else -1
        if event.button() == Qt.MouseButton.LeftButton:
            at = self.getViewBox().mapSceneToView(event.position()).x()
            if near < 0 and at not in x:
                near = int(np.searchsorted(x, at))
                y.insert(near, float(self.knots.apply(np.array([at]))[0]))
                x.insert(near, at)
                self._draw(Knots(tuple(x), tuple(y)))
            self._held = near
            self.mouseMoveEvent(event)
        elif near >= 0 and len(x) > 2:
            del x[near], y[near]
            self._draw(Knots(tuple(x), tuple(y)))
            self.edited.emit(self.knots)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A knot stays between its neighbours, so that the curve keeps rising."""
        if self._held < 0 or self.knots is None:
            return
        point, at = self.getViewBox().mapSceneToView(event.position()), self._held + 1
        x, y = [-np.inf, *self.knots.x, np.inf], [0.0, *self.knots.y, 1.0]
        x[at] = float(min(max(point.x(), np.nextafter(x[at - 1], np.inf)), np.nextafter(x[at + 1], -np.inf)))
        y[at] = min(max(point.y(), y[at - 1]), y[at + 1])
        self._draw(Knots(tuple(x[1:-1]), tuple(y[1:-1])))
        self.edited.emit(self.knots)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = -1

    def _draw(self, knots: Knots) -> None:
        self.knots = knots
        self._curve.setData(knots.x, knots.y)
