"""Training: choose sets and a classifier, then compare the models and see where one fails."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget

from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.scores import MEASURES, macro_text, percent_text
from qrsapp.core.learn.splits import GROUP_TITLES
from qrsapp.core.progress import Progress
from qrsapp.core.project.learning.training import errors_in, scores_by_record
from qrsapp.core.project.summary import caveat
from qrsapp.core.project.values import Model
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.housekeeping import housekeeping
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


class ResultsPage(Panel):
    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.learning_changed, workspace.labels_changed)
        self._acts = acts
        self.sets = QListWidget()
        self.sets.setAccessibleName("Learning sets to train on")
        self.sets.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.classifier = Choice(
            {name: kind.title for name, kind in CLASSIFIERS.items()}, 8, "The classifier"
        )
        self._summary = label(role="muted", wrap=True)
        self.train = button("Train", self._train, "primary")
        side = holder(
            column(
                label("Learning sets", "muted"), (self.sets, 1), self.classifier, self._summary, self.train
            )
        )
        side.setFixedWidth(180)

        self.measure = Choice(
            {key: f"{title} (%)" for key, title in MEASURES.items()}, hint="What to compare"
        )
        self.measure.key = "f1"
        self.comparison, self.records = Table(), Table(names=2)
        self.confusions = {group: Confusion(workspace, group) for group in GROUP_TITLES}
        self._halves = {
            group: holder(column(label(title, "strong"), self.confusions[group], spacing=2))
            for group, title in GROUP_TITLES.items()
        }
        self._untrained = label(
            "Tick one or more learning sets, choose a classifier, and press Train.", "muted"
        )
        self._untrained.setAlignment(CENTRE)
        self._lower = QStackedWidget()
        self._lower.addWidget(holder(row(*self._halves.values(), spacing=14)))
        self._lower.addWidget(self.records)
        self.tidy = housekeeping(
            self, workspace, "model", lambda: workspace.model.name if workspace.model else ""
        )
        self.outside = ActionButton(acts[Act.OUTSIDE], "Never seen")
        self.export = ActionButton(acts[Act.EXPORT_MODEL], "Export…")
        self.view = Switch({"confusion": "Confusion", "records": "By record"})
        bar = row(self.measure, self.view, None, self.outside, self.export, *self.tidy, spacing=4)
        self._caveat = label(role="warning", wrap=True)
        self._results = holder(column(bar, (self.comparison, 1), self._caveat, (self._lower, 1), spacing=4))
        self.set_content(row(side, (self._results, 1), (self._untrained, 1), margin=8, spacing=14), "card")

        for each in (self.classifier, self.measure, self.view):
            each.chosen.connect(self.invalidate)
        self.sets.itemChanged.connect(self._allow_training)
        self.comparison.currentCellChanged.connect(lambda number, *_: self._activate(number))
        self.records.cellClicked.connect(self._select_errors)
        self.records.cellActivated.connect(self._select_errors)

    def refresh(self) -> None:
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
        self._compare(model)
        self._caveat.setText(caveat(state, model))
        self._caveat.setVisible(bool(self._caveat.text()))
        self._lower.setCurrentIndex(self.view.key == "records")
        if self.view.key == "records":
            rows = [
                [
                    name,
                    GROUP_TITLES[group],
                    f"{scores.tested.sum():,}",
                    f"{scores.errors:,}",
                    f"{100 * scores.errors / scores.tested.sum():.1f}",
                ]
                + [percent_text(scores, self.measure.key, code) for code in range(len(model.classes))]
                for name, group, scores in scores_by_record(state, model)[:500]
            ]
            self.records.fill(["Record", "Tested as", "Tested", "Wrong", "Wrong %", *model.classes], rows)
        else:
            for group, confusion in self.confusions.items():
                confusion.show_model(model)
                self._halves[group].setVisible(bool(model.scores(group).tested.any()))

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

    def _compare(self, active: Model) -> None:
        """A row a model. Each test group has its macro F1 and, unless it is absent, a column a class."""
        state, classes = self.workspace.state, self.workspace.state.scheme.names
        tested = {g: any(m.scores(g).tested.any() for m in state.models.values()) for g in GROUP_TITLES}
        columns = [
            (group, name) for group in GROUP_TITLES for name in ("", *(classes if tested[group] else ()))
        ]

        def figures(model: Model) -> list[str]:
            found = {}
            for group in GROUP_TITLES:
                scores = model.scores(group)
                found[group, ""] = macro_text(scores)
                found |= {
                    (group, n): percent_text(scores, self.measure.key, c) for c, n in enumerate(model.classes)
                }
            return [words.made_title(state, model), *(found.get(each, "absent") for each in columns)]

        head = [f"\n{name}" if name else f"{GROUP_TITLES[group]}\nmacro F1" for group, name in columns]
        self.comparison.fill(
            ["\nModel", *head], [figures(each) for each in state.models.values()], stretch=None
        )
        self.comparison.highlight(list(state.models).index(active.name))
        for at, (_, name) in enumerate(columns, 1):
            if name:
                self.comparison.setColumnWidth(at, max(self.comparison.columnWidth(at), 48))
                self.comparison.cell(-1, at).setForeground(
                    QColor(theme.colours().of(state.scheme, classes.index(name)))
                )
            for number in range(len(state.models)) if not name else ():
                self.comparison.cell(number, at).setFont(theme.font(12, bold=True))

    def _ticked(self) -> list[str]:
        items = map(self.sets.item, range(self.sets.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def _allow_training(self) -> None:
        block(self.train, "" if self._ticked() else "Tick one or more learning sets first.")

    def _train(self) -> None:
        project, names, kind = self.workspace.project, self._ticked(), self.classifier.key

        def work(progress: Progress) -> list[Model]:
            return [
                project.train(name, kind, 0, progress.part(n / len(names), (n + 1) / len(names)))
                for n, name in enumerate(names)
            ]

        self.workspace.jobs.task(
            self, "Training", work, lambda models: self.workspace.activate(model=models[-1].name)
        )

    def _activate(self, number: int) -> None:
        if 0 <= number < len(self.workspace.state.models):
            model = list(self.workspace.state.models.values())[number]
            self.workspace.activate(model.learning_set, model.name)

    def _select_errors(self, number: int) -> None:
        state, model, name = self.workspace.state, self.workspace.model, self.records.cell(number, 0).text()
        if model:
            self.workspace.select(
                errors_in(state, model, name),
                f"errors in {name}",
                visit=True,
            )
