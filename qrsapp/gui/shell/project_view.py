"""An open project: a page above the ECG, between the list of records and the side panel."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import cast

import numpy as np
from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.gui.casespace.canvas import Canvas
from qrsapp.gui.common.actions import Act, Actions, Need
from qrsapp.gui.common.labelling import ClassActions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.plots import Plot
from qrsapp.gui.common.turns import turns
from qrsapp.gui.common.widgets import column, holder
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.desk import ReviewDesk
from qrsapp.gui.review.findings import FindingsList
from qrsapp.gui.review.gallery import Gallery
from qrsapp.gui.review.overlay import Overlay
from qrsapp.gui.review.tiles import TileGrid
from qrsapp.gui.shell.editing import Editor
from qrsapp.gui.shell.exporting import Exporter
from qrsapp.gui.shell.inspector import Inspector
from qrsapp.gui.shell.page_bar import PageBar
from qrsapp.gui.shell.pages import PAGES, Maker, Workplace, suits
from qrsapp.gui.shell.records_list import RecordsList
from qrsapp.gui.shell.reviewing import Reviewing
from qrsapp.gui.spaces.templates import TemplatesDialog
from qrsapp.gui.training.confusion import Confusion
from qrsapp.gui.viewer.disclosure import PageView
from qrsapp.gui.viewer.overview import Overview
from qrsapp.gui.viewer.panel import Viewer
from qrsapp.gui.viewer.strip import Strip
from qrsapp.gui.wizard.wizard import RecruitmentWizard

_BUILD_AHEAD_MS = 250
_PLOTS = Canvas, Plot, Overlay, TileGrid, Confusion, Strip, Overview, PageView


class ProjectView(Panel):
    """Arranges the views for the page on show, and tells the actions whose needs are met."""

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
        self._acts, self._opened = acts, False
        self._pages: dict[Act, Panel] = {}
        self._ahead = QTimer(self, interval=_BUILD_AHEAD_MS)
        self._ahead.timeout.connect(self._build_ahead)
        self._last = {Workplace.REVIEW: Act.PAGE_ECG, Workplace.LEARN: Act.PAGE_SPACE}
        self.workplace, self.shown = Workplace.LEARN, Act.PAGE_SPACE
        self._assembly = self._assemble()
        self._opening = chain(self._assembly, self._reveal())
        self._assembled = False
        self.hide()
        workspace.jobs.view(self, bool, self._go_on_opening)

    def _go_on_opening(self, _: object) -> None:
        """Opening takes too long for one turn, so each of its steps is a job of its own."""
        for _ in islice(self._opening, 1):
            self.workspace.jobs.view(self, bool, self._go_on_opening)

    def _reveal(self) -> Iterator[None]:
        """Fill the first page and the side panel while they are hidden, and then show them."""
        self.refresh()
        yield
        if self.workspace.state.records:
            self.inspector.refresh()
            yield
        self.show()

    def _assemble(self) -> Iterator[None]:
        workspace, acts = self.workspace, self._acts
        self.classes = ClassActions(acts, self)
        self._follow_scheme()
        self.bar, self.records = PageBar(workspace, acts), RecordsList(workspace, acts)
        yield
        self.viewer = Viewer(workspace, acts)
        yield
        self.inspector = Inspector(workspace, acts, self.classes)
        self.findings = FindingsList(workspace, acts)
        yield
        self._sheets = column()
        self._stack = holder(self._sheets)  # a QStackedWidget would measure its hidden pages at every layout
        self._stack.setMinimumSize(480, 200)  # not the largest page's, which has the whole window to itself
        self._side = holder(column(self.inspector, (self.findings, 1)))
        self._down = _splitter(Qt.Orientation.Vertical, (self._stack, 1), (self.viewer, 1))
        self._across = _splitter(
            Qt.Orientation.Horizontal, (self.records, 0), (self._down, 1), (self._side, 0)
        )
        self._across.setSizes([204, 880, 268])
        if isinstance(saved := QSettings().value("layout/columns"), QByteArray):
            self._across.restoreState(saved)
        layout = column(self.bar, (self._across, 1), spacing=4)
        layout.setContentsMargins(6, 0, 6, 0)
        self.set_content(layout)
        self._connect()
        self._assembled = True
        yield

    def _connect(self) -> None:
        workspace, acts = self.workspace, self._acts
        self._editor, self._exporter = Editor(self, workspace, acts), Exporter(self, workspace, acts)
        self._reviewing = Reviewing(self, workspace, acts)
        self.bar.page_chosen.connect(self.open)
        self.bar.workplace_chosen.connect(self.enter)
        self._down.splitterMoved.connect(self._remember_share)
        self.classes.labelled.connect(self._label)
        self.classes.stepped.connect(self._step_class)
        workspace.decision_asked.connect(self._decide)
        acts.needs_met = self._met
        acts.handle({act: partial(self.open, act) for act in PAGES})
        acts.handle(
            {
                Act.SWITCH_WORKPLACE: lambda: self.enter(
                    next(w for w in Workplace if w is not self.workplace)
                ),
                Act.REVIEW: lambda: self.desk().begin(),
                Act.LABEL_RECORD: lambda: self.desk().label_record(),
                Act.BACK: lambda: self.desk().back(),
                Act.AUDIT: lambda: self.desk().start_audit(),
                Act.LABEL_SET: lambda: self.desk().label_set(),
                Act.AUDIT_MODEL: lambda: self.desk().audit_model(),
                Act.CONFIRM_EPISODE: partial(self._judge, True, acts.handler(Act.CONFIRM_EPISODE)),
                Act.REJECT_EPISODE: partial(self._judge, False, acts.handler(Act.REJECT_EPISODE)),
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
        """Show a page, in a workplace that has it."""
        list(self._assembly)  # takes any of its steps that are left
        page, self._opened = PAGES[act], True
        if act is not self.shown:  # laying the page out and painting it each take a turn
            self.setUpdatesEnabled(False)
            turns().soon(self, partial(self.setUpdatesEnabled, True))
        self.workplace = self.workplace if self.workplace in page.workplaces else page.workplaces[0]
        self.shown = self._last[self.workplace] = act
        self.workspace.see(self.workspace.sight._replace(review=self.workplace is Workplace.REVIEW))
        if page.make:
            self._bring_forward(self._pages.get(act) or self._build(act, page.make))
        self._ahead.start()
        self._acts[Act.ENLARGE].setChecked(False)
        self._arrange()
        share = cast(float, QSettings().value(f"layout/{act.name}", page.share, float))
        self._down.setSizes([round(10_000 * share), round(10_000 * (1 - share))])
        self.invalidate()
        return self._pages.get(act, self.viewer)

    def enter(self, workplace: Workplace) -> None:
        """Go to the page of a workplace that was last on show."""
        self.workplace, act = workplace, self._last[workplace]
        self.open(act if suits(act, self.workspace.state) else Act.PAGE_REVIEW)

    def desk(self) -> ReviewDesk:
        """Show the page that asks questions."""
        return cast(ReviewDesk, self.open(Act.PAGE_REVIEW))

    def welcome(self, record: str) -> None:
        """Show a record just imported: in Review if it came without labels."""
        workspace = self.workspace
        workspace.show_record(workspace.state.position(record))
        if workspace.state.can.show_signal and not workspace.labels.own_origin[workspace.span].any():
            self.open(Act.PAGE_ECG)

    def refresh(self) -> None:
        workspace, state = self.workspace, self.workspace.state
        self._follow_scheme()
        self._acts.enable(self._met())
        if state.records:
            if not (self._opened and suits(self.shown, state)):
                self.enter(self._first_workplace())
            self._arrange()
            self.bar.show_page(self.workplace, self.shown, bool(self._asking()))
            self.show_content()
        elif any(job.lane == "task" for job in workspace.jobs.running):
            self.show_notice("Importing…", "The records appear here when they have been measured.")
        else:
            remedy = "Add records…", self._acts[Act.ADD_FILES].trigger
            self.show_notice(
                "This project is empty", "Drop records, a folder or a table of cases here.", remedy
            )

    def retire(self) -> None:
        """Remember the widths of the columns, and build nothing more: the project may be about to close."""
        if self._assembled:
            QSettings().setValue("layout/columns", self._across.saveState())
        self._opening = chain()
        self._ahead.stop()
        self.hide()

    def _build(self, act: Act, make: Maker) -> Panel:
        made = self._pages[act] = make(self.workspace, self._acts, self.classes)
        made.hide()
        self._sheets.addWidget(made)
        if isinstance(made, ReviewDesk):
            made.changed.connect(self.invalidate)
        return made

    def _bring_forward(self, shown: Panel) -> None:
        others = [page for page in self._pages.values() if page is not shown]
        had_focus = any(page.isAncestorOf(self.focusWidget()) for page in others)
        for page in others:
            page.hide()
        shown.show()
        if had_focus:  # or it might pass to the records' search field, which would take the letter keys
            (shown.focusWidget() or shown).setFocus()

    def _build_ahead(self) -> None:
        """Build one more of the workplace's pages in a quiet moment, so that showing it takes less."""
        if self.workspace.jobs.running or QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            return
        for act, page in PAGES.items():
            wanted = self.workplace in page.workplaces and suits(act, self.workspace.state)
            if page.make and wanted and act not in self._pages:
                self._build(act, page.make)
                return
        self._ahead.stop()

    def _first_workplace(self) -> Workplace:
        """Learn where there are sets, or labels for most of a cohort; otherwise Review."""
        state = self.workspace.state
        cohort = len(state.records) > 1 and np.count_nonzero(state.labels_seen().own_origin) > state.count / 2
        return Workplace.LEARN if state.sets or cohort or not state.can.show_signal else Workplace.REVIEW

    def _remember_share(self) -> None:
        above, below = self._down.sizes()
        QSettings().setValue(f"layout/{self.shown.name}", above / (above + below))

    def _arrange(self) -> None:
        page, can = PAGES[self.shown], self.workspace.state.can
        with_ecg = page.with_beats and can.show_signal
        self._stack.setHidden(page.make is None or (with_ecg and self._acts[Act.ENLARGE].isChecked()))
        self.records.setVisible(page.with_records)
        self._side.setVisible(page.with_beats)
        self.findings.setVisible(self.workplace is Workplace.REVIEW and can.read_rhythm)
        self.viewer.setVisible(with_ecg)

    def _met(self) -> set[Need]:
        workspace, state, span = self.workspace, self.workspace.state, self.workspace.span
        facts = {
            Need.PROJECT: True,
            Need.CASES: state.records,
            Need.ECG: state.can.show_signal,
            Need.SHOWN: PAGES[self.shown].with_beats,
            Need.BEAT: workspace.current >= 0,
            Need.SIGNAL: workspace.recording,
            Need.EPISODE: workspace.episode,
            Need.FINDINGS: self.findings.isVisible() and not workspace.sight.hides_findings,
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

    def _asking(self) -> ReviewDesk | None:
        desk = self._pages.get(self.shown)
        return desk if isinstance(desk, ReviewDesk) and desk.active else None

    def _label(self, symbol: str) -> None:
        if (desk := self._asking()) and not self.workspace.labels_selection:
            desk.answer(symbol)
        else:
            self._editor.relabel(symbol)

    def _judge(self, present: bool, otherwise: Callable[[], object]) -> None:
        """Confirm or reject the current episode: as an answer, if it is the one being asked about."""
        desk = self._asking()
        question = desk.moment.question if desk and desk.moment else None
        if desk and question and question.episode and question.episode == self.workspace.episode:
            desk.decide(present)
        else:
            otherwise()

    def _decide(self, rows: Ints) -> None:
        self.desk().start(QueuePlan(keys=tuple(self.workspace.state.keys(rows).tolist()), deciding=True))

    def _follow_scheme(self) -> None:
        state = self.workspace.state
        self.classes.follow(state.scheme.for_review, state.can.use_beat_classes)

    def _step_class(self, name: str, forward: bool) -> None:
        self.workspace.step(forward, self.workspace.labels.for_review.of_class(name))

    def _plots(self) -> list[QWidget]:
        return [each for each in self.findChildren(QWidget) if isinstance(each, _PLOTS) and each.isVisible()]

    def _recruited(self, training: bool) -> None:
        self.open(Act.PAGE_RESULTS if training else Act.PAGE_SETS)

    def _reproduce(self) -> None:
        self.open(Act.PAGE_STUDIES)
        project = self.workspace.project
        self.workspace.jobs.task(self, "Starting the experiment", lambda p: project.reproduce(progress=p))


def _splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=6)
    for number, (widget, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(number, stretch)
    return splitter
