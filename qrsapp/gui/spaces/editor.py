"""The space editor: dimensions, their weights and linearisations, with the 3D view following."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QDoubleSpinBox

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.cases import thin
from qrsapp.core.space.linearise import CUSTOM, PRESETS, Knots
from qrsapp.core.space.space import Dimension, FittedSpace, Space
from qrsapp.core.space.view import View, default_axes, lay_out, weighted
from qrsapp.gui.casespace.cloud import Cloud
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.housekeeping import housekeeping
from qrsapp.gui.common.messages import ask, ask_name
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.turns import turns
from qrsapp.gui.common.widgets import (
    ActionButton,
    Choice,
    Table,
    block,
    button,
    card,
    column,
    icon_button,
    label,
    row,
    tip,
)
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.spaces.complements import Complements
from qrsapp.gui.spaces.knots import KnotPlot

_PREVIEW_CASES = 30_000


class SpaceEditor(Panel):
    """Edits a draft. Nothing else sees it until it is saved under a name."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace, workspace.cases_changed, workspace.labels_changed, workspace.spaces_changed
        )
        self.draft: Space | None = None
        self._at = 0
        self._fitted: tuple[object, FittedSpace] | None = None  # with the labels it was examined on
        self.space = Choice(characters=12, hint="The space to start from")
        self.save = button("Save as…", self._save, "primary")
        self.tidy = housekeeping(self, workspace, "space", lambda: self.space.key)
        self.dimensions = Table()
        self.unused = Choice(characters=12, hint="Add a dimension")
        self.drop = icon_button("minus-circle-outline", "Take this dimension out", self._drop)
        self.weight = QDoubleSpinBox(decimals=2, minimum=0.01, maximum=1_000, singleStep=0.1)
        self.weight.setKeyboardTracking(False)
        self.weight.setAccessibleName("Weight")
        self.general = QDoubleSpinBox(decimals=2, minimum=0, maximum=1_000, singleStep=0.1)
        self.general.setKeyboardTracking(False)
        self.general.setAccessibleName("Weight for new patients")
        self.general.setToolTip(
            tip("How much the kernel classifier relies on it for patients it has not seen")
        )
        self.preset = Choice(PRESETS | {CUSTOM: "Your own knots"}, 12, "The linearisation")
        self._curve, self.cloud, self.complements = column(), Cloud(workspace), Complements(workspace)
        self.cloud.legend.setFixedHeight(170)
        self._sample = label(role="muted")
        side = card(
            row((self.space, 1), *self.tidy, spacing=2),
            (self.dimensions, 1),
            row((self.unused, 1), self.drop),
            row(self.save, ActionButton(acts[Act.TEMPLATES], "Disease templates…")),
        )
        side.setFixedWidth(310)
        hint = label("Drag a knot, click to add one, right-click to remove one.", "muted")
        hint.setMinimumWidth(1)
        controls = column(
            row(label("Linearisation"), (self.preset, 1)),
            row(label("Weight"), self.weight, label("For new patients"), self.general, None),
        )
        middle = column((card(controls, (self._curve, 1), hint), 3), (card(self.complements), 2))
        self.set_content(
            row(
                side,
                (middle, 1),
                (card((self.cloud, 1), row(column(None, self._sample), None, self.cloud.legend)), 1),
            )
        )
        self._settle = QTimer(self, singleShot=True, interval=300)
        self._settle.timeout.connect(lambda: self._fitted and self.complements.examine(self._fitted[1]))
        self._follow = QTimer(self, singleShot=True, interval=60)
        self._follow.timeout.connect(self.invalidate)

        self.space.chosen.connect(self._open)
        self.unused.chosen.connect(self._add_chosen)
        self.complements.wanted.connect(self._add)
        self.dimensions.currentCellChanged.connect(lambda number, *_: self._choose(number))
        self.weight.valueChanged.connect(lambda weight: self._change(weight=weight))
        self.general.valueChanged.connect(lambda weight: self._change(general=weight))
        self.preset.chosen.connect(
            lambda: self._change(
                preset=self.preset.key, knots=self.plot.knots if self.preset.key == CUSTOM else None
            )
        )
        turns().soon(self, lambda: self.plot)

    @cached_property
    def plot(self) -> KnotPlot:
        """The chosen dimension's linearisation. It is slow to build, so that takes a turn of its own."""
        plot = KnotPlot()
        plot.edited.connect(self._bend)
        self._curve.addWidget(plot)
        return plot

    def refresh(self) -> None:
        """Show the draft, and fit it in the background."""
        state = self.workspace.state
        if self.draft is None or self.draft.name not in state.spaces:
            self.draft = next(iter(state.spaces.values()))
        draft, titles = self.draft, state.dimensions
        self._at = at = min(self._at, len(draft.dimensions) - 1)
        names = words.space_titles(state)
        self.space.fill(
            names | ({draft.name: f"{names[draft.name]} (changed)"} if self._changed else {}), draft.name
        )
        for each in self.tidy:
            block(
                each,
                "" if draft.name in state.saved_spaces else "A built-in space stays as it is. Save a copy.",
            )
        rows = [
            [titles[each.key].title if each.key in titles else each.key, f"{each.weight:.3g}"]
            for each in draft.dimensions
        ]
        self.dimensions.fill(["Dimension", "Weight"], rows)
        self.dimensions.highlight(at)
        self.unused.fill(
            {"": "Add a dimension…"}
            | {key: each.label for key, each in titles.items() if key not in draft.keys},
            "",
        )
        block(self.drop, "" if len(rows) > 1 else "A space needs at least one dimension.")
        with QSignalBlocker(self.weight), QSignalBlocker(self.general):
            self.general.setValue(draft.dimensions[at].general)
            self.weight.setValue(draft.dimensions[at].weight)
        self._sample.setText(f"A sample of {_PREVIEW_CASES:,}" if state.count > _PREVIEW_CASES else "")
        self.preset.key = draft.dimensions[at].preset

        def fit(_: Progress) -> tuple[FittedSpace, Floats, Ints]:
            fitted, sample = state.fit(draft), thin(state.pool, _PREVIEW_CASES)
            return fitted, fitted.values(state.cases, sample, [draft.keys[at]])[0], state.cases.label[sample]

        self.workspace.jobs.view(self, fit, partial(self._show, state, at), self.cloud.explain)

    @property
    def _changed(self) -> bool:
        return self.draft is not None and self.draft != self.workspace.state.spaces.get(self.draft.name)

    def _show(self, state: State, at: int, outcome: tuple[FittedSpace, Floats, Ints]) -> None:
        if not state.same_rows(self.workspace.state):
            return
        fitted, values, labels = outcome
        title = state.dimensions[fitted.space.keys[at]].label
        self.plot.show_dimension(title, values, labels, state.scheme, fitted.knots[at])

        def look(progress: Progress) -> View:
            rows = thin(np.flatnonzero(state.cases.measurable), _PREVIEW_CASES)
            return weighted(
                lay_out(fitted, state.cases, rows, state.templates, default_axes(fitted.space), progress),
                fitted.space,
            )

        self.cloud.load(look)
        if self._fitted is None or (self._fitted[0], self._fitted[1].space) != (
            state.labels_seen(),
            fitted.space,
        ):
            self._settle.start()
        self._fitted = state.labels_seen(), fitted

    def _open(self) -> None:
        name = self.space.key
        if (
            self.draft
            and name != self.draft.name
            and (not self._changed or ask(self, "Discard your changes to this space?", "", "Discard"))
        ):
            self.draft, self._at = self.workspace.state.spaces[name], 0
        self.invalidate()

    def _choose(self, number: int) -> None:
        self._at = max(number, 0)
        self.invalidate()

    def _set_dimensions(self, dimensions: list[Dimension]) -> None:
        assert self.draft
        self.draft = replace(self.draft, dimensions=tuple(dimensions))
        if not self._follow.isActive():
            self._follow.start()

    def _change(self, **settings: Any) -> None:
        assert self.draft
        self._set_dimensions(
            [
                replace(each, **settings) if n == self._at else each
                for n, each in enumerate(self.draft.dimensions)
            ]
        )

    def _bend(self, knots: Knots) -> None:
        self._change(preset=CUSTOM, knots=knots)

    def _add_chosen(self) -> None:
        if self.draft and self.unused.key:
            self._add(Dimension(self.unused.key, self.draft.usual_weight, "standard"))

    def _add(self, dimension: Dimension) -> None:
        assert self.draft
        if dimension.key not in self.draft.keys:
            self._at = len(self.draft.dimensions)
            self._set_dimensions([*self.draft.dimensions, replace(dimension, knots=None)])

    def _drop(self) -> None:
        assert self.draft
        if len(self.draft.dimensions) > 1:
            self._set_dimensions([each for n, each in enumerate(self.draft.dimensions) if n != self._at])

    def _save(self) -> None:
        workspace, draft = self.workspace, self.draft
        assert draft
        own = draft.name in workspace.state.saved_spaces
        name = " ".join(
            ask_name(
                self,
                "Save the space",
                draft.name if own else workspace.project.free_name("space", "My space"),
                "Save",
            ).split()
        )
        another = name != draft.name and name in workspace.state.saved_spaces
        if name and (
            not another
            or ask(self, f"Replace the space “{name}”?", "Learning sets keep the space as it was.", "Replace")
        ):
            workspace.edit(
                lambda _: workspace.project.save_space(replace(draft, name=name)), lambda _: self._saved(name)
            )

    def _saved(self, name: str) -> None:
        self.draft = self.workspace.state.spaces[name]
        self.invalidate()
