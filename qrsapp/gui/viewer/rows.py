"""A page of full disclosure: minutes of one lead in rows, coloured by class and episode."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import time_text
from qrsapp.core.ecg.display_filters import Filters, filtered
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import levelled_columns
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import LEFT, RIGHT
from qrsapp.gui.viewer.bands import UNREADABLE, Bands, colour_of
from qrsapp.gui.viewer.beats import normal_code
from qrsapp.gui.viewer.sheet import filters_text, scale_text

_MARGIN, _FOOT, _LEAST_ROW, _BAR = 62, 16, 40, 3  # pixels
_GAINS = (10, 7.5, 5, 4, 3, 2.5, 2, 1.5, 1, 0.5, 0.2, 0.1, 0.01)  # mm/mV
_BEAT_S = (-0.1, 0.32)  # about its peak, the part of the trace that has a beat's colour
_SHADES = 16


@dataclass(frozen=True)
class Grid:
    """Where times are on a page whose first row begins `start` seconds into the recording."""

    size: QSize
    start: float
    row_s: float

    @property
    def rows(self) -> int:
        """How many rows the page has."""
        return max((self.size.height() - _FOOT) // _LEAST_ROW, 1)

    @property
    def row_height(self) -> int:
        """In pixels."""
        return max((self.size.height() - _FOOT) // self.rows, _LEAST_ROW // 2)

    @property
    def width(self) -> int:
        """Of a row's signal, in pixels."""
        return max(self.size.width() - _MARGIN, 10)

    @property
    def seconds(self) -> float:
        """How much time the page holds."""
        return self.rows * self.row_s

    def time(self, point: QPointF) -> float:
        """The time at a point."""
        row = min(max(int(point.y() // self.row_height), 0), self.rows - 1)
        return self.start + self.row_s * (row + min(max((point.x() - _MARGIN) / self.width, 0), 0.9999))

    def boxes(self, first: float, last: float) -> list[QRectF]:
        """The parts of the rows that a stretch of time covers."""
        return self.column_boxes(*((time - self.start) / self.row_s * self.width for time in (first, last)))

    def column_boxes(self, first: float, last: float) -> list[QRectF]:
        """The same for columns of pixels, counted through the rows."""
        width, height, boxes = self.width, self.row_height, []
        for row in range(max(int(first // width), 0), min(int(np.ceil(last / width)), self.rows)):
            left, right = max(first - row * width, 0), min(last - row * width, width)
            boxes.append(QRectF(_MARGIN + left, row * height, right - left, height))
        return boxes


@dataclass(frozen=True, eq=False)
class Page:
    """Nothing in it changes, so that it can be drawn on a worker."""

    grid: Grid
    record: Record
    recording: Recording
    lead: int
    usual: Floats  # the mV that the lead usually reaches above and below its baseline
    filters: Filters
    samples: Ints  # of the record's beats
    labels: Labels
    first_row: int  # of those beats, among the labels
    bands: Bands
    colours: Colours
    pixels_per_mm: float

    def draw(self, image: QImage) -> QImage:
        """Draw it on a picture of the grid's size."""
        grid, colours, ratio = self.grid, self.colours, image.devicePixelRatio()
        width = round(grid.width * ratio)
        step = grid.row_s / width
        signal = filtered(self.recording, Filters(False, self.filters.mains_hz, self.filters.muscle))
        low, high = levelled_columns(signal, self.lead, grid.start, step, grid.rows * width)
        gain, base = self._fit(low, high)
        inks = self._inks(step, len(low))
        palette = [colours.of(self.labels.scheme, code) for code in range(len(self.labels.classes))]
        palette += [colours.text, colours.faint, colour_of("VF", colours)]
        top, bottom = ((base - each * gain * self.pixels_per_mm) * ratio for each in (high, low))
        pixels = _rasterise(
            top, bottom, inks, palette, (grid.rows, round(grid.row_height * ratio), width), ratio
        )
        traces = QImage(pixels.data, width, len(pixels), QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(QColor(colours.surface))
        with QPainter(image) as painter:
            self._paint_rows(painter)
            kinds = self._paint_bands(painter)
            painter.drawImage(QRectF(_MARGIN, 0, grid.width, grid.rows * grid.row_height), traces)
            classes = [code for code in np.flatnonzero(np.bincount(inks)).tolist() if code < len(palette) - 3]
            key = [(self.labels.scheme.classes[code].title, palette[code], False) for code in classes]
            self._paint_foot(
                painter, gain, key + [(kind, colour_of(kind.rstrip("?"), colours), True) for kind in kinds]
            )
        return image

    def _fit(self, low: Floats, high: Floats) -> tuple[float, float]:
        """The gain, and the baseline's depth in a row. Only a rare spike, one column in 500, may be cut."""
        known, (above, below) = np.isfinite(low), self.usual.tolist()
        if known.any():
            above = max(above, float(np.quantile(high[known], 0.998)))
            below = max(below, -float(np.quantile(low[known], 0.002)))
        room = self.grid.row_height - _BAR - 1
        most = room / self.pixels_per_mm / (above + below)
        gain = next((each for each in _GAINS if each <= most), most)
        return gain, _BAR + room / 2 + (above - below) / 2 * gain * self.pixels_per_mm

    def _inks(self, step: float, count: int) -> Ints:
        """Each column's colour: a class's code, or after those plain, grey and that of VF."""
        grid, fs, plain = self.grid, self.record.fs, len(self.labels.classes)
        inks = np.full(count, plain, np.int16)
        ends = np.array([grid.start - 1, grid.start + grid.seconds + 1]) * fs
        first, stop = self.samples.searchsorted(ends.astype(self.samples.dtype)).tolist()
        rows = slice(self.first_row + first, self.first_row + stop)
        codes = np.where(self.labels.symbol[rows] == ARTEFACT, plain + 1, self.labels.shown[rows])
        marked = (codes >= 0) & (codes != normal_code(self.labels.scheme))
        peaks = (self.samples[first:stop][marked] / fs - grid.start) / step
        columns = (peaks[:, None] + np.arange(_BEAT_S[0] / step, _BEAT_S[1] / step)).round().astype(int)
        seen = (columns >= 0) & (columns < count)
        inks[columns[seen]] = np.broadcast_to(codes[marked][:, None], columns.shape)[seen]
        for kind, _, starts, stops in self.bands.runs(grid.start, grid.start + grid.seconds, count):
            for run in map(slice, starts, stops) if kind == "VF" or kind in UNREADABLE else ():
                inks[run] = plain + (2 if kind == "VF" else 1)
        return inks

    def _paint_rows(self, painter: QPainter) -> None:
        """Each row's time. The day is named on the first row, and at midnight."""
        grid, record, colours, last_day = self.grid, self.record, self.colours, ""
        for row in range(grid.rows):
            time, top = grid.start + row * grid.row_s, row * grid.row_height
            if time >= record.seconds:
                break
            painter.fillRect(
                QRectF(0, top + grid.row_height - 1, grid.size.width(), 1), theme.faded(colours.line, 0.6)
            )
            text, _, day = time_text(max(time + 1e-3, -(record.start_s or 0)), record.start_s).partition(
                " day "
            )
            text = text.removesuffix(" 00s")
            box = QRectF(0, top + grid.row_height / 2 - 7, _MARGIN - 4, 14)
            drawing.text(painter, box, text, colours.muted, RIGHT, 10 if len(text) < 10 else 9)
            if day != last_day:
                drawing.text(painter, box.translated(0, 12), f"day {day}", colours.muted, RIGHT, 9)
            last_day = day

    def _paint_bands(self, painter: QPainter) -> list[str]:
        """A tint under a bar, which is dashed for an unreviewed episode. Gives the kinds, for the key."""
        grid, kinds = self.grid, []
        for kind, reviewed, starts, stops in self.bands.runs(
            grid.start, grid.start + grid.seconds, grid.rows * grid.width
        ):
            colour = colour_of(kind, self.colours)
            kinds.append(kind + "?" * (not reviewed))
            line = drawing.pen(colour, _BAR - 1, Qt.PenStyle.SolidLine if reviewed else Qt.PenStyle.DotLine)
            painter.setPen(line)
            for first, last in zip(starts.tolist(), stops.tolist(), strict=True):
                for box in grid.column_boxes(first, last):
                    painter.fillRect(
                        box.adjusted(0, 0, 0, -1), theme.faded(colour, 1 if kind == "note" else 0.08)
                    )
                    painter.drawLine(
                        box.topLeft() + QPointF(0, 1), box.topRight() + QPointF(7 * (kind == "note"), 1)
                    )
        return kinds[::-1]

    def _paint_foot(self, painter: QPainter, gain: float, key: list[tuple[str, str, bool]]) -> None:
        """The scale and filters, and a key to the colours on this page."""
        grid, colours = self.grid, self.colours
        box = QRectF(4, grid.size.height() - _FOOT + 2, grid.size.width() - 4, _FOOT - 2)
        scale = scale_text(self.record, grid.width / self.pixels_per_mm / grid.row_s, gain)
        filters = filters_text(Filters(False, self.filters.mains_hz, self.filters.muscle))
        for text, colour in ((f"{scale} · baseline levelled", colours.text), (filters, colours.warning)):
            drawing.text(painter, box, text, colour, RIGHT, 10)
            box.setRight(box.right() - painter.fontMetrics().horizontalAdvance(text) - 10)
        for title, colour, is_band in key:
            width = painter.fontMetrics().horizontalAdvance(title) + 26
            if width > box.width():
                return
            mark = QRectF(box.left(), box.top() + 3, 12, 9)
            painter.fillRect(mark, theme.faded(colour, 0.2 * is_band))
            painter.fillRect(QRectF(mark.left(), mark.top() + 3 * (not is_band), 12, 2), QColor(colour))
            drawing.text(painter, box.adjusted(16, 0, 0, 0), title, colours.muted, LEFT, 10)
            box.setLeft(box.left() + width)


def _rasterise(
    top: Floats, bottom: Floats, inks: Ints, palette: list[str], shape: tuple[int, int, int], ratio: float
) -> Ints:
    """Premultiplied ARGB pixels, with a stroke from `top` to `bottom` in each column of each row.

    Unlike drawing lines, this takes the same time whatever the signal. Long strokes are paler, as under a pen
    that moves fast, so that a fast or noisy stretch does not turn black.
    """
    rows, height, width = shape
    top, bottom = (
        np.nan_to_num(each, nan=-9).astype(np.float32).reshape(rows, 1, width) for each in (top, bottom)
    )
    strength = (_SHADES - 0.01) * (0.55 + 0.45 / (1 + (bottom - top) / (6 * ratio)))
    y, half = np.arange(height, dtype=np.float32)[:, None], np.float32(0.45 * ratio)
    cover = np.minimum(bottom + half - y, 1)
    cover -= np.maximum(top - half - y, 0)
    np.maximum(cover, 0, out=cover)
    cover *= strength
    shades = cover.astype(np.int16)
    shades += (inks * _SHADES).reshape(rows, 1, width)
    channels = (
        np.array([QColor(colour).getRgb() for colour in palette])[:, None]
        * np.linspace(0, 1, _SHADES)[:, None]
    )
    table = (channels.round() @ [1 << 16, 1 << 8, 1, 1 << 24]).astype(np.uint32).ravel()
    pixels: Ints = table.take(shades).reshape(rows * height, width)
    return pixels
