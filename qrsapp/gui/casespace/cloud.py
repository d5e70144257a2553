"""A canvas with its legend, coloured from the workspace and tied to its selection."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING
from weakref import ref

import numpy as np
from PySide6.QtGui import QColor

from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.space.view import View, lay_out
from qrsapp.gui.casespace import groups
from qrsapp.gui.casespace.canvas import Canvas
from qrsapp.gui.casespace.legend import Legend
from qrsapp.gui.common import theme
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import row
from qrsapp.gui.common.workspace import NO_ROWS, Workspace

if TYPE_CHECKING:
    from qrsapp.gui.casespace.raster import Styles

_PLAIN, _DIMMED, _SELECTED, _RECRUITED = range(4)
_COLOURS = 60  # as many as one byte has styles for, in four states each


def view_of(state: State, fitted: FittedSpace, keys: list[str], progress: Progress) -> View:
    """The measurable cases along some axes of a space."""
    return lay_out(
        fitted, state.cases, np.flatnonzero(state.cases.measurable), state.templates, keys, progress
    )


class Cloud(Panel):
    """`colouring` is a key of `groups.COLOURINGS`. Where rhythms are to be hidden, classes stand in."""

    def __init__(self, workspace: Workspace, flat: bool = False, legend: bool = True) -> None:
        super().__init__(workspace, workspace.labels_changed, workspace.selection_changed)
        self.canvas = Canvas(workspace, flat)
        self.legend = Legend()
        self.legend.setVisible(legend)
        self.colouring, self.recruited, self.shows_selection = "class", NO_ROWS, True
        self._view: View | None = None
        self._rhythms: tuple[ref[State], Ints] | None = None  # a state's `beat_rhythms`
        self._grouping: groups.Grouping = NO_ROWS, []
        self.set_content(row((self.canvas, 1), self.legend, spacing=0))
        self.legend.toggled.connect(self.invalidate)
        self.legend.picked.connect(self._select_group)
        self.canvas.lassoed.connect(self._select)
        workspace.current_changed.connect(self.canvas.update)
        workspace.cases_changed.connect(self._forget)

    def load(self, work: Callable[[Progress], View]) -> None:
        """Compute a view off the window's thread, and show it."""

        def prepare(progress: Progress) -> View:
            from qrsapp.gui.casespace.raster import warm_up

            warm_up()
            return work(progress)

        self.workspace.jobs.view(self, prepare, partial(self._show, self.workspace.state), self.explain)

    def mark(self, recruited: Ints) -> None:
        """Make these rows stand out as recruited."""
        self.recruited = recruited
        self.invalidate()

    def refresh(self) -> None:
        """Colour the points anew."""
        view = self._view
        if view is None:
            return
        group, entries = self._groups()
        group = group[view.rows]
        self._grouping = group, entries
        counts = np.bincount(group, minlength=len(entries))
        self.legend.fill(entries, counts)
        status = np.full(len(self.workspace.selected), _PLAIN, np.uint8)
        selecting = self.shows_selection and len(self.workspace.selection) > 0
        if selecting:
            status[:] = _DIMMED
        else:
            status[self.recruited] = _RECRUITED
        status[self.workspace.selection if selecting else NO_ROWS] = _SELECTED
        base = np.array([4 * (n % _COLOURS) + 1 for n in range(len(entries))], np.uint8)
        shown = np.array([each.title not in self.legend.hidden for each in entries], np.uint8)
        style = (base[group] + status[view.rows]) * shown[group]
        self.canvas.show_points(view, (style, self._styles([each.colour for each in entries], counts)))

    def _groups(self) -> groups.Grouping:
        workspace, state, chosen = self.workspace, self.workspace.state, self.workspace.learning_set
        if self.colouring == "record":
            return groups.by_record(state)
        if self.colouring == "set" and chosen:
            return groups.by_set(state, chosen.split, self.recruited)
        if self.colouring == "rhythm" and not workspace.sight.hides_findings:
            if self._rhythms is None or self._rhythms[0]() is not state:
                workspace.jobs.view(self, lambda _: (ref(state), state.beat_rhythms), self._keep_rhythms)
            if self._rhythms and len(self._rhythms[1]) == state.count:
                return groups.by_rhythm(self._rhythms[1])
        return groups.by_class(workspace.labels)

    def _keep_rhythms(self, rhythms: "tuple[ref[State], Ints]") -> None:
        self._rhythms = rhythms
        self.invalidate()

    def _styles(self, colours: list[str], counts: Ints) -> "Styles":
        """Rarer groups, and recruited and selected cases, lie on top. Farther points are paler."""
        from qrsapp.gui.casespace.raster import SHADES, Styles

        palette, total = theme.colours(), counts.sum()
        dot = 3.2 if total < 1_500 else 2.0 if total < 12_000 else 1.0 if total < 400_000 else 0.9
        behind = np.minimum(np.argsort(np.argsort(counts, kind="stable")), 29) * (self.colouring != "record")
        few_selected, few_recruited = len(self.workspace.selection) < 2_000, len(self.recruited) < 2_000
        looks = {  # layer, radius, paleness, rim
            _PLAIN: (60, dot, 0.3 if len(self.recruited) else 0.0, 0),
            _DIMMED: (90, dot, 0.72, 0),
            _SELECTED: (0, max(dot, 2.9) if few_selected else dot, 0.0, 0),
            _RECRUITED: (
                30,
                max(dot + 1.5, 4.1) if few_recruited else dot + 1,
                0.0,
                QColor(palette.text).rgba(),
            ),
        }
        rgb = np.array([QColor(colour).getRgb() for colour in (*colours[:_COLOURS], palette.surface)], float)
        rows = [(0, 0.0, np.zeros(SHADES), 0)]
        for own, rank in zip(rgb[:-1], behind.tolist(), strict=False):
            for status, (layer, radius, pale, rim) in looks.items():
                fade = pale + (1 - pale) * np.linspace(0, 0.6 if status == _PLAIN else 0.2, SHADES)
                channels = (own + np.outer(fade, rgb[-1] - own)).round()
                rows.append((layer + rank, radius, channels @ [1 << 16, 1 << 8, 1, 1 << 24], rim))
        types = np.int64, np.float32, np.uint32, np.uint32
        return Styles(
            *(np.array(column, kind) for column, kind in zip(zip(*rows, strict=True), types, strict=True))
        )

    def _select_group(self, number: int) -> None:
        codes, entries = self._grouping
        if self._view and number < len(entries):
            self.workspace.select(self._view.rows[codes == number], entries[number].title, visit=True)

    def _select(self, rows: Ints, add: bool) -> None:
        self.workspace.select(
            np.union1d(rows, self.workspace.selection) if add else rows, "lasso", visit=True
        )

    def _show(self, state: State, view: View) -> None:
        if state.same_rows(self.workspace.state):
            self._view, self._grouping = view, (NO_ROWS, [])
            self.show_content()
            self.invalidate()

    def explain(self, error: Exception) -> None:
        """Show why there is nothing to lay out."""
        if not isinstance(error, InputError):
            raise error
        self.show_notice("Nothing to show", str(error))

    def _forget(self) -> None:
        self._view, self.recruited, self._rhythms, self._grouping = None, NO_ROWS, None, (NO_ROWS, [])
        self.canvas.show_points(None)
