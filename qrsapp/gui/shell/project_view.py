"""An open project: its pages between the records and the current beat, above the ECG."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from PySide6.QtCore import QByteArray, QSettings, QSignalBlocker, Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.gui.casespace.canvas import Canvas
from qrsapp.gui.casespace.panel import CaseSpace
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions, Need
from qrsapp.gui.common.labelling import ClassActions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.plots import Plot
from qrsapp.gui.common.widgets import RIGHT, ActionButton, column, label, row, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.desk import ReviewDesk
from qrsapp.gui.review.gallery import Gallery
from qrsapp.gui.review.overlay import Overlay
from qrsapp.gui.review.tiles import TileGrid
from qrsapp.gui.shell.editing import Editor
from qrsapp.gui.shell.exporting import Exporter
from qrsapp.gui.shell.inspector import Inspector
from qrsapp.gui.shell.records_list import RecordsList
from qrsapp.gui.spaces.editor import SpaceEditor
from qrsapp.gui.spaces.templates import TemplatesDialog
from qrsapp.gui.training.confusion import Confusion
from qrsapp.gui.training.results import ResultsPage
from qrsapp.gui.training.sets import SetsPage
from qrsapp.gui.training.studies import StudiesPage
from qrsapp.gui.viewer.overview import Overview
from qrsapp.gui.viewer.panel import Viewer
from qrsapp.gui.viewer.strip import Strip
from qrsapp.gui.wizard.wizard import RecruitmentWizard


class _Page(NamedTuple):
    make: Callable[[Workspace, Actions, ClassActions], Panel]
    with_beats: bool = True  # the ECG and the current beat show beside it
    with_records: bool = True


_PAGES = {
    Act.PAGE_SPACE: _Page(lambda workspace, *_: CaseSpace(workspace)),
    Act.PAGE_REVIEW: _Page(ReviewDesk),
    Act.PAGE_GALLERY: _Page(lambda workspace, *_: Gallery(workspace)),
    Act.PAGE_SETS: _Page(lambda workspace, acts, _: SetsPage(workspace, acts)),
    Act.PAGE_RESULTS: _Page(lambda workspace, acts, _: ResultsPage(workspace, acts), with_records=False),
    Act.PAGE_STUDIES: _Page(
        lambda workspace, acts, _: StudiesPage(workspace, acts), with_beats=False, with_records=False
    ),
    Act.PAGE_EDITOR: _Page(
        lambda workspace, acts, _: SpaceEditor(workspace, acts), with_beats=False, with_records=False
    ),
}
_PLOTS = Canvas, Plot, Overlay, TileGrid, Confusion, Strip, Overview


class ProjectView(Panel):
    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace,
            workspace.cases_changed,
            workspace.labels_changed,
            workspace.learning_changed,
            workspace.record_changed,
            workspace.current_changed,
            workspace.selection_changed,
            workspace.jobs.ended,
        )
        self._acts = acts
        self._pages: dict[Act, Panel] = {}
        self.classes = ClassActions(acts, self)
        self._follow_scheme()
        self.shown = Act.PAGE_SPACE
        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        for act in _PAGES:
            self.tabs.addTab(act.title)
        self._stack = QStackedWidget()
        self._stack.setMinimumSize(480, 240)  # not the largest page's, which has the whole window to itself
        self.records, self.viewer, self.inspector = (
            RecordsList(workspace, acts),
            Viewer(workspace, acts),
            Inspector(workspace, acts, self.classes),
        )
        self._splitters = {
            "down": QSplitter(Qt.Orientation.Vertical),
            "across": QSplitter(Qt.Orientation.Horizontal),
        }
        self._split("down", (self._stack, 540, 3), (self.viewer, 460, 2))
        self._split(
            "across", (self.records, 244, 0), (self._splitters["down"], 850, 1), (self.inspector, 262, 0)
        )
        self._simulated, self._selected = label("Simulated data", "badge"), label(role="muted")
        self._simulated.setFixedHeight(22)
        self._selected.setMinimumWidth(1)
        self._selected.setAlignment(RIGHT)
        self.recruit = ActionButton(acts[Act.RECRUIT], "Recruit…", "primary")
        bar = row(
            self.tabs,
            (self._selected, 1),
            self._simulated,
            tool(acts[Act.UNDO]),
            tool(acts[Act.REDO]),
            self.recruit,
        )
        layout = column(bar, (self._splitters["across"], 1), spacing=4)
        layout.setContentsMargins(6, 0, 6, 0)
        self.set_content(layout)

        self._editor, self._exporter = Editor(self, workspace, acts), Exporter(self, workspace, acts)
        self.tabs.currentChanged.connect(lambda number: self.open(list(_PAGES)[number]))
        acts.handle({act: partial(self.open, act) for act in _PAGES})
        self.classes.labelled.connect(self._label)
        self.classes.stepped.connect(self._step_class)
        acts.handle(
            {
                Act.REVIEW: lambda: self._desk().begin(),
                Act.BACK: lambda: self._desk().back(),
                Act.AUDIT: lambda: self._desk().start_audit(),
                Act.LABEL_SET: lambda: self._desk().label_set(),
                Act.AUDIT_MODEL: lambda: self._desk().audit_model(),
                Act.ALIKE: lambda: cast(Gallery, self.open(Act.PAGE_GALLERY)).open("alike"),
                Act.CONTRADICTED: lambda: cast(Gallery, self.open(Act.PAGE_GALLERY)).open("contradicted"),
                Act.RECRUIT: lambda: RecruitmentWizard(self, workspace, self._recruited).open(),
                Act.ENLARGE: self._arrange,
                Act.REPRODUCE: self._reproduce,
                Act.TEMPLATES: lambda: TemplatesDialog(self, workspace).open(),
                Act.PICTURE: lambda: self._exporter.picture(self._plots()),
            }
        )

    def open(self, act: Act) -> Panel:
        """Show a page. Each is built when it is first asked for."""
        if act not in self._pages:
            self._pages[act] = _PAGES[act].make(self.workspace, self._acts, self.classes)
            self._stack.addWidget(self._pages[act])
        self.shown = act
        self._acts[Act.ENLARGE].setChecked(False)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(_PAGES).index(act))
        self._arrange()
        self._stack.setCurrentWidget(self._pages[act])
        self.invalidate()
        return self._pages[act]

    def welcome(self, record: str) -> None:
        """Show a record just imported: at the review desk if it came without labels."""
        workspace = self.workspace
        workspace.show_record(workspace.state.position(record))
        if workspace.state.can.show_signal and not workspace.labels.own_origin[workspace.span].any():
            self.open(Act.PAGE_REVIEW)

    def refresh(self) -> None:
        workspace, state = self.workspace, self.workspace.state
        if not state.records:
            remedy = "Add records…", self._acts[Act.ADD_FILES].trigger
            if any(job.lane == "task" for job in workspace.jobs.running):
                self.show_notice("Importing…", "The records appear here when they have been measured.")
            else:
                self.show_notice(
                    "This project is empty", "Drop records, a folder or a table of cases here.", remedy
                )
        else:
            if not self._pages:
                self.open(Act.PAGE_SPACE)
            self._arrange()
            self.show_content()
        self._follow_scheme()
        self._simulated.setVisible(state.simulated)
        title = f" ({workspace.selection_title})" if workspace.selection_title else ""
        self._selected.setText(
            f"{words.counted(len(workspace.selection), state.noun)} selected{title}"
            * bool(len(workspace.selection))
        )
        self._acts[Act.FIVE_CLASSES].setChecked("F" in state.scheme.names)
        self._acts.enable(self._met())

    def save_layout(self) -> None:
        for name, splitter in self._splitters.items():
            QSettings().setValue(f"layout/{name}", splitter.saveState())

    def _split(self, name: str, *parts: tuple[QWidget, int, int]) -> None:
        splitter = self._splitters[name]
        for number, (widget, _, stretch) in enumerate(parts):
            splitter.addWidget(widget)
            splitter.setStretchFactor(number, stretch)
        splitter.setSizes([size for _, size, _ in parts])
        splitter.setChildrenCollapsible(False)
        splitter.setHandleWidth(6)
        if isinstance(saved := QSettings().value(f"layout/{name}"), QByteArray):
            splitter.restoreState(saved)

    def _arrange(self) -> None:
        page, is_table = _PAGES[self.shown], (not self.workspace.state.can.show_signal)
        self._stack.setHidden(self._acts[Act.ENLARGE].isChecked() and page.with_beats and not is_table)
        self.records.setVisible(page.with_records)
        self.inspector.setVisible(page.with_beats)
        self.viewer.setVisible(page.with_beats and not is_table)

    def _met(self) -> set[Need]:
        workspace, state, span = self.workspace, self.workspace.state, self.workspace.span
        facts = {
            Need.PROJECT: True,
            Need.CASES: state.records,
            Need.ECG: state.can.show_signal,
            Need.SHOWN: _PAGES[self.shown].with_beats,
            Need.BEAT: workspace.current >= 0,
            Need.SIGNAL: workspace.recording,
            Need.EPISODE: workspace.episode,
            Need.SELECTION: len(workspace.selection),
            Need.SET: state.sets,
            Need.MODEL: state.models,
            Need.SUGGESTIONS: np.any(workspace.labels.origin[span] == Origin.SUGGESTED),
            Need.QUESTION: self._asking(),
            Need.ARTEFACTS: np.any(workspace.labels.symbol[span] == ARTEFACT),
            Need.UNDO: state.undo_text,
            Need.REDO: state.redo_text,
        }
        return {need for need, fact in facts.items() if fact}

    def _desk(self) -> ReviewDesk:
        return cast(ReviewDesk, self.open(Act.PAGE_REVIEW))

    def _asking(self) -> ReviewDesk | None:
        desk = self._pages.get(self.shown)
        return desk if isinstance(desk, ReviewDesk) and desk.active else None

    def _label(self, symbol: str) -> None:
        if (desk := self._asking()) and not self.workspace.labels_selection:
            desk.answer(symbol)
        else:
            self.workspace.relabel(symbol)

    def _follow_scheme(self) -> None:
        state = self.workspace.state
        self.classes.follow(state.scheme.for_review, state.can.show_signal)

    def _step_class(self, name: str, forward: bool) -> None:
        self.workspace.step(forward, self.workspace.labels.for_review.of_class(name))

    def _plots(self) -> list[QWidget]:
        return [each for each in self.findChildren(QWidget) if isinstance(each, _PLOTS) and each.isVisible()]

    def _recruited(self, training: bool) -> None:
        self.open(Act.PAGE_RESULTS if training else Act.PAGE_SETS)

    def _reproduce(self) -> None:
        self.open(Act.PAGE_STUDIES)
        self.workspace.jobs.task(
            self,
            "Starting the experiment",
            lambda progress: self.workspace.project.reproduce(progress=progress),
        )
