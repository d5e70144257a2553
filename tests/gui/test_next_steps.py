"""What the window offers next, and its menus and keys."""

import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QMenu, QTableWidget

from qrsapp import Project
from qrsapp.core.project.queries.standing import Standing, main_findings
from qrsapp.gui.common.actions import Act
from qrsapp.gui.reports import write_record_report
from qrsapp.gui.review.setup import usual_budget
from qrsapp.gui.wizard.wizard import RecruitmentWizard


@pytest.fixture
def cohort(newcomer, lab, tmp_path):
    """A user who has opened three records without annotations."""
    (tmp_path / "cohort").mkdir()
    for header in sorted((lab / "records").glob("*.hea"))[:3]:
        for suffix in (".hea", ".dat"):
            shutil.copy(header.with_suffix(suffix), tmp_path / "cohort")
    newcomer.will_pick(tmp_path / "cohort")
    newcomer.press("Ctrl+Shift+O")
    return newcomer


def test_the_main_button_asks_about_the_record_on_show_and_steps_aside_for_the_question(cohort):
    bar = cohort.bench.bar
    cohort.press("Ctrl+PgDown")
    shown = cohort.workspace.record
    assert (bar.next_step.text(), bar.other_step.text()) == ("Label this record", "Label the cohort…")
    cohort.click(bar.next_step)
    desk = cohort.bench.desk()
    assert desk.moment.plan.records == (shown.id,)
    cohort.press("N")
    assert not bar.next_step.isVisible()
    cohort.page(Act.PAGE_ECG)
    assert bar.other_step.text() == "Resume the questions"


def test_the_other_button_leads_to_the_whole_cohort(cohort):
    cohort.click(cohort.bench.bar.other_step)
    desk = cohort.bench.desk()
    cohort.click(desk.setup.start)
    assert len(desk.moment.standing.errors) == 3


def test_accepted_answers_lead_on_to_a_learning_set(cohort):
    desk = cohort.page(Act.PAGE_REVIEW)
    desk.setup.budget.setValue(1)
    cohort.press("R", "N")
    cohort.click(desk.outcome.accept)
    assert (desk.outcome.recruit.isVisible(), desk.outcome.report.isVisible()) == (True, False)


def test_the_log_names_a_paced_answer(cohort):
    desk = cohort.page(Act.PAGE_REVIEW)
    cohort.press("R")
    while desk.moment.question.episode:
        cohort.press("K")
    cohort.press("P")
    assert cohort.workspace.state.undo_text.startswith("Answer paced for")


def test_a_day_is_offered_more_answers_than_half_an_hour():
    half_hour, day = (SimpleNamespace(has_signal=True, seconds=each) for each in (1800, 86_400))
    assert [usual_budget(each) for each in ([half_hour], [half_hour] * 6, [day])] == [20, 48, 55]


def test_the_wizards_preview_counts_the_beats_without_a_class(cohort):
    cohort.press("Ctrl+R")
    wizard = cohort.dialog(RecruitmentWizard)
    while wizard.currentPage() is not wizard.preview:
        cohort.click(wizard.button(wizard.WizardButton.NextButton))
    *_, classless, total = wizard.preview.proposal.counts
    assert classless == ["No class", *total[1:]]


def test_finishing_a_record_takes_a_confirmation(cohort):
    cohort.press("N")
    before = cohort.workspace.state.undo_text
    cohort.will_answer("Cancel")
    cohort.click(cohort.bench.bar.next_step)
    assert cohort.workspace.state.undo_text == before


def test_no_two_actions_share_a_key_or_a_mnemonic(user):
    keys = Counter()
    for menu in (user.window.menuBar(), *user.window.menuBar().findChildren(QMenu)):
        letters = re.findall(r"&(\w)", " ".join(each.text() for each in menu.actions()).lower())
        assert len(letters) == len(set(letters)), letters
        keys.update(key.toString() for each in menu.actions() for key in each.shortcuts())
    assert keys.most_common(1)[0][1] == 1


def test_the_shortcut_sheet_has_the_keys_of_the_classes(user):
    user.press("Ctrl+/")
    tables = user.dialog().findChildren(QTableWidget)
    rows = {t.item(n, 0).text(): t.item(n, 1).text() for t in tables for n in range(t.rowCount())}
    assert (rows["Label as Paced"], rows["Next finding"]) == ("P", ".")


def test_a_report_tells_accepted_labels_from_those_that_still_wait(qapp, unlabelled, tmp_path):
    with Project.create(tmp_path / "one.qrsproj") as project:
        project.import_paths([unlabelled])
        project.accept(unlabelled.stem)
        write_record_report(project, unlabelled.stem, tmp_path / "one.pdf")
    text = " ".join(PdfReader(tmp_path / "one.pdf").pages[0].extract_text().split())
    assert re.search(r"without being reviewed one by one: all \d+ beat labels", text)
    assert text.count("beat labels") == 1


def test_one_confirmed_run_does_not_make_the_others_look_reviewed():
    runs = SimpleNamespace(kind="VT", count=5, unreviewed=4)
    none = SimpleNamespace(beats=0)
    summary = SimpleNamespace(kinds={"VT": runs}, classes={"V": none, "S": none}, analysable_percent=100)
    assert main_findings(SimpleNamespace(summary=summary)) == ["VT ×1 +4?"]


def test_a_record_with_an_unreviewed_finding_is_not_shown_as_finished():
    assert Standing.FINISHED.given(["VF?", "V 3"]) is Standing.BEATS_FINISHED
    assert Standing.FINISHED.given(["VF", "V 3"]) is Standing.FINISHED
    assert Standing.WAITING.given(["VF?"]) is Standing.WAITING
