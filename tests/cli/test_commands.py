import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qrsapp.cli import run


@pytest.fixture
def qrsapp(capsys, lab, monkeypatch):
    """Runs a command that must succeed, and gives its JSON, or with `text` what it prints."""
    monkeypatch.chdir(lab)

    def call(line, text=False):
        status = run(line.split() + ["--json"] * (not text))
        printed = capsys.readouterr()
        assert (status, printed.err) == (0, "")
        return printed.out if text else json.loads(printed.out)

    return call


def test_the_whole_job(qrsapp):
    imported = qrsapp("import new.qrsproj records")
    info = qrsapp("info new.qrsproj")
    assert (info["records"], info["beats"]) == (12, imported["beats"])
    chosen = qrsapp("recruit new.qrsproj a --count 40")
    assert (chosen["method"], chosen["space"], chosen["count"]) == ("boundary", "full", 40)
    assert qrsapp("recruit new.qrsproj b --method max-volume --distance 0.2 --space paper")["count"] > 2
    assert qrsapp("extend new.qrsproj a --count 5")["count"] == 45
    assert set(qrsapp("cover new.qrsproj a")) == {"set", "random"}
    model = qrsapp("train new.qrsproj a")
    assert min(model[group]["macro_f1"] for group in ("known", "new")) > 70
    assert qrsapp("export new.qrsproj all.csv")["cases"] == info["beats"]
    assert qrsapp("export new.qrsproj a.joblib --model a")["cases"] == 45
    qrsapp("export new.qrsproj a.npz --set a --space paper")
    with np.load("a.npz") as arrays:
        assert arrays["X"].shape == (45, 3)
    qrsapp("rename new.qrsproj set b c")
    qrsapp("remove new.qrsproj set a")
    assert [each["name"] for each in qrsapp("info new.qrsproj")["sets"]] == ["c"]
    assert len(qrsapp("locate new.qrsproj records")["located"]) == 12


def test_what_is_printed_for_people(qrsapp):
    assert "Records: 12 (simulated)" in qrsapp("info lab.qrsproj", text=True)
    assert "New patients" in qrsapp("train lab.qrsproj random --classifier linear", text=True)
    assert "Largest gap" in qrsapp("cover lab.qrsproj random", text=True)
    assert "random ones" in qrsapp("study lab.qrsproj --methods coverage --sizes 20,40 --seeds 1", text=True)
    assert "Table 2: disease space" in qrsapp("reproduce lab.qrsproj --count 40 --seeds 1", text=True)


def test_a_table_with_named_columns(qrsapp, cancer):
    cancer.write_text(cancer.read_text().replace("diagnosis", "finding"))
    assert qrsapp(f"import t.qrsproj {cancer} --class-column Finding")["classes"] == {
        "benign": 357,
        "malignant": 212,
    }
    assert len(qrsapp("study t.qrsproj --sizes 20 --seeds 1 --no-reference")["runs"]) == 3 * 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info missing.qrsproj", "missing.qrsproj could not be opened"),
        ("info records/sim01.hea", "not a qrsapp project"),
        ("import fresh.qrsproj nowhere", "nowhere"),
        ("import fresh.qrsproj records/sim01.hea --lead aVZ", "aVZ"),
        ("import no/folder.qrsproj records", "could not be written"),
        ("recruit lab.qrsproj a --method best", "no method “best”"),
        ("recruit lab.qrsproj a --count 0", "number of cases"),
        ("recruit lab.qrsproj a --count many", "--count"),
        ("recruit lab.qrsproj a --count 5 --distance 1", "not both"),
        ("recruit lab.qrsproj a --method random --distance 1", "not at a distance"),
        ("recruit lab.qrsproj a --space outer", "no space “outer”"),
        ("recruit lab.qrsproj", "SET"),
        ("train lab.qrsproj nothing", "no learning set “nothing”"),
        ("train lab.qrsproj random --classifier oak", "no classifier “oak”"),
        ("study lab.qrsproj --sizes 1,000", "not a size"),
        ("export lab.qrsproj out.doc", "suffix"),
        ("export lab.qrsproj out.png --record sim01", "suffix"),
        ("export lab.qrsproj out.csv --set=", "no learning set"),
        (f"export lab.qrsproj {'long' * 80}.csv", "too long"),
        ("export lab.qrsproj out.csv --set random --record sim01", "one at a time"),
        ("export lab.qrsproj out.csv --model random", ".joblib"),
        ("export lab.qrsproj out.pdf", "--record"),
        ("recriut lab.qrsproj", "neither a command nor a file"),
    ],
)
def test_bad_input_is_one_plain_message_and_changes_nothing(capsys, lab, monkeypatch, line, cause):
    monkeypatch.chdir(lab)
    before = {path: path.is_file() and path.read_bytes() for path in lab.iterdir()}
    assert run(line.split()) in (1, 2)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert before == {path: path.is_file() and path.read_bytes() for path in lab.iterdir()}


def test_an_unexpected_error_is_logged_without_its_text(capsys, lab, monkeypatch, user_log):
    monkeypatch.setattr("qrsapp.core.project.queries.summary.describe_project", lambda _: int("Zebulon"))
    assert run(["info", str(lab / "lab.qrsproj")]) == 70
    assert "Traceback" not in capsys.readouterr().err
    assert "ValueError" in user_log.read_text()
    assert "Zebulon" not in user_log.read_text()


def test_with_no_display_the_demonstration_prints_its_comparison(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    printed = subprocess.check_output(
        [sys.executable, Path(__file__).parents[2] / "main.py", "demo"], encoding="utf-8"
    )
    assert all(word in printed for word in ("simulated", "Known patients", "New patients", "boundary"))


def test_opening_a_project_imports_no_slow_library(lab):
    script = (
        "import sys, qrsapp.cli.common; qrsapp.Project.open(sys.argv[1]).state.cases; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, lab / "lab.qrsproj"], text=True).split()
    assert not {"PySide6", "numba", "pandas", "scipy", "sklearn", "wfdb"} & set(loaded)
