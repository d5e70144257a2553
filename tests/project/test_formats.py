"""Projects of every released format open whole.

scripts/make_format_sample.py made the files, from simulated data. Never make a released one again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.learn.splits import RESULT_GROUPS
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project.queries import summary

SAMPLES = Path(__file__).parents[1] / "data"


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(SAMPLES / "format-1.qrsproj", tmp_path))


def within(expected, found):
    """What was found, without the entries that a later version has added."""
    if isinstance(expected, dict):
        return {key: within(value, found[key]) for key, value in expected.items() if key in found}
    if isinstance(expected, list):
        return [within(*pair) for pair in zip(expected, found, strict=True)]
    return found


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("format-?.qrsproj")), ids=lambda path: path.stem)
def test_a_project_opens_whole(tmp_path, sample):
    with Project.open(shutil.copy(sample, tmp_path)) as project:
        project.reviewer = "A reviewer"
        state = project.state
        expected = json.loads(sample.with_suffix(".json").read_text(encoding="utf-8"))
        for model in expected["models"]:
            del model["note"]  # advice, which changes with the release
        assert within(expected, summary.describe_project(state)) == expected
        assert [template.name for template in state.templates][-1] == "Wide QRS"
        assert len(state.studies["Study"].runs) >= 2
        assert len(project.log()) == 4
        for model in state.models.values():
            tested = model.evaluation
            own = tested.test_roles != RESULT_GROUPS["cross"]  # those calls are the folds' models'
            predicted = project.predict(model.name).classes[state.rows_of(tested.test_keys[own])]
            np.testing.assert_array_equal(predicted, np.array(model.classes)[tested.predicted[own]])
        assert len(project.revise_set("boundary", more=5).keys) == 25
        assert state.labels.own[3] == "|"
        project.redo()
        assert project.state.labels.own[4] == "S"
        project.undo()
        project.undo()
        assert project.state.labels.own[3:5].tolist() == ["N", "N"]
        assert project.state.undo_text.startswith("Answer")


def test_a_files_label_that_an_edit_overwrote_comes_back(old):
    with Project.open(old) as project:
        history = project.state.labels.history(3)
    assert [(each.symbol, each.origin) for each in history] == [("N", Origin.FILE), ("|", Origin.CONFIRMED)]


def test_format_1_gains_new_parameters_without_its_recordings(old):
    with Project.open(old) as project:
        state = project.state
        assert not any(state.out_of_date(made) for made in state.made.values())
        ectopy, symbols = state.cases.column("ectopy_score"), state.labels.own
        assert np.nanmedian(ectopy[symbols == "N"]) < 0.1 < 0.8 < np.nanmedian(ectopy[symbols == "V"])
        assert len(project.recruit("new", 20, space="new-patients").keys) == 20
        project.train("new")
        assert (project.predict("new").classes != "").sum() == state.cases.measurable.sum()


def test_an_old_model_does_not_serve_a_record_measured_by_this_version(old, tmp_path):
    (tmp_path / "records").mkdir()
    with Project.open(old) as project:
        before = project.predict("boundary", "sim01").classes
        assert project.import_paths(write_cohort(tmp_path / "records")[2:3]).added == ["sim03"]
        np.testing.assert_array_equal(project.predict("boundary", "sim01").classes, before)
        with pytest.raises(InputError, match="train it again"):
            project.predict("boundary", "sim03")
        state = project.state  # the others' recordings are not at hand, and two versions never mix
        assert set(state.record_positions[state.cases.measurable].tolist()) == {2}


def test_an_upgrade_is_saved_once_and_leaves_a_copy_of_the_old_file(old):
    with closing(sqlite3.connect(old)) as db:
        before = list(db.iterdump())
    Project.open(old).close()
    content = old.read_bytes()
    Project.open(old).close()
    assert old.read_bytes() == content
    [copy] = set(old.parent.iterdir()) - {old}
    with closing(sqlite3.connect(copy)) as db:
        assert list(db.iterdump()) == before
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_an_earlier_release_that_holds_the_file_cannot_write_after_an_upgrade(old):
    with closing(sqlite3.connect(old, isolation_level=None)) as earlier:
        earlier.execute("SELECT * FROM items").fetchall()
        Project.open(old).close()
        for statement in ("UPDATE items SET revision = 9", "DELETE FROM arrays", "DELETE FROM log"):
            with pytest.raises(sqlite3.OperationalError, match="no such table"):
                earlier.execute(statement)


def test_an_upgrade_reports_progress_and_can_be_cancelled(old):
    content = old.read_bytes()
    progress = Progress(lambda fraction, _: fraction > 0.4 and progress.cancel.set())
    with pytest.raises(CancelledError):
        Project.open(old, progress)
    assert old.read_bytes() == content
    assert list(old.parent.iterdir()) == [old]


def test_a_read_only_project_of_format_1_opens_and_stays_as_it_is(old, monkeypatch):
    connect, content = sqlite3.connect, old.read_bytes()
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda path, **how: connect(f"{path.as_uri()}?mode=ro" if path else "", uri=True, **how),
    )
    with Project.open(old) as project:
        assert np.nanmax(project.state.cases.column("ectopy_score")) > 0.9
        with pytest.raises(InputError, match="read-only"):
            project.relabel([0], "V")
    assert old.read_bytes() == content
    assert list(old.parent.iterdir()) == [old]


def test_each_old_edit_keeps_its_own_author(old):
    with closing(sqlite3.connect(old)) as db, db:
        time, _, text = db.execute("SELECT * FROM log WHERE text LIKE '%artefact'").fetchone()
        lines = db.execute("SELECT time, 'Second', text FROM log").fetchall()
        db.execute("DELETE FROM log")
        taken_back = [(time, "First", text), (time, "First", f"Undo: {text}")]
        db.executemany("INSERT INTO log VALUES (?, ?, ?)", taken_back + lines)
    with Project.open(old) as project:
        assert project.state.labels.history(3)[-1].author == "Second"


def test_the_copy_of_a_private_project_is_private(old):
    old.chmod(0o600)
    Project.open(old).close()
    assert {each.stat().st_mode for each in old.parent.iterdir()} == {old.stat().st_mode}
