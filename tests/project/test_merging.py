"""Merges that are repeated, that go both ways, or that meet edits of the beats."""

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.core.annotations.episodes import Episode, in_force
from qrsapp.core.annotations.origin import Origin

NOTHING = "There was nothing new to merge."


@pytest.fixture
def ward(project, lab):
    project.copy_to(lab / "ward.qrsproj")
    with Project.open(lab / "ward.qrsproj") as theirs:
        yield theirs


@pytest.fixture
def merge_sheet(project, tmp_path):
    def merge(heading, *rows):
        (tmp_path / "sim01.csv").write_text("\n".join([heading, *(",".join(map(str, row)) for row in rows)]))
        return project.merge(tmp_path / "sim01.csv")

    return merge


def latest(project, row):
    label = project.state.labels.history(row)[-1]
    return label.author, label.symbol


def test_a_deleted_beat_stays_deleted_until_a_colleague_labels_it_anew(project, ward):
    samples = project.state.samples
    ward.relabel([10], "V")
    ward.add_beat("sim01", int(samples[60] + samples[61]) // 2)
    assert project.merge(ward.path).beats == 1
    project.delete_beats([10, 61])
    assert project.merge(ward.path).beats == 0
    ward.relabel([10], "F")
    assert project.merge(ward.path).beats == 1
    np.testing.assert_array_equal(project.state.samples, samples)
    assert [each.symbol for each in project.state.labels.history(10)][1:] == ["V", "F"]


def test_two_copies_that_merge_each_other_end_with_the_same_beats(project, ward):
    samples = project.state.samples.tolist()
    for copy, row, by in ((ward, 10, 70), (ward, 20, 5), (project, 30, -70)):
        copy.move_beat("sim01", samples[row], samples[row] + by)
        copy.relabel([row], "V")
        samples[row] += by
    assert project.merge(ward.path).moved == 2
    assert ward.merge(project.path).moved == 1
    for copy, other in ((project, ward), (ward, project)):
        assert copy.state.samples.tolist() == samples
        assert copy.state.labels.own[[10, 20, 30]].tolist() == ["V"] * 3
        assert copy.merge(other.path).text == NOTHING


def test_a_beat_that_a_colleague_deleted_and_put_in_again_is_one_beat(project, ward):
    before = project.state
    ward.delete_beats([10])
    ward.add_beat("sim01", int(before.samples[10]) + 4)
    project.merge(ward.path)
    assert (project.state.count, project.state.labels.own[10]) == (before.count, before.labels.own[10])


def test_a_colleague_keeps_one_name_whatever_the_file_is_called(project, ward, lab):
    ward.relabel([10], "V")
    project.merge(ward.path, reviewer="Second")
    ward.relabel([11], "V")
    ward.copy_to(lab / "tuesday.qrsproj")
    assert project.merge([lab / "tuesday.qrsproj", ward.path]).labels == {"Second": 1}


def test_a_merged_files_episodes_do_not_displace_the_records_own():
    own, merged = Episode(0, 100, "AF", Origin.FILE), Episode(50, 150, "sinus", Origin.FILE, time=5)
    assert [(e.start, e.stop, e.kind) for e in in_force([own, merged])] == [
        (0, 100, "AF"),
        (100, 150, "sinus"),
    ]


def test_two_reviewers_marks_of_one_beat_add_no_beat(project, merge_sheet):
    at = project.state.samples[10]
    report = merge_sheet("sample,label,reviewer", (at, "V", "First"), (at + 2, "S", "Second"))
    assert (report.labels, report.beats) == ({"First": 1, "Second": 1}, 0)
    assert project.disagreements().tolist() == [10]


def test_the_later_of_two_rows_holds_however_often_they_are_merged(project, merge_sheet):
    at = project.state.samples[10]
    merge_sheet("sample,label", (at, "V"), (at, "S"))
    assert merge_sheet("sample,label", (at, "V"), (at, "S")).text == NOTHING
    assert latest(project, 10) == ("sim01", "S")


def test_an_export_is_read_by_its_symbols_and_its_classes(project, merge_sheet):
    at, heading = project.state.samples, "sample,symbol,class"
    merge_sheet(heading, (at[10], "f", "Q"), (at[11], "n", "S"), (at[12], "", "V"))
    assert [latest(project, row)[1] for row in (10, 11, 12)] == ["f", "n", "V"]
    with pytest.raises(InputError, match="row 3: the symbol “N” is not of the class “V”"):
        merge_sheet(heading, (at[10], "L", "N"), (at[11], "N", "V"))


def test_a_sheet_whose_times_miss_the_beats_is_refused(project, merge_sheet):
    samples = project.state.samples
    with pytest.raises(InputError, match="lie on no beat"):
        merge_sheet("sample,label", *((at, "V") for at in (samples[10:20] + samples[11:21]) // 2))


def test_undo_puts_no_beat_beside_one_that_another_reviewer_has_added(project):
    samples, me = project.state.samples.tolist(), project.reviewer
    project.delete_beats([10, 20])
    project.reviewer = "Second"
    samples[10] += 2
    project.add_beat("sim01", samples[10])
    project.reviewer = me
    assert project.undo().startswith("1 of the beats")
    assert project.state.samples.tolist() == samples


def test_a_sheet_may_vary_a_reviewers_letter_case_and_drop_a_records_zeros(project, merge_sheet):
    project.rename("record", "sim01", "04015")
    at = project.state.samples
    report = merge_sheet(
        "record,sample,label,reviewer", (4015, at[10], "V", "First"), (4015, at[11], "V", "FIRST")
    )
    assert report.labels == {"First": 2}


def test_a_projects_own_export_holds_nothing_new(project, tmp_path):
    project.relabel([10], "V")
    project.export(tmp_path / "cases.csv", record="sim01")
    assert project.merge(tmp_path / "cases.csv").text == NOTHING


def test_a_sheet_of_ids_and_labels_needs_no_number(tmp_path):
    rows = "".join(
        f"case-{name},{size},{'small' if size < 3 else 'large'}\n" for size, name in enumerate("abcdef")
    )
    (tmp_path / "table.csv").write_text(f"id,size,class\n{rows}")
    (tmp_path / "second.csv").write_text("ID,label\ncase-a,small\ncase-e,small\n")
    with Project.create(tmp_path / "table.qrsproj") as project:
        project.import_paths([tmp_path / "table.csv"])
        assert project.merge(tmp_path / "second.csv").labels == {"second": 2}
        assert project.disagreements().tolist() == [4]
