"""The question that a recording raises when its lead or its labels are in doubt."""

from PySide6.QtWidgets import QWidget

from qrsapp.core.errors import MissingOptionError
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.widgets import Choice, label

QUESTIONS = {"lead": "Lead to measure", "annotator": "Beats"}  # by the reading option that answers each
_BEATS = ("Take the labels as they are", "Detect them, and ignore the labels")


class QuestionDialog(Dialog):
    """Asks once for all the files that offer the same choices."""

    def __init__(self, parent: QWidget, error: MissingOptionError, files: int) -> None:
        super().__init__(parent, "Import")
        titles = {choice: choice for choice in error.choices}
        if error.option == "annotator":
            titles = {each: _BEATS[each == "none"] for each in titles}
        self.answer = Choice(titles)
        others = (
            [label(f"The answer holds for {words.counted(files, 'files')}.", "muted")] if files > 1 else []
        )
        cause = label(error.cause, wrap=True)
        self.lay_out(cause, form((QUESTIONS[error.option], self.answer)), *others, verb="Import")
