import shutil

import pytest

from qrsapp import InputError, Project, ReadOptions


def copy_record(lab, name, folder, stem=None):
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in (".dat", ".atr"):
        shutil.copy(lab / "records" / f"{name}{suffix}", folder / f"{stem or name}{suffix}")
    lines = (lab / "records" / f"{name}.hea").read_text().replace(name, stem or name).splitlines()
    (header := folder / f"{stem or name}.hea").write_text(
        "\n".join(x for x in lines if "patient" not in x) + "\n"
    )
    return header


def test_excerpts_belong_to_the_patients_that_they_came_from(lab, tmp_path):
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([copy_record(lab, f"sim0{n}", tmp_path / "bare") for n in (1, 2, 3)])
        project.set_patient("sim03", None)
        project.mark_episode("sim01", 0, project.state.records[0].length, "AF")
        project.export(tmp_path / "set.wfdb", rows=list(range(5, project.state.count, 90)))
        assert len(project.import_paths([tmp_path / "set.wfdb"]).added) > 3
        assert len(project.state.patients[0]) == 3
    with Project.create(tmp_path / "b.qrsproj") as other:
        other.import_paths([tmp_path / "set.wfdb", tmp_path / "bare" / "sim01.hea"])
    assert len(other.state.patients[0]) == 3
    assert "AF" in {each.kind for each in other.state.episodes("0001_sim01")}


def test_a_numbered_patient_is_known_again_in_a_renamed_folder(lab, tmp_path):
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([copy_record(lab, "sim01", tmp_path / "old" / "patient07")])
        (tmp_path / "old").rename(tmp_path / "new")
        later = [copy_record(lab, f"sim0{n}", tmp_path / "new" / f"patient0{5 + n}") for n in (2, 3)]
        project.import_paths(later)
    first, second, third = (record.patient for record in project.state.records)
    assert first == second == project.state.records[0].source.checksum[:12] != third


def test_a_removed_record_leaves_no_name_behind(lab, tmp_path):
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths(
            [copy_record(lab, "sim01", tmp_path / "r", "Quixote"), lab / "records" / "sim02.hea"]
        )
        project.relabel([3], "V")
        project.rename("record", "Quixote", "Zebulon to go")
        project.rename("record", "Zebulon to go", "2")
        project.relabel([3, project.state.count - 1], "S")
        project.relabel([4, 5], "V")
        project.remove("record", "2")
        texts = [text for _, _, text in project.log()]
        assert "Label 2 beats of (a removed record) as V" in texts
        assert "2 records" in project.state.undo_text
    for name in (b"Quixote", b"Zebulon"):
        assert name not in project.path.read_bytes()


def test_a_copy_for_sharing_names_no_folder_or_file_and_relinks(lab, tmp_path):
    header = copy_record(lab, "sim01", tmp_path / "Dulcinea Toboso", "Quixote")
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([header], ReadOptions(str(header.with_suffix(".atr"))))
        project.relabel([3], "V")
        project.rename("record", "Quixote", "A1")
        project.recruit("few", 10)
        (tmp_path / "mail").mkdir()
        project.copy_to(shared := tmp_path / "mail" / "shared.qrsproj", for_sharing=True)
    assert list(shared.parent.iterdir()) == [shared]
    for name in (b"Quixote", b"Dulcinea", tmp_path.name.encode()):
        assert name not in shared.read_bytes()
    with Project.open(shared) as copy:
        assert not copy.state.out_of_date(copy.state.sets["few"])
        assert copy.locate(header.parent) == ["A1"]
        assert copy.recording("A1").length == project.state.records[0].length


def test_no_source_is_replaced_under_any_name_or_after_a_move(lab, tmp_path):
    header = copy_record(lab, "sim01", tmp_path / "old")
    shutil.copy(header.with_suffix(".atr"), header.with_name("expert.rev"))
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([header], ReadOptions("expert.rev"))
        for folder in ("old", "new"):
            for name in ("expert.rev", "sim01.atr", "sim01.ATR"):
                with pytest.raises(InputError, match="source file"):
                    project.export(tmp_path / folder / name, record="sim01", overwrite=True)
            (tmp_path / folder).rename(tmp_path / "new")
        with pytest.raises(InputError, match="source file"):
            project.copy_to(tmp_path / "new" / "sim01.dat", overwrite=True)
        for _ in range(2):
            assert (
                project.export(tmp_path / "sim01.atr", record="sim01", overwrite=True) == project.state.count
            )
