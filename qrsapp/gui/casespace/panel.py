"""The case space page: choose a space and three axes, and replay a recruitment."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QSlider

from qrsapp.core.space.view import PRINCIPAL_AXES, default_axes
from qrsapp.gui.casespace.cloud import Cloud, view_of
from qrsapp.gui.casespace.groups import COLOURINGS
from qrsapp.gui.common import words
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import Choice, block, column, holder, icon_button, label, row
from qrsapp.gui.common.workspace import NO_ROWS, Workspace

_REPLAY_FRAMES = 150


class CaseSpace(Panel):
    """The cloud of cases between its controls and its legend."""

    def __init__(self, workspace: Workspace) -> None:
        changes = workspace.cases_changed, workspace.spaces_changed, workspace.learning_changed
        super().__init__(workspace, *changes)
        self.cloud = Cloud(workspace)
        self.space = Choice(characters=12, hint="The space")
        self.axes = [
            Choice(characters=10, hint=f"The {name} axis") for name in ("first", "second", "upright")
        ]
        self.colouring = Choice(COLOURINGS, characters=8, hint="What the colours mean")
        self.sets = Choice(characters=12, hint="The learning set that stands out")
        self.replay = QSlider(Qt.Orientation.Horizontal)
        self.replay.setAccessibleName("Order of recruitment")
        self._count = label(role="muted")
        self.play = icon_button("play", "Replay the order of recruitment", self._play)
        self.lasso = icon_button("lasso", "Drag to select (or Shift+drag)", self._use_lasso)
        self.lasso.setCheckable(True)
        self.reset = icon_button("restore", "Reset the view (or double-click)", self.cloud.canvas.reset)
        self._loaded: object = None
        self._replayed: object = None
        self._marks_set = True
        self._timer = QTimer(self, interval=33)
        side = holder(
            column(
                label("Space", "muted"),
                self.space,
                label("Axes", "muted"),
                *self.axes,
                label("Learning set", "muted"),
                self.sets,
                row(self.play, (self.replay, 1), self._count, spacing=2),
                None,
                spacing=4,
            )
        )
        side.setFixedWidth(190)
        right = column(
            row(label("Colour", "muted"), None, self.lasso, self.reset),
            self.colouring,
            (self.cloud.legend, 1),
            spacing=4,
        )
        self.colouring.setMinimumWidth(150)
        self.set_content(row(side, (self.cloud, 1), right, margin=8), "card")
        self.cloud.canvas.setStatusTip(
            "Drag to turn · right-drag to pan · wheel to zoom · Shift+drag to select"
        )

        self.space.chosen.connect(self._choose_axes)
        for each in (self.colouring, *self.axes):
            each.chosen.connect(self.invalidate)
        self.sets.chosen.connect(self._choose_set)
        self.replay.valueChanged.connect(self._mark)
        self._timer.timeout.connect(self._advance)

    def refresh(self) -> None:
        """Fill the choices, and lay the cases out again if their space or axes have changed."""
        state, chosen = self.workspace.state, self.workspace.learning_set
        known = self.space.key in state.spaces
        self.space.fill(words.space_titles(state), self.space.key if known else "full")
        titles = PRINCIPAL_AXES | {key: each.label for key, each in state.dimensions.items()} | {"": "None"}
        lost = not known or any(axis.key not in titles for axis in self.axes)
        for axis in self.axes:
            axis.fill(titles)
        if lost:
            self._choose_axes()
        space, keys = state.spaces[self.space.key], [axis.key for axis in self.axes if axis.key]
        wanted = state.rows_token, state.records, state.templates, space, keys
        if wanted != self._loaded:
            self._loaded = wanted
            self.cloud.load(lambda progress: view_of(state, state.fit(space), keys, progress))
        self._marks_set |= chosen is not self._replayed
        self._marks_set &= chosen is not None
        self.sets.fill(
            {"": "None"} | {name: name for name in state.sets},
            chosen.name if chosen and self._marks_set else "",
        )
        if chosen is not self._replayed:
            self._replayed = chosen
            with QSignalBlocker(self.replay):
                self.replay.setRange(0, len(chosen.keys) if chosen else 0)
                self.replay.setValue(self.replay.maximum())
        for each in (self.replay, self.play):
            block(each, "" if self._marks_set else "Recruit or choose a learning set first.")
        self.colouring.fill(
            {key: title for key, title in COLOURINGS.items() if key != "rhythm" or state.can.read_rhythm}
        )
        self.cloud.colouring = self.colouring.key
        self._mark()

    def _choose_axes(self) -> None:
        keys = default_axes(self.workspace.state.spaces[self.space.key])
        for axis, key in zip(self.axes, [*keys, "", ""], strict=False):
            axis.key = key
        self.invalidate()

    def _choose_set(self) -> None:
        self._marks_set = bool(self.sets.key)
        self.workspace.activate(learning_set=self.sets.key)
        self.invalidate()

    def _mark(self) -> None:
        self.cloud.mark(self.workspace.recruited[: self.replay.value()] if self._marks_set else NO_ROWS)
        self._count.setText(f"{self.replay.value():,}" if self._marks_set else "")
        self._count.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{self.replay.maximum():,}"))

    def _use_lasso(self) -> None:
        self.cloud.canvas.lassoing = self.lasso.isChecked()
        self.cloud.canvas.setCursor(
            Qt.CursorShape.CrossCursor if self.lasso.isChecked() else Qt.CursorShape.ArrowCursor
        )

    def _play(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            return
        if self.replay.value() == self.replay.maximum():
            self.replay.setValue(0)
        self._timer.start()

    def _advance(self) -> None:
        self.replay.setValue(self.replay.value() + max(self.replay.maximum() // _REPLAY_FRAMES, 1))
        if self.replay.value() == self.replay.maximum():
            self._timer.stop()
