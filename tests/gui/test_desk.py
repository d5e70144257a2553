import gc
import weakref

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.gui.common.actions import Act


def work(user, desk, truth, count=999):
    """Answer by key from the labels of an earlier state, and skip the episodes."""
    while desk.active and count:
        if desk.moment.question.episode:
            user.press("K")
        else:
            user.press(CLINICAL.names[CLINICAL.codes(truth.labels.own)[user.workspace.current]])
            count -= 1


def test_a_queue_goes_back_stops_resumes_and_ends(user):
    desk, truth = user.page(Act.PAGE_REVIEW), user.workspace.state
    desk.setup.budget.setValue(5)
    user.click(desk.setup.start)
    assert Origin.FILE not in user.workspace.labels.origin
    work(user, desk, truth, 2)
    asked = user.workspace.current
    user.press("B")
    assert user.workspace.current != asked
    user.press("K")
    assert user.workspace.current == asked
    user.click(desk.asking.stop)
    assert Origin.FILE in user.workspace.labels.origin
    user.click(desk.setup.resume)
    assert (user.workspace.current, desk.asking.heading.text()[:6]) == (asked, "3 of 5")
    work(user, desk, truth)
    assert desk.outcome.isVisible() and desk.outcome.heading.text() == "The questions are answered"
    assert len(desk.outcome.curve.errors) == 6
    user.click(desk.outcome.more)
    assert desk.asking.heading.text().startswith("1 of 5")


def test_an_episode_is_answered_with_one_key(user):
    desk = user.page(Act.PAGE_REVIEW)
    user.press("R")
    while not desk.moment.question.episode:
        user.press("N")
    question = desk.moment.question
    assert user.workspace.record.name == question.record and desk.asking.yes.isVisible()
    user.press("Y")
    said = user.workspace.state.statements(question.record)[-1]
    assert (said.kind, said.origin, said.present) == (question.episode.kind, Origin.CONFIRMED, True)
    user.press("B", "N")
    assert not user.workspace.state.statements(question.record)[-1].present


def test_an_audit_shows_no_suggestion_and_ends_in_its_figures(user):
    desk, truth = user.page(Act.PAGE_REVIEW), user.workspace.state
    user.will_answer("Start", lambda dialog: dialog.count.setValue(10))
    user.click(desk.setup.audit)
    work(user, desk, truth, 3)
    assert not user.workspace.labels.origin.any()
    assert "%" not in desk.asking.detail.text() and not desk.asking.curve.isVisible()
    asked = user.workspace.current
    user.press("Right", "V")
    assert (user.workspace.current, desk.moment.answered) == (asked, 3)
    work(user, desk, truth)
    assert desk.outcome.figures.cell(0, 0).text() == "N"
    assert "10 blind answers" in desk.outcome.text.text()
    assert np.count_nonzero(user.workspace.labels.origin == Origin.CONFIRMED) == 10


def test_a_set_is_walked_in_order(user):
    truth = user.workspace.state
    user.window.acts[Act.LABEL_SET].trigger()
    user.wait()
    for row in user.workspace.recruited[:3]:
        assert user.workspace.current == row
        work(user, user.page(Act.PAGE_REVIEW), truth, 1)


def test_a_table_is_labelled_by_number_keys(newcomer, cancer):
    from qrsapp import Project

    with Project.create(cancer.with_suffix(".qrsproj")) as project:
        project.import_paths([cancer])
    user = newcomer
    user.will_pick(project.path)
    user.press("Ctrl+O")
    desk, truth = user.page(Act.PAGE_REVIEW), user.workspace.state.labels.truth
    user.press("R")
    assert desk.asking.values.isVisible() and desk.asking.values.rowCount() == 30
    while desk.active:
        user.press(str(truth[user.workspace.current] + 1))
    assert np.mean(user.workspace.state.scheme.codes(user.workspace.state.labels.suggested) == truth) > 0.9


def test_a_stopped_queue_is_freed(user):
    desk = user.page(Act.PAGE_REVIEW)
    user.press("R", "N")
    suggester = weakref.ref(user.workspace.project._queue.suggester)
    gc.collect()
    gc.freeze()  # as the application does, so that a cycle would never be collected
    user.click(desk.asking.stop)
    gc.collect()
    freed = suggester() is None
    gc.unfreeze()
    assert freed
