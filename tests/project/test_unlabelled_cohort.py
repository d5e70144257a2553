"""From recordings without labels to a model with honest scores. The answers are a simulated reviewer's."""

import numpy as np
import pytest

from qrsapp import Project
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.learn.splits import Role
from qrsapp.core.project.learning.results import learned_counts
from qrsapp.core.records import ReadOptions, open_recording


def test_a_coverage_set_is_labelled_learned_whole_and_scored(lab, tmp_path):
    paths = sorted((lab / "records").glob("*.hea"))
    marks = {path.stem: open_recording(path).annotations for path in paths}

    def symbol(record, sample):
        return str(marks[record].symbol[np.abs(marks[record].sample - sample).argmin()])

    with Project.create(tmp_path / "bare.qrsproj") as project:
        project.import_paths(paths, ReadOptions(annotator="none"))
        project.recruit("few", 100)
        queue = project.queue("simulated", set="few")
        while asked := queue.ask():
            queue.answer(*asked, symbol(*asked))
        assert not project.state.out_of_date(project.state.sets["few"])
        model = project.train("few")
        assert sum(learned_counts(project.state, model).values()) == 100
        assert model.scores("cross").tested.sum() == 100

        state = project.state
        truth = PAPER.codes(
            np.array([symbol(state.record_of(row).name, state.samples[row]) for row in range(state.count)])
        )
        unseen = state.cases.measurable & ~np.isin(state.keys(np.arange(state.count)), model.keys)
        wrong = 100 * np.mean(project.predict(model.name).classes[unseen] != PAPER.names_of(truth[unseen]))
        audit = project.audit(100, model=model.name, reviewer="simulated")
        while asked := audit.ask():
            audit.answer(*asked, symbol(*asked))
        low, _, high = audit.stored.error_rate
        assert low <= wrong <= high < 10


@pytest.mark.parametrize("role", [Role.KNOWN, Role.NEW])
def test_answers_on_test_beats_cannot_return_through_accepted_suggestions(project, role):
    """The answers spread to every record of the queue, so any acceptance ends their use as tests."""
    state = project.state
    split = state.split()
    answered, tested = state.rows(split, role)[10:16], state.rows(split, role)
    added = state.rows(split, Role.POOL)[5]
    record, sample = state.record_of(added).name, int(state.samples[added])
    project.delete_beats([added])
    project.add_beat(record, sample)  # now it has no label, so there is a suggestion to accept
    queue = project.queue("ann")
    for row in answered:
        queue.answer(state.record_of(row).name, int(state.samples[row]), "F")
    assert np.isin(answered, project.state.rows(split, role)).all()
    assert queue.accept() == 1
    assert project.state.labels.own_origin[added] == Origin.ACCEPTED
    assert np.array_equal(project.state.rows(split, role), np.setdiff1d(tested, answered))
    project.recruit("after", 60, method="random")
    model = project.train("after")
    assert not np.isin(state.keys(answered), model.evaluation.test_keys).any()
