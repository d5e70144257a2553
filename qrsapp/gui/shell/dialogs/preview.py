"""The one preview of a text file or workbook: a signal or a table of cases, and which column is what."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import ReadOptions, open_recording
from qrsapp.core.records.text.rdann import is_rdann
from qrsapp.core.records.text.sheet import Sheet, holds_cases, read_sheet
from qrsapp.core.records.text.signal import signal_columns
from qrsapp.core.records.text.table import TableOptions, suggest_columns
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.plots import Plot
from qrsapp.gui.common.widgets import Choice, Switch, Table, block, column, holder, label, row

_ROWS = 40
_UNITS = {"": "Choose…", "mV": "mV", "uV": "µV", "V": "V", "raw": "Raw units"}


@dataclass(frozen=True)
class Look:
    """What a file says about itself."""

    sheet: Sheet
    is_table: bool
    layout: TableOptions
    signals: tuple[str, ...]
    missing: frozenset[str]  # of "fs" and "unit"
    fs: float  # where the file gives it
    start: Floats  # the first samples of its first lead, where it can be read as a signal


def look_at(path: Path) -> Look:
    sheet, missing = read_sheet(path, _ROWS), set[str]()
    if is_rdann(path):
        open_recording(path)  # which explains that these are labels
    is_table, fs = holds_cases(sheet), 0.0
    start: Floats = np.empty(0)
    try:
        signals = tuple(sheet.names[at] for at in signal_columns(sheet, ReadOptions()))
    except InputError as error:
        if not (is_table or isinstance(error, MissingOptionError)):
            raise
        signals = ()
    trials = {"": ReadOptions("none", fs=250, unit="raw", columns=signals)}
    trials |= {"fs": replace(trials[""], fs=None), "unit": replace(trials[""], unit=None)}
    for option, trial in trials.items():
        try:
            if is_table or not signals:
                raise MissingOptionError("", option)
            recording = open_recording(path, trial)
            fs = recording.fs if option == "fs" else fs
            start = recording.read(0, min(recording.length, 2_500), [0])[0]
        except InputError:
            missing.add(option)
    return Look(sheet, is_table, suggest_columns(sheet), signals, frozenset(missing), fs, start)


class PreviewDialog(Dialog):
    """A rate or a unit that the file does not state starts empty, and must be given."""

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent, f"Import {look.sheet.path.name}")
        self._look, names = look, look.sheet.names
        self.kind = Switch({"signal": "An ECG signal", "table": "A table of cases"})
        self.kind.key = "table" if look.is_table else "signal"
        rows = Table(selectable=False, names=0)
        rows.fill(
            names[:60], [cells[: min(len(names), 60)] for cells in look.sheet.preview(_ROWS)], stretch=None
        )
        self.columns, self._columns_title = QListWidget(), label(role="strong")

        self.fs = QLineEdit(placeholderText="" if "fs" in look.missing else f"{look.fs:.5g}, from the file")
        self.unit = Choice(_UNITS if "unit" in look.missing else {"": "As the file states"})
        self.gain = QLineEdit(placeholderText="Unknown")
        self.labels = QLineEdit(placeholderText="One named like the signal, if any")
        for option, field in (("fs", self.fs), ("unit", self.unit)):
            block(field, "" if option in look.missing else "The file states this.")
        self.roles = {}
        for title, name in (
            ("Class", look.layout.label),
            ("Patient", look.layout.patient),
            ("Case id", look.layout.id),
        ):
            self.roles[title] = Choice({"": "None"} | {each: each for each in names}, 16)
            self.roles[title].key = name or ""
        alone = label("With no patient column, each row counts as a patient of its own.", "muted", wrap=True)
        self._fields = QStackedWidget()
        self._fields.addWidget(
            holder(
                form(
                    ("Sampling rate (Hz)", self.fs),
                    ("Unit", self.unit),
                    ("Raw units per mV", self.gain),
                    ("File of labels", self.labels),
                )
            )
        )
        self._fields.addWidget(holder(column(form(*self.roles.items()), alone, None)))
        listing = column(self._columns_title, holder(column(self.columns, margin=2), "card"))
        self._plot = Plot("The start of the signal", "Sample", "")
        self._plot.hideAxis("left")
        self._plot.plot(look.start, pen=self._plot.colours.text, connect="finite")
        self._missing = label(role="warning")
        self.lay_out(
            row(label("This file holds"), self.kind, None),
            (holder(row((rows, 1), (self._plot, 1), margin=2), "card"), 3),
            (row((listing, 1), (self._fields, 1), spacing=20), 2),
            self._missing,
            verb="Import",
        )
        self.resize(820, 580)
        self.columns.setFocus()
        self.kind.chosen.connect(self._list_columns)
        for signal in (
            self.columns.itemChanged,
            self.fs.textChanged,
            self.gain.textChanged,
            self.unit.currentIndexChanged,
        ):
            signal.connect(self._check)
        self._list_columns()

    def options(self) -> tuple[ReadOptions, TableOptions | None]:
        if self.kind.key == "table":
            roles = [choice.key for choice in self.roles.values()]
            return ReadOptions(), TableOptions(
                tuple(name for name in self._ticked() if name not in roles), *roles
            )
        fs, gain = (
            words.parse_number(each.text()) if each.isEnabled() else None for each in (self.fs, self.gain)
        )
        return ReadOptions(
            self.labels.text().strip() or None,
            fs=fs,
            unit=self.unit.key or None,
            gain=gain,
            columns=self._ticked(),
        ), None

    def _ticked(self) -> tuple[str, ...]:
        items = map(self.columns.item, range(self.columns.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def _list_columns(self) -> None:
        is_table, sheet = self.kind.key == "table", self._look.sheet
        ticked = self._look.layout.parameters or () if is_table else self._look.signals
        self._columns_title.setText("Parameters" if is_table else "ECG columns")
        self._fields.setCurrentIndex(is_table)
        self._plot.setVisible(not is_table and len(self._look.start) > 0)
        self.columns.clear()
        for at in sheet.layout.numeric:
            item = QListWidgetItem(sheet.names[at], self.columns)
            item.setCheckState(
                Qt.CheckState.Checked if sheet.names[at] in ticked else Qt.CheckState.Unchecked
            )
        self._check()

    def _check(self) -> None:
        missing = self._look.missing if self.kind.key == "signal" else frozenset()
        block(
            self.gain,
            "" if self.unit.key == "raw" or "unit" not in missing else "This is for raw units only.",
        )
        needs = {
            "Tick at least one column.": not self._ticked(),
            "The file does not give one clear sampling rate. Type it.": "fs" in missing
            and not self.fs.text().strip(),
            "The file does not state its unit. Choose it.": "unit" in missing and not self.unit.key,
        }
        reason = next((text for text, unmet in needs.items() if unmet), "")
        try:
            self.options()
        except InputError as error:
            reason = str(error)
        self._missing.setText(reason)
        block(self.ok, reason)
