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
