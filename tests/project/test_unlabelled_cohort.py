"""From recordings without labels to a model, through a simulated reviewer's answers on a coverage set."""

import numpy as np
import pytest

from qrsapp import Project, ReadOptions
from qrsapp.core.project.learning import results


@pytest.fixture
def cohort(lab, project, tmp_path):
    """A project without labels, and a function that answers for some rows from the simulator's truth."""
    with Project.create(tmp_path / "cohort.qrsproj") as bare:
        assert not bare.import_paths([lab / "records"], ReadOptions(annotator="none")).failed

        def answer(rows):
            classes = []
            for row in rows:
                span = project.state.span(bare.state.record_of(row).name)
                nearest = np.abs(project.state.samples[span] - bare.state.samples[row]).argmin()
                classes.append(project.state.labels.shown[span][nearest])
            for code in set(classes):
                bare.relabel(rows[np.equal(classes, code)], "NSVQ"[code])
            return np.bincount(classes, minlength=4)

        yield bare, answer


def test_a_labelled_coverage_set_stays_current_trains_whole_and_is_cross_validated(cohort):
    project, answer = cohort
    chosen = project.recruit("few", 80)
    assert chosen.method == "coverage"
    counts = answer(project.state.rows_of(chosen.keys))
    assert not project.state.out_of_date(chosen)
    model = project.train("few")
    facts = results.describe_model(project.state, model)
    assert list(facts["learned_classes"].values()) == counts.tolist()
    assert model.scores("cross").tested.tolist() == counts.tolist()
    assert model.scores("cross").sensitivity[0] > 80
    assert facts["test"].startswith("No labelled beats are held out. Cross-validated in 4 folds")

    project.recruit("again", 80, seed=1)
    again = project.train("again")
    assert np.isin(chosen.keys, again.keys).all()
    assert "outside the set" in results.learned_text(project.state, again)
    assert "which had no class" in results.caveat(project.state, again)

    project.recruit("best", 20, method="balanced")
    assert "not learned 60 labels that reviewers gave" in results.caveat(project.state, project.train("best"))


def test_one_patient_is_cross_validated_over_cases_and_says_so(cohort):
    project, answer = cohort
    chosen = project.recruit("one", 30, split=project.state.split(records=["sim01"]))
    answer(project.state.rows_of(chosen.keys))
    model = project.train("one")
    assert model.scores("cross").tested.sum() == 30
    assert "one patient’s beats" in results.held_out_text(project.state, model)
