"""The ECG's small dialogs: going to a time, and writing a note."""

from PySide6.QtWidgets import QLineEdit, QWidget

from qrsapp.core.clock import parse_time, time_text
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.record import Record
from qrsapp.gui.common.messages import Dialog
from qrsapp.gui.common.widgets import label


def ask_time(parent: QWidget, record: Record, now: float) -> int | None:
    """The sample at a time that the user types, or None for Cancel."""
    dialog, field = Dialog(parent, "Go to time"), QLineEdit(time_text(now, record.start_s))
    reading = label(role="muted", wrap=True)
    reading.setMinimumHeight(2 * reading.fontMetrics().lineSpacing())
    field.setAccessibleName("Time")
    field.selectAll()
    examples = "Time elapsed, as 1h 20m or 90s"
    if record.start_s is not None:
        examples = "Time of day, as 14:05 or 02:10 day 2, or time elapsed, as 1h 20m"
    dialog.lay_out(label(examples), field, reading, verb="Go")
    samples = [0]

    def read() -> None:
        try:
            seconds = parse_time(field.text(), record.start_s, record.seconds)
        except InputError as error:
            reading.setText(str(error))
            dialog.ok.setEnabled(False)
            return
        samples[0] = min(round(seconds * record.fs), record.length - 1)
        clock = "" if record.start_s is None else f"{time_text(seconds, record.start_s)}, "
        reading.setText(f"{clock}{time_text(seconds, None)} into the recording")
        dialog.ok.setEnabled(True)

    field.textChanged.connect(read)
    read()
    return samples[0] if dialog.exec() else None


def ask_note(parent: QWidget, record: Record, sample: int, text: str) -> str | None:
    """A note's new text, or None for Cancel."""
    dialog, field = Dialog(parent, "Note"), QLineEdit(text)
    field.setAccessibleName("Note")
    hint = label("Notes are kept in the project and printed in its reports. Name no patient.", "muted")
    dialog.lay_out(label(f"At {time_text(sample / record.fs, record.start_s, 1)}"), field, hint, verb="Save")
    return field.text().strip() if dialog.exec() else None
