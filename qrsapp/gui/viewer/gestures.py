"""What a press, drag and release of the left button do on the ECG. The strip chooses one at the press."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu

from qrsapp.core.annotations.episodes import Episode
from qrsapp.gui.common import theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.viewer import edits
from qrsapp.gui.viewer.bands import bar_of, paint_chosen
from qrsapp.gui.viewer.calipers import Calipers
from qrsapp.gui.viewer.view import PaperView

_BEAT_REACH_S = 1.0  # a click farther than this from any beat chooses a time


def episode_at(view: PaperView, point: QPointF) -> Episode | None:
    """The topmost episode at a point."""
    found = view.feed.bands.under(view.paper, point)
    return found[0].episode if found else None


class Gesture:
    """By itself it drags the paper, and as a click chooses a beat or an episode."""

    def __init__(self, view: PaperView, point: QPointF) -> None:
        self.view, self.workspace, self.origin = view, view.workspace, point
        self.dragged, self._start = False, view.start

    def drag(self, point: QPointF) -> None:
        """The pointer has moved, farther than a click would."""
        self.view.scroll_to(self._start - (point.x() - self.origin.x()) / self.view.paper.per_second)

    def drop(self, event: QMouseEvent) -> None:
        """A drag has ended."""

    def click(self, event: QMouseEvent) -> None:
        """The button came up where it went down."""
        view, workspace, paper, point = self.view, self.workspace, self.view.paper, event.position()
        episode, sample = episode_at(view, point), view.sample_at(point.x())
        row = view.beat_near(point.x(), max(_BEAT_REACH_S * paper.per_second, 10))
        if point.y() < paper.lane.bottom():
            workspace.choose_episode(episode)
        elif row >= 0:
            if workspace.episode and not workspace.episode.start <= sample < workspace.episode.stop:
                workspace.choose_episode(None)
            workspace.click(row, workspace.record_rows, event.modifiers())
        else:
            workspace.choose_episode(episode)
            view.chosen = paper.time(point.x())

    def paint(self, painter: QPainter) -> None:
        """Show what a drop would do."""


class Measuring(Gesture):
    """Sets one leg of the calipers."""

    def __init__(self, view: PaperView, point: QPointF, calipers: Calipers, leg: int) -> None:
        super().__init__(view, point)
        self._calipers, self._leg = calipers, leg

    def drag(self, point: QPointF) -> None:
        """Move the leg."""
        self._calipers.legs[self._leg] = Calipers.leg_at(self.view.paper, point)

    def click(self, event: QMouseEvent) -> None:
        """Choose nothing."""


class Adding(Gesture):
    """A click adds a beat."""

    def click(self, event: QMouseEvent) -> None:
        """Add it on the nearest peak."""
        edits.add_beat(self.workspace, self.view.sample_at(event.position().x()))


class Carrying(Gesture):
    """A drag moves a beat."""

    def __init__(self, view: PaperView, point: QPointF, row: int) -> None:
        super().__init__(view, point)
        self._sample, self._x = int(self.workspace.state.samples[row]), point.x()

    def drag(self, point: QPointF) -> None:
        """Follow the pointer."""
        self._x = point.x()

    def drop(self, event: QMouseEvent) -> None:
        """Move the beat there."""
        workspace, sample = self.workspace, self.view.sample_at(event.position().x())
        if record := workspace.record:
            workspace.edit_beat(
                sample, partial(workspace.project.move_beat, record.name, self._sample, sample)
            )

    def paint(self, painter: QPainter) -> None:
        """A line at the beat's new place."""
        painter.setPen(pen(theme.colours().accent, 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(
            QLineF(self._x, self.view.paper.header.top(), self._x, self.view.paper.grid.bottom())
        )


class Stretching(Gesture):
    """A drag from the sample `anchor` resizes an episode or, without one, marks a new one."""

    def __init__(self, view: PaperView, point: QPointF, anchor: int, episode: Episode | None = None) -> None:
        super().__init__(view, point)
        self._anchor, self._episode, self._x = anchor, episode, point.x()

    def drag(self, point: QPointF) -> None:
        """Follow the pointer, and scroll while it moves beyond an end of the paper."""
        paper = self.view.paper
        self._x = min(max(point.x(), paper.left), paper.box.right())
        self.view.scroll_to(paper.start + (point.x() - self._x) / paper.per_second / 2)

    def drop(self, event: QMouseEvent) -> None:
        """Resize the episode, or ask for the new one's kind."""
        start, stop = self._span()
        if stop > start and self._episode:
            edits.mark(self.workspace, start, stop, self._episode.kind, self._episode)
        elif stop > start:
            menu = edits.fill_kinds(QMenu(self.view), partial(edits.mark, self.workspace, start, stop))
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.workspace.record_changed.connect(menu.close)
            menu.popup(event.globalPosition().toPoint())

    def paint(self, painter: QPainter) -> None:
        """The stretch so far."""
        paper, colours, record = self.view.paper, theme.colours(), self.workspace.record
        if record:
            first, last = (sample / record.fs for sample in self._span())
            area = bar_of(paper, max(first, paper.start), last)
            area.setBottom(paper.grid.bottom())
            painter.fillRect(area, theme.faded(colours.accent, 0.14))
            paint_chosen(painter, paper, first, last, colours)

    def _span(self) -> tuple[int, int]:
        other = self.view.sample_at(self._x)
        return min(self._anchor, other), max(self._anchor, other)
