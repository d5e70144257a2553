"""Printing the ECG as it is shown: one A4 page on its side, at true scale."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPageLayout

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.clock import time_text
from qrsapp.core.ecg.display_filters import filtered
from qrsapp.core.errors import InputError
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import thinned
from qrsapp.gui.common import drawing
from qrsapp.gui.common.pdf import PIXELS_PER_MM, pdf_pages
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.common.widgets import LEFT, RIGHT
from qrsapp.gui.viewer.leads import leads_in
from qrsapp.gui.viewer.paper import FOOTER, HEADER, LANE, LEAD_IN_MM, Paper
from qrsapp.gui.viewer.sheet import Sheet

_LEFT_MM, _TOP_MM, _SIGNAL_MM = 18.5, 20, 250  # ten seconds at 25 mm/s
_ROW_MM, _TALLEST_MM = 45, 155
_SLOWEST = 1.0  # mm/s
_COLUMNS = 6_000


def print_sheet(
    sheet: Sheet, recording: Recording, start: float, speed: float, path: Path, overwrite: bool
) -> None:
    """Write a PDF of the paper from `start` seconds on, or from earlier where the recording ends too soon."""
    if speed < _SLOWEST:
        raise InputError(
            f"Paper slower than {_SLOWEST:g} mm/s shows no beats in print. Choose a faster speed."
        )
    record, mm = sheet.record, PIXELS_PER_MM
    height = min(_ROW_MM * len(sheet.rows), _TALLEST_MM) * mm + LANE + HEADER + FOOTER
    box = QRectF(_LEFT_MM * mm, _TOP_MM * mm, (LEAD_IN_MM + _SIGNAL_MM) * mm, height)
    paper = Paper(box, mm, start, speed, with_lane=True)
    paper = replace(paper, start=max(min(start, record.seconds - paper.seconds), 0))
    trace = thinned(
        filtered(recording, sheet.filters), *paper.window(record.fs), leads_in(sheet.rows), _COLUMNS
    )
    title = f"{record.title} · ECG from {time_text(paper.start, record.start_s, 1)}"
    with pdf_pages(path, title, overwrite, QPageLayout.Orientation.Landscape) as (_, painter):
        drawing.text(
            painter, QRectF(box.left(), box.top() - 28, box.width(), 20), title, LIGHT.text, LEFT, 14
        )
        sheet.paint(painter, paper, trace, LIGHT, hairline=0.45)
        foot = QRectF(box.left(), 195 * mm, box.width(), 14)
        drawing.text(painter, foot, RESEARCH_ONLY, LIGHT.text, LEFT, 9)
        drawing.text(
            painter, foot, f"True to scale when printed at 100 % · qrsapp {VERSION}", LIGHT.muted, RIGHT, 9
        )
