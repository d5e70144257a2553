"""Projects of every released format open whole.

scripts/make_format_sample.py made the files, from simulated data. Never make one again.
"""

import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project import summary
from qrsapp.core.project.storage.store import FORMAT_VERSION

SAMPLES = Path(__file__).parents[1] / "data"


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(SAMPLES / "format-1.qrsproj", tmp_path))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_project_opens_whole(tmp_path, version):
    sample = SAMPLES / f"format-{version}.qrsproj"
    with Project.open(shutil.copy(sample, tmp_path)) as project:
        state = project.state
        expected = json.loads(sample.with_suffix(".json").read_text(encoding="utf-8"))
        facts = summary.describe_project(state)
        assert {key: facts[key] for key in expected} == expected
        assert [template.name for template in state.templates][-1] == "Wide QRS"
        assert len(state.studies["Study"].runs) == 2
        assert len(project.log()) == 4
        for model in state.models.values():
            predicted = project.predict(model.name).classes[state.measured.rows(model.test_keys)]
            np.testing.assert_array_equal(predicted, np.array(model.classes)[model.predicted])
        assert len(project.revise_set("boundary", more=5).keys) == 25
        project.redo()
        project.undo()
        project.undo()
        assert project.state.undo_text.startswith("Answer")


def test_format_1_gains_the_ectopy_score_without_its_recordings(old, tmp_path):
    with Project.open(old) as project:
        gained = project.state.cases.column("ectopy_score")
        assert not any(project.state.out_of_date(made) for made in project.state.made.values())
    (tmp_path / "records").mkdir()
    paths = write_cohort(tmp_path / "records")
    with Project.create(tmp_path / "new.qrsproj") as new:
        new.import_paths(paths[:2])
        np.testing.assert_allclose(gained, new.state.cases.column("ectopy_score"), atol=0.01)
    with Project.open(old) as project:
        assert project.import_paths(paths[2:3]).added == ["sim03"]
        assert len(project.recruit("new", 20, space="new-patients").keys) == 20


def test_the_upgrade_is_saved_once(old):
    Project.open(old).close()
    content = old.read_bytes()
    assert content.count(b"parameter:ectopy_score") >= 2
    with Project.open(old) as project:
        assert not project._store.outdated
    assert old.read_bytes() == content


def test_an_upgrade_reports_progress_and_can_be_cancelled(old):
    content = old.read_bytes()
    progress = Progress(lambda fraction, _: fraction > 0.4 and progress.cancel.set())
    with pytest.raises(CancelledError):
        Project.open(old, progress)
    assert old.read_bytes() == content


def test_a_read_only_project_of_format_1_opens_and_stays_as_it_is(old, monkeypatch):
    connect, content = sqlite3.connect, old.read_bytes()
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **how: connect(f"file:{path}?mode=ro", uri=True, **how)
    )
    with Project.open(old) as project:
        assert np.nanmax(project.state.cases.column("ectopy_score")) > 0.9
        with pytest.raises(InputError, match="read-only"):
            project.relabel([0], "V")
    assert old.read_bytes() == content
