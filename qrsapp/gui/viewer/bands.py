"""Episodes as bands: solid where a person vouches for one, pale and dashed where it is unreviewed."""

from collections.abc import Iterable, Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter

from qrsapp.core.annotations.episodes import KINDS, WITHOUT_BEATS, Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints
from qrsapp.core.clock import duration
from qrsapp.core.ecg.rhythm.beats import runs_of, spans_of
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import LIGHT, Colours
from qrsapp.gui.common.widgets import CENTRE, LEFT
from qrsapp.gui.viewer.paper import Paper

_SERIES = {
    "VT": 1,
    "IVR": 1,
    "SVT": 2,
    "AF": 3,
    "flutter": 3,
    "bigeminy": 4,
    "trigeminy": 4,
    "other": 5,
    "paced": 6,
}
UNREADABLE = ("noise", "lost")  # these are greyed out
_KIND_NAMES = tuple(KINDS)
_MOST_DRAWN_SINGLY = 60
_NOTE_WIDTH = 170  # pixels, at most
_ORIGINS = {Origin.FILE: "from the file", Origin.CONFIRMED: "confirmed"}


def colour_of(kind: str, colours: Colours) -> str:
    """The colour of a kind of episode: that of its beats' class, where there is one."""
    if kind in _SERIES:
        return colours.series[_SERIES[kind]]
    special = {
        "VF": "#c0251c" if colours is LIGHT else "#ff6b6b",
        "pause": colours.text,
        "note": colours.accent,
    }
    return special.get(kind, colours.muted)


def describe(finding: Finding) -> str:
    """An episode in a line: what it is, how long and how fast, and who says so."""
    if finding.kind == "note" and finding.episode:
        return f"Note: {finding.episode.text}"
    length = duration(finding.seconds)
    if finding.kind == "unannotated":
        return f"Not annotated · {length} · the file marks no beats here"
    title = finding.title + "?" * (not finding.reviewed)
    rate = [f"{finding.bpm:.0f} bpm"] if finding.bpm else []
    return " · ".join([title, length, *rate, _ORIGINS.get(finding.origin, "unreviewed")])


class Bands:
    """A record's episodes, ready to be drawn at any scale. Shorter ones lie over longer ones."""

    def __init__(self, findings: Iterable[Finding] = (), fs: float = 1.0) -> None:
        self.findings = sorted((each for each in findings if each.episode), key=lambda each: -each.seconds)
        self.episodes = [each.episode for each in self.findings if each.episode]
        self.breaks = spans_of(self.episodes, *WITHOUT_BEATS)  # in samples
        self._spans = np.array([(each.start, each.stop) for each in self.findings]).reshape(-1, 2) / fs
        self._looks = np.array([2 * _KIND_NAMES.index(e.kind) + e.reviewed for e in self.findings], int)

    def within(self, first: float, last: float) -> Ints:
        """The positions of the episodes that touch a stretch of seconds, the topmost last."""
        return np.flatnonzero((self._spans[:, 1] >= first) & (self._spans[:, 0] <= last))

    def at(self, seconds: float, slack: float = 0.0) -> list[Finding]:
        """The episodes at a time, the topmost first."""
        return [self.findings[n] for n in self.within(seconds - slack, seconds + slack)[::-1].tolist()]

    def under(self, paper: Paper, point: QPointF) -> list[Finding]:
        """The episodes at a point of a paper, the topmost first. A thin one is hit from a few pixels away."""
        notes = [note for note, flag in self._flags(paper) if flag.contains(point)]
        others = self.at(paper.time(point.x()), 3 / paper.per_second)
        return notes[::-1] + [each for each in others if each not in notes]

    def any_of(self, kind: str, first: float, last: float) -> bool:
        """Whether an episode of a kind touches a stretch of seconds."""
        return bool((self._looks[self.within(first, last)] // 2 == _KIND_NAMES.index(kind)).any())

    def successor(self, episode: Episode) -> Episode | None:
        """What has become of an episode: the one of its kind that it overlaps most."""
        alike = (each for each in self.episodes if each.kind == episode.kind)
        shared = {each: min(each.stop, episode.stop) - max(each.start, episode.start) for each in alike}
        return max((each for each in shared if shared[each] > 0), key=shared.__getitem__, default=None)

    def runs(self, first: float, last: float, columns: int) -> Iterator[tuple[str, bool, Ints, Ints]]:
        """Each kind, reviewed or not, with the runs of columns that it touches. The gravest is last."""
        chosen = self.within(first, last)
        spans = (self._spans[chosen] - first) * columns / (last - first)
        starts = np.floor(spans[:, 0]).clip(0, columns - 1).astype(int)
        stops = np.ceil(spans[:, 1]).clip(starts + 1, columns).astype(int)
        for look in np.unique(self._looks[chosen])[::-1].tolist():
            own = self._looks[chosen] == look
            opened, closed = (np.bincount(ends[own], minlength=columns + 1) for ends in (starts, stops))
            yield _KIND_NAMES[look // 2], bool(look % 2), *runs_of(np.cumsum(opened - closed) > 0)

    def paint_lane(
        self, painter: QPainter, lane: QRectF, first: float, last: float, colours: Colours
    ) -> None:
        """Without names, for any number of episodes. An unreviewed one is pale, and only half as tall."""
        left, top, height = lane.left(), lane.top(), lane.height()
        for kind, reviewed, starts, stops in self.runs(first, last, max(int(lane.width()), 1)):
            colour, inset = colour_of(kind, colours), 0 if reviewed else round(height / 2)
            pairs = list(
                zip(starts.tolist(), np.maximum(stops - starts, 1 + (kind == "note")).tolist(), strict=True)
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.faded(colour, 0.22))
            painter.drawRects([QRectF(left + x, top, width, height) for x, width in pairs])
            painter.setBrush(
                QBrush(
                    QColor(colour), Qt.BrushStyle.SolidPattern if reviewed else Qt.BrushStyle.Dense4Pattern
                )
            )
            painter.drawRects([QRectF(left + x, top + inset, width, height - inset) for x, width in pairs])

    def paint(self, painter: QPainter, paper: Paper, colours: Colours, on_top: Episode | None = None) -> None:
        """A named bar in the paper's lane for each episode, and a tint on the grid below it."""
        first, last, lane = paper.start, paper.start + paper.seconds, paper.lane.adjusted(0, 1, 0, -1)
        chosen = self.within(first, last).tolist()
        if len(chosen) > _MOST_DRAWN_SINGLY:
            self.paint_lane(painter, lane, first, last, colours)
            return
        if on_top:  # it covers those that it only overlaps, but not those within it
            chosen.sort(
                key=lambda n: on_top.start <= self.episodes[n].start and self.episodes[n].stop <= on_top.stop
            )
        bars = [(self.findings[n], bar_of(paper, *self._spans[n].tolist())) for n in chosen]
        painter.save()
        painter.setClipRect(QRectF(lane.left(), paper.box.top(), lane.width(), paper.box.height()))
        for finding, bar in bars:
            _paint_band(painter, paper.grid, bar, finding, colours)
        free = np.ones(int(lane.right()) + 1, bool)
        free[: int(lane.left())] = False
        named, flags = free.copy(), self._flags(paper)
        for _, flag in flags:
            named[max(int(flag.left()), 0) : int(flag.right())] = False
        for finding, bar in reversed(bars):
            own = slice(max(int(bar.left()), 0), int(bar.right()) + 1)
            if finding.kind == "note":
                continue
            starts, stops = runs_of(free[own])
            _paint_tint(painter, paper.grid, own.start + starts, stops - starts, finding.kind, colours)
            starts, stops = runs_of(free[own] & named[own])
            if len(starts):
                widest = (stops - starts).argmax()
                box = QRectF(own.start + starts[widest], bar.top(), (stops - starts)[widest], bar.height())
                _paint_name(painter, box, finding, colours)
            free[own] = False
        for finding, flag in flags:
            painter.setPen(pen(colours.accent))
            painter.setBrush(QColor(colours.tint))
            painter.drawRect(flag)
            drawing.text(painter, flag.adjusted(4, 0, -4, 0), _note_text(finding), colours.text, CENTRE)
        painter.restore()

    def _flags(self, paper: Paper) -> list[tuple[Finding, QRectF]]:
        """The notes on a paper, each with the place of the flag that shows the start of its text."""
        chosen = self.within(paper.start, paper.start + paper.seconds)
        lane, metrics, flags = paper.lane.adjusted(0, 1, 0, -2), QFontMetricsF(theme.font(11)), []
        for n in chosen[self._looks[chosen] // 2 == _KIND_NAMES.index("note")].tolist():
            x, note = paper.x(float(self._spans[n, 0])), self.findings[n]
            width = min(metrics.horizontalAdvance(_note_text(note)) + 14, _NOTE_WIDTH)
            flags.append(
                (note, QRectF(x - width * (x + width > lane.right()), lane.top(), width, lane.height()))
            )
        return flags if len(chosen) <= _MOST_DRAWN_SINGLY else []


def bar_of(paper: Paper, first: float, last: float) -> QRectF:
    """The place in the lane of a stretch of seconds. It reaches only a little beyond the paper."""
    lane = paper.lane.adjusted(0, 1, 0, -1)
    left, right = max(paper.x(first), lane.left() - 6), min(paper.x(last), lane.right() + 6)
    return QRectF(left, lane.top(), max(right - left, 2), lane.height())


def paint_chosen(painter: QPainter, paper: Paper, first: float, last: float, colours: Colours) -> None:
    """The outline of the current episode, or of one that is being dragged, with a handle at each end."""
    if last < paper.start or first > paper.start + paper.seconds:
        return
    bar = bar_of(paper, first, last)
    painter.save()
    painter.setClipRect(paper.box.adjusted(paper.left - paper.box.left() - 3, 0, 0, 0))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen(colours.accent, 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(bar)
    painter.setPen(pen(colours.accent, 1.4))
    painter.setBrush(QColor(colours.surface))
    for x in (paper.x(time) for time in (first, last) if paper.holds(time)):
        painter.drawLine(QLineF(x, paper.grid.top(), x, paper.grid.bottom()))
        painter.drawRoundedRect(QRectF(x - 2.5, bar.top(), 5, bar.height()), 2, 2)
    painter.restore()


def _paint_band(painter: QPainter, grid: QRectF, bar: QRectF, finding: Finding, colours: Colours) -> None:
    colour, area = (
        colour_of(finding.kind, colours),
        QRectF(bar.left(), grid.top(), bar.width(), grid.height()),
    )
    if finding.kind == "note":
        painter.setPen(pen(colour, 1, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(area.topLeft(), area.bottomLeft()))
        return
    painter.fillRect(bar, QColor(colour if finding.reviewed else colours.surface))
    painter.setPen(pen(colours.surface) if finding.reviewed else pen(colour, 1, Qt.PenStyle.DashLine))
    painter.setBrush(theme.faded(colour, 0.14))
    painter.drawRect(bar.adjusted(0, 0, 0, -1) if bar.width() > 4 or not finding.reviewed else QRectF())
    if not finding.reviewed and bar.width() > 4:
        painter.drawLines([QLineF(x, area.top(), x, area.bottom()) for x in (bar.left(), bar.right())])


def _paint_tint(painter: QPainter, grid: QRectF, xs: Ints, widths: Ints, kind: str, colours: Colours) -> None:
    """Only where an episode is topmost, since tints over one another turn muddy."""
    tint = theme.faded(colour_of(kind, colours), 0.14 if kind in UNREADABLE else 0.055)
    for x, width in zip(xs.tolist(), widths.tolist(), strict=True):
        painter.fillRect(QRectF(x, grid.top(), width, grid.height()), tint)


def _paint_name(painter: QPainter, box: QRectF, finding: Finding, colours: Colours) -> None:
    """As much as fits: the whole description, the title, or the kind's short name."""
    painter.setFont(theme.font(11, italic=not finding.reviewed))
    tick, doubt = "✓ " * (finding.origin == Origin.CONFIRMED), "?" * (not finding.reviewed)
    for text in (tick + describe(finding), tick + finding.title + doubt, finding.kind + doubt):
        if painter.fontMetrics().horizontalAdvance(text) + 12 < box.width():
            painter.setPen(QColor(colours.surface if finding.reviewed else colours.text))
            painter.drawText(box.adjusted(7, 0, 0, -1), LEFT, text)
            return


def _note_text(note: Finding) -> str:
    return " ".join(note.episode.text.split()) if note.episode else ""
