"""The pages of a report: blocks laid one under another on A4, in the light colours.

A report is laid out first and painted afterwards, so the preview and the PDF show the same pages.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import Project
from qrsapp.core.project.storage.sources import protect_sources
from qrsapp.gui.common import theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.pdf import PIXELS_PER_MM, pdf_pages
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.common.widgets import LEFT, RIGHT

A4 = QSizeF(210, 297) * PIXELS_PER_MM
SHEET = QRectF(15 * PIXELS_PER_MM, 19 * PIXELS_PER_MM, 180 * PIXELS_PER_MM, 261 * PIXELS_PER_MM)
Paint = Callable[[QPainter, QRectF], object]


class Cell(NamedTuple):
    """Text in a table, with a look of its own."""

    text: str
    colour: str = LIGHT.text
    bold: bool = False


def font(size: int, bold: bool = False) -> QFont:
    """A font whose text is equally wide at every scale."""
    made = theme.font(size, bold)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setFeature(QFont.Tag("liga"), 0)  # with “fi” as one letter, a search misses “fibrillation”
    return made


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    size: int = 10,
    colour: str = LIGHT.text,
    align: Qt.AlignmentFlag = LEFT,
    bold: bool = False,
) -> None:
    """Plain text. Each line is shortened to fit."""
    painter.setFont(font(size, bold))
    painter.setPen(QColor(colour))
    metrics = QFontMetricsF(font(size, bold))
    lines = (
        metrics.elidedText(line, Qt.TextElideMode.ElideRight, box.width() + 1) for line in text.split("\n")
    )
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, "\n".join(lines))


def rule(painter: QPainter, box: QRectF, colour: str = LIGHT.line, width: float = 0.5) -> None:
    """A line under a box."""
    painter.setPen(pen(colour, width))
    painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))


def wrapped(text: str, size: int, width: float) -> list[str]:
    """The lines that a text takes. A word wider than a line is broken."""
    metrics, lines = QFontMetricsF(font(size)), []
    for paragraph in text.splitlines() or [""]:
        lines.append("")
        for word in paragraph.split():
            if lines[-1] and metrics.horizontalAdvance(f"{lines[-1]} {word}") > width:
                lines.append("")
            lines[-1] += " " * bool(lines[-1])
            for letter in word if metrics.horizontalAdvance(word) > width else [word]:
                if lines[-1] and metrics.horizontalAdvance(lines[-1] + letter) > width:
                    lines.append("")
                lines[-1] += letter
    return lines


class Pages:
    """Every page is headed by `subject`, and by `caution` if there is one."""

    def __init__(self, subject: str, caution: str = "") -> None:
        self.subject, self._caution = subject, caution
        self._pages: list[list[tuple[QRectF, Paint]]] = [[]]
        self._top = SHEET.top()

    def __len__(self) -> int:
        return len(self._pages)

    def fits(self, height: float) -> bool:
        """Whether the present page has this much room left."""
        return self._top + height <= SHEET.bottom()

    def block(self, height: float, paint: Paint | None = None, keep: float = 0) -> None:
        """Add a stretch of page: on a new one unless it fits here with `keep` more."""
        if not self.fits(height + keep) and self._pages[-1]:
            self._pages.append([])
            self._top = SHEET.top()
        if paint:
            self._pages[-1].append((QRectF(SHEET.left(), self._top, SHEET.width(), height), paint))
        self._top += height if self._pages[-1] else 0

    def heading(self, text: str, size: int = 13, keep: float = 70) -> None:
        """A heading, on the same page as the `keep` pixels after it."""
        self.block(14, keep=size + 8 + keep)
        self.block(size + 8, partial(write, text=text, size=size, bold=True))

    def paragraph(self, text: str, colour: str = LIGHT.text, size: int = 10) -> None:
        """Plain text, which may run over several pages."""
        self.block(3)
        for line in wrapped(text, size, SHEET.width()):
            self.block(size * 1.4, partial(write, text=line, size=size, colour=colour))

    def note(self, text: str) -> None:
        """Small print."""
        self.paragraph(text, LIGHT.muted, 9)

    def table(
        self,
        rows: Sequence[Sequence[str | Cell]],
        first: float = 0.25,
        widths: Sequence[float] = (),
        sides: str = "",
        height: float = 17,
    ) -> None:
        """The first row is the heading, repeated on each page.

        `widths` gives the columns' proportions, or else the first takes the share `first`. `sides` has "<" or
        ">" for each column's alignment; by default all but the first are to the right.
        """
        count = len(rows[0])
        widths = widths or [first, *[(1 - first) / (count - 1)] * (count - 1)]
        row = partial(_paint_row, widths=widths, sides=sides or "<" + ">" * (count - 1))
        head = [cell if isinstance(cell, Cell) else Cell(cell, LIGHT.muted) for cell in rows[0]]
        for number, cells in enumerate(rows[1:]):
            cells = [cell if isinstance(cell, Cell) else Cell(cell) for cell in cells]
            tall = height + 13 * max(cell.text.count("\n") for cell in cells)
            if number == 0 or not self.fits(tall):
                lines = max(cell.text.count("\n") for cell in head)
                self.block(17 + 11 * lines, partial(row, cells=head, size=9, line=LIGHT.faint), keep=tall)
            self.block(tall, partial(row, cells=cells, size=10, line=LIGHT.line))

    def picture(self, number: int, scale: float) -> QImage:
        """A page as the preview shows it."""
        image = QImage((A4 * scale).toSize(), QImage.Format.Format_RGB32)
        image.fill(Qt.GlobalColor.white)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            self._paint(painter, number)
        return image

    def save(self, path: Path, title: str, overwrite: bool, progress: Progress = SILENT) -> None:
        """Write the PDF, whole or not at all. `title` goes into its properties."""
        with pdf_pages(path, title, overwrite) as (writer, painter):
            for number in range(len(self)):
                progress.report(number / len(self))
                if number:
                    writer.newPage()
                self._paint(painter, number)

    def _paint(self, painter: QPainter, number: int) -> None:
        head = QRectF(SHEET.left(), SHEET.top() - 32, SHEET.width(), 20)
        write(painter, head.adjusted(0, 0, -170 * bool(self._caution), 0), self.subject, bold=True)
        write(painter, head, self._caution, 9, LIGHT.warning, RIGHT, bold=True)
        rule(painter, head, LIGHT.faint)
        for box, paint in self._pages[number]:
            painter.save()
            paint(painter, box)
            painter.restore()
        foot = QRectF(SHEET.left(), SHEET.bottom() + 10, SHEET.width(), 16)
        write(painter, foot, RESEARCH_ONLY, 9)
        made = f"qrsapp {VERSION} · printed {date.today()} · page {number + 1} of {len(self)}"
        write(painter, foot, made, 9, LIGHT.muted, RIGHT)


def _paint_row(
    painter: QPainter,
    box: QRectF,
    cells: Sequence[Cell],
    widths: Sequence[float],
    sides: str,
    size: int,
    line: str,
) -> None:
    left = box.left()
    for number, (cell, share, side) in enumerate(zip(cells, widths, sides, strict=True)):
        width, gap = box.width() * share / sum(widths), 16 * (side == "<" and number > 0)
        place = QRectF(left + gap, box.top(), width - gap, box.height())
        write(painter, place, cell.text, size, cell.colour, LEFT if side == "<" else RIGHT, cell.bold)
        left += width
    rule(painter, box, line)


@contextmanager
def report(project: Project, path: Path, overwrite: bool, title: str) -> Iterator[Pages]:
    """Pages under a title, which are saved when the block ends."""
    protect_sources(project.state.records, project.path, path)
    pages = Pages(title)
    pages.heading(title, 20)
    yield pages
    pages.save(path, title, overwrite)
