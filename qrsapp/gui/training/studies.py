"""Studies: plan one, watch its learning curves fill in, or run the paper's experiment."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QCheckBox, QLineEdit

from qrsapp.core.ecg.experiment import LOST_DIGITS, TABLE_TITLES, experiment_rows
from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.curves import Curve, band_text, learning_curves, verdicts
from qrsapp.core.learn.splits import GROUP_TITLES
from qrsapp.core.learn.study import Plan
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.splits import CHOSEN, SPLIT_TITLES
from qrsapp.core.project.contents.values import Study
from qrsapp.core.recruit import METHODS
from qrsapp.core.writing import file_stem
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.housekeeping import housekeeping
from qrsapp.gui.common.messages import form, pick_target
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.plots import CurvePlot
from qrsapp.gui.common.turns import turns
from qrsapp.gui.common.widgets import (
    CENTRE,
    ActionButton,
    Choice,
    Table,
    button,
    card,
    column,
    holder,
    label,
    number_box,
    row,
    tip,
)
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports import write_study_report

_CROSS = "cross"
_TESTS = {_CROSS: f"{Plan.folds} folds of patients"} | SPLIT_TITLES
_EXPECT = (
    "Expect ours to be lower. On the real database the paper’s two methods spend most of their budget on "
    "noisy outliers, and three shape parameters cannot tell supraventricular beats from normal ones. "
    "The manual lists each point where the paper had to be interpreted."
)


class StudiesPage(Panel):
    """The form for a new study, beside the curves or tables of one that was run."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        changes = workspace.learning_changed, workspace.labels_changed, workspace.spaces_changed
        super().__init__(workspace, *changes)
        self.methods = {name: QCheckBox(method.title) for name, method in METHODS.items()}
        for name, box in self.methods.items():
            box.setChecked(name in Plan.methods)
            box.setToolTip(tip(METHODS[name].summary))
        self.sizes = QLineEdit(", ".join(map(str, Plan.sizes)))
        self.seeds = number_box(1, 50, Plan.seeds)
        self.space, self.split = Choice(characters=8), Choice(_TESTS, 8)
        self.classifier = Choice({name: kind.title for name, kind in CLASSIFIERS.items()}, 8)
        self.test = QLineEdit(placeholderText="Records or folders, with commas")
        self.reference = QCheckBox("Compare with up to 10,000 random")
        self.reference.setChecked(True)
        self.run = button("Run the study", self._run, "primary")
        self.reproduce = ActionButton(acts[Act.REPRODUCE], "Run the paper’s experiment")
        fields = form(
            ("Sizes", self.sizes),
            ("Seeds", self.seeds),
            ("Space", self.space),
            ("Classifier", self.classifier),
            ("Test", self.split),
            ("Test on", self.test),
        )
        self.split.currentIndexChanged.connect(
            lambda: fields.setRowVisible(self.test, self.split.key == CHOSEN)
        )
        fields.setRowVisible(self.test, False)
        side = card(
            label("New study", "strong"),
            *self.methods.values(),
            fields,
            self.reference,
            self.run,
            None,
            self.reproduce,
            margin=10,
        )
        side.setFixedWidth(280)

        self.study = Choice(characters=24, hint="The study on show")
        self._about = label(role="muted", wrap=True)
        self.plots: dict[str, CurvePlot] = {}
        self.verdicts = {group: label(wrap=True) for group in GROUP_TITLES}
        halves = {group: column((column(verdict, None), 1)) for group, verdict in self.verdicts.items()}
        for group, half in halves.items():  # a plot is slow to build
            turns().soon(self, partial(self._add_plot, group, half))
        self._halves = row(*halves.values(), spacing=16)
        self._curves = holder(self._halves)
        self.tables = {space: Table(selectable=False) for space in TABLE_TITLES}
        self._experiment = holder(
            column(*self.tables.values(), label(f"{LOST_DIGITS} {_EXPECT}", "muted", wrap=True))
        )
        self.report = button("Report…", self._report, hint="Save this study as a PDF")
        self.scores = button("Scores…", self._save_scores, hint="Save this study’s scores as CSV")
        self.tidy = housekeeping(self, workspace, "study", lambda: self.study.key)
        bar = row(self.study, None, self.scores, self.report, *self.tidy)
        self._shown = card(bar, self._about, (self._curves, 1), (self._experiment, 1), margin=10)
        hint = label(
            "A study tries each method at each size on patients held out in turn, "
            "and compares each with random sets.\nPress “Run the study”.",
            "muted",
            wrap=True,
        )
        hint.setAlignment(CENTRE)
        self._none = card(hint)
        self._known: set[str] = set()
        self.set_content(row(side, (self._shown, 1), (self._none, 1)))
        self.study.chosen.connect(self.invalidate)

    def refresh(self) -> None:
        """Show the chosen study as far as it has come."""
        state, jobs = self.workspace.state, self.workspace.jobs
        self.space.fill(words.space_titles(state), self.space.key or "full")
        newest = next((name for name in reversed(state.studies) if name not in self._known), None)
        self._known = set(state.studies)
        self.study.fill(
            {name: words.made_title(state, each) for name, each in sorted(state.studies.items())}, newest
        )
        study = state.studies.get(self.study.key)
        self._shown.setVisible(study is not None)
        self._none.setVisible(study is None)
        if study is None:
            return
        jobs.view(self, lambda _: words.study_text(state, study), self._about.setText)
        self._curves.setVisible(not study.plan.is_experiment)
        self._experiment.setVisible(study.plan.is_experiment)
        if study.plan.is_experiment:
            self._show_tables(study)
            return
        for number, (group, plot) in enumerate(self.plots.items()):
            tested = study.runs[0].scores[group].tested.any()
            plot.setVisible(bool(tested))
            self._halves.setStretch(number, 4 if tested else 1)
            jobs.view(self, partial(_curves, study, group), plot.show_curves)
            jobs.view(self, partial(_verdict, study, group, state.noun), self.verdicts[group].setText)

    def _add_plot(self, group: str, half: QBoxLayout) -> None:
        self.plots[group] = CurvePlot(GROUP_TITLES[group])
        half.insertWidget(0, self.plots[group], 4)
        self.invalidate()

    def _show_tables(self, study: Study) -> None:
        for space, (head, *rows) in experiment_rows(study.runs).items():
            self.tables[space].fill(head, rows)

    def _run(self) -> None:
        methods = tuple(name for name, box in self.methods.items() if box.isChecked())
        split = self.split.key
        named = map(str.strip, self.test.text().split(",") if split == CHOSEN else [])
        try:
            sizes, spaces = Plan.parse_sizes(self.sizes.text()), (self.space.key,)
            plan = Plan(
                methods,
                sizes,
                self.seeds.value(),
                spaces,
                self.classifier.key,
                "patients" if split == _CROSS else split,
                self.reference.isChecked(),
                Plan.folds if split == _CROSS else 1,
                tuple(name for name in named if name),
            )
        except InputError as error:
            self.workspace.jobs.failed.emit(error)
            return
        self.workspace.jobs.task(
            self, "Starting the study", partial(self.workspace.project.study, plan, None)
        )

    def _report(self) -> None:
        name, workspace = self.study.key, self.workspace
        if target := pick_target(self, "Save the study’s report", file_stem(name), "PDF report (*.pdf)"):
            write_study_report(workspace.project, name, *target)
            workspace.said.emit(f"Saved {target.path}")

    def _save_scores(self) -> None:
        name = self.study.key
        if target := pick_target(self, "Save the study’s scores", file_stem(name), "CSV table (*.csv)"):
            self.workspace.project.export_scores(target.path, name, target.overwrite)
            self.workspace.said.emit(f"Saved {target.path}")


def _curves(study: Study, group: str, _: Progress) -> dict[str, Curve]:
    return learning_curves(study.runs, group)


def _verdict(study: Study, group: str, noun: str, _: Progress) -> str:
    if not study.runs[0].scores[group].tested.any():
        return f"Absent: this split has no test {noun} of {GROUP_TITLES[group].lower()}."
    return "\n".join([*verdicts(study.runs, group, noun), f"Bands are {band_text(study.runs, group)}."])
