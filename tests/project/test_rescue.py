"""What is sound in a damaged project is rescued into a new one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.cli import run


def spoil(path, found):
    content = bytearray(path.read_bytes())
    content[content.index(found)] ^= 1
    path.write_bytes(content)


def test_all_but_a_damaged_model_is_rescued_into_another_folder(lab, tmp_path, capsys):
    path = lab / "lab.qrsproj"
    with Project.open(path) as project:
        project.relabel([7], "V")
        before = project.state
    spoil(path, before.model("random").classifier.arrays["points"].tobytes()[:64])
    content = path.read_bytes()
    with pytest.raises(InputError, match="is damaged"):
        Project.open(path)
    assert run(["rescue", str(path), str(tmp_path / "new.qrsproj")]) == 0
    assert "Lost: the model “random" in capsys.readouterr().out
    assert path.read_bytes() == content
    with Project.open(tmp_path / "new.qrsproj") as project:
        np.testing.assert_array_equal(project.state.labels.own, before.labels.own)
        assert [model.learning_set for model in project.state.models.values()] == ["coverage"]
        assert project.recording("sim01").length == before.record("sim01").length
        project.undo()


def test_a_file_cut_short_gives_the_records_that_it_still_holds(lab):
    path = lab / "lab.qrsproj"
    with Project.open(path) as project:
        before = project.state
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert Project.rescue(path, lab / "new.qrsproj")
    with Project.open(lab / "new.qrsproj") as project:
        state = project.state
    assert 3 <= len(state.records) <= 12
    np.testing.assert_array_equal(
        state.labels.own[state.span("sim01")], before.labels.own[before.span("sim01")]
    )


def test_a_damaged_file_of_an_earlier_format_is_rescued(tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[1] / "data" / "format-2.qrsproj", tmp_path))
    spoil(path, b'"planned"')
    with pytest.raises(InputError, match="is damaged"):
        Project.open(path)
    assert Project.rescue(path, tmp_path / "new.qrsproj") == ["the study “Study”"]
    with Project.open(tmp_path / "new.qrsproj") as project:
        assert (len(project.state.records), len(project.state.models)) == (2, 4)
        assert not project.state.out_of_date(project.state.sets["boundary"])


@pytest.mark.parametrize("seed", range(3))
def test_no_flipped_bit_gives_a_wrong_project_or_an_unexplained_error(project, lab, seed):
    """The bits are drawn from the pages that hold SQLite's tables, since the rest is checksummed arrays."""

    def facts(state):
        return state.records, list(state.made), state.labels.own.tolist(), state.samples.tolist()

    content, rng = project.path.read_bytes(), np.random.default_rng(seed)
    pages = [at for at in range(0, len(content), 4096) if at == 0 or content[at] in (5, 13)]
    for number in range(20):
        spoilt, path = bytearray(content), lab / f"{number}.qrsproj"
        spoilt[rng.choice(pages) + rng.integers(rng.choice([40, 140, 4096]))] ^= 1 << rng.integers(8)
        path.write_bytes(spoilt)
        try:
            with Project.open(path) as opened:
                assert facts(opened.state) == facts(project.state)
        except InputError as error:
            message = str(error)
        else:
            message = path.name
        assert path.name in message


@pytest.mark.parametrize(
    "found", [b"SQLite", b"\x10\x00\x01\x01", b"headsheads", b"TABLE contents", b"data BLOB"]
)
def test_damage_to_sqlites_own_header_or_schema_loses_nothing(project, lab, found):
    path = Path(shutil.copy(project.path, lab / "damaged.qrsproj"))
    spoil(path, found)
    before = set(lab.iterdir())
    assert Project.rescue(path, lab / "new.qrsproj") == []
    assert set(lab.iterdir()) - before == {lab / "new.qrsproj"}
    with Project.open(lab / "new.qrsproj") as rescued:
        assert list(rescued.state.made) == list(project.state.made)
        np.testing.assert_array_equal(rescued.state.labels.own, project.state.labels.own)


def test_a_flipped_bit_in_a_name_of_an_earlier_format_is_found(tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[1] / "data" / "format-2.qrsproj", tmp_path))
    spoil(path, b"sim01{")
    with pytest.raises(InputError, match="is damaged"):
        Project.open(path)


def test_a_model_of_an_earlier_format_that_lacks_an_array_is_all_that_is_lost(tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[1] / "data" / "format-2.qrsproj", tmp_path))
    with closing(sqlite3.connect(path)) as db, db:
        item, name = db.execute("SELECT id, name FROM items WHERE kind = 'model'").fetchone()
        db.execute("DELETE FROM arrays WHERE item = ? AND name = 'test_keys'", (item,))
    assert Project.rescue(path, tmp_path / "new.qrsproj") == [f"the model “{name}”"]
