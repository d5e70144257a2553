"""The scrolling strip of ECG paper, with its mouse tools."""

from enum import Enum, auto

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip

from qrsapp.core.annotations.episodes import Episode
from qrsapp.gui.common.widgets import tip
from qrsapp.gui.viewer.bands import describe
from qrsapp.gui.viewer.calipers import Calipers
from qrsapp.gui.viewer.edits import MARKED_KINDS
from qrsapp.gui.viewer.feed import RhythmFeed
from qrsapp.gui.viewer.gestures import Adding, Carrying, Gesture, Measuring, Stretching, episode_at
from qrsapp.gui.viewer.view import PaperView

_BEAT_GRAB, _EDGE_GRAB, _CLICK_TRAVEL = 10, 5, 4  # pixels


class Tool(Enum):
    """What the left button does on the grid."""

    POINTER = auto()
    CALIPERS = auto()
    BEATS = auto()
    EPISODES = auto()


class Strip(PaperView):
    """A click chooses a beat, or with Ctrl or Shift selects. The lane at the top is for episodes."""

    def __init__(self, feed: RhythmFeed) -> None:
        super().__init__(feed)
        self.tool, self.marching = Tool.POINTER, False
        self.calipers: Calipers | None = None
        self.gesture: Gesture | None = None
        self.setAccessibleName("ECG strip")
        self.setMouseTracking(True)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The paper, and over it the calipers and the drag under way."""
        record = self.workspace.record
        with QPainter(self) as painter:
            self.paint_paper(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if record and self.tool is Tool.CALIPERS and self.calipers:
                self.calipers.paint(painter, self.paper, self.marching, record.calibrated)
            if self.gesture and self.gesture.dragged:
                self.gesture.paint(painter)

    def event(self, event: QEvent) -> bool:
        """The lane's tooltip describes the episodes under the pointer."""
        if not isinstance(event, QHelpEvent) or event.type() != QEvent.Type.ToolTip:
            return super().event(event)
        paper = self.paper
        found = self.feed.bands.under(paper, QPointF(event.pos()))[:6]
        text = "<br>".join(tip(describe(each)) for each in found) or tip("Drag here to mark an episode")
        QToolTip.showText(event.globalPos(), text if event.y() < paper.lane.bottom() else "", self)
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin a gesture."""
        record = self.workspace.record
        if event.button() == Qt.MouseButton.LeftButton and record and record.has_signal:
            self.gesture = self._gesture_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Go on with the gesture, or show by the cursor what a press would begin."""
        point, gesture, shape = event.position(), self.gesture, Qt.CursorShape
        if gesture:
            gesture.dragged |= (point - gesture.origin).manhattanLength() > _CLICK_TRAVEL
            if gesture.dragged:
                gesture.drag(point)
                self.update()
        elif self._edge_at(point):
            self.setCursor(shape.SizeHorCursor)
        elif point.y() < self.paper.lane.bottom():
            self.setCursor(shape.PointingHandCursor if episode_at(self, point) else shape.IBeamCursor)
        else:
            self.setCursor(shape.ArrowCursor if self.tool is Tool.POINTER else shape.CrossCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End the gesture."""
        gesture, self.gesture = self.gesture, None
        if gesture:
            (gesture.drop if gesture.dragged else gesture.click)(event)
            self.update()

    def _gesture_at(self, point: QPointF) -> Gesture:
        if edge := self._edge_at(point):
            return Stretching(self, point, *edge)
        if point.y() < self.paper.lane.bottom() or self.tool is Tool.EPISODES:
            return Stretching(self, point, self.sample_at(point.x()))
        if self.tool is Tool.CALIPERS:
            held = self.calipers.held(self.paper, point.x()) if self.calipers else None
            if self.calipers is None or held is None:
                self.calipers, held = Calipers([Calipers.leg_at(self.paper, point)] * 2), 1
            return Measuring(self, point, self.calipers, held)
        if self.tool is Tool.BEATS:
            row = self.beat_near(point.x(), _BEAT_GRAB)
            return Carrying(self, point, row) if row >= 0 else Adding(self, point)
        return Gesture(self, point)

    def _edge_at(self, point: QPointF) -> tuple[int, Episode] | None:
        """The far end of the episode whose edge is here: any in the lane, or below it the current one."""
        paper, record, in_lane = self.paper, self.workspace.record, point.y() < self.paper.lane.bottom()
        episodes = [self.workspace.episode] if in_lane or self.tool in (Tool.POINTER, Tool.EPISODES) else []
        if in_lane:
            near = self.feed.bands.at(paper.time(point.x()), _EDGE_GRAB / paper.per_second)
            episodes += [each.episode for each in near]
        for episode in episodes:
            if record and episode and episode.kind in MARKED_KINDS:
                to_start, to_stop = (
                    abs(paper.x(end / record.fs) - point.x()) for end in (episode.start, episode.stop)
                )
                if min(to_start, to_stop) <= _EDGE_GRAB:
                    return episode.stop if to_start < to_stop else episode.start, episode
        return None
