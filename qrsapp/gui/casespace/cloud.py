"""A canvas with its legend, coloured from the workspace and tied to its selection."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError
from qrsapp.core.learn.splits import Role
from qrsapp.core.progress import Progress
from qrsapp.core.project.state import State
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.space.view import View, lay_out
from qrsapp.gui.casespace.canvas import Canvas
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import row, tip
from qrsapp.gui.common.workspace import NO_ROWS, Workspace

if TYPE_CHECKING:
    from qrsapp.gui.casespace.raster import Styles

COLOURINGS = {"class": "By class", "record": "By record", "set": "By learning set"}
_PLAIN, _DIMMED, _SELECTED, _RECRUITED = range(4)
_COLOURS = 60  # as many as one byte has styles for, in four states each


def view_of(state: State, fitted: FittedSpace, keys: list[str], progress: Progress) -> View:
    return lay_out(
        fitted, state.cases, np.flatnonzero(state.cases.measurable), state.templates, keys, progress
    )


class Cloud(Panel):
    def __init__(self, workspace: Workspace, flat: bool = False, legend: bool = True) -> None:
        super().__init__(workspace, workspace.labels_changed, workspace.selection_changed)
        self.canvas = Canvas(workspace, flat)
        self.legend = QListWidget()
        self.legend.setFixedWidth(150)
        self.legend.setVisible(legend)
        self.legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.legend.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.colouring, self.recruited, self.shows_selection = "class", NO_ROWS, True
        self._view: View | None = None
        self._hidden: set[str] = set()
        self._listed: list[tuple[str, str, str, int]] = []
        self.set_content(row((self.canvas, 1), self.legend, spacing=0))
        self.legend.itemChanged.connect(self._toggle)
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
        self.recruited = recruited
        self.invalidate()

    def refresh(self) -> None:
        view = self._view
        if view is None:
            return
        group, entries = self._groups()
        group = group[view.rows]
        counts = np.bincount(group, minlength=len(entries))
        self._fill_legend(entries, counts)
        status = np.full(len(self.workspace.selected), _PLAIN, np.uint8)
        selecting = self.shows_selection and len(self.workspace.selection) > 0
        if selecting:
            status[:] = _DIMMED
        else:
            status[self.recruited] = _RECRUITED
        status[self.workspace.selection if selecting else NO_ROWS] = _SELECTED
        base = np.array([4 * (n % _COLOURS) + 1 for n in range(len(entries))], np.uint8)
        shown = np.array([title not in self._hidden for title, _, _ in entries], np.uint8)
        style = (base[group] + status[view.rows]) * shown[group]
        self.canvas.show_points(view, (style, self._styles([colour for _, _, colour in entries], counts)))

    def _groups(self) -> tuple[Ints, list[tuple[str, str, str]]]:
        """Each case's group, and each group's title, letter and colour."""
        state, colours, chosen = self.workspace.state, theme.colours(), self.workspace.learning_set
        if self.colouring == "record":
            hues = map(theme.further_colour, range(len(state.records)))
            return state.record_positions, [
                (r.name, " ", hue) for r, hue in zip(state.records, hues, strict=True)
            ]
        if self.colouring == "set" and chosen:
            group = state.roles(state.splits[chosen.split])
            group[self.recruited] = len(Role)
            titles = "Not in the split", "Pool", "Test, known", "Test, new", "Recruited"
            tones = colours.line, colours.faint, colours.series[5], colours.series[6], colours.series[4]
            return group, [(title, " ", tone) for title, tone in zip(titles, tones, strict=True)]
        classes = self.workspace.labels.classes
        entries = [
            (name, name, colours.of(self.workspace.labels.scheme, code)) for code, name in enumerate(classes)
        ]
        return self.workspace.labels.shown % (len(classes) + 1), [*entries, ("No class", "?", colours.faint)]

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

    def _fill_legend(self, entries: list[tuple[str, str, str]], counts: Ints) -> None:
        if self.legend.isHidden():
            return
        listed = [(*entry, n) for entry, n in zip(entries, counts.tolist(), strict=True) if n][:500]
        if listed == self._listed:
            return
        self._listed = listed
        with QSignalBlocker(self.legend):
            self.legend.clear()
            for title, letter, colour, count in listed:
                text = f"{count:,}" if title == letter and len(title) == 1 else f"{title}  {count:,}"
                item = QListWidgetItem(drawing.chip_icon(letter, colour), text, self.legend)
                item.setData(Qt.ItemDataRole.UserRole, title)
                name = words.class_title(self.workspace.labels.scheme, title) if title == letter else title
                item.setToolTip(tip(f"{name}: {count:,}. Untick to hide."))
                item.setCheckState(
                    Qt.CheckState.Unchecked if title in self._hidden else Qt.CheckState.Checked
                )

        self.legend.setFixedWidth(min(max(self.legend.sizeHintForColumn(0) + 16, 150), 230))

    def _toggle(self, item: QListWidgetItem) -> None:
        self._hidden ^= {item.data(Qt.ItemDataRole.UserRole)}
        self.invalidate()

    def _select(self, rows: Ints, add: bool) -> None:
        self.workspace.select(
            np.union1d(rows, self.workspace.selection) if add else rows, "lasso", visit=True
        )

    def _show(self, state: State, view: View) -> None:
        if state.same_rows(self.workspace.state):
            self._view = view
            self.show_content()
            self.invalidate()

    def explain(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self.show_notice("Nothing to show", str(error))

    def _forget(self) -> None:
        self._view, self.recruited = None, NO_ROWS
        self.canvas.show_points(None)
