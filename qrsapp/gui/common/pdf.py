"""Writing a PDF of A4 pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter

from qrsapp.core.writing import written_whole

PIXELS_PER_MM = 96 / 25.4
_SCALE = 10  # Qt rounds to whole units of the device


@contextmanager
def pdf_pages(
    path: Path,
    title: str,
    overwrite: bool,
    orientation: QPageLayout.Orientation = QPageLayout.Orientation.Portrait,
) -> Iterator[tuple[QPdfWriter, QPainter]]:
    """A writer, and its painter in pixels from the page's corner. The file is written whole or not at all."""
    with written_whole(path, overwrite) as draft:
        writer = QPdfWriter(str(draft))
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageOrientation(orientation)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(96 * _SCALE)
        writer.setTitle(title)
        writer.setCreator("qrsapp")
        with QPainter(writer) as painter:
            painter.scale(_SCALE, _SCALE)
            yield writer, painter
        if not draft.read_bytes().rstrip().endswith(b"%%EOF"):
            raise OSError
