"""The pages of a report: blocks laid one under another on A4, in the light colours."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from PySide6.QtCore import QLineF, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QPdfWriter

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.project import Project
from qrsapp.core.project.export.exports import protect_sources
from qrsapp.core.writing import written_whole
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.common.widgets import LEFT, RIGHT

PIXELS_PER_MM = 96 / 25.4
_SHEET = QRectF(15 * PIXELS_PER_MM, 14 * PIXELS_PER_MM, 180 * PIXELS_PER_MM, 266 * PIXELS_PER_MM)


class Pages:
    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self._writer, self.painter = writer, painter
        self._top, self._number = _SHEET.top(), 1
        self._foot()

    def block(self, height: float, keep: float = 0) -> QRectF:
        """The next stretch of page: on a new one unless it fits here with `keep` more."""
        if self._top + height + keep > _SHEET.bottom():
            self._writer.newPage()
            self._top, self._number = _SHEET.top(), self._number + 1
            self._foot()
        self._top += height
        return QRectF(_SHEET.left(), self._top - height, _SHEET.width(), height)

    def heading(self, text: str, size: int = 13, keep: float = 80) -> None:
        self._write(text, theme.font(size, bold=True), LIGHT.text, 12, keep)

    def paragraph(self, text: str, colour: str = LIGHT.text, keep: float = 0) -> None:
        self._write(text, theme.font(11), colour, 3, keep)

    def table(self, rows: Sequence[Sequence[str]], first: float = 0.25) -> None:
        """The first row is the heading, and the first column takes the share `first` of the width."""
        for number, cells in enumerate(rows):
            box = self.block(3 + 14 * max(cell.count("\n") + 1 for cell in cells))
            width = box.width() * (1 - first) / (len(cells) - 1)
            self.painter.setFont(theme.font(10 if number == 0 else 11))
            self.painter.setPen(QColor(LIGHT.muted if number == 0 else LIGHT.text))
            self.painter.drawText(box.adjusted(0, 0, -box.width() * (1 - first), 0), LEFT, cells[0])
            for at, cell in enumerate(cells[1:]):
                self.painter.drawText(
                    QRectF(box.left() + box.width() * first + at * width, box.top(), width, box.height()),
                    RIGHT,
                    cell,
                )
            self.painter.setPen(pen(LIGHT.line if number else LIGHT.faint, 0.5))
            self.painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))

    def _write(self, text: str, font: QFont, colour: str, above: float, keep: float) -> None:
        self.painter.setFont(font)
        height = self.painter.boundingRect(_SHEET, Qt.TextFlag.TextWordWrap, text).height()
        box = self.block(above + height + 3, keep)
        self.painter.setFont(font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box.adjusted(0, above, 0, 0), Qt.TextFlag.TextWordWrap, text)

    def _foot(self) -> None:
        box = QRectF(_SHEET.left(), _SHEET.bottom() + 8, _SHEET.width(), 16)
        drawing.text(self.painter, box, RESEARCH_ONLY, LIGHT.text, LEFT, 10)
        drawing.text(
            self.painter,
            box,
            f"qrsapp {VERSION} · {date.today()} · page {self._number}",
            LIGHT.muted,
            RIGHT,
            10,
        )


@contextmanager
def report(project: Project, path: Path, overwrite: bool, title: str) -> Iterator[Pages]:
    protect_sources(project.state, project.path, path)
    with written_whole(path, overwrite) as draft:
        writer = QPdfWriter(str(draft))
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(960)
        writer.setTitle(title)
        writer.setCreator("qrsapp")
        with QPainter(writer) as painter:
            painter.scale(10, 10)
            pages = Pages(writer, painter)
            pages.heading(title, 20)
            yield pages
        if not draft.read_bytes().rstrip().endswith(b"%%EOF"):
            raise OSError
