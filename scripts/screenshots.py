"""Make the manual's screenshots. They show the demonstration, so no real recording. It needs a display."""

import sys
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))

from driver import Driver  # noqa: E402

from qrsapp import Plan  # noqa: E402
from qrsapp.gui.common.actions import Act  # noqa: E402
from qrsapp.gui.wizard.wizard import RecruitmentWizard  # noqa: E402

driver = Driver()
window = driver.window


def shoot(name, widget=window):
    window.statusBar().clearMessage()
    widget.grab().save(str(ROOT / "docs" / "images" / f"{name}.png"))


driver.act(Act.DEMONSTRATION)
driver.act(Act.NEXT_V)
shoot("case-space")

driver.act(Act.RECRUIT)
wizard = window.findChild(RecruitmentWizard)
for _ in range(4):
    driver.wait(wizard.next)
shoot("wizard", wizard)
driver.wait(wizard.reject)

driver.act(Act.PAGE_RESULTS)
shoot("training")

window.workspace.project.study(Plan(sizes=(10, 20, 50, 100)))
driver.act(Act.PAGE_STUDIES)
shoot("study")

driver.act(Act.PAGE_EDITOR)
driver.wait()
shoot("space-editor")

driver.act(Act.PAGE_GALLERY)
driver.wait(window.project_view.open(Act.PAGE_GALLERY).mode.buttons["families"].click)
shoot("gallery")

driver.act(Act.PAGE_REVIEW)
desk = window.project_view.desk()
driver.wait(desk.setup.audited.click)
shoot("audit", desk)
driver.wait(desk.stop)
desk.setup.name.setText("Reviewer")
driver.act(Act.REVIEW)
for _ in range(12):  # agree with each suggestion, so that there is a curve to show
    question = desk.moment.question
    driver.wait(desk.skip if question.episode else partial(desk.answer, question.suggestion))
shoot("review")
driver.wait(desk.stop)

workspace = window.workspace
driver.wait(lambda: workspace.show_record(workspace.state.position("new03")))
driver.act(Act.PAGE_ECG)
finding = workspace.state.rhythm("new03").of_kind("bigeminy")[0]
driver.wait(lambda: workspace.go_to_time(finding.start, finding.episode))
shoot("ecg", window.project_view.viewer)
page = window.project_view.open(Act.PAGE_DISCLOSURE)
page.row_length.key = "30"
driver.wait(page.row_length.chosen.emit)
shoot("disclosure", window.project_view.viewer.parentWidget())
window.close()
