import os
import stat

import pytest

from qrsapp import InputError
from qrsapp.core.writing import file_stem, written_whole


def write(target, text, *beside):
    with written_whole(target, overwrite=True) as draft:
        for name in (draft.name, *beside):
            draft.with_name(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "stem"),
    [("AUX", "AUX_"), ("nul.", "nul_"), ("com1", "com1_"), ("control", "control"), ('a:b?"c" ', "a_b_c")],
)
def test_a_stem_is_a_name_that_windows_allows(name, stem, tmp_path):
    assert file_stem(name) == stem
    write(tmp_path / f"{stem}.csv", "x")
    assert [file.name for file in tmp_path.iterdir()] == [f"{stem}.csv"]


@pytest.mark.parametrize("name", ["visit 10:30.csv", "why?.csv", "con.csv", "NUL", "ends."])
def test_a_file_is_written_under_its_own_name_or_refused(name, tmp_path):
    if os.name == "nt":
        with pytest.raises(InputError, match="Windows does not allow"):
            write(tmp_path / name, "x")
    else:
        write(tmp_path / name, "x")
    assert [file.name for file in tmp_path.iterdir()] == [name] * (os.name != "nt")


def test_a_group_is_replaced_whole_or_not_at_all_while_one_file_is_open(tmp_path):
    write(tmp_path / "a.csv", "old", "a.json")
    with (tmp_path / "a.csv").open("rb"):
        if os.name == "nt":
            with pytest.raises(InputError, match="open in another program"):
                write(tmp_path / "a.csv", "new", "a.json")
        else:
            write(tmp_path / "a.csv", "new", "a.json")
    texts = [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()]
    assert texts == ["old" if os.name == "nt" else "new"] * 2


def test_a_draft_has_the_permissions_of_anything_else_made_in_its_folder(tmp_path):
    """On Windows a file inherits from the folder it was made in, so that must be no private one."""
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain.csv").touch()
    with written_whole(tmp_path / "a.csv") as draft:
        draft.touch()
        assert draft.parent.parent == tmp_path
        assert draft.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode
    modes = {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("a.csv", "plain.csv")}
    assert len(modes) == 1
