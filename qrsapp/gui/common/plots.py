"""Charts, through pyqtgraph, in the application's colours."""

from collections.abc import Mapping
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPen

from qrsapp.core.arrays import Floats
from qrsapp.core.learn.curves import Curve, method_of
from qrsapp.core.recruit import METHODS, Spacing
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.theme import Colours

_SYMBOLS = "o", "t", "s", "d", "t1", "star"
_TICK_GAP = 0.1  # of the axis; labels that are nearer would touch
_METHOD_COLOURS = 7, 4, 3, 2, 0, 1


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A chart with no mouse actions or menu of its own."""

    def __init__(self, name: str, across: str, up: str, colours: Colours | None = None) -> None:
        self.colours = colours or theme.colours()
        super().__init__(background=self.colours.surface, enableMenu=False)
        self.setAccessibleName(name)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setAntialiasing(True)
        self.setMinimumHeight(130)
        self.plotItem.layout.setContentsMargins(2, 6, 18, 2)
        for side in ("bottom", "left"):
            axis = self.getAxis(side)
            axis.setPen(self.colours.edge)
            axis.setTextPen(self.colours.muted)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=theme.font(10), maxTickLevel=0, tickLength=4)
        self.name_axes(across, up)

    def name_axes(self, across: str, up: str) -> None:
        """Title the two axes."""
        for side, text in (("bottom", across), ("left", up)):
            self.setLabel(side, escape(text), color=self.colours.text)

    def add_legend(self, columns: int) -> None:
        """Under the plot, where it hides nothing."""
        self.plotItem.legend = pg.LegendItem(
            labelTextColor=self.colours.text, verSpacing=-8, colCount=columns, frame=False
        )
        self.plotItem.layout.addItem(self.plotItem.legend, 4, 1)

    def line(self, colour: str) -> QPen:
        """A pen for a curve."""
        made: QPen = pg.mkPen(colour, width=2 * self.devicePixelRatioF())
        return made

    def add_bars(
        self, edges: Floats, heights: Floats, colour: str, opacity: float, name: str | None = None
    ) -> None:
        """Add a histogram."""
        brush = theme.faded(colour, opacity)
        self.plot(
            edges, heights, stepMode="center", fillLevel=0, brush=brush, pen=pg.mkPen(colour), name=name
        )


class CurvePlot(Plot):
    """Learning curves: each method's macro F1, in the band of its interval."""

    def __init__(self, title: str, colours: Colours | None = None) -> None:
        super().__init__(
            f"Learning curves, {title.lower()}", "Size of the learning set", "Macro F1 (%)", colours
        )
        self.setTitle(title or None, color=self.colours.text, bold=True)
        self.showGrid(True, True, 0.25)
        self.add_legend(2)
        self.disableAutoRange()

    def show_curves(self, curves: Mapping[str, Curve]) -> None:
        """Draw a study's `learning_curves` for one test group."""
        self.clear()
        for title, curve in curves.items():
            method = method_of(title)
            number = list(METHODS).index(method)
            colour, x = self.colours.series[_METHOD_COLOURS[number]], np.log10(curve.sizes)
            edges = (pg.PlotCurveItem(x, y) for y in (curve.low, curve.high))
            self.addItem(pg.FillBetweenItem(*edges, brush=theme.faded(colour, 0.16)))
            name = words.method_title(method) + title.removeprefix(method)
            marks = {"symbol": _SYMBOLS[number], "symbolSize": 8, "symbolBrush": colour, "symbolPen": None}
            self.plot(x, curve.mean, name=name, pen=self.line(colour), antialias=True, **marks)
        sizes = sorted({int(size) for curve in curves.values() for size in curve.sizes})
        ticks: list[tuple[float, str]] = []
        for size in reversed(sizes):
            if not ticks or ticks[-1][0] - np.log10(size) > _TICK_GAP * np.log10(sizes[-1] / sizes[0]):
                ticks.append((np.log10(size), f"{size:,}"))
        self.getAxis("bottom").setTicks([ticks])
        if curves:  # an automatic range would paint the plot many times over
            scores = np.concatenate([y for each in curves.values() for y in (each.low, each.mean, each.high)])
            across, up = np.log10([sizes[0], sizes[-1]]), (np.nanmin(scores), np.nanmax(scores))
            self.setRange(xRange=tuple(across), yRange=up, padding=0.06)


class SpacingPlot(Plot):
    """The histogram of distances between pairs of cases, with its fullest bin and the chosen range."""

    def __init__(self) -> None:
        super().__init__("Pair distances", "Distance between two cases", "Pairs (%)")

    def show_spacing(self, spacing: Spacing) -> None:
        """Draw the histogram of pair distances, with the range that was chosen."""
        self.clear()
        shares, at = 100 * spacing.counts / max(spacing.counts.sum(), 1), spacing.fullest
        self.add_bars(spacing.edges, shares, self.colours.faint, 0.35)
        self.add_bars(spacing.edges[at : at + 2], shares[at : at + 1], self.colours.accent, 1.0)
        brush, edge = theme.faded(self.colours.accent, 0.15), pg.mkPen(self.colours.accent)
        self.addItem(pg.LinearRegionItem((spacing.low, spacing.high), movable=False, brush=brush, pen=edge))
