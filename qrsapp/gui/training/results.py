"""Training: choose sets and a classifier, then compare the models and see where one fails."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QStackedWidget

from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.scores import macro_text, percent_text
from qrsapp.core.learn.splits import RESULT_TITLES
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import Model
from qrsapp.core.project.learning import results
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.housekeeping import housekeeping
from qrsapp.gui.common.messages import pick_target
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import (
    CENTRE,
    ActionButton,
    Choice,
    Switch,
    Table,
    block,
    button,
    column,
    holder,
    label,
    row,
)
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.training.confusion import Confusion

_VIEWS = {"confusion": "Confusion", "records": "By record", "details": "Details"}
_AUDIT = "audit"
_MOST_RECORDS = 500
Texts = tuple[str, list[str], list[str]]  # what a model learned, its caveats, and the details


class ResultsPage(Panel):
    """All models in a table, above the active one's results on one group of test cases."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.learning_changed, workspace.labels_changed)
        self._acts = acts
        self._picked_group = ""
        self.sets = QListWidget()
        self.sets.setAccessibleName("Learning sets to train on")
        self.sets.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.classifier = Choice({n: kind.title for n, kind in CLASSIFIERS.items()}, 8, "The classifier")
        self._summary = label(role="muted", wrap=True)
        self.train = button("Train", self._train, "primary")
        parts = (label("Learning sets", "muted"), (self.sets, 1), self.classifier, self._summary, self.train)
        side = holder(column(*parts))
        side.setFixedWidth(170)

        self.group, self.view = Choice(hint="The test cases whose results are shown"), Switch(_VIEWS)
        self.comparison, self.records, self.confusion = Table(), Table(), Confusion(workspace)
        self.audited = Table(selectable=False)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("What the model learned and was tested on")
        self._lower = QStackedWidget()
        why = label("No reference labels were held out, so this model has no scores yet.", "muted")
        measure = ActionButton(acts[Act.AUDIT_MODEL], "Score it by an audit…", "primary")
        self.untested = holder(column(None, row(None, why, None), row(None, measure, None), None))
        for each in (self.confusion, self.records, self.details, self.audited, self.untested):
            self._lower.addWidget(each)
        self.learned, self.caveat = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.retrain = button("Train again", self._retrain, "primary", "On the present measurements")
        self.outside = ActionButton(acts[Act.OUTSIDE], "Never seen")
        self.elsewhere = button(
            "Test on others", self._test, hint="Test on the labelled records outside its split"
        )
        self.audit = ActionButton(acts[Act.AUDIT_MODEL], "Audit…")
        self.scores = button("Scores…", self._save_scores, hint="Save every model’s scores as CSV")
        self.export = ActionButton(acts[Act.EXPORT_MODEL], "Export…")
        self.tidy = housekeeping(
            self, workspace, "model", lambda: workspace.model.name if workspace.model else ""
        )
        actions = (self.outside, self.elsewhere, self.audit, self.scores, self.export, *self.tidy)
        self._results = holder(
            column(
                (self.comparison, 3),
                self.learned,
                row((self.caveat, 1), self.retrain),
                row(self.group, self.view, None, *actions, spacing=4),
                (self._lower, 3),
                spacing=4,
            )
        )
        hint = "Tick one or more learning sets, choose a classifier, and press Train."
        self._untrained = label(hint, "muted")
        self._untrained.setAlignment(CENTRE)
        self.set_content(row(side, (self._results, 1), (self._untrained, 1), margin=8, spacing=14), "card")

        for choice in (self.classifier, self.view):
            choice.chosen.connect(self.invalidate)
        self.group.chosen.connect(self._pick_group)
        self.sets.itemChanged.connect(self._allow_training)
        self.comparison.currentCellChanged.connect(lambda number, *_: self._activate(number))
        self.records.cellClicked.connect(self._select_errors)
        self.records.cellActivated.connect(self._select_errors)

    def refresh(self) -> None:
        """Show the project's sets and models as they are now."""
        state, model = self.workspace.state, self.workspace.model
        if not state.sets and model is None:
            text = "A classifier is trained on a learning set."
            self.show_notice(
                "Nothing to train on yet", text, ("Recruit a learning set…", self._acts[Act.RECRUIT].trigger)
            )
            return
        self.show_content()
        self._list_sets()
        self._summary.setText(CLASSIFIERS[self.classifier.key].summary)
        self._results.setVisible(model is not None)
        self._untrained.setVisible(model is None)
        if model is None:
            return
        groups = {group: RESULT_TITLES[group] for group in model.evaluation.groups}
        audits = state.audits_of(model=model.name)
        groups |= {_AUDIT: "Audited"} if audits else {}
        group = self._picked_group if self._picked_group in groups else results.headline_group(model)
        self.group.fill(groups or {"known": "Not tested"}, group)
        group = results.headline_group(model) or "known" if self.group.key == _AUDIT else self.group.key
        self._compare(model, group)
        self.retrain.setVisible(not state.serves(model.predictor) and self._can_retrain(model))
        self._lower.setCurrentIndex(list(_VIEWS).index(self.view.key))
        self.confusion.show_model(model, group)
        if self.group.key == _AUDIT and self.view.key != "details":
            head, *rows = audits[-1].rows()
            self.audited.fill(head, rows, stretch=None)
            self._lower.setCurrentWidget(self.audited)
        elif not groups and self.view.key != "details":
            self._lower.setCurrentWidget(self.untested)
        elif self.view.key == "records":
            self._list_records(model, group)
        self.workspace.jobs.view(self, lambda _: _texts(state, model, group), self._show_texts)

    def _show_texts(self, texts: Texts) -> None:
        learned, caveats, details = texts
        more = f" ({len(caveats) - 2} more under Details)" if len(caveats) > 2 else ""
        self.learned.setText(learned)
        self.caveat.setText(" ".join(caveats[:2]) + more)
        self.caveat.setVisible(bool(caveats))
        self.details.setPlainText("\n".join(details))

    def _list_records(self, model: Model, group: str) -> None:
        rows = [
            [name, f"{count:,}", f"{scores.errors:,}", f"{100 * scores.errors / count:.1f}"]
            + [percent_text(scores, "f1", code) for code in range(len(model.classes))]
            for name, own, scores in results.scores_by_record(self.workspace.state, model)
            if own == group and (count := scores.tested.sum())
        ]
        head = ["Record", "Tested", "Wrong", "Wrong %", *(f"F1 of {name}" for name in model.classes)]
        self.records.fill(head, rows[:_MOST_RECORDS])

    def _list_sets(self) -> None:
        """A set is ticked at first if nothing has been trained on it."""
        state = self.workspace.state
        before = {self.sets.item(n).text(): self.sets.item(n).checkState() for n in range(self.sets.count())}
        if list(before) != list(state.sets):
            trained = {model.learning_set for model in state.models.values()}
            self.sets.clear()
            for name in state.sets:
                fresh = name not in trained or trained >= state.sets.keys()
                item = QListWidgetItem(name, self.sets)
                item.setCheckState(
                    before.get(name, Qt.CheckState.Checked if fresh else Qt.CheckState.Unchecked)
                )
        self._allow_training()

    def _compare(self, active: Model, group: str) -> None:
        """A row a model: its macro F1 in each group that any has, then each class's F1 in the one on show."""
        state = self.workspace.state
        models = list(state.models.values())
        groups = [g for g in RESULT_TITLES if any(g in each.evaluation.groups for each in models)]

        def figures(model: Model) -> list[str]:
            f1 = {n: percent_text(model.scores(group), "f1", code) for code, n in enumerate(model.classes)}
            if not model.evaluation.groups:
                f1 = dict.fromkeys(active.classes, "–")
            macros = (macro_text(model.scores(each), True) for each in groups)
            return [words.made_title(state, model), *macros, *(f1.get(n, "absent") for n in active.classes)]

        head = [f"{RESULT_TITLES[each]}\nmacro F1 (95 %)" for each in groups]
        head = ["\nModel", *head, *(f"F1\n{name}" for name in active.classes)]
        self.comparison.fill(head, [figures(each) for each in models], stretch=None)
        self.comparison.highlight(list(state.models).index(active.name))
        for code in range(len(active.classes)):
            colour = theme.colours().of(active.predictor.scheme, code)
            self.comparison.cell(-1, 1 + len(groups) + code).setForeground(QColor(colour))
        for number in range(len(models)) if group in groups else ():
            self.comparison.cell(number, 1 + groups.index(group)).setFont(theme.font(12, bold=True))

    def _pick_group(self) -> None:
        self._picked_group = self.group.key
        self.invalidate()

    def _ticked(self) -> list[str]:
        items = map(self.sets.item, range(self.sets.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def _allow_training(self) -> None:
        block(self.train, "" if self._ticked() else "Tick one or more learning sets first.")

    def _train(self) -> None:
        self._start(self._ticked(), self.classifier.key, 0)

    def _can_retrain(self, model: Model) -> bool:
        return model.learning_set in self.workspace.state.sets and model.classifier.kind in CLASSIFIERS

    def _retrain(self) -> None:
        if model := self.workspace.model:
            self._start([model.learning_set], model.classifier.kind, model.seed)

    def _start(self, names: list[str], kind: str, seed: int) -> None:
        project = self.workspace.project

        def work(progress: Progress) -> list[Model]:
            return [
                project.train(name, kind, seed, progress.part(n / len(names), (n + 1) / len(names)))
                for n, name in enumerate(names)
            ]

        self.workspace.jobs.task(
            self, "Training", work, lambda models: self.workspace.activate(model=models[-1].name)
        )

    def _test(self) -> None:
        if model := self.workspace.model:
            self._picked_group = "other"
            self.workspace.jobs.task(self, "Testing", partial(self.workspace.project.test, model.name, ()))

    def _save_scores(self) -> None:
        if target := pick_target(self, "Save the models’ scores", "scores", "CSV table (*.csv)"):
            self.workspace.project.export_scores(target.path, None, target.overwrite)
            self.workspace.said.emit(f"Saved {target.path}")

    def _activate(self, number: int) -> None:
        if 0 <= number < len(self.workspace.state.models):
            model = list(self.workspace.state.models.values())[number]
            self.workspace.activate(model.learning_set, model.name)

    def _select_errors(self, number: int) -> None:
        state, model, name = self.workspace.state, self.workspace.model, self.records.cell(number, 0).text()
        if model:
            wrong = results.errors_in(state, model, name, self.group.key)
            self.workspace.select(wrong, f"errors in {name}", visit=True)


def _texts(state: State, model: Model, group: str) -> Texts:
    learned, caveats = results.learned_text(state, model), results.caveats(state, model)
    compared = results.comparisons(state, model, group)
    audited = [each.summary() for each in state.audits_of(model=model.name)[-1:]]
    details = [learned, results.held_out_text(state, model), *audited, *caveats]
    details += [f"{RESULT_TITLES[group]}: {line}" for line in compared]
    return " ".join([learned, *(audited or compared[:1])]), caveats, [*details, results.BRACKETS]
