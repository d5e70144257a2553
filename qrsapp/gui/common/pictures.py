"""Saving any plot as a picture."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from qrsapp.core.writing import written_whole

PICTURE_FILES = "PNG picture (*.png);;SVG drawing (*.svg)"
_SHARPNESS = 2


def picture_of(plot: QWidget) -> QImage:
    """A widget drawn as a picture."""
    image = QImage(plot.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    image.fill(plot.palette().base().color())
    with QPainter(image) as painter:
        _paint(painter, plot)
    return image


def save_picture(plot: QWidget, path: Path, overwrite: bool) -> None:
    """Write a widget as PNG or SVG, by the suffix."""
    with written_whole(path, overwrite) as draft:
        if path.suffix.lower() == ".svg":
            draft.write_bytes(_svg_of(plot))
        elif not picture_of(plot).save(str(draft)):
            raise OSError


def _svg_of(plot: QWidget) -> bytes:
    """Drawn in memory, since QSvgGenerator keeps its file open, and Windows renames no open file."""
    buffer, drawing = QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(buffer)
    drawing.setTitle(plot.accessibleName())
    drawing.setResolution(plot.logicalDpiX())
    drawing.setSize(plot.size())
    drawing.setViewBox(plot.rect())
    with QPainter(drawing) as painter:
        _paint(painter, plot)
    return bytes(buffer.data().data())


def _paint(painter: QPainter, plot: QWidget) -> None:
    if isinstance(plot, QGraphicsView):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plot.render(painter, plot.rect().toRectF(), plot.rect())
    else:
        plot.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
