"""Marks that several views draw: lines through points, class chips, and a beat's waveform."""

from collections.abc import Sequence

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPaintEngine, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import CENTRE

_WAVE_X = (WAVE_MS - WAVE_MS[0]) / np.ptp(WAVE_MS)
_LEAST_UV = 600
_TWO_LEADS_PIXELS = 64


def pen(colour: str | QColor, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen with flat ends and round joins."""
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)


def polyline(painter: QPainter, x: Floats, y: Floats) -> None:
    """A line through the points, broken wherever y is NaN."""
    edges = np.flatnonzero(np.diff(np.isfinite(y), prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        polygon = create_qpolygonf(stop - start)
        points = ndarray_from_qpolygonf(polygon)
        points[:, 0], points[:, 1] = x[start:stop], y[start:stop]
        painter.drawPolyline(polygon)


def trace(painter: QPainter, x: Floats, y: Floats, colour: str) -> None:
    """A long signal. On screen, a few hairlines side by side: far faster in Qt than one wider line."""
    if painter.paintEngine().type() != QPaintEngine.Type.Raster:
        painter.setPen(pen(colour, 0.9))
        polyline(painter, x, y)
        return
    painter.setPen(pen(colour, 0))
    sharp = painter.device().devicePixelRatioF() > 1.4
    for across, down in ((-0.25, -0.2), (0.25, -0.2), (0, 0.3)) if sharp else ((-0.1, -0.1), (0.1, 0.1)):
        polyline(painter, x + across, y + down)


def text(
    painter: QPainter, box: QRectF, string: str, colour: str, align: Qt.AlignmentFlag = CENTRE, size: int = 11
) -> None:
    """One line, shortened to fit."""
    painter.setFont(theme.font(size))
    painter.setPen(QColor(colour))
    fitting = painter.fontMetrics().elidedText(string, Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    painter.drawText(box, align, fitting)


def chip(painter: QPainter, centre: QPointF, name: str, colour: str, origin: int, colours: Colours) -> None:
    """A class letter. Bare: from the file. Dashed ring: suggested. Ring: accepted. Filled: confirmed."""
    if origin >= Origin.SUGGESTED:
        painter.setPen(
            pen(colour, 1.2, Qt.PenStyle.DotLine if origin == Origin.SUGGESTED else Qt.PenStyle.SolidLine)
        )
        painter.setBrush(QColor(colour) if origin == Origin.CONFIRMED else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, 8.5, 8.5)
    painter.setFont(theme.font(12, bold=int(origin) != Origin.SUGGESTED))
    painter.setPen(QColor(colours.surface if origin == Origin.CONFIRMED else colour))
    letter = "×" if name == ARTEFACT else name[:1].upper() or "?"
    painter.drawText(QRectF(centre.x() - 9, centre.y() - 9, 18, 18), CENTRE, letter)


def case_chip(painter: QPainter, centre: QPointF, labels: Labels, row: int, colours: Colours) -> None:
    """The `chip` of a case's label."""
    colour = colours.of(labels.scheme, labels.shown[row])
    chip(painter, centre, words.case_class(labels, row), colour, labels.origin[row], colours)


def chip_icon(name: str, colour: str, origin: int = Origin.CONFIRMED) -> QIcon:
    """A `chip` as an icon."""
    pixmap = QPixmap(80, 80)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(4, 4)
        chip(painter, QPointF(10, 10), name, colour, origin, theme.colours())
    return QIcon(pixmap)


def blank_image(widget: QWidget) -> QImage:
    """A clear picture of a widget's size, to keep what is slow to draw."""
    image = QImage(widget.size() * widget.devicePixelRatioF(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(widget.devicePixelRatioF())
    image.fill(Qt.GlobalColor.transparent)
    return image


def wave_range(waves: Ints | Floats) -> tuple[float, float]:
    """The µV that a drawing of these waveforms should span. A few wild ones are left to overflow."""
    low, high = (
        np.quantile(waves.min(axis=-1), 0.01, method="lower"),
        np.quantile(waves.max(axis=-1), 0.99, method="higher"),
    )
    spare = max(_LEAST_UV - (float(high) - float(low)), 0) / 2
    return float(low) - spare, float(high) + spare


def draw_waves(
    painter: QPainter, box: QRectF, waves: Ints | Floats, pens: Sequence[QPen], span: tuple[float, float]
) -> None:
    """Waveforms of one lead, a row each, over one another."""
    x = box.left() + _WAVE_X * box.width()
    heights = np.clip((waves.astype(np.float32) - span[0]) / (span[1] - span[0]), -0.03, 1.03)
    for y, each in zip(box.bottom() - heights * box.height(), pens, strict=True):
        painter.setPen(each)
        polyline(painter, x, y)


def draw_leads(
    painter: QPainter, box: QRectF, waves: Ints | Floats, pens: Sequence[QPen], span: tuple[float, float]
) -> None:
    """Waveforms (beat, lead, time), the second lead under the first if there is one and room for it."""
    leads = 2 if waves[:, 1].any() and box.height() > _TWO_LEADS_PIXELS else 1
    for lead in range(leads):
        part = QRectF(box.left(), box.top() + lead * box.height() / leads, box.width(), box.height() / leads)
        draw_waves(painter, part, waves[:, lead], pens, span)


def thumbnail(
    painter: QPainter,
    box: QRectF,
    state: State,
    labels: Labels,
    row: int,
    caption: str,
    span: tuple[float, float] | None = None,
) -> None:
    """A case's waveform under its class letter and a caption. For a table's case, a step a parameter."""
    colours, waves = theme.colours(), state.cases.waves
    case_chip(painter, box.topLeft() + QPointF(12, 12), labels, row, colours)
    heading = QRectF(box.left() + 24, box.top() + 3, box.width() - 29, 18)
    text(
        painter,
        heading,
        caption,
        colours.muted,
        Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
        10,
    )
    body = box.adjusted(5, 22, -5, -5)
    line = pen(colours.of(labels.scheme, labels.shown[row]), 1.3)
    if not state.cases.measurable[row]:
        text(painter, body, "Not measurable", colours.muted)
    elif waves is not None:
        draw_leads(painter, body, waves[row, None], [line], span or wave_range(waves[row]))
    else:
        levels = np.repeat(state.profile(row), 2)
        painter.setPen(line)
        steps = (np.arange(1, len(levels) + 1) // 2) / (len(levels) / 2)
        polyline(painter, body.left() + steps * body.width(), body.bottom() - levels * body.height())
