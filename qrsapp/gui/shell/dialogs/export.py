"""The dialog that says in which format cases are exported, and with which waveforms."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.export.exports import Writer, writers_for
from qrsapp.core.project.export.windows import LONGEST_MS, RATES_HZ, Windows
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.widgets import Choice, block, holder, label, number_box, row

_WAVEFORMS = {
    "stored": "As stored: 64 uneven points of two leads",
    "even": "Evenly sampled, from the recordings",
}


class ExportDialog(Dialog):
    """With the name of a learning set, it offers a choice of sets and their test cases too."""

    def __init__(self, parent: QWidget, title: str, state: State, learning_set: str | None = None) -> None:
        super().__init__(parent, title)
        self._state, self._of_set, usual = state, learning_set is not None, Windows()
        self._writers = {each.suffixes[0]: each for each in writers_for(state, "cases")}
        self.name = Choice({each: words.made_title(state, made) for each, made in state.sets.items()})
        self.name.key = learning_set or ""
        self.kind = Choice({key: each.title for key, each in self._writers.items()})
        self.with_test, self.with_waveforms = QCheckBox("With its test set"), QCheckBox("With the waveforms")
        self.waveforms = Choice(_WAVEFORMS)
        self.rate = number_box(*RATES_HZ, int(usual.rate))
        self.before, self.after = (number_box(0, LONGEST_MS, int(ms)) for ms in usual.window)
        self.leads = QLineEdit(
            ", ".join(usual.leads), placeholderText="Names or numbers, such as II, V1 or 1, 2"
        )
        self._span = holder(
            row((self.before, 1), label("before and"), (self.after, 1), label("after the beat"))
        )
        self._form = form(
            ("Learning set", self.name),
            ("Format", self.kind),
            ("", self.with_test),
            ("", self.with_waveforms),
            ("Waveforms", self.waveforms),
            ("Rate (Hz)", self.rate),
            ("Window (ms)", self._span),
            ("Leads", self.leads),
        )
        self._problem = label(role="warning", wrap=True)
        note = label("A manifest and a one-page data sheet are written with it.", "muted")
        self.lay_out(self._form, self._problem, None, note, verb="Export…")
        self.setMinimumWidth(480)
        for signal in (
            *(each.currentIndexChanged for each in (self.kind, self.waveforms)),
            *(each.valueChanged for each in (self.rate, self.before, self.after)),
            self.leads.textChanged,
        ):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def writer(self) -> Writer:
        """The chosen format."""
        return self._writers[self.kind.key]

    def what(self) -> dict[str, Any]:
        """The choices, as keywords for `Project.export`."""
        chosen: dict[str, Any] = {"with_waveforms": self._offers_columns and self.with_waveforms.isChecked()}
        if self._of_set:
            chosen |= {"set": self.name.key, "with_test": self.with_test.isChecked()}
        return chosen | (vars(self._windows()) if self._is_even else {})

    @property
    def _offers_columns(self) -> bool:
        return self.kind.key == ".csv" and self._state.can.show_signal

    @property
    def _is_even(self) -> bool:
        return self.writer.takes_windows and self.waveforms.key == "even"

    def _windows(self) -> Windows:
        leads = tuple(filter(None, map(str.strip, self.leads.text().split(","))))
        return Windows(self.rate.value(), (self.before.value(), self.after.value()), leads)

    def _refresh(self) -> None:
        for fields, shown in (
            ((self.name, self.with_test), self._of_set),
            ((self.with_waveforms,), self._offers_columns),
            ((self.waveforms,), self.writer.takes_windows and self._state.can.show_signal),
            ((self.rate, self._span, self.leads), self._is_even),
        ):
            for field in fields:
                self._form.setRowVisible(field, shown)
        reason = ""
        try:
            if self._is_even:
                self._windows()
        except InputError as error:
            reason = str(error)
        self._problem.setText(reason)
        self._problem.setVisible(bool(reason))
        block(self.ok, reason)
        self.adjustSize()
