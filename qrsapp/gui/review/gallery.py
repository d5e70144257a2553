"""The gallery: any group of beats as thumbnails, as shape families or superimposed, beside a Lorenz plot."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStackedWidget

from qrsapp.core.arrays import Ints
from qrsapp.core.clock import time_text
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.queries import finding, sorting
from qrsapp.core.space.cases import thin
from qrsapp.gui.casespace.cloud import Cloud
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import CENTRE, Choice, Switch, block, button, column, label, row
from qrsapp.gui.common.workspace import NO_ROWS, Workspace
from qrsapp.gui.review.families import paint_family
from qrsapp.gui.review.overlay import Overlay
from qrsapp.gui.review.tiles import TileGrid, paint_tile

_EMPTY = {
    "record": "This record has no beats.",
    "selection": "Nothing is selected. Lasso some points, or click a cell of a confusion matrix.",
    "set": "There is no learning set yet. Choose Recruit.",
    "alike": "Choose a measurable beat, then “Find beats like this one”.",
    "contradicted": "No label is contradicted by its neighbours.",
}
_SUPERIMPOSED = 120  # beats drawn of each class
_ALIKE = 300
_BEAT_TILE, _CASE_TILE, _FAMILY_TILE = (100, 112), (104, 84), (124, 148)


class Gallery(Panel):
    """`rows` are the beats on show: those of the source or of an opened family, filtered and sorted."""

    def __init__(self, workspace: Workspace) -> None:
        changes = workspace.selection_changed, workspace.learning_changed, workspace.labels_changed
        super().__init__(workspace, workspace.cases_changed, workspace.record_changed, *changes)
        self.source = Choice(characters=10, hint="Which beats to show")
        self.filter, self.order = (
            Choice(characters=9, hint="Show only these"),
            Choice(characters=10, hint="Sort by"),
        )
        self.mode = Switch({"beats": "Beats", "families": "Families", "superimposed": "Superimposed"})
        self.open_family = button("Open", self._open_family, hint="Show the beats of this family")
        self.split = button("Split", self._split, hint="Divide this family in two by shape")
        self.merge = button("Merge", self._merge, hint="Make one family of those selected")
        self.back = button("Back to the families", self._close_family)
        self.grid, self.overlay = TileGrid(self._paint), Overlay("Superimposed beats", workspace.jobs)
        self._empty, self._count = label(role="muted", wrap=True), label(role="muted")
        self._empty.setAlignment(CENTRE)
        self._stack = QStackedWidget()
        for each in (self.grid, self.overlay, self._empty):
            self._stack.addWidget(each)
        self.lorenz = Cloud(workspace, flat=True, legend=False)
        self.lorenz.canvas.setStatusTip(
            "Each beat’s RR interval against the next. Draw round some to select them."
        )
        self.rows = self._source_rows = NO_ROWS
        self.families: list[Ints] | None = None
        self._opened: Ints | None = None
        self._instead: dict[int, str] = {}  # the class that a contradicted case's neighbours have
        self._span = (0.0, 1.0)
        self._shown = self._plotted = object()
        self._choosing = False
        choices = self.source, self.filter, self.order, self.mode
        top = row(*choices, self.open_family, self.split, self.merge, self.back, None, self._count, spacing=4)
        self.set_content(column(top, (row((self._stack, 5), (self.lorenz, 2)), 1), margin=8), "card")
        self.source.chosen.connect(lambda: self.open(self.source.key))
        self.filter.chosen.connect(lambda: self._show(workspace.state, self._source_rows))
        self.order.chosen.connect(self._narrow)
        self.mode.chosen.connect(self._switch_mode)
        self.grid.chosen.connect(self._choose)
        self.grid.opened.connect(self._open_family)
        workspace.current_changed.connect(self._follow)
        workspace.selection_changed.connect(self._notice_selection)
        workspace.cases_changed.connect(self._forget)
        self._list_choices()
        self.source.key = "selection" if len(workspace.selection) else "record"

    def open(self, source: str) -> None:
        """Show a source anew. A search or a filter is made again; it is not repeated as labels change."""
        self.source.key, self._shown = source, object()
        if source in ("alike", "contradicted"):
            self.mode.key, self.filter.key, self.order.key = "beats", "", ""
        self.invalidate()

    def refresh(self) -> None:
        workspace, state = self.workspace, self.workspace.state
        self._list_choices()
        source = self.source.key
        subject = {"record": workspace.position, "set": workspace.learning_set}.get(source)
        if (source, subject, workspace.sight) != self._shown:
            self._shown, self._instead = (source, subject, workspace.sight), {}
            self._load(source)
        elif self.mode.key == "superimposed":
            self._arrange()
        self.grid.viewport().update()
        self._enable()
        self.lorenz.setVisible(state.can.read_rhythm)
        if state.can.read_rhythm and (state.rows_token, workspace.position) != self._plotted:
            self._plotted, position = (state.rows_token, workspace.position), workspace.position
            self.lorenz.load(lambda _: finding.lorenz(state, position))

    def _list_choices(self) -> None:
        state, sight = self.workspace.state, self.workspace.sight
        titles = {"record": "This record", "selection": "The selection", "set": "The learning set"}
        titles |= {"alike": "Beats like this one"} if state.can.compare_shapes else {}
        self.source.fill(titles | ({} if sight.blind else {"contradicted": "Contradicted labels"}))
        self.filter.fill(sorting.filters(state, self.workspace.labels, not sight.hides_findings))
        self.order.fill(sorting.orders(state, sight.suggestions))

    def _enable(self) -> None:
        families = self.mode.key == "families"
        self.mode.setVisible(self.workspace.state.can.compare_shapes)
        self.order.setVisible(self.mode.key == "beats")
        self.back.setVisible(self._opened is not None)
        for each in (self.open_family, self.split, self.merge):
            each.setVisible(families)
        for each in (self.open_family, self.split):
            block(each, "" if families and self.grid.current >= 0 else "Choose a family first.")
        several = families and len(self._selected_families()) > 1
        block(self.merge, "" if several else "Select two or more families first, with Ctrl held down.")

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
            work = partial(finding.contradicted_labels, state)
            workspace.jobs.task(self, "Comparing labels", work, partial(self._show_contradicted, state))
        elif source == "alike" and at >= 0 and state.cases.measurable[at]:
            found = partial(self._show_found, "alike", state)
            workspace.jobs.task(self, "Searching", lambda _: finding.alike(state, at, _ALIKE), found)
        else:
            return
        self._empty.setText("Searching…")

    def _show_contradicted(self, state: State, found: tuple[Ints, Ints]) -> None:
        self._instead = dict(zip(found[0].tolist(), state.scheme.names_of(found[1]).tolist(), strict=True))
        self._show_found("contradicted", state, found[0])

    def _show_found(self, source: str, state: State, rows: Ints) -> None:
        if self.source.key == source:
            self._show(state, rows)

    def _show(self, state: State, rows: Ints) -> None:
        if state.same_rows(self.workspace.state):
            self._source_rows, self.families, self._opened = rows, None, None
            if state.cases.waves is not None and len(rows):
                self._span = drawing.wave_range(state.cases.waves[thin(rows, 2_000)])
            self._narrow()

    def _narrow(self) -> None:
        state, labels = self.workspace.state, self.workspace.labels
        rows = (
            sorting.filtered(state, labels, self._source_rows, self.filter.key)
            if self._opened is None
            else self._opened
        )
        self.rows = sorting.ordered(state, labels, rows, self.order.key)
        self.grid.verticalScrollBar().setValue(0)
        self._arrange()

    def _switch_mode(self) -> None:
        self._close_family() if self.mode.key == "families" else self._arrange()

    def _arrange(self) -> None:
        state, mode = self.workspace.state, self.mode.key
        self._count.setText(words.counted(len(self.rows), state.noun))
        self._empty.setText("None passes the filter." if len(self._source_rows) else _EMPTY[self.source.key])
        self._stack.setCurrentWidget(
            self._empty if not len(self.rows) else self.overlay if mode == "superimposed" else self.grid
        )
        if mode == "beats":
            self.grid.show_tiles(len(self.rows), _BEAT_TILE if state.can.compare_shapes else _CASE_TILE)
            self._follow()
        elif mode == "superimposed":
            self._superimpose()
        else:
            self.grid.current = -1
            self.grid.show_tiles(len(self.families or ()), _FAMILY_TILE)
            if self.families is None:
                work = partial(finding.families, state, np.sort(self.rows))
                self.workspace.jobs.view(self, work, partial(self._keep_families, self.rows))
        self._enable()

    def _keep_families(self, rows: Ints, families: list[Ints]) -> None:
        if rows is self.rows:
            self.families = families
            self._arrange()

    def _selected_families(self) -> list[int]:
        return [n for n, each in enumerate(self.families or ()) if self.workspace.selected[each].all()]

    def _open_family(self) -> None:
        if self.mode.key == "families" and self.families and self.grid.current >= 0:
            self._opened, self.mode.key = self.families[self.grid.current], "beats"
            self.workspace.labels_selection = False
            self._narrow()

    def _close_family(self) -> None:
        self._opened, self.mode.key = None, "families"
        self._narrow()

    def _split(self) -> None:
        state, families, at = self.workspace.state, self.families or [], self.grid.current

        def work(progress: Progress) -> list[Ints]:
            return [*families[:at], *finding.split_family(state, families[at], progress), *families[at + 1 :]]

        self.workspace.jobs.view(self, work, partial(self._keep_families, self.rows))

    def _merge(self) -> None:
        families, chosen = self.families or [], self._selected_families()
        merged = np.sort(np.concatenate([families[number] for number in chosen]))
        self.families = [
            merged if n == chosen[0] else each for n, each in enumerate(families) if n not in chosen[1:]
        ]
        self._arrange()
        self.grid.reveal(chosen[0])
        self._enable()

    def _superimpose(self) -> None:
        state, labels, colours = self.workspace.state, self.workspace.labels, theme.colours()
        assert state.cases.waves is not None
        rows = self.rows[state.cases.measurable[self.rows]]
        codes = labels.shown[rows]
        groups = sorted((rows[codes == code] for code in np.unique(codes)), key=len, reverse=True)
        drawn, pens = [NO_ROWS], []
        for group in groups:
            drawn.append(thin(group, _SUPERIMPOSED))
            colour = colours.of(labels.scheme, labels.shown[group[0]])
            pens += [pen(theme.faded(colour, max(0.18, len(drawn[-1]) ** -0.35)))] * len(drawn[-1])
        records = [state.records[position] for position in np.unique(state.record_positions[rows])]
        leads = records[0].leads[:2] if len(records) == 1 else ("First lead", "Second lead")
        caption = ", ".join(
            f"{words.case_class(labels, int(group[0])) or '?'}: {len(some):,} of {len(group):,}"
            for group, some in zip(groups, drawn[1:], strict=True)
        )
        calibrated = all(each.calibrated for each in records)
        self.overlay.show_waves(state.cases.waves[np.concatenate(drawn)], pens, leads, caption, calibrated)

    def _paint(self, painter: QPainter, box: QRectF, tile: int) -> None:
        workspace, state = self.workspace, self.workspace.state
        if self.mode.key == "families" and self.families and state.cases.waves is not None:
            members = self.families[tile]
            paint_tile(painter, box, tile == self.grid.current, bool(workspace.selected[members].all()))
            paint_family(painter, box, workspace.labels, state.cases.waves, members, self._span)
            return
        at = int(self.rows[tile])
        paint_tile(
            painter, box, at == workspace.current, self.source.key != "selection" and workspace.selected[at]
        )
        record, caption = state.record_of(at), words.case_place(state, at, brief=True)
        if self.source.key == "record" and record.has_signal:
            caption = time_text(state.samples[at] / record.fs, record.start_s)
        caption = f"{self._instead[at]}? {caption}" if at in self._instead else caption
        drawing.thumbnail(painter, box, state, workspace.labels, at, caption, self._span)

    def _choose(self, tile: int, modifiers: Qt.KeyboardModifier) -> None:
        self._choosing = True
        if self.mode.key == "families" and self.families:
            members, extend = self.families[tile], modifiers & Qt.KeyboardModifier.ControlModifier
            rows = np.union1d(members, self.workspace.selection) if extend else members
            self.workspace.select(rows, "family", visit=True, by_shape=True)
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
