"""The part of the preview that says what each column of a table of cases is, and what to do about gaps."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from qrsapp.core.limits import MAX_CLASSES
from qrsapp.core.records.text.survey import MISSING, Column, Survey
from qrsapp.core.records.text.table import (
    REMEDIES,
    TableOptions,
    gaps_text,
    holds_categories,
    presets_remedies,
    rows_lacking,
)
from qrsapp.gui.common.widgets import Choice, Table, column, label, row

_ROLES = {"label": "The class", "patient": "The patient", "id": "The case’s id"}
_USES = {"number": "A number", "categories": "Categories", **_ROLES, "": "Left out"}
_BLANKS = {"label": "Left unlabelled", "categories": "In no category"}
_EXAMPLES = 4
_FILLING = (
    " A missing value takes the median of the cases outside the test set, and a censored one its limit."
    " Both are marked as filled."
)


class TableFields(QWidget):
    """A row for each column of the file. Nothing is chosen for missing values until the user does."""

    changed = Signal()

    def __init__(self, table: Survey, suggested: TableOptions) -> None:
        super().__init__()
        self._table, self._asks = table, not presets_remedies(table)
        self.uses = {name: self._use(name, each, suggested) for name, each in table.columns.items()}
        self.remedies = {
            name: Choice({"": ""} | REMEDIES, hint=f"Gaps in {name}")
            for name, each in table.columns.items()
            if gaps_text(each) and (each.is_numeric or each.counts[MISSING])
        }
        self.every = Choice({"": "Choose…"} | REMEDIES, hint="The same for every column with gaps")
        self._every_title, self.note = label("For all gaps"), label(role="muted", wrap=True)
        self._grid = Table(selectable=False, names=5)
        self._grid.fill(
            ["Column", "Holds", "Use as", "Gaps", "What to do"],
            [[name, _holds(each), "", "", ""] for name, each in table.columns.items()],
            stretch=1,
        )
        self._grid.verticalHeader().setDefaultSectionSize(self.every.sizeHint().height() + 2)
        for number, name in enumerate(table.columns):
            self._grid.setCellWidget(number, 2, self.uses[name])
            self.uses[name].currentIndexChanged.connect(lambda _, name=name: self._used(name))
            if name in self.remedies:
                self._grid.setCellWidget(number, 4, self.remedies[name])
                self.remedies[name].currentIndexChanged.connect(self._refresh)
        self._grid.setColumnWidth(0, min(self._grid.columnWidth(0), 200))
        for at, width in ((2, 130), (3, 170), (4, 150)):
            self._grid.setColumnWidth(at, width)
        self.every.chosen.connect(self._choose_for_all)
        self.setLayout(column((self._grid, 1), row((self.note, 1), self._every_title, self.every)))
        self._refresh()

    def options(self) -> TableOptions:
        """What the user has chosen."""
        label_, patient, case = (next(iter(self._named(role)), "") for role in _ROLES)
        missing = {name: self.remedies[name].key for name in self._with_gaps() if self.remedies[name].key}
        parameters = self._named("number", "categories")
        return TableOptions(parameters, label_, patient, case, self._named("categories"), missing)

    def unsettled(self) -> str:
        """What must still be chosen before the table can be imported; "" for nothing."""
        if not self._named("number", "categories"):
            return "Use at least one column as a number or as categories."
        for name in self._with_gaps():
            cells, remedy = self._table.columns[name], self.remedies[name].key
            if self.uses[name].key == "patient":
                if remedy != "drop-rows":
                    return f"Some rows have no patient in “{name}”. Drop those rows, or complete the file."
            elif cells.unreadable.any() and remedy != "drop-column":
                cause = "the value is not a number. Correct the file, or use the column in another way"
                return self._table.fault(name, cells.unreadable, cause)
            elif not remedy and self._asks:
                return f"Choose what to do about the gaps in “{name}”."
        return ""

    def _use(self, name: str, cells: Column, suggested: TableOptions) -> Choice:
        barred = {"number": not cells.is_numeric, "categories": len(cells.distinct) > 10 * MAX_CLASSES}
        choice = Choice(
            {key: text for key, text in _USES.items() if not barred.get(key)}, hint=f"Use {name} as"
        )
        parameter = "categories" if holds_categories(cells, name in suggested.categories) else "number"
        role = next((role for role in _ROLES if getattr(suggested, role) == name), "")
        choice.key = parameter if name in (suggested.parameters or ()) else role
        return choice

    def _named(self, *uses: str) -> tuple[str, ...]:
        return tuple(name for name, choice in self.uses.items() if choice.key in uses)

    def _with_gaps(self) -> list[str]:
        patients = (name for name in self._named("patient") if self._table.columns[name].blanks)
        return [name for name in (*self._named("number"), *patients) if name in self.remedies]

    def _used(self, name: str) -> None:
        """Only one column can have each role."""
        if (use := self.uses[name].key) in _ROLES:
            for other in set(self._named(use)) - {name}:
                self.uses[other].key = ""
        self._refresh()

    def _choose_for_all(self) -> None:
        for name in self._with_gaps():
            self.remedies[name].key = self.every.key

    def _refresh(self) -> None:
        gaps = self._with_gaps()
        for number, (name, cells) in enumerate(self._table.columns.items()):
            use = self.uses[name].key
            blank = f"{cells.blanks:,} blank" if use and cells.blanks else ""
            self._grid.cell(number, 3).setText(gaps_text(cells) if use == "number" else blank)
            if name in self.remedies:
                self.remedies[name].setEnabled(name in gaps)
                asked = "Choose…" if self._asks else "As it was exported"
                self.remedies[name].setItemText(0, asked if name in gaps else _BLANKS.get(use, "Nothing"))
        for each in (self._every_title, self.every):
            each.setVisible(bool(gaps))
        fills = any(self.remedies[name].key == "fill" for name in gaps)
        dropping = [name for name in gaps if self.remedies[name].key == "drop-rows"]
        dropped = rows_lacking(self._table, dropping, self._named("patient"))
        self.note.setText(
            f"{len(self._table.rows):,} rows"
            + (f", of which {dropped:,} will be dropped." if dropped else ".")
            + " With no patient column, each counts as a patient of its own." * (not self._named("patient"))
            + _FILLING * fills
        )
        self.changed.emit()


def _holds(cells: Column) -> str:
    if cells.is_numeric:
        return "Numbers, {:.6g} to {:.6g}".format(*cells.extremes)
    texts = [text for text in cells.distinct if text]
    examples = ", ".join(texts[:_EXAMPLES]) + (", …" if len(texts) > _EXAMPLES else "")
    return (
        f"{len(texts):,} different: {examples}"
        if texts
        else "Nothing"
        if cells.blanks == len(cells.holds)
        else "Text"
    )
