"""PDF reports, for a record and for a study or a model."""

import os
from pathlib import Path

from PySide6.QtWidgets import QApplication

from qrsapp.core.errors import InputError
from qrsapp.core.project import Project
from qrsapp.gui.reports.holter import Form, write_record_report
from qrsapp.gui.reports.study import write_model_report, write_study_report

__all__ = [
    "Form",
    "write_model_report",
    "write_record_report",
    "write_report_offscreen",
    "write_study_report",
]


def write_report_offscreen(
    project: Project, path: Path, record: str | None, study: str | None, model: str | None, overwrite: bool
) -> None:
    """Write a report from the command line, where there may be no display."""
    writers = {write_record_report: record, write_study_report: study, write_model_report: model}
    chosen = [(write, name) for write, name in writers.items() if name is not None]
    if len(chosen) != 1 or path.suffix.lower() != ".pdf":
        raise InputError("A report is a .pdf file about one --record, --study or --model.")
    _application = QApplication.instance() or QApplication(
        ["qrsapp", *["-platform", "offscreen"] * (os.name != "nt")]
    )
    write, name = chosen[0]
    write(project, name, path, overwrite)
