"""The tile that stands for a family of beats with one shape."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter

from qrsapp.core.arrays import Column, Ints
from qrsapp.core.project.contents.labels import Labels
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.widgets import RIGHT

_DRAWN = 12  # beats of a family


def paint_family(
    painter: QPainter, box: QRectF, labels: Labels, waves: Column, members: Ints, span: tuple[float, float]
) -> None:
    """Some of its beats under their median, with its commonest class, its size and its make-up."""
    colours, names = theme.colours(), [*labels.classes, "?"]
    counts = np.bincount(labels.shown[members] % len(names), minlength=len(names))
    top, origin = int(counts.argmax()), int(np.bincount(labels.origin[members]).argmax())
    colour = colours.of(labels.scheme, top if top < len(labels.classes) else -1)
    drawing.chip(painter, box.topLeft() + QPointF(13, 13), names[top], colour, origin, colours)
    heading, foot = box.adjusted(0, 4, -6, 22 - box.height()), box.adjusted(4, box.height() - 17, -4, -1)
    drawing.text(painter, heading, f"{len(members):,}", colours.text, RIGHT, 12)
    parts = [f"{names[code]} {counts[code]:,}" for code in np.argsort(-counts) if counts[code]]
    make_up, metrics = "  ".join(parts), QFontMetrics(theme.font(10))
    while len(parts) > 1 and metrics.horizontalAdvance(make_up) > foot.width():  # no count is cut short
        parts.pop()
        make_up = "  ".join([*parts, "…"])
    drawing.text(painter, foot, make_up, colours.muted, size=10)
    some = waves[members[:: max(len(members) // _DRAWN, 1)]]
    pens = [pen(theme.faded(colour, 0.2))] * len(some) + [pen(colour, 1.6)]
    drawing.draw_leads(
        painter, box.adjusted(6, 22, -6, -18), np.vstack([some, [np.median(some, axis=0)]]), pens, span
    )
