import hashlib
import shutil

import numpy as np
import pandas as pd
import pytest

from qrsapp import Project, TableOptions
from qrsapp.core.errors import MissingOptionError
from qrsapp.core.learn.splits import Role
from qrsapp.core.space.cases import FILLED


@pytest.fixture
def empty(tmp_path):
    with Project.create(tmp_path / "new.qrsproj") as project:
        yield project


def clinic(count=200, seed=0):
    """The class follows from the category alone."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.normal(60, 9, count).round(1), "crp": rng.gamma(2, 5, count).round(2)})
    frame["rhythm"] = rng.choice(["sinus", "AF", "paced"], count)
    return frame.assign(diagnosis=np.where(frame.rhythm == "AF", "ill", "well"))


def add(project, frame, name="t.csv", **options):
    frame.to_csv(path := project.path.with_name(name), index=False)
    return project.import_paths([path], table=TableOptions(**options))


def test_categories_are_dimensions_and_go_out_as_they_came(empty, tmp_path):
    frame = clinic()
    assert "Categories: rhythm (3)" in add(empty, frame).notes[0]
    empty.recruit("few", 40)
    assert empty.train("few").scores("new").macro_f1 > 95
    empty.export(tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(out[["age", "crp", "rhythm"]], frame.iloc[:, :3])
    assert out["id"].isna().all()
    assert out["source_row"].tolist() == list(range(1, 201))
    more = clinic(20, seed=1).assign(rhythm=["Sinus", "flutter"] * 10)
    assert add(empty, more, "more.csv").added == ["more"]
    assert len(empty.state.spaces["full"].keys) == 6


def test_gaps_are_filled_only_on_request_from_the_pool_alone_and_marked(empty, tmp_path):
    frame = clinic().astype({"crp": object})
    frame.loc[::10, "age"], frame.loc[1, "crp"] = np.nan, "<3"
    [error] = add(empty, frame).failed.values()
    assert isinstance(error, MissingOptionError)
    assert "“age” 20 missing; “crp” 1 censored" in str(error)
    add(empty, frame, missing="fill")
    chosen, state = empty.recruit("few", 40, seed=3), empty.state
    pool = state.rows(state.splits[chosen.split], Role.POOL)
    fill = chosen.fitted.space.dimensions[0].fill
    assert fill == pytest.approx(frame.age[pool].median(), abs=1e-4)
    assert fill != pytest.approx(frame.age.median(), abs=1e-4)
    assert np.flatnonzero(state.cases.column("crp" + FILLED)).tolist() == [1]
    assert empty.train("few").scores("new").macro_f1 > 90
    empty.export(tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert out["age (filled)"].tolist() == frame.age.isna().tolist() == out.age.isna().tolist()
    assert out.crp[1] == 3
    assert empty.import_paths([tmp_path / "out.csv"]).already == ["out.csv"]
    with Project.create(tmp_path / "again.qrsproj") as again:
        assert again.import_paths([tmp_path / "out.csv"]).added == ["out"]
    np.testing.assert_equal(again.state.measured.columns, state.measured.columns)
    assert np.array_equal(again.state.labels.own, state.labels.own)


def test_exported_beats_import_as_a_table(project, empty, tmp_path):
    project.set_patient("sim02", "sim01")
    project.export(tmp_path / "beats.csv", space="full")
    assert not empty.import_paths([tmp_path / "beats.csv"]).failed
    beats, table = project.state, empty.state
    assert (
        table.labels.own.tolist() == beats.scheme.names_of(beats.cases.label[beats.cases.measurable]).tolist()
    )
    assert len(table.patients[0]) == len(beats.patients[0]) == 11
    assert {*table.measured.keys} - {"beta_blocker"} == {*beats.measured.keys}


@pytest.mark.parametrize("coarse", [False, True], ids=["distinct rows", "few distinct values"])
@pytest.mark.parametrize("at", [0, 77, 200])
def test_a_table_with_one_more_row_adds_one_case(empty, coarse, at):
    frame = clinic(201)
    frame = (
        frame.assign(age=frame.age > 60, crp=frame.crp > 9).astype({"age": int, "crp": int})
        if coarse
        else frame
    )
    add(empty, frame.drop(index=at))
    report = add(empty, frame)
    assert (empty.state.count, report.updated) == (201, [])


def test_other_people_with_the_same_few_values_are_all_kept(empty):
    for seed in range(2):
        frame = clinic(400, seed)
        add(empty, frame.assign(age=frame.age // 20, crp=frame.crp // 10), f"{seed}.csv")
    assert empty.state.count == len(empty.state.patients[0]) == 800


def test_a_sorted_table_corrects_labels_and_keeps_the_old_ones(empty):
    frame = clinic()
    add(empty, frame)
    before = frame.diagnosis[7]
    frame.loc[7, "diagnosis"] = "unsure"
    report = add(empty, frame.sort_values("age"), "sorted.csv")
    assert (report.added, report.already, report.updated) == ([], [], ["sorted.csv"])
    assert empty.state.labels.own.tolist() == frame.diagnosis.tolist()
    assert [label.symbol for label in empty.state.labels.history(7)] == [before, "unsure"]
    assert add(empty, frame, "same.csv").already == ["same.csv"]


def test_a_row_with_a_corrected_value_stays_with_its_patient(empty):
    frame = clinic()
    add(empty, frame)
    frame.loc[50, "age"] += 1
    add(empty, frame)
    patient = empty.state.patients[1]
    assert (len(patient), patient[200]) == (201, patient[50])


@pytest.mark.parametrize("column", ["Patient name", "patient_nbr", "MRN", "SubjectID", "Hospital No."])
def test_a_patient_column_is_no_parameter_and_holds_across_tables(empty, column):
    for seed in range(2):
        numbers = np.arange(200) % 40 + 1000
        add(
            empty,
            clinic(seed=seed).assign(**{column: [f"{n:0{4 + 3 * seed}}" for n in numbers]}),
            f"{seed}.csv",
        )
    state = empty.state
    assert (len(state.patients[0]), len(state.measured.keys)) == (40, 5)


def test_the_same_rows_under_a_new_patient_column_are_refused(empty):
    add(empty, clinic())
    [error] = add(empty, clinic().assign(MRN=np.arange(200) // 4)).failed.values()
    assert "under other patients" in str(error)


def test_patient_keys_cannot_be_guessed_and_do_not_change_the_split(tmp_path):
    frame, states = clinic().assign(patient=[f"Roe {n % 40}" for n in range(200)]), []
    for name in "ab":
        with Project.create(tmp_path / f"{name}.qrsproj") as project:
            add(project, frame)
            states.append(project.state)
        assert b"Roe" not in project.path.read_bytes()
    first, second = (set(state.patients[0].tolist()) for state in states)
    assert not first & (second | {hashlib.sha256(b"roe 0").hexdigest()[:12]})
    assert np.array_equal(states[0].pool, states[1].pool)


def test_an_earlier_formats_keys_are_replaced_and_still_know_their_patients(tmp_path, request):
    shutil.copy(request.path.parents[1] / "data" / "format-2-table.qrsproj", tmp_path / "old.qrsproj")
    guess = hashlib.sha256(b"roe 0").hexdigest()[:12]
    assert guess.encode("utf-32-le") in (tmp_path / "old.qrsproj").read_bytes()
    with Project.open(tmp_path / "old.qrsproj") as project:
        assert not project.state.out_of_date(project.state.model("few"))
        add(project, pd.DataFrame({"patient": ["Roe 0", "Poe"], "a": [0.5, 9], "b": [1, 2], "class": "x"}))
        patient = project.state.patients[1]
        assert (patient[-2], patient[-1]) == (patient[0], 10)
    content = project.path.read_bytes()
    assert guess.encode("utf-32-le") not in content
    assert b"Zebulon" not in content
