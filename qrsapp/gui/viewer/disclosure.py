"""Full disclosure: the whole recording as pages of rows, for scanning by eye."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar, QWidget

from qrsapp.core.clock import time_text
from qrsapp.core.errors import InputError
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import Choice, column, icon_button, label, row, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer.controls import FiltersButton
from qrsapp.gui.viewer.feed import RhythmFeed
from qrsapp.gui.viewer.leads import usual_order
from qrsapp.gui.viewer.overview import Overview
from qrsapp.gui.viewer.rows import Grid, Page
from qrsapp.gui.viewer.view import pixels_per_mm

_ROW_LENGTHS = {"15": "15 s a row", "30": "30 s a row", "60": "1 min a row", "120": "2 min a row"}
_MARK_S = 1.0  # on either side of the current time
_ROWS_FIRST = 200  # pixels of height that the rows have before the overview has a share
_KEYS = {
    Qt.Key.Key_PageDown: QScrollBar.SliderAction.SliderPageStepAdd,
    Qt.Key.Key_PageUp: QScrollBar.SliderAction.SliderPageStepSub,
    Qt.Key.Key_Down: QScrollBar.SliderAction.SliderSingleStepAdd,
    Qt.Key.Key_Up: QScrollBar.SliderAction.SliderSingleStepSub,
}


class PageView(QWidget):
    """Shows a page once a worker has drawn it. While one is being drawn, only the latest request waits."""

    resized = Signal()
    drawn = Signal()
    clicked = Signal(float)  # seconds
    double_clicked = Signal()

    def __init__(self, workspace: Workspace, bar: QScrollBar) -> None:
        super().__init__()
        self._workspace, self._bar = workspace, bar
        self.page: Page | None = None  # the one on show
        self.current: float | None = None  # the time that is marked
        self._image, self._drawing, self._fault = QImage(), False, ""
        self._wanted: Page | None = None
        self.setMinimumHeight(100)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Full disclosure")
        self.setStatusTip(
            "Click to go to a time · double-click to open it · Page Up and Page Down turn the page"
        )

    def request(self, page: Page | None) -> None:
        """Show a page as soon as possible, or nothing at once."""
        self._wanted = page
        if page is None:
            self.page, self._fault = None, ""
            self.update()
        elif not self._drawing:
            self._drawing, image, done = True, drawing.blank_image(self), partial(self._show, page)
            self._workspace.jobs.view(self, lambda _: page.draw(image), done, done)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The page, with the current episode and time."""
        colours, page, episode = theme.colours(), self.page, self._workspace.episode
        with QPainter(self) as painter:
            if page is None:
                painter.fillRect(self.rect(), QColor(colours.surface))
                drawing.text(
                    painter,
                    QRectF(self.rect()),
                    self._fault or "Reading the recording…",
                    colours.muted,
                    size=12,
                )
                return
            painter.drawImage(0, 0, self._image)
            if episode:
                for box in page.grid.boxes(episode.start / page.record.fs, episode.stop / page.record.fs):
                    painter.fillRect(box.adjusted(0, box.height() - 3, 0, -1), QColor(colours.accent))
            if self.current is not None:
                painter.setPen(pen(colours.accent))
                painter.setBrush(theme.faded(colours.accent, 0.14))
                for box in page.grid.boxes(self.current - _MARK_S, self.current + _MARK_S):
                    painter.drawRect(box.adjusted(0, 0, -1, -1))

    def event(self, event: QEvent) -> bool:
        """While it has the focus, the page keys turn this page and not the strip's."""
        if (
            isinstance(event, QKeyEvent)
            and event.key() in _KEYS
            and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        ):
            if event.type() == QEvent.Type.KeyPress:
                self._bar.triggerAction(_KEYS[Qt.Key(event.key())])
            event.accept()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll by rows."""
        self._bar.event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The page must be drawn anew."""
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Go to the time under the pointer."""
        if self.page and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.page.grid.time(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Open the time that the first click went to."""
        self.double_clicked.emit()

    def _show(self, page: Page, outcome: QImage | Exception) -> None:
        self._drawing, wanted = False, self._wanted
        if isinstance(outcome, InputError):
            self.page, self._fault = None, str(outcome)
        elif isinstance(outcome, Exception):
            raise outcome
        elif wanted and wanted.recording is page.recording:
            self.page, self._image = page, outcome
        self.update()
        if wanted is not page:
            self.request(wanted)
        self.drawn.emit()


class Disclosure(Panel):
    """Follows the workspace's record and current time.  A double-click opens that time on the ECG's page."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace, workspace.record_changed, workspace.cases_changed, workspace.labels_changed
        )
        self._acts, self._shown, self._following, self._row = acts, 0, True, -1
        self.feed, self.bar = RhythmFeed(workspace, self), QScrollBar()
        self.view, self.overview = PageView(workspace, self.bar), Overview(self.feed)
        self.lead, self.row_length = (
            Choice(hint="The lead on show"),
            Choice(_ROW_LENGTHS, hint="The time in a row"),
        )
        self.row_length.key = "60"
        self.filters = FiltersButton(acts)
        self._place = label(role="muted")
        self._place.setMinimumWidth(1)
        back, forward = (
            icon_button(icon, hint, partial(self.bar.triggerAction, _KEYS[key]))
            for icon, hint, key in (
                ("chevron-up", "Previous page (PgUp)", Qt.Key.Key_PageUp),
                ("chevron-down", "Next page (PgDown)", Qt.Key.Key_PageDown),
            )
        )
        controls = back, forward, tool(acts[Act.GO_TO_TIME]), (self._place, 1)
        top = row(*controls, self.filters, self.lead, self.row_length, spacing=4)
        page = row((self.view, 1), self.bar, spacing=2)
        self.set_content(column(top, (page, 1), self.overview, margin=5, spacing=3), "card")

        # Going to a time first goes to the nearest beat, which may be pages away, so the page waits for both.
        self._soon_redraw = QTimer(self, singleShot=True, interval=0)
        self._soon_redraw.timeout.connect(self._redraw)
        for change in (self.feed.changed, self.filters.changed, self.lead.chosen, self.view.resized):
            change.connect(self._redraw)
        self.bar.valueChanged.connect(self._scrolled)
        self.row_length.chosen.connect(self._change_row_length)
        self._start, self._settling = 0.0, False  # the time at the top, and whether `_redraw` is under way
        self.view.clicked.connect(self._go)
        self.view.double_clicked.connect(acts[Act.PAGE_ECG].trigger)
        workspace.record_changed.connect(self._redraw)
        workspace.current_changed.connect(self._follow_beat)
        workspace.time_chosen.connect(self._follow)
        self._follow_beat()

    def refresh(self) -> None:
        """Catch up with the record's beats and labels."""
        if fault := self.workspace.recording_fault:
            remedy = "Locate recordings…", self._acts[Act.LOCATE].trigger
            self.show_notice("The signal cannot be shown", fault, remedy)
        else:
            self.show_content()
            self.feed.refresh()
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        """Take the page keys."""
        super().showEvent(event)
        self.view.setFocus()
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the height anew."""
        self._fit()

    def _fit(self) -> None:
        self.overview.fit(self.height() - _ROWS_FIRST)

    def _grid(self, first_row: int) -> Grid:
        """Rows begin at round times of day."""
        record, row_s = self.workspace.record, float(self.row_length.key)
        return Grid(self.view.size(), first_row * row_s - ((record and record.start_s) or 0) % row_s, row_s)

    def _redraw(self) -> None:
        workspace, record, recording = self.workspace, self.workspace.record, self.workspace.recording
        if record is None or recording is None or not self.isVisible():
            self.view.request(None)
            return
        if record.id != self._shown:
            self._shown, self._start, self._following = record.id, 0.0, True
            order = usual_order(record.leads)
            self.lead.fill({str(lead): record.leads[lead] for lead in order}, "0")
        grid = self._grid(0)
        first = max(int((self._start - grid.start) / grid.row_s + 1e-6), 0)
        if self._following and self.view.current is not None:
            at = int((self.view.current - grid.start) // grid.row_s)
            first = first if first <= at < first + grid.rows else at - grid.rows // 2
        self._following, self._settling = False, True
        self.bar.setRange(0, max(math.ceil((record.seconds - grid.start) / grid.row_s) - grid.rows, 0))
        self.bar.setPageStep(grid.rows)
        self.bar.setValue(first)
        self._settling, grid, lead, span = (
            False,
            self._grid(self.bar.value()),
            int(self.lead.key),
            workspace.span,
        )
        self._start = grid.start
        self.view.request(
            Page(
                grid,
                record,
                recording,
                lead,
                workspace.reach[lead],
                self.filters.filters,
                workspace.state.samples[span],
                workspace.labels,
                span.start,
                self.feed.bands,
                theme.colours(),
                pixels_per_mm(self),
            )
        )
        self.overview.show_window(grid.start, grid.seconds)
        ends = (
            time_text(time, record.start_s)
            for time in (max(grid.start, 0), min(grid.start + grid.seconds, record.seconds))
        )
        self._place.setText(f"{record.title} · {' to '.join(ends)}")

    def _scrolled(self) -> None:
        if not self._settling:
            self._start = self._grid(self.bar.value()).start
            self._redraw()

    def _change_row_length(self) -> None:
        """Keep the marked time on the page if it is there."""
        page, time = self.view.page, self.view.current
        self._following = bool(page and time is not None and page.grid.boxes(time, time + 1e-3))
        self._redraw()

    def _follow_beat(self) -> None:
        workspace = self.workspace
        if workspace.current != self._row:
            self._row = workspace.current
            self._follow(int(workspace.state.samples[self._row]) if self._row >= 0 else 0)
        self.view.update()

    def _follow(self, sample: int) -> None:
        record = self.workspace.record
        if record and record.has_signal:
            self.view.current, self._following = sample / record.fs, True
            self._soon_redraw.start()
            self.view.update()

    def _go(self, seconds: float) -> None:
        record = self.workspace.record
        if record and record.has_signal and 0 <= seconds < record.seconds:
            found = self.feed.bands.at(seconds, 2 * self._grid(0).row_s / self._grid(0).width)
            self.workspace.go_to_time(int(seconds * record.fs), found[0].episode if found else None)
