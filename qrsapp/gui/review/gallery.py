"""The gallery: any group of beats as thumbnails, as shape families or superimposed, beside a Lorenz plot."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStackedWidget

from qrsapp.core.arrays import Ints
from qrsapp.core.clock import time_text
from qrsapp.core.project.review import finding
from qrsapp.core.project.state import State
from qrsapp.core.space.cases import thin
from qrsapp.gui.casespace.cloud import Cloud
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import CENTRE, RIGHT, Choice, Switch, column, label, row
from qrsapp.gui.common.workspace import NO_ROWS, Workspace
from qrsapp.gui.review.overlay import Overlay
from qrsapp.gui.review.tiles import TileGrid, paint_tile

_EMPTY = {
    "record": "This record has no beats.",
    "selection": "Nothing is selected. Lasso some points, or click a cell of a confusion matrix.",
    "set": "There is no learning set yet. Choose Recruit.",
    "alike": "Choose a measurable beat, then “Find beats like this one” (L).",
    "contradicted": "No label is contradicted by its neighbours.",
}
_SUPERIMPOSED, _IN_FAMILY = 120, 12  # beats drawn of each class, and of each family
_ALIKE = 300


class Gallery(Panel):
    def __init__(self, workspace: Workspace) -> None:
        changes = workspace.selection_changed, workspace.learning_changed, workspace.labels_changed
        super().__init__(workspace, workspace.cases_changed, workspace.record_changed, *changes)
        self.source = Choice(hint="Which beats to show")
        self.mode = Switch({"beats": "Beats", "families": "Families", "superimposed": "Superimposed"})
        self.grid, self.overlay = TileGrid(self._paint), Overlay("Superimposed beats")
        self._empty = label(role="muted", wrap=True)
        self._empty.setAlignment(CENTRE)
        self._stack = QStackedWidget()
        for each in (self.grid, self.overlay, self._empty):
            self._stack.addWidget(each)
        self._count = label(role="muted")
        self.lorenz = Cloud(workspace, flat=True, legend=False)
        self.lorenz.canvas.setStatusTip(
            "Each beat’s RR interval against the next. Draw round some to select them."
        )
        self.rows = NO_ROWS
        self.families: list[Ints] | None = None
        self._instead: dict[int, str] = {}  # the class that a contradicted case's neighbours have
        self._span = (0.0, 1.0)
        self._shown = self._plotted = object()
        self._choosing = False
        left = column(row(self.source, self.mode, None, self._count), (self._stack, 1))
        self.set_content(row((left, 2), (self.lorenz, 1), margin=8), "card")
        self.source.chosen.connect(lambda: self.open(self.source.key))
        self.mode.chosen.connect(self._arrange)
        self.grid.chosen.connect(self._choose)
        workspace.current_changed.connect(self._follow)
        workspace.selection_changed.connect(self._notice_selection)
        workspace.cases_changed.connect(self._forget)
        self._list_sources()
        self.source.key = "selection" if len(workspace.selection) else "record"

    def open(self, source: str) -> None:
        """Show a source anew. A search is made again; it is not repeated as labels change."""
        self.source.key, self._shown = source, object()
        if source in ("alike", "contradicted"):
            self.mode.key = "beats"
        self.invalidate()

    def refresh(self) -> None:
        workspace, state = self.workspace, self.workspace.state
        self._list_sources()
        source = self.source.key
        subject = {"record": workspace.position, "set": workspace.learning_set}.get(source)
        if (source, subject) != self._shown:
            self._shown, self._instead = (source, subject), {}
            self._load(source)
        elif self.mode.key == "superimposed":
            self._arrange()
        self.grid.viewport().update()
        self.mode.setVisible(state.can.show_signal)
        self.lorenz.setVisible(state.can.show_signal)
        if state.can.show_signal and (state.rows_token, workspace.position) != self._plotted:
            self._plotted, position = (state.rows_token, workspace.position), workspace.position
            self.lorenz.load(lambda _: finding.lorenz(state, position))

    def _list_sources(self) -> None:
        titles = {"record": "This record", "selection": "The selection", "set": "The learning set"}
        titles |= {} if (not self.workspace.state.can.show_signal) else {"alike": "Beats like this one"}
        self.source.fill(titles | {"contradicted": "Contradicted labels"})

    def _load(self, source: str) -> None:
        workspace, state, at = self.workspace, self.workspace.state, self.workspace.current
        ready = {
            "record": workspace.record_rows,
            "selection": workspace.selection,
            "set": workspace.recruited,
        }
        self._show(state, ready.get(source, NO_ROWS))
        workspace.jobs.cancel("task", owner=self)
        if source == "contradicted":
            workspace.jobs.task(
                self,
                "Comparing labels",
                partial(finding.contradicted_labels, state),
                partial(self._show_queue, state),
            )
        elif source == "alike" and at >= 0 and state.cases.measurable[at]:
            workspace.jobs.task(
                self,
                "Searching",
                lambda _: finding.alike(state, at, _ALIKE),
                partial(self._show_found, "alike", state),
            )
        else:
            return
        self._empty.setText("Searching…")

    def _show_queue(self, state: State, found: tuple[Ints, Ints]) -> None:
        self._instead = dict(zip(found[0].tolist(), state.scheme.names_of(found[1]).tolist(), strict=True))
        self._show_found("contradicted", state, found[0])

    def _show_found(self, source: str, state: State, rows: Ints) -> None:
        if self.source.key == source:
            self._show(state, rows)

    def _show(self, state: State, rows: Ints) -> None:
        if state.same_rows(self.workspace.state):
            self.rows, self.families = rows, None
            if state.cases.waves is not None and len(rows):
                self._span = drawing.wave_range(state.cases.waves[thin(rows, 2_000), 0])
            self.grid.verticalScrollBar().setValue(0)
            self._arrange()

    def _arrange(self) -> None:
        state, mode = self.workspace.state, self.mode.key
        self._count.setText(words.counted(len(self.rows), state.noun))
        self._empty.setText(_EMPTY[self.source.key])
        self._stack.setCurrentWidget(
            self._empty if not len(self.rows) else self.overlay if mode == "superimposed" else self.grid
        )
        if mode == "beats":
            self.grid.show_tiles(len(self.rows), (104, 84))
            self._follow()
        elif mode == "superimposed":
            self._superimpose()
        else:
            self.grid.current = -1
            self.grid.show_tiles(len(self.families or ()), (132, 124))
            if self.families is None:
                self.workspace.jobs.view(
                    self, partial(finding.families, state, self.rows), partial(self._keep_families, self.rows)
                )

    def _keep_families(self, rows: Ints, families: list[Ints]) -> None:
        if rows is self.rows:
            self.families = families
            self._arrange()

    def _superimpose(self) -> None:
        state, colours = self.workspace.state, theme.colours()
        assert state.cases.waves is not None
        rows = self.rows[state.cases.measurable[self.rows]]
        codes = self.workspace.labels.shown[rows]
        groups = sorted((rows[codes == code] for code in np.unique(codes)), key=len, reverse=True)
        drawn, pens = [NO_ROWS], []
        for group in groups:
            drawn.append(thin(group, _SUPERIMPOSED))
            colour = colours.of(self.workspace.labels.scheme, self.workspace.labels.shown[group[0]])
            pens += [pen(theme.faded(colour, max(0.18, len(drawn[-1]) ** -0.35)))] * len(drawn[-1])
        records = [state.records[position] for position in np.unique(state.record_positions[rows])]
        leads = records[0].leads[:2] if len(records) == 1 else ("First lead", "Second lead")
        labels = self.workspace.labels
        caption = ", ".join(
            f"{words.case_class(labels, int(group[0])) or '?'}: {len(some):,} of {len(group):,}"
            for group, some in zip(groups, drawn[1:], strict=True)
        )
        self.overlay.show_waves(state.cases.waves[np.concatenate(drawn)], pens, leads, caption)

    def _paint(self, painter: QPainter, box: QRectF, tile: int) -> None:
        workspace, state = self.workspace, self.workspace.state
        if self.mode.key == "families" and self.families:
            self._paint_family(painter, box, tile, self.families[tile])
            return
        at = int(self.rows[tile])
        paint_tile(
            painter, box, at == workspace.current, self.source.key != "selection" and workspace.selected[at]
        )
        record = state.record_of(at)
        own = self.source.key == "record" and record.has_signal
        caption = (
            time_text(state.samples[at] / record.fs, record.start_s, 1)
            if own
            else words.case_place(state, at, brief=True)
        )
        drawing.thumbnail(
            painter,
            box,
            state,
            workspace.labels,
            at,
            f"{self._instead[at]}? {caption}" if at in self._instead else caption,
            self._span,
        )

    def _paint_family(self, painter: QPainter, box: QRectF, tile: int, members: Ints) -> None:
        state, colours = self.workspace.state, theme.colours()
        assert state.cases.waves is not None
        classes = self.workspace.labels.classes
        paint_tile(painter, box, tile == self.grid.current, bool(self.workspace.selected[members].all()))
        counts = np.bincount(
            self.workspace.labels.shown[members] % (len(classes) + 1), minlength=len(classes) + 1
        )
        names, top = [*classes, "?"], int(counts.argmax())
        colour = colours.of(self.workspace.labels.scheme, top if top < len(classes) else -1)
        origins = self.workspace.labels.origin[members]
        drawing.chip(
            painter,
            box.topLeft() + QPointF(13, 13),
            names[top],
            colour,
            int(np.bincount(origins).argmax()),
            colours,
        )
        drawing.text(
            painter,
            QRectF(box.left(), box.top() + 4, box.width() - 6, 18),
            f"{len(members):,}",
            colours.text,
            RIGHT,
            12,
        )
        make_up = "  ".join(f"{names[code]} {counts[code]:,}" for code in np.argsort(-counts) if counts[code])
        drawing.text(
            painter,
            QRectF(box.left() + 4, box.bottom() - 17, box.width() - 8, 16),
            make_up,
            colours.muted,
            size=10,
        )
        waves = state.cases.waves[members[:: max(len(members) // _IN_FAMILY, 1)], 0]
        pens = [pen(theme.faded(colour, 0.2))] * len(waves) + [pen(colour, 1.6)]
        drawing.draw_waves(
            painter,
            box.adjusted(6, 24, -6, -20),
            np.vstack([waves, np.median(waves, axis=0)]),
            pens,
            self._span,
        )

    def _choose(self, tile: int, modifiers: Qt.KeyboardModifier) -> None:
        self._choosing = True
        if self.mode.key == "families" and self.families:
            members, extend = self.families[tile], modifiers & Qt.KeyboardModifier.ControlModifier
            self.workspace.select(
                np.union1d(members, self.workspace.selection) if extend else members, "family", visit=True
            )
            self.grid.reveal(tile)
        else:
            self.workspace.click(int(self.rows[tile]), self.rows, modifiers)
        self._choosing = False

    def _follow(self) -> None:
        if self.mode.key == "beats" and self.isVisible():
            self.grid.reveal(int(next(iter(np.flatnonzero(self.rows == self.workspace.current)), -1)))

    def _notice_selection(self) -> None:
        """A selection made elsewhere is shown; one made here leaves the tiles as they are."""
        if not self._choosing and (
            self.source.key == "selection" or (len(self.workspace.selection) and not self.isVisible())
        ):
            self.open("selection" if len(self.workspace.selection) else "record")

    def _forget(self) -> None:
        self._shown = object()
        self._show(self.workspace.state, NO_ROWS)
