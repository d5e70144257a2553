"""Several reviewers: their labels, their undo, merging, and agreement."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from qrsapp import InputError, Project
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CaseClass, Scheme
from qrsapp.core.records.formats.wfdb_writing import write_annotations


def labels_of(project, row):
    return [(each.author, each.symbol) for each in project.state.labels.history(row)]


def normal_rows(project, count):
    return np.flatnonzero(project.state.labels.own[: project.state.span("sim01").stop] == "N")[5 : 5 + count]


def test_each_reviewer_holds_a_label_and_undoes_only_their_own(project):
    [row] = normal_rows(project, 1)
    for project.reviewer, label in (("First", "V"), ("Second", "S")):
        project.relabel([row], label)
    assert labels_of(project, row) == [("atr", "N"), ("First", "V"), ("Second", "S")]
    assert project.state.labels_seen(blind="First").own[row] == "V"
    project.reviewer = "First"
    project.undo()
    assert labels_of(project, row) == [("atr", "N"), ("Second", "S")]
    with pytest.raises(InputError, match="nothing to undo"):
        project.undo()
    project.redo()
    assert project.state.labels.own[row] == "S"


def test_a_second_annotation_file_merges_as_a_reviewer(project, tmp_path):
    state, span = project.state, project.state.span("sim01")
    sample, symbol, rows = state.samples[span], state.labels.own[span].copy(), normal_rows(project, 3)
    symbol[rows] = "V"
    extra = (sample[40] + sample[41]) // 2
    write_annotations(
        tmp_path / "sim01.atr", np.r_[sample + 3, extra], np.r_[symbol, ["V"]], state.records[0].fs
    )
    report = project.merge(tmp_path / "sim01.atr")
    assert (report.labels, report.beats) == ({"atr 2": len(sample) + 1}, 1)
    assert labels_of(project, rows[0]) == [("atr", "N"), ("atr 2", "V")]
    assert project.state.labels.own[rows[0]] == "N"
    assert project.state.labels.own[project.state.row("sim01", extra)] == "V"
    assert project.disagreements().tolist() == rows.tolist()
    pair, clinical = project.agreement("atr", "atr 2"), state.scheme.for_review
    expected = cohen_kappa_score(clinical.codes(state.labels.own[span]), clinical.codes(symbol))
    assert pair.kappa == pytest.approx(expected)
    assert (
        project.state.rows_of(pair.cell(pair.classes.index("N"), pair.classes.index("V"))).tolist()
        == rows.tolist()
    )
    assert not project.merge(tmp_path / "sim01.atr").labels
    project.undo()
    assert project.state.authors == ("atr",)
    assert project.state.count == state.count


@pytest.mark.parametrize(
    "text",
    [
        "record,sample,label\nsim01,{0},V\nsim01,{1},paced\n",
        "Second opinion\n\nRecord;Time (s);Class\nSIM01;{2};v\n\nSIM01;{3};P\nSIM01;1,5;\n",
    ],
)
def test_a_sheet_of_labels_merges_as_a_reviewer(project, tmp_path, text):
    rows = normal_rows(project, 2)
    samples = project.state.samples[rows]
    seconds = [f"{each / project.state.records[0].fs:.3f}".replace(".", ",") for each in samples]
    (tmp_path / "labels.csv").write_text(text.format(*samples, *seconds))
    assert project.merge(tmp_path / "labels.csv", reviewer="Second").labels == {"Second": 2}
    assert [labels_of(project, row)[-1] for row in rows] == [("Second", "V"), ("Second", "/")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("record,sample,label\nsim01,500,V\nsim01,900,wide\n", "row 3: “wide” is not a label"),
        ("record,sample,label\nsim01,500,V\nsim99,900,V\n", "no record of that name"),
        ("record,sample,label\nsim01,500,V\nsim01,90000000,V\n", "row 3: there is no such case"),
        ("sample,label\n500,V\n900,V\n", "which record"),
        ("record,sample,remark\nsim01,500,V\nsim01,900,V\n", "needs a column"),
    ],
)
def test_a_faulty_sheet_merges_nothing(project, tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        project.merge(tmp_path / "labels.csv")
    assert project.state.authors == ("atr",)


def test_a_colleagues_copy_merges_and_nothing_of_either_is_lost(project, lab):
    rows, samples = normal_rows(project, 4), project.state.samples
    project.relabel(rows[:1], "S")
    project.copy_to(lab / "ward.qrsproj")
    project.relabel(rows[1:2], "V")
    added = int(samples[60] + samples[61]) // 2
    with Project.open(lab / "ward.qrsproj") as theirs:  # under the same account name
        theirs.relabel(rows[1:3], "F")
        theirs.mark_episode("sim02", 1000, 3000, "noise")
        theirs.add_beat("sim01", added)
        theirs.delete_beats(rows[3:])
    content, me = (lab / "ward.qrsproj").read_bytes(), project.reviewer
    report, colleague = project.merge(lab / "ward.qrsproj"), f"{me} (ward)"
    assert (report.labels, report.episodes, report.beats) == ({colleague: 3}, 1, 1)
    assert [labels_of(project, row)[1:] for row in rows] == [
        [(me, "S")],
        [(me, "V"), (colleague, "F")],
        [(colleague, "F")],
        [(colleague, "|")],
    ]
    assert project.state.row("sim01", added) == 61
    assert (1000, 3000, Origin.CONFIRMED) in [
        (e.start, e.stop, e.origin) for e in project.state.episodes("sim02")
    ]
    assert project.merge(lab / "ward.qrsproj").text == "There was nothing new to merge."
    assert (lab / "ward.qrsproj").read_bytes() == content


def test_a_tables_labels_merge_by_case_id(cancer, tmp_path):
    (tmp_path / "second.csv").write_text("id,label\n1,Benign\n2,malignant\n3,unsure\n")
    with Project.create(tmp_path / "table.qrsproj") as project:
        project.import_paths([cancer])
        project.merge(tmp_path / "second.csv")
        assert project.disagreements().tolist() == [0, 2]
        assert project.agreement("file", "second").classes == ("benign", "malignant", "unsure")


def test_changing_the_scheme_loses_no_label(project):
    rows = normal_rows(project, 3)
    blocks = (CaseClass("LBBB", "Left", "L", 0, ("L",)), CaseClass("RBBB", "Right", "R", 1, ("R",)))
    project.set_scheme(Scheme("blocks", (*blocks, CaseClass("paced", "Paced", "P", 2, ("/", "f")))))
    for row, label in zip(rows, ("lbbb", "R", "paced"), strict=True):
        project.relabel([row], label)
    symbols = project.state.labels.own
    assert project.state.cases.label[rows].tolist() == [0, 1, 2]
    assert (project.state.cases.label[symbols == "V"] == -1).all()
    project.set_scheme("paper")
    np.testing.assert_array_equal(project.state.labels.own, symbols)
    assert project.state.scheme.names_of(project.state.cases.label[rows]).tolist() == ["N", "N", "Q"]


def test_calling_a_shape_normal_spares_its_supraventricular_beats(project):
    span = project.state.span("sim01")
    early = project.state.labels.of_class("S")[span]
    assert early.any()
    project.relabel(np.arange(span.stop), "N", by_shape=True)
    np.testing.assert_array_equal(project.state.labels.of_class("S")[span], early)
    assert project.state.labels.of_class("N")[span][~early].all()


def test_a_blind_reviewer_sees_each_of_their_edits_and_no_other(project):
    first, second = normal_rows(project, 2)
    last = project.state.count - 1

    def seen():
        own = project.state.labels_seen(blind="First").own
        return {row: own[row] for row in np.flatnonzero(own != "")}

    assert seen() == {}
    for project.reviewer, row, label in (
        ("First", first, "V"),
        ("Second", second, "S"),
        ("First", last, "V"),
    ):
        project.relabel([row], label)
        assert second not in seen()
    assert seen() == {first: "V", last: "V"}
    project.undo()
    assert seen() == {first: "V"}
