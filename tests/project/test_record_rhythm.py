import numpy as np
import pytest
import wfdb

from qrsapp import InputError, Project
from qrsapp.core.annotations.origin import Origin


@pytest.fixture
def name(project):
    return project.state.records[0].name


def make_run(project, name):
    """Label the three beats that are closest together as ventricular, and give the run."""
    state = project.state
    rows = state.rows_in(state.position(name))
    first = int(np.argmin(state.samples[rows[2:]] - state.samples[rows[:-2]]))
    project.relabel(rows[first : first + 3], "V")
    rhythm = project.state.rhythm(name)
    sample = state.samples[rows[first + 1]]
    return next(e for e in rhythm.episodes if e.kind in ("VT", "IVR") and e.start < sample < e.stop)


def test_a_run_follows_an_edit_and_its_undoing_and_other_records_are_not_worked_out_again(project, name):
    other = project.state.records[1].name
    before, untouched = project.state.rhythm(name).episodes, project.state.rhythm(other)
    run = make_run(project, name)
    state = project.state
    within = (state.record_positions == 0) & (state.samples >= run.start) & (state.samples < run.stop)
    assert set(state.beat_rhythm_names()[within]) == {run.kind}
    assert state.rhythm(other) is untouched
    project.undo()
    assert project.state.rhythm(name).episodes == before


def test_a_derived_run_can_be_rejected(project, name):
    run = make_run(project, name)
    project.reject_episode(name, run)
    assert not [each for each in project.state.rhythm(name).of_kind(run.kind) if each.start == run.start]


def test_exported_annotations_carry_an_episode_only_once_it_is_confirmed(unlabelled, tmp_path):
    def marks():
        project.export(tmp_path / "labels.rev", record=name, overwrite=True)
        return set(wfdb.read_annotations(tmp_path / "labels.rev").aux_note) & {"(VT", "(IVR"}

    with Project.create(tmp_path / "bare.qrsproj") as project:
        (name,) = project.import_paths([unlabelled]).added
        run = make_run(project, name)
        assert not marks()
        project.confirm_episode(name, run)
        assert marks() == {f"({run.kind}"}
        assert [each.origin for each in project.state.rhythm(name).vouched_for] == [Origin.CONFIRMED]


def test_a_table_has_no_rhythm(cancer, tmp_path):
    with Project.create(tmp_path / "table.qrsproj") as project:
        (name,) = project.import_paths([cancer]).added
        assert set(project.state.beat_rhythm_names()) == {""}
        with pytest.raises(InputError, match="has no rhythm"):
            project.state.rhythm(name)


@pytest.mark.parametrize("label", ["N", "artefact"])
def test_a_confirmed_run_yields_to_later_labels_but_not_to_earlier_ones(project, name, label):
    def runs():
        rhythm = project.state.rhythm(name)
        found = [each for each in rhythm.of_kind("VT") if each.start < samples[-1] and each.stop > samples[0]]
        assert len(found) == sum(
            samples[0] < each.stop <= samples[-1] + 9 for each in rhythm.vouched_for if each.kind == "VT"
        )
        return [(each.beats, each.reviewed) for each in found]

    rows = np.arange(20, 28)
    samples = project.state.samples[rows]
    project.relabel(rows, "N")
    project.mark_episode(name, samples[0] - 9, samples[-1] + 9, "VT")
    assert runs() == [(8, True)]
    project.relabel(rows[2:3], label)
    assert runs() == [(5, True)]
    project.relabel(rows, label)
    assert runs() == []
    project.undo()
    project.undo()
    assert runs() == [(8, True)]


def test_confirmed_bigeminy_goes_with_its_ventricular_beats(project, name):
    rows = np.arange(20, 31)
    project.relabel(rows, "N")
    project.relabel(rows[3:8:2], "V")
    sample = project.state.samples[25]

    def found():
        return [
            e
            for e in project.state.rhythm(name).episodes
            if e.kind == "bigeminy" and e.start < sample < e.stop
        ]

    project.confirm_episode(name, *found())
    project.relabel(rows[3:4], "V")
    assert len(found()) == 1
    project.relabel(rows, "N")
    assert not found()
