"""The editor of disease templates."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from qrsapp.core.errors import InputError
from qrsapp.core.space.disease import Symptom, Template, built_in_templates
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, ask, ask_name
from qrsapp.gui.common.widgets import Choice, Table, block, button, icon_button, label, row
from qrsapp.gui.common.workspace import Workspace

_HEAD = "Parameter", "From", "To", "Soft edge", "Weight", "Essential", ""
_EXPLANATION = (
    "A symptom matches fully between its limits, and less and less over the soft edge beyond them; leave a "
    "limit empty for none. The score is the weighted mean match, and 0 if an essential symptom fails. "
    "These are research scores, not diagnoses."
)


class _Row:
    def __init__(self, titles: dict[str, str], symptom: Symptom) -> None:
        self.parameter = Choice(titles, 20, "Parameter")
        self.parameter.key = symptom.parameter
        numbers = symptom.low, symptom.high, symptom.soft, symptom.weight
        self.numbers = [QLineEdit("" if number is None else f"{number:.10g}") for number in numbers]
        self.essential = QCheckBox()
        self.essential.setChecked(symptom.essential)

    def symptom(self) -> Symptom:
        low, high, soft, weight = (words.parse_number(field.text()) for field in self.numbers)
        return Symptom(
            self.parameter.key,
            low,
            high,
            soft or 0.0,
            1.0 if weight is None else weight,
            self.essential.isChecked(),
        )


class TemplatesDialog(Dialog):
    """Edits the disease templates, a row a symptom."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Disease templates")
        self._workspace, state = workspace, workspace.state
        self._titles = {each.key: each.label for each in state.cases.parameters}
        self._saved = {each.name: each for each in state.templates if each.key in state.dimensions}
        self._drafts, self._name = dict(self._saved), ""
        self.rows: list[_Row] = []
        self.template, self.table = (
            Choice(characters=22, hint="The template"),
            Table(selectable=False, names=len(_HEAD)),
        )
        self.table.verticalHeader().setDefaultSectionSize(30)
        self.new, self.remove = button("New…", self._new), button("Remove", self._remove)
        self.add = button("Add a symptom", self._add_symptom)
        self.fault = label(role="warning", wrap=True)
        parts = (
            row(self.template, self.new, self.remove, None),
            (self.table, 1),
            row(self.add, (self.fault, 1)),
        )
        self.lay_out(*parts, label(_EXPLANATION, "muted", wrap=True), verb="Save")
        self.resize(780, 400)
        self.template.chosen.connect(lambda: self._show(self.template.key if self._take() else self._name))
        self._show(next(iter(self._drafts), ""))

    def accept(self) -> None:
        """Save the changed templates, unless one is incomplete."""
        if not self._take():
            return
        project = self._workspace.project
        for name, template in self._drafts.items():
            if template != self._saved.get(name):
                self._workspace.edit(partial(lambda each, _: project.save_template(each), template))
        for name in self._saved.keys() - self._drafts.keys():
            self._workspace.edit(partial(lambda each, _: project.remove("template", each), name))
        super().accept()

    def _take(self) -> bool:
        """Keep what the table shows as the draft, or say what is wrong with it."""
        try:
            if self._name:
                self._drafts[self._name] = Template(self._name, tuple(each.symptom() for each in self.rows))
        except InputError as error:
            self.fault.setText(str(error))
            self.template.key = self._name
            return False
        self.fault.clear()
        return True

    def _show(self, name: str) -> None:
        if self.fault.text():
            return
        self._name = name
        self.template.fill({each: each for each in self._drafts}, name)
        self.remove.setText("Restore" if self._built_in else "Remove")
        for each in (self.remove, self.add):
            block(each, "" if name else "Make a template with “New” first.")
        self.rows = []
        self.table.fill(_HEAD, [])
        for at in range(1, len(_HEAD)):
            self.table.setColumnWidth(at, 76 if _HEAD[at] else 30)
        for symptom in self._drafts[name].symptoms if name else ():
            self._add_symptom(symptom)

    @property
    def _built_in(self) -> Template | None:
        return next((each for each in built_in_templates() if each.name == self._name), None)

    def _add_symptom(self, symptom: Symptom | None = None) -> None:
        new, number = _Row(self._titles, symptom or Symptom(next(iter(self._titles)), low=0)), len(self.rows)
        self.rows.append(new)
        self.table.insertRow(number)
        drop = icon_button("close", "Remove this symptom", lambda: self._drop(new))
        for at, widget in enumerate((new.parameter, *new.numbers, new.essential, drop)):
            widget.setAccessibleName(_HEAD[at] or widget.accessibleName())
            self.table.setCellWidget(number, at, widget)

    def _drop(self, gone: _Row) -> None:
        self.table.removeRow(self.rows.index(gone))
        self.rows.remove(gone)

    def _new(self) -> None:
        if self._take() and (name := " ".join(ask_name(self, "New template", "", "Create").split())):
            self._drafts.setdefault(name, Template(name, (Symptom(next(iter(self._titles)), low=0),)))
            self._show(name)

    def _remove(self) -> None:
        self.fault.clear()
        if self._built_in:
            self._drafts[self._name] = self._built_in
            self._show(self._name)
        elif ask(self, f"Remove the template “{self._name}”?", "Learning sets keep it as it was.", "Remove"):
            del self._drafts[self._name]
            self._show(next(iter(self._drafts), ""))
