"""Saving any plot as a picture."""

from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from qrsapp.core.writing import written_whole

PICTURE_FILES = "PNG picture (*.png);;SVG drawing (*.svg)"
_SHARPNESS = 2


def picture_of(plot: QWidget) -> QImage:
    image = QImage(plot.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    image.fill(plot.palette().base().color())
    with QPainter(image) as painter:
        _paint(painter, plot)
    return image


def save_picture(plot: QWidget, path: Path, overwrite: bool) -> None:
    with written_whole(path, overwrite) as draft:
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setFileName(str(draft))
            drawing.setTitle(plot.accessibleName())
            drawing.setResolution(plot.logicalDpiX())
            drawing.setSize(plot.size())
            drawing.setViewBox(plot.rect())
            with QPainter(drawing) as painter:
                _paint(painter, plot)
            written = draft.exists() and draft.read_bytes().rstrip().endswith(b"</svg>")
        else:
            written = picture_of(plot).save(str(draft))
        if not written:
            raise OSError


def _paint(painter: QPainter, plot: QWidget) -> None:
    if isinstance(plot, QGraphicsView):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plot.render(painter, plot.rect().toRectF(), plot.rect())
    else:
        plot.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
