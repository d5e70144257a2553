"""The recruitment wizard: from its answers to a preview, and from the preview to a named set."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QWidget, QWizard

from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.splits import GROUP_TITLES, TEST_GROUPS, Role
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Split
from qrsapp.core.project.learning.results import split_text
from qrsapp.core.project.learning.sets import recruit_set
from qrsapp.core.recruit import METHODS, Spacing
from qrsapp.core.recruit.spacing import pair_histogram
from qrsapp.core.space.cases import thin
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.space.view import View, default_axes
from qrsapp.gui.casespace.cloud import Cloud, view_of
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.jobs import Job
from qrsapp.gui.common.messages import form
from qrsapp.gui.common.widgets import Choice, Table, block, column, label, row
from qrsapp.gui.common.workspace import NO_ROWS, Workspace
from qrsapp.gui.wizard.pages import MethodPage, Page, RecordsPage, SizePage, SpacePage


@dataclass(frozen=True)
class _Proposal:
    chosen: LearningSet
    split: Split
    counts: list[list[str]]
    held_out: str


class PreviewPage(Page):
    """The proposed set in the case space, with its counts by class."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.proposal: _Proposal | None = None
        self.cloud, self.counts = Cloud(workspace, legend=False), Table(selectable=False)
        self.cloud.shows_selection = False
        self.note, self.bar = label(wrap=True), QProgressBar(textVisible=False, maximum=1000)
        self.counts.setFixedWidth(350)
        text = f"The ringed points are the {workspace.state.noun} chosen. Drag to turn them."
        self.lay_out("Preview", text, (row((self.cloud, 1), self.counts), 1), column(self.bar, self.note))

    def show_proposal(self, proposal: _Proposal | None, note: str, working: bool = False) -> None:
        """Show a set, or with None only the note."""
        self.proposal = proposal
        self.note.setText(note)
        self.bar.setVisible(working)
        self.counts.fill(
            ["Class", "Chosen", "Pool", *(f"{group.capitalize()} test" for group in GROUP_TITLES)],
            proposal.counts if proposal else [],
        )
        classes = self.cloud.workspace.state.scheme.names
        for code, name in enumerate(classes if proposal else ()):
            self.counts.cell(code, 0).setIcon(
                drawing.chip_icon(name, theme.colours().of(self.cloud.workspace.state.scheme, code))
            )
        self.cloud.mark(self.cloud.workspace.state.rows_of(proposal.chosen.keys) if proposal else NO_ROWS)
        self.completeChanged.emit()

    def isComplete(self) -> bool:
        """Next waits for the set."""
        return self.proposal is not None


class NamePage(Page):
    """The name of the set, and whether to train on it at once."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.name, self._taken = QLineEdit(), label(role="warning")
        self.train = QCheckBox("Train a classifier on it now")
        self.classifier = Choice(
            {name: kind.title for name, kind in CLASSIFIERS.items()}, hint="The classifier"
        )
        self.lay_out(
            "Name",
            "The set remembers its space, split, method and seed.",
            form(("Name", self.name)),
            self._taken,
            row(self.train, self.classifier, None),
            None,
        )
        self.name.textChanged.connect(self.completeChanged)

    def isComplete(self) -> bool:
        """The name must be free."""
        name = " ".join(self.name.text().split())
        self._taken.setText(
            "There is already a set of that name." if name in self._workspace.state.sets else ""
        )
        return bool(name) and not self._taken.text()


class RecruitmentWizard(QWizard):
    """Next on every page gives the set that `Project.recruit` gives with no options."""

    def __init__(self, parent: QWidget, workspace: Workspace, finished: Callable[[bool], None]) -> None:
        """`finished` is told, once the set is kept, whether it is being trained on."""
        super().__init__(parent)
        self._workspace, self._finished, state = workspace, finished, workspace.state
        self._job: Job | None = None
        self._papers = False  # whether the paper's set-up was asked for
        self.setWindowTitle("Recruit a learning set")
        self.setWizardStyle(self.WizardStyle.ClassicStyle)
        self.setButtonText(self.WizardButton.NextButton, "&Next")
        self.setButtonText(self.WizardButton.BackButton, "&Back")
        self.records, self.space = RecordsPage(state, self._use_paper), SpacePage(state)
        self.method, self.amount = MethodPage(state), SizePage(state)
        self.preview, self.naming = PreviewPage(workspace), NamePage(workspace)
        for page in (self.records, self.space, self.method, self.amount, self.preview, self.naming):
            self.addPage(page)
        self.resize(840, 540)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(
            lambda: self._job and self.preview.bar.setValue(int(1000 * self._job.fraction))
        )
        self._timer.start()
        self.currentIdChanged.connect(self._arrive)
        self.accepted.connect(self._keep)
        self.finished.connect(self._close)

    def _use_paper(self) -> None:
        self.records.split.radios["random"].setChecked(True)
        self.space.space.radios["paper"].setChecked(True)
        self.method.method.radios["max-volume"].setChecked(True)
        self.amount.count.setValue(1_000)
        self._papers = True
        self.setCurrentId(self.pageIds()[3])

    def _arrive(self) -> None:
        page, method, forward = (
            self.currentPage(),
            METHODS[self.method.method.key],
            self.preview.proposal is None,
        )
        if page not in (self.preview, self.naming):
            self._workspace.jobs.cancel("view", owner=self)
            self.preview.show_proposal(None, "")
        if page is self.amount:
            self.amount.offer_distance(method.takes_distance)
            if method.takes_distance:
                self._measure_spacing()
        elif page is self.preview and forward:
            self._propose()
        elif page is self.naming and self.preview.proposal:
            state, chosen = self._workspace.state, self.preview.proposal.chosen
            self.naming.name.setText(
                self._workspace.project.free_name("set", f"{chosen.method} {len(chosen.keys)}")
            )
            labelled = bool(state.cases.class_counts(state.rows_of(chosen.keys)).any())
            for each in (self.naming.train, self.naming.classifier):
                block(each, "" if labelled else f"Label these {state.noun} first.")
            self.naming.classifier.key = "network" if self._papers else "kernel"
            self.naming.train.setChecked(labelled)

    def _setting(self, state: State) -> Callable[[], tuple[Split, FittedSpace]]:
        """The first two pages' answers, read now and worked out later on another thread."""
        preset, records, space = self.records.split.key, self.records.records.ticked, self.space.space.key
        test = self.records.tested

        def work_out() -> tuple[Split, FittedSpace]:
            split = state.split(preset, records=records, test=test)
            return split, state.fit(space, state.rows(split, Role.POOL))

        return work_out

    def _measure_spacing(self) -> None:
        state, seed = self._workspace.state, self.amount.seed.value()
        setting = self._setting(state)

        def work(progress: Progress) -> Spacing:
            split, fitted = setting()
            return pair_histogram(
                fitted.coordinates(
                    state.cases,
                    thin(fitted.placeable(state.cases, state.rows(split, Role.POOL)), 100_000),
                    progress,
                ),
                seed,
            )

        self._workspace.jobs.view(self, work, self.amount.show_spacing, self._explain)

    def _propose(self) -> None:
        state, amount, method = self._workspace.state, self.amount, self.method.method.key
        setting, seed = self._setting(state), amount.seed.value()
        by_distance, rhythms = amount.by_distance.isChecked(), self.method.barred_rhythms
        count, distance = (None, amount.distance.value()) if by_distance else (amount.count.value(), None)

        def work(progress: Progress) -> _Proposal:
            split, fitted = setting()
            chosen = recruit_set(
                state, split, fitted, method, count, distance, seed, progress=progress, barred_rhythms=rhythms
            )
            groups = [
                state.rows_of(chosen.keys),
                *(state.rows(split, role) for role in (Role.POOL, *TEST_GROUPS.values())),
            ]
            counts = zip(*map(state.cases.class_counts, groups), strict=True)
            rows = [
                [name, *(f"{n:,}" for n in each)]
                for name, each in zip(state.cases.classes, counts, strict=True)
            ]
            classless = [len(group) - int(state.cases.class_counts(group).sum()) for group in groups]
            rows += [["No class", *(f"{n:,}" for n in classless)]] * any(classless)
            return _Proposal(
                chosen,
                split,
                [*rows, ["All", *(f"{len(group):,}" for group in groups)]],
                split_text(state, split),
            )

        def look(progress: Progress) -> View:
            fitted = setting()[1]
            return view_of(state, fitted, default_axes(fitted.space), progress)

        self.preview.show_proposal(None, "Recruiting…", working=True)
        self._job = self._workspace.jobs.view(self, work, self._show_proposal, self._explain)
        self.preview.cloud.load(look)

    def _show_proposal(self, proposal: _Proposal) -> None:
        chosen = words.counted(len(proposal.chosen.keys), self._workspace.state.noun)
        self.preview.show_proposal(
            proposal, f"{proposal.chosen.note or f'{chosen} chosen.'} {proposal.held_out}"
        )

    def _explain(self, error: Exception) -> None:
        self.amount.reading.setText(str(error))
        self.preview.show_proposal(None, f"{error} Go back and change a choice.")
        if not isinstance(error, InputError):
            raise error

    def _keep(self) -> None:
        workspace, proposal, finished = self._workspace, self.preview.proposal, self._finished
        name, train, kind = self.naming.name.text(), self.naming.train.isChecked(), self.naming.classifier.key
        assert proposal

        def kept(chosen: LearningSet) -> None:
            workspace.activate(learning_set=chosen.name)
            if train:
                work = partial(workspace.project.train, chosen.name, kind, 0)
                workspace.jobs.task(
                    workspace, "Training", work, lambda model: workspace.activate(model=model.name)
                )
            finished(train)

        workspace.edit(lambda _: workspace.project.add_set(name, proposal.chosen, proposal.split), kept)

    def _close(self) -> None:
        self._workspace.jobs.cancel("view", owner=self)
        self.deleteLater()
