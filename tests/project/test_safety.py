"""Kills, full disks, other programs and bad project files lose nothing."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.writing import written_whole

LOOPS = {
    "edits": "project.relabel([n], 'V')",
    "training": "project.recruit(str(n), 20, method='random'); project.train(str(n))",
    "import": "project.remove('record', 'sim12');"
    "project.import_paths([project.path.parent / 'records/sim12.hea'])",
}


def start(path, body, rounds=range(10_000)):
    """Another program that repeats an action, and prints each round's number when it is finished."""
    script = (
        f"import sys, qrsapp\nproject = qrsapp.Project.open(sys.argv[1])\nfor n in {rounds}:\n"
        f"    {body}\n    print(n, flush=True)"
    )
    return subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("action", LOOPS)
@pytest.mark.parametrize("delay", [0.003, 0.031])
def test_a_killed_program_leaves_every_finished_action(lab, action, delay):
    with start(lab / "lab.qrsproj", LOOPS[action]) as program:
        assert [program.stdout.readline() for _ in range(2)] == ["0\n", "1\n"]
        time.sleep(delay)
        program.kill()
        finished = 2 + len(program.stdout.readlines())
    with Project.open(lab / "lab.qrsproj") as project:
        state = project.state
        done = {
            "edits": (state.labels.origin == Origin.CONFIRMED).sum(),
            "training": len(state.models) - 2,
            "import": len(project.log()),
        }
        assert done[action] in (finished, finished + 1)
        assert len(state.records) in (11, 12)
        project.relabel([0], "N")
    assert sorted(path.name for path in lab.iterdir()) == ["lab.qrsproj", "records"]


def test_two_programs_editing_one_record_lose_none_of_each_others_edits(lab):
    programs = [start(lab / "lab.qrsproj", LOOPS["edits"], range(first, 80, 2)) for first in (0, 1)]
    for program in programs:
        program.communicate()
        assert program.returncode == 0
    with Project.open(lab / "lab.qrsproj") as project:
        assert np.flatnonzero(project.state.labels.origin == Origin.CONFIRMED).tolist() == list(range(80))


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "read-only")]
)
def test_a_full_or_read_only_disk_gives_a_message_and_leaves_the_file_sound(project, pragma, cause):
    """SQLite is made to give the errors that such a disk causes."""
    before, content = project.state, project.path.read_bytes()
    project._store.db.execute(f"PRAGMA {pragma}")
    with pytest.raises(InputError, match=cause):
        project.relabel(np.arange(len(before.measured)), "V")
    assert project.refresh() is before
    assert project.path.read_bytes() == content


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def flip(path, found):
    """Change one bit of every copy of some bytes in a file."""
    content = path.read_bytes()
    assert found in content
    path.write_bytes(content.replace(found, bytes([found[0] ^ 1]) + found[1:]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:200_000]), "is damaged"),
        (lambda path: flip(path, b"sim03"), "is damaged"),
        (lambda path: flip(path, b"modelrandom"), "is damaged"),
        (lambda path: flip(path, "NNNNNN".encode("utf-32-le")), "is damaged"),
        (lambda path: run_sql(path, "DELETE FROM heads WHERE kind = 'labels'"), "is damaged"),
        (
            lambda path: run_sql(
                path, "CREATE TRIGGER t AFTER INSERT ON history BEGIN DELETE FROM heads; END"
            ),
            "is damaged",
        ),
        (lambda path: run_sql(path, "PRAGMA user_version = 4"), "newer qrsapp"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a qrsapp project"),
        (lambda path: path.write_text("a shopping list"), "not a qrsapp project"),
        (lambda path: path.write_text(""), "not a qrsapp project"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_untouched(lab, spoil, cause):
    path = lab / "lab.qrsproj"
    spoil(path)
    content = path.read_bytes()
    with pytest.raises(InputError, match=f"lab.qrsproj.*{cause}"):
        Project.open(path)
    assert path.read_bytes() == content


def test_each_program_acts_on_what_the_other_has_done(project, tmp_path):
    with Project.open(project.path) as other:
        pin = np.setdiff1d(other.state.pool, other.state.measured.rows(other.state.sets["random"].keys))[:3]
        other.revise_set("random", pin=pin)
        other.recruit("theirs", np.int64(10), seed=np.int64(1))
    assert len(project.revise_set("random", more=5).keys) == 68
    assert len(project.train("theirs").keys) == project.export(tmp_path / "theirs.csv", set="theirs") == 10


def test_an_action_that_would_spoil_the_file_is_not_committed_nor_called_damage(project, monkeypatch):
    before = project.state
    with monkeypatch.context() as bug:
        bug.setattr("qrsapp.core.project.contents.record.Record.pack", lambda _: {"source": "a bug"})
        with pytest.raises(AttributeError):
            project.set_beta_blocker("sim01", True)
    assert project.refresh() is before
    with Project.open(project.path) as again:
        assert again.state.records == before.records


@pytest.mark.parametrize("how", ["create", "copy"])
def test_the_journal_of_a_killed_program_does_not_spoil_a_new_file_of_that_name(project, lab, how):
    path = lab / "again.qrsproj"
    project.copy_to(path)
    kill = (
        "import os, sys, numpy, qrsapp\nstore = qrsapp.Project.open(sys.argv[1])._store\n"
        "with store.transaction(write=True):\n"
        "    store.add('x', 'x', {}, {'a': numpy.ones(1_000_000)})\n    os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", kill, path], check=False)
    assert (lab / "again.qrsproj-journal").exists()
    path.unlink()
    project.remove("record", "sim01")
    Project.create(path).close() if how == "create" else project.copy_to(path)
    with Project.open(path) as again:
        assert len(again.state.records) == (0 if how == "create" else 11)
        assert again._store.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_opening_a_project_again_keeps_the_write_lock(project):
    other = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    with project._store.transaction(write=True):
        Project.open(project.path).close()
        tried = subprocess.run([sys.executable, "-c", other, project.path], capture_output=True, check=False)
    assert b"locked" in tried.stderr


def test_a_killed_programs_draft_and_worker_processes_do_not_outlive_it(tmp_path):
    script = (
        "import os, sys, time, psutil\nfrom pathlib import Path\n"
        "from qrsapp.core.parallel import in_parallel\nfrom qrsapp.core.progress import SILENT\n"
        "from qrsapp.core.writing import written_whole\n"
        "work = in_parallel(lambda _: time.sleep(0.01), [()] * 200, SILENT, light=True)\n"
        "with written_whole(Path(sys.argv[1], 'x')), work as found:\n"
        "    list(found)\n"
        "    print(*(child.pid for child in psutil.Process().children()), flush=True)\n    os._exit(9)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as program:
        children = program.stdout.readline().split()
        program.stdout.read()  # it ends when the last process that holds the pipe does
    assert children
    assert len(list(tmp_path.iterdir())) == 1
    with written_whole(tmp_path / "y") as draft:
        draft.write_text("y")
    assert [path.name for path in tmp_path.iterdir()] == ["y"]


def test_a_new_set_under_an_old_name_leaves_the_old_sets_model(project):
    old = project.state.model("random")
    project.rename("set", "random", "renamed")
    project.remove("set", "coverage")
    for name in ("random", "coverage"):
        project.recruit(name, 30, method="random", seed=5)
        project.train(name, cross_validate=False)
    assert sorted(len(model.keys) for model in project.state.models.values()) == [30, 30, 60, 60]
    np.testing.assert_array_equal(project.state.model("renamed").keys, old.keys)
    assert len(project.state.model("random").keys) == len(project.state.model("coverage").keys) == 30
