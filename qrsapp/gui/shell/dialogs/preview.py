"""The one preview of a text file or workbook: a signal or a table of cases, and which column is what."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records import ReadOptions, open_recording
from qrsapp.core.records.text.rdann import is_rdann
from qrsapp.core.records.text.sheet import Sheet, holds_cases, read_sheet
from qrsapp.core.records.text.signal import signal_columns
from qrsapp.core.records.text.survey import Survey
from qrsapp.core.records.text.table import TableOptions, survey_table
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, form, pick_files
from qrsapp.gui.common.plots import Plot
from qrsapp.gui.common.widgets import Choice, Switch, Table, block, button, column, holder, label, row, tip
from qrsapp.gui.shell.dialogs.table_preview import TableFields

_ROWS = 40
_SURVEYED_BYTES = (
    2_000_000  # of a file that looks like a signal; a longer one is read through only on request
)
_UNITS = {"": "Choose…", "mV": "mV", "uV": "µV", "V": "V", "raw": "Raw units"}


@dataclass(frozen=True)
class Look:
    """What a file says about itself."""

    sheet: Sheet
    is_table: bool
    table: tuple[Survey, TableOptions] | None  # its cells and their suggested use, unless it is a long signal
    signals: tuple[str, ...]
    missing: frozenset[str]  # of "fs" and "unit"
    fs: float  # where the file gives it
    start: Floats  # the first samples of its first lead, where it can be read as a signal


def look_at(
    path: Path, as_table: bool = False, progress: Progress = SILENT, like: dict[str, bool] | None = None
) -> Look:
    """Read as much of a file as its preview needs. `like` is as for `survey_table`."""
    sheet, missing = read_sheet(path, _ROWS), set[str]()
    if is_rdann(path):
        open_recording(path)  # which explains that these are labels
    is_table, fs = as_table or holds_cases(sheet), 0.0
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
    table = None
    if is_table or path.stat().st_size < _SURVEYED_BYTES:
        with nullcontext() if is_table else suppress(InputError):
            table = survey_table(path, progress=progress, like=like)
    return Look(sheet, is_table, table, signals, frozenset(missing), fs, start)


class PreviewDialog(Dialog):
    """A rate or a unit that the file does not state starts empty, and must be given."""

    table_wanted = Signal()  # the dialog has closed, since the file must first be read through as a table

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent, f"Import {look.sheet.path.name}")
        self._look, names = look, look.sheet.names
        self.kind = Switch({"signal": "An ECG signal", "table": "A table of cases"})
        self.kind.key = "table" if look.is_table else "signal"
        rows = Table(selectable=False, names=0)
        rows.fill(
            names[:60], [cells[: min(len(names), 60)] for cells in look.sheet.preview(_ROWS)], stretch=None
        )
        self.columns = QListWidget()

        self.fs = QLineEdit(placeholderText="" if "fs" in look.missing else f"{look.fs:.5g}, from the file")
        self.unit = Choice(_UNITS if "unit" in look.missing else {"": "As the file states"})
        self.gain = QLineEdit(placeholderText="Unknown")
        self.labels = QLineEdit(placeholderText="Found by its name")
        for option, field in (("fs", self.fs), ("unit", self.unit)):
            block(field, "" if option in look.missing else "The file states this.")
        fields = form(
            ("Sampling rate (Hz)", self.fs),
            ("Unit", self.unit),
            ("Raw units per mV", self.gain),
            ("File of labels", holder(row((self.labels, 1), button("Choose…", self._choose_labels)))),
        )
        self.labels.setToolTip(tip("Left empty, a file named like the signal is used, if there is one."))
        listing = column(label("ECG columns", "strong"), holder(column(self.columns, margin=2), "card"))
        self._fields = QStackedWidget()
        self._fields.addWidget(holder(row((listing, 1), (column(fields, None), 1), spacing=20)))
        self.table = TableFields(*look.table) if look.table else None
        if self.table:
            self._fields.addWidget(self.table)
            self.table.changed.connect(self._check)
        self._plot = Plot("The start of the signal", "Seconds" if look.fs else "Sample", "")
        self._plot.hideAxis("left")
        times = np.arange(len(look.start)) / (look.fs or 1)
        self._plot.plot(times, look.start, pen=self._plot.colours.text, connect="finite")
        self._missing = label(role="warning", wrap=True)
        self.lay_out(
            row(label("This file holds"), self.kind, None),
            (holder(row((rows, 1), (self._plot, 1), margin=2), "card"), 3),
            (self._fields, 5 if look.is_table else 2),
            self._missing,
            verb="Import",
        )
        self.resize(860, 660 if look.is_table else 580)
        (self.fs if "fs" in look.missing else self.unit if look.missing else self.ok).setFocus()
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
        """How the user has chosen to read the file."""
        if self.table and self.kind.key == "table":
            return ReadOptions(), self.table.options()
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

    def _choose_labels(self) -> None:
        for path in pick_files(self, "Choose the file of labels", "All files (*)")[:1]:
            if path.parent.resolve() == self._look.sheet.path.parent.resolve():
                self.labels.setText(path.name)
            else:
                self._missing.setText("The file of labels must be in the signal’s folder.")

    def _ticked(self) -> tuple[str, ...]:
        items = map(self.columns.item, range(self.columns.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def _list_columns(self) -> None:
        is_table, sheet = self.kind.key == "table", self._look.sheet
        if is_table and not self.table:
            self.table_wanted.emit()
            self.reject()
            return
        ticked = self._look.signals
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
        reason = self.table.unsettled() if self.table and self.kind.key == "table" else reason
        try:
            self.options()
        except InputError as error:
            reason = str(error)
        self._missing.setText(reason)
        block(self.ok, reason)
