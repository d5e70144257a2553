"""A confusion matrix with each class's figures beside it. A click on a cell selects its cases."""

from PySide6.QtGui import QColor

from qrsapp.core.learn.scores import MEASURES, percent_text
from qrsapp.core.project.contents.values import Model
from qrsapp.gui.common import theme
from qrsapp.gui.common.widgets import Table, tip
from qrsapp.gui.common.workspace import Workspace

SHORT_MEASURES = {"sensitivity": "Se %", "predictivity": "+P %", "f1": "F1 %"}


class Confusion(Table):
    """A row for each true class, and a column for each class called."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._group = workspace, ""
        self._model: Model | None = None
        self.setSelectionBehavior(self.SelectionBehavior.SelectItems)
        self.setAccessibleName("Confusion matrix")
        self.cellClicked.connect(self._select)
        self.cellActivated.connect(self._select)

    def show_model(self, model: Model, group: str) -> None:
        """Show a model's results on one group of test cases."""
        self._model, self._group = model, group
        scores, colours = model.scores(group), theme.colours()
        size = len(model.classes)
        rows = [
            [
                name,
                *(f"{n:,}" if n else "·" for n in scores.confusion[code]),
                *(percent_text(scores, m, code, True) for m in MEASURES),
            ]
            for code, name in enumerate(model.classes)
        ]
        self.fill(
            ["True", *(f"as {name}" for name in model.classes), *SHORT_MEASURES.values()], rows, stretch=None
        )
        for at, title in enumerate(MEASURES.values(), size + 1):
            self.cell(-1, at).setToolTip(title)
        for truth, name in enumerate(model.classes):
            self.cell(truth, 0).setForeground(QColor(colours.of(model.predictor.scheme, truth)))
            self.cell(truth, 0).setFont(theme.font(12, bold=True))
            for called, count in enumerate(scores.confusion[truth].tolist()):
                if count:
                    share, cell = count / scores.tested[truth], self.cell(truth, called + 1)
                    cell.setBackground(
                        theme.faded(
                            colours.accent if truth == called else colours.warning, 0.05 + 0.3 * share**0.6
                        )
                    )
                    cell.setToolTip(
                        tip(f"{count:,} {name} called {model.classes[called]}. Click to select them.")
                    )

    def _select(self, truth: int, at: int) -> None:
        model = self._model
        if model and 1 <= at <= len(model.classes):
            rows = self._workspace.state.rows_of(model.evaluation.cell(self._group, truth, at - 1))
            self._workspace.select(rows, f"{model.classes[truth]} called {model.classes[at - 1]}", visit=True)
