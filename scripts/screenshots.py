"""Make the manual's screenshots. They show the demonstration, so no real recording. It needs a display."""

import sys
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))

from driver import Driver  # noqa: E402
from PySide6.QtCore import QSettings  # noqa: E402

from qrsapp import Plan  # noqa: E402
from qrsapp.gui.common.actions import Act  # noqa: E402
from qrsapp.gui.wizard.wizard import RecruitmentWizard  # noqa: E402

driver = Driver()
window = driver.window


def shoot(name, widget=window):
    window.statusBar().clearMessage()
    widget.grab().save(str(ROOT / "docs" / "images" / f"{name}.png"))


QSettings().setValue("reviewer", "Reviewer")
driver.act(Act.DEMONSTRATION)
view, workspace = window.project_view, window.workspace
driver.wait(lambda: workspace.step(True, workspace.labels.of_class("V")))
shoot("case-space")

driver.act(Act.RECRUIT)
wizard = window.findChild(RecruitmentWizard)
for _ in range(4):
    driver.wait(wizard.next)
shoot("wizard", wizard)
driver.wait(wizard.reject)

driver.act(Act.PAGE_RESULTS)
shoot("training")

workspace.project.study(Plan(sizes=(10, 20, 50, 100)))
driver.act(Act.PAGE_STUDIES)
shoot("study")

driver.act(Act.PAGE_EDITOR)
driver.wait()
shoot("space-editor")

driver.wait(lambda: workspace.show_record(workspace.state.position("sim11")))
driver.act(Act.PAGE_GALLERY)
driver.wait(view.open(Act.PAGE_GALLERY).mode.buttons["families"].click)
shoot("gallery")

driver.wait(lambda: workspace.show_record(workspace.state.position("new03")))
driver.act(Act.PAGE_ECG)
for _ in range(1 + [each.kind for each in view.findings.shown].index("bigeminy")):
    driver.act(Act.NEXT_FINDING)
shoot("ecg")
page = view.open(Act.PAGE_DISCLOSURE)
page.row_length.key = "30"
driver.wait(page.row_length.chosen.emit)
shoot("disclosure", view.viewer.parentWidget())

driver.act(Act.PAGE_REVIEW)
desk = view.desk()
driver.wait(desk.setup.audited.click)
shoot("audit", desk)
driver.wait(desk.stop)
driver.act(Act.REVIEW)
for _ in range(12):  # agree with each suggestion, so that there is a curve to show
    question = desk.moment.question
    driver.wait(desk.skip if question.episode else partial(desk.answer, question.suggestion))
shoot("review")
window.close()
