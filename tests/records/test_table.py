import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.records import find_recordings
from qrsapp.core.records.text.sheet import looks_like_table
from qrsapp.core.records.text.table import TableOptions, read_table

CANCER = load_breast_cancer()
CLASSES = CANCER.target_names[CANCER.target].tolist()
HEADER = ["ID", *CANCER.feature_names.tolist(), "Diagnosis"]
ROWS = [
    [n, *values, name] for n, (values, name) in enumerate(zip(CANCER.data.tolist(), CLASSES, strict=True))
]


def as_text(rows, delimiter=",", decimal="."):
    stream = io.StringIO()
    cells = ([str(c).replace(".", decimal) if isinstance(c, float) else c for c in row] for row in rows)
    csv.writer(stream, delimiter=delimiter).writerows(cells)
    return stream.getvalue()


def read(folder, text, **options):
    (folder / "cases.csv").write_bytes(text.encode())
    return read_table(folder / "cases.csv", TableOptions(**options))


def assert_is_cancer(table):
    assert looks_like_table(table.path)
    assert list(table.columns) == HEADER[1:-1]
    np.testing.assert_array_equal(np.array(list(table.columns.values())).T, CANCER.data.astype(np.float32))
    assert (table.label.tolist(), table.id[-1], table.patient) == (CLASSES, "568", None)


@pytest.mark.parametrize(
    "text",
    [
        as_text([HEADER, *ROWS]),
        as_text([HEADER, *ROWS], "\t"),
        as_text([HEADER, *ROWS], ",", ","),
        "\ufeff"
        + as_text([["Wisconsin, 1995"], [], HEADER, [], *ROWS[:9], [""] * 32, *ROWS[9:], []], ";", ","),
        as_text([["Cases", 569] + [""] * 30, HEADER, *ROWS, [" "]]),
        as_text([HEADER, [*ROWS[0][:-1], " MALIGNANT "], *ROWS[1:]]),
    ],
    ids=["clean", "tabs", "quoted commas", "semicolons", "padded title", "letter case"],
)
def test_every_way_of_saving_gives_the_same_cases(tmp_path, text):
    assert_is_cancer(read(tmp_path, text))
    assert find_recordings(tmp_path) == [tmp_path / "cases.csv"]


def test_a_workbook_with_notes_on_its_first_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Title"], [], HEADER, *ROWS]:
        sheet.append(row)
    book.save(tmp_path / "cases.xlsx")
    assert_is_cancer(read_table(tmp_path / "cases.xlsx"))


def test_tables_are_not_taken_for_signals(tmp_path):
    for header, values in ((list("abcd"), load_iris().data), (["V1", "V2", "V3", "V4"], CANCER.data[:, :4])):
        assert looks_like_table(read(tmp_path, as_text([header, *values.tolist()])).path)


@pytest.mark.parametrize("row", [0, 1, 400, 568])
@pytest.mark.parametrize(("cell", "cause"), [("", "missing"), ("NA", "missing"), ("high", "not a number")])
def test_a_bad_value_is_reported_by_row_and_column(tmp_path, row, cell, cause):
    rows = [list(cells) for cells in ROWS]
    rows[row][2] = cell
    with pytest.raises(InputError, match=f"row {row + 4}, column “mean texture”: the value is {cause}"):
        read(tmp_path, as_text([["Title"], [], HEADER, *rows]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no column of numbers"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3: there are more cells"),
        ("a,b\n" + "1.5,2\n" * 400 + "3,4,5\n", "row 402: there are more cells"),
        ("a\tb\n1,234\t2\n2,345\t3\n", "may be a decimal number or a number of thousands"),
        ("id,a\nx,1\ny,2\nTotal,3\n", "row 4: this row sums up"),
        ("patient,a\nx,1\n,2\ny,3\n", "row 3, column “patient”"),
        ("a,b\n1,2\n3,1e99\n", "too large"),
        ("a,b\n1,x\n2,y\n,z\n4,w\n", "row 4, column “a”: the value is missing"),
    ],
    ids=range(9),
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_too_many_cases_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CASES", 100)
    with pytest.raises(InputError, match="limit of 100"):
        read(tmp_path, as_text([HEADER, *ROWS]))


def test_roles_are_found_by_name_or_stated(tmp_path):
    text = ",Patient ID,age,score,target\n0,007,50,1,1\n1,007,51,2,1.0\n2,8,60,3,\n3,9,70,4,0\n"
    table = read(tmp_path, text)
    assert list(table.columns) == ["age", "score"]
    assert (table.label.tolist(), table.patient.tolist()) == (["1", "1", "", "0"], ["007", "007", "8", "9"])
    table = read(tmp_path, text, parameters=("AGE",), label="Score", patient="")
    assert (list(table.columns), table.label.tolist(), table.patient) == (["age"], list("1234"), None)
    with pytest.raises(InputError, match="no column “weight”"):
        read(tmp_path, text, label="weight")


def test_grouped_thousands_and_numbered_columns(tmp_path):
    assert read(tmp_path, "a;b\n1.234,5;1\n2,25;2\n1 000;3\n").columns["a"].tolist() == [1234.5, 2.25, 1000]
    assert read(tmp_path, "0,1,2\n5.5,6,7\n8,9,3\n").columns["0"].tolist() == [5.5, 8]


@given(
    cases=st.lists(
        st.tuples(st.integers(-(10**6), 10**6), st.sampled_from(["a, b", 'say "x"', "é;ü", "None", "=1+1"])),
        min_size=1,
        max_size=20,
    ),
    dialect=st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]),
    title=st.sampled_from([[], [["Trial 2, arm 3"], []]]),
)
def test_what_a_spreadsheet_writes_reads_back(tmp_path_factory, cases, dialect, title):
    rows = [[number / 4, number, name] for number, name in cases]
    table = read(tmp_path_factory.mktemp("table"), as_text([*title, ["x", "y", "class"], *rows], *dialect))
    columns = (table.columns["x"].tolist(), table.columns["y"].tolist(), table.label.tolist())
    assert [list(row) for row in zip(*columns, strict=True)] == rows


GAPS = "id,age,crp,class\n1,?,<3,a\n2,,<3,b\n3,50,> 100,a\n4,60,7.5,b\n5,70,n.d.,a\n6,80,9,b\n"


def test_each_remedy_for_missing_and_censored_values(tmp_path):
    with pytest.raises(InputError, match="“age” 2 missing; “crp” 1 missing, 3 censored"):
        read(tmp_path, GAPS)
    assert read(tmp_path, GAPS, missing="drop-rows").row.tolist() == [4, 6]
    table = read(tmp_path, GAPS, missing={"CRP": "drop-column", "": "drop-rows"})
    assert (list(table.columns), table.id.tolist()) == (["age"], list("3456"))
    table = read(tmp_path, GAPS, missing="fill")
    np.testing.assert_equal(table.columns["crp"], [3, 3, 100, 7.5, np.nan, 9])
    assert table.filled["crp"].tolist() == [True, True, True, False, True, False]
    with pytest.raises(InputError, match="no remedy"):
        read(tmp_path, GAPS, missing="guess")


def test_categories_are_taken_but_not_names_dates_or_free_text(tmp_path):
    head = ["MRN", "Who", "Surname", "seen", "remark", "sex", "band", "stage", "late", "class"]
    rows = [
        [n % 8, f"Roe {n % 8}", ["Roe", "Poe"][n % 2], f"2020-01-0{1 + n % 3}", f"note {n}", "FfMM"[n % 4],
         ["<40", ">65"][n % 2], n % 3, n if n > 350 else "", "ab"[n % 2]]
        for n in range(400)
    ]  # fmt: skip
    table = read(tmp_path, as_text([head, *rows]), missing="fill", categories=("stage",))
    assert {name: len(set(texts)) for name, texts in table.categories.items()} == {
        "sex": 2,
        "band": 2,
        "stage": 3,
    }
    assert list(table.columns) == ["late"]
    assert "left out: Who, Surname, seen, remark" in table.notes[0]


def test_a_table_of_categories_alone(tmp_path):
    table = read(tmp_path, "Survey\n\nsmoker;pain;class\n" + "yes;none;a\nno;mild;b\n" * 60)
    assert looks_like_table(table.path)
    assert (list(table.categories), len(table.label)) == (["smoker", "pain"], 120)


@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_row_of_words_near_the_top_is_never_taken_for_the_header(tmp_path, row):
    rows = [[50 + n, "F", "a"] for n in range(12)]
    rows[row][0] = "pending"
    with pytest.raises(InputError, match=f"row {row + 2}, column “age”: the value is not a number"):
        read(tmp_path, as_text([["age", "sex", "class"], *rows]))


def test_seeded_damage_gives_a_sound_table_or_a_message(tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    pieces = [*',;\t"\n\r <>-.e\0', "", "1e999", "NA", "\ufeff", "é", "Total", "patient", " (filled)", "True"]
    ours = "record,sample,time_s,symbol,class,a,b,a (filled),label_origin,id,patient,source_row\n"
    samples = [
        GAPS,
        as_text([["MRN", "sex", "x", "dx"], *([n % 3, "FM"[n % 2], n / 2, "ab"[n % 2]] for n in range(8))]),
    ]
    samples.append(ours + "t,1,,a,a,,F,1,file,,k,1\nt,2,,b,b,2.5,M,0,file,,l,2\nt,3,,b,b,4,M,0,file,,l,3\n")
    for number in range(400):
        text = samples[number % 3]
        for at in rng.integers(len(text), size=rng.integers(1, 5)):
            text = text[:at] + pieces[rng.integers(len(pieces))] + text[at + rng.integers(6) :]
        try:
            table = read(tmp_path, text, missing=[None, "fill", "drop-rows", "drop-column"][number % 4])
        except InputError as error:
            outcomes.add("refused")
            assert "cases.csv" in str(error) or "column" in str(error)
            continue
        outcomes.add("read")
        assert {len(each) for each in (*table.columns.values(), *table.categories.values())} == {
            len(table.label)
        }
        assert all(
            np.isfinite(each[~table.filled.get(n, each * 0 > 0)]).all() for n, each in table.columns.items()
        )
    assert outcomes == {"read", "refused"}


def test_a_footnote_is_no_case_and_a_second_decimal_mark_is_refused(tmp_path):
    table = read(tmp_path, GAPS + "* measured twice\n", missing="fill")
    assert table.row.tolist() == [1, 2, 3, 4, 5, 6]
    with pytest.raises(InputError, match="row 2, column “c”: the value has another decimal mark"):
        read(tmp_path, "a,b,c\n" + "".join(f'{n}.5,{n}.25,"{n},5"\n' for n in range(40)))
