import numpy as np
import pytest
import wfdb

from qrsapp import InputError, Project
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.records.formats.wfdb_writing import write_annotations
from qrsapp.core.records.text.table import TableOptions


def contents(project):
    state = project.state
    kept = {name: state.measured.arrays[name] for name in ("number", "sample", "flaw")} | {
        "rr": state.measured.columns["rr_before_ms"][:]
    }
    return {"own": state.labels.own, "origin": state.labels.own_origin, **kept}


@pytest.fixture
def bare(tmp_path, unlabelled):
    with Project.create(tmp_path / "bare.qrsproj") as project:
        project.import_paths([unlabelled])
        yield project


@pytest.fixture
def reviewer(lab, unlabelled):
    """A simulated reviewer: the class of the simulator's beat nearest to a sample."""
    truth = wfdb.read_annotations(str(lab / "records" / f"{unlabelled.stem}.atr"))
    symbols = np.array(truth.symbol)
    beats = symbols != "+"
    letters = {"V": "V", "F": "F", "A": "S", "/": "Q"}
    return lambda sample: letters.get(symbols[beats][np.abs(truth.sample[beats] - sample).argmin()], "N")


def test_every_edit_is_undone_and_redone_exactly_even_after_reopening(project, lab):
    sources = {path: path.read_bytes() for path in (lab / "records").iterdir()}
    samples = project.state.measured.sample[:9].tolist()
    history = [contents(project)]
    for edit in (
        lambda: project.relabel(np.arange(0, 2_000, 7), "V"),
        lambda: project.add_beat("sim01", (samples[3] + samples[4]) // 2),
        lambda: project.move_beat("sim01", samples[2], (samples[6] + samples[7]) // 2),
        lambda: project.delete_beats([1, 900]),
        lambda: project.relabel([5], "artefact"),
    ):
        edit()
        history.append(contents(project))
    with Project.open(project.path) as again:
        for expected in history[-2::-1]:
            again.undo()
            np.testing.assert_equal(contents(again), expected)
        assert not again.state.out_of_date(again.state.sets["random"])
        for expected in history[1:]:
            again.redo()
            np.testing.assert_equal(contents(again), expected)
        log = again.log()
    assert len(log) == 15
    assert all(time.startswith("20") and user for time, user, _ in log)
    assert sources == {path: path.read_bytes() for path in sources}


def test_neighbours_follow_a_deleted_beat(project):
    before = project.state.cases.column("rr_before_ms")[10:12].sum()
    project.delete_beats([10])
    assert project.state.cases.column("rr_before_ms")[10] == pytest.approx(before, abs=1)


def test_an_edit_marks_what_was_made_before_it(project):
    project.relabel([3], "s")
    state = project.state
    assert (state.labels.own[3], state.labels.origin[3]) == ("S", Origin.CONFIRMED)
    assert all(map(state.out_of_date, state.models.values()))
    assert not any(map(state.out_of_date, state.sets.values()))  # they were chosen without labels
    assert not project.state.out_of_date(project.train("random"))


def test_confirming_a_class_keeps_the_finer_symbol(project):
    row = np.flatnonzero(project.state.labels.own == "A")[:1]
    project.relabel(row, "S")
    assert project.state.labels.own[row] == "A"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda project: project.relabel([0], "W"), "not a label"),
        (lambda project: project.relabel([10**7], "N"), "not among"),
        (lambda project: project.add_beat("sim01", -5), "outside"),
        (
            lambda project: project.add_beat("sim01", int(project.state.measured.sample[4]) + 2),
            "already a beat",
        ),
        (lambda project: project.move_beat("sim01", 1, 500), "no beat at sample 1"),
        (lambda project: project.undo(), "nothing to undo"),
        (lambda project: project.review("nobody"), "no record “nobody”"),
    ],
)
def test_a_bad_edit_changes_nothing(project, edit, cause):
    before = project.state
    with pytest.raises(InputError, match=cause):
        edit(project)
    assert project.refresh() is before


def test_a_dozen_answers_label_a_record_and_the_review_resumes(bare, unlabelled, reviewer):
    review = bare.review(unlabelled.stem)
    for _ in range(12):
        sample = review.ask()
        review.answer(sample, reviewer(sample))
    truth = np.array([reviewer(sample) for sample in bare.state.measured.sample])
    assert (review.classes() == truth).mean() > 0.95
    assert np.bincount(bare.state.labels.origin).tolist() == [0, 0, len(truth) - 12, 0, 12]
    np.testing.assert_array_equal(bare.state.labels.symbol, review.classes())
    with Project.open(bare.path) as again:
        resumed = again.review(unlabelled.stem)
        assert resumed.answered == 12
        assert (resumed.classes() == review.classes()).mean() > 0.98


def test_review_follows_undo_and_skips(bare, unlabelled):
    review = bare.review(unlabelled.stem)
    first, before = review.ask(), review.classes()
    review.answer(first, "Q")
    bare.undo()
    assert review.ask() == first
    np.testing.assert_array_equal(review.classes(), before)
    review.answer(first, "skip")
    assert review.ask() != first
    assert review.answered == 0


def test_review_never_reads_the_files_labels(project, lab, tmp_path, unlabelled):
    name = unlabelled.stem
    samples = project.state.measured.sample[project.state.span(name)]
    write_annotations(
        unlabelled.with_suffix(".atr"), samples, np.full(len(samples), "Q"), project.state.record(name).fs
    )
    with Project.create(tmp_path / "other.qrsproj") as other:
        other.import_paths([unlabelled])
        reviews = project.review(name), other.review(name)
        assert reviews[0].ask() == reviews[1].ask()
        np.testing.assert_array_equal(reviews[0].classes(), reviews[1].classes())
        assert set(other.state.labels.symbol) == {"Q"}


def test_a_users_model_can_start_the_review(project, unlabelled):
    predicted = project.predict("coverage", unlabelled.stem).classes
    assert (project.review(unlabelled.stem, model="coverage").classes() == predicted).mean() > 0.95


def test_suggestions_are_learned_from_only_once_accepted_and_never_scored_against(bare, unlabelled):
    bare.review(unlabelled.stem)
    assert bare.recruit("set", 20).method == "coverage"
    with pytest.raises(InputError, match="has a label yet"):
        bare.train("set")
    bare.accept(unlabelled.stem)
    assert set(bare.state.labels.origin) == {Origin.ACCEPTED}
    assert len(bare.train("set").keys) == 20
    bare.relabel(np.arange(50), "N")
    assert np.flatnonzero(bare.state.scorable).tolist() == list(range(50))


def test_undoing_an_answer_takes_back_the_suggestions_that_it_caused(bare, unlabelled):
    review = bare.review(unlabelled.stem)
    before = bare.state.labels.symbol
    review.answer(bare.state.measured.sample[before == "N"][5], "q")
    after = bare.state.labels.symbol
    assert (after == "Q").sum() > 1
    bare.undo()
    np.testing.assert_array_equal(bare.state.labels.symbol, before)
    bare.redo()
    np.testing.assert_array_equal(review.classes(), after)


@pytest.mark.parametrize("suffix", [".atr", ".csv"])
def test_accepted_suggestions_do_not_become_truth_by_export_and_import(bare, unlabelled, tmp_path, suffix):
    review = bare.review(unlabelled.stem)
    review.answer(review.ask(), "n")
    bare.accept(unlabelled.stem)
    bare.export(unlabelled.with_suffix(suffix), record=unlabelled.stem)
    with Project.create(tmp_path / "again.qrsproj") as again:
        table = TableOptions(("qrs_ms",), "class") if suffix == ".csv" else None
        assert not again.import_paths([unlabelled.with_suffix(suffix)], table=table).failed
    np.testing.assert_array_equal(again.state.labels.own, bare.state.labels.own)
    assert again.state.labels.own[again.state.labels.truth >= 0].tolist() == ["N"]


def test_a_removed_records_edits_leave_the_undo_stack(project):
    project.relabel([1_000], "V")
    project.relabel([0], "V")
    project.remove("record", "sim01")
    assert "sim01" not in project.state.undo_text != ""
