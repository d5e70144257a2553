import numpy as np
import pytest
import wfdb

from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.errors import InputError
from qrsapp.core.records import checksum, open_recording
from qrsapp.core.records.formats.wfdb_writing import write_annotations, write_excerpt


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return [open_recording(path) for path in write_cohort(tmp_path_factory.mktemp("cohort"))]


def test_the_cohort_is_marked_and_every_kind_of_beat_is_in_three_patients(cohort):
    assert [record.name for record in cohort] == [f"sim{n:02}" for n in range(1, 13)]
    assert all(record.simulated for record in cohort)
    assert {record.beta_blocker for record in cohort} == {True, False}
    for symbol in "NAVF/":
        assert sum((record.annotations.symbol == symbol).sum() >= 3 for record in cohort) >= 3


def test_the_seed_decides_the_cohort(cohort, tmp_path):
    same, other = (open_recording(write_cohort(tmp_path / str(seed), seed)[0]) for seed in (0, 1))
    assert checksum(cohort[0]) == checksum(same) != checksum(other)


def test_only_ventricular_beats_have_a_fully_compensatory_pause(cohort):
    sample, symbol = cohort[0].annotations.sample, cohort[0].annotations.symbol[1:-1]
    two_cycles = {kind: np.median((sample[2:] - sample[:-2])[symbol == kind]) for kind in "NAV"}
    assert two_cycles["V"] == pytest.approx(two_cycles["N"], rel=0.05)
    assert two_cycles["A"] < 0.93 * two_cycles["N"]


def test_the_t_wave_follows_a_normal_complex_and_opposes_a_ventricular_one(cohort):
    lead, beats = cohort[2].read(0, cohort[2].length + 100)[0], cohort[2].annotations
    for kind, sign in (("N", 1), ("V", -1)):
        peaks = beats.sample[beats.symbol == kind]
        assert np.median(lead[peaks]) > 0.5
        assert sign * np.nanmedian(lead[peaks + 90]) > 0.1


@pytest.mark.parametrize("name", ["100.atr", "Müller's day 1.rev2", "a.b.REVIEWED", "x.my-labels"])
def test_annotations_read_back_under_any_name(tmp_path, name):
    notes = np.array(["model", "confirmé", ""])
    write_annotations(tmp_path / name, np.array([90_000, 5, 700]), np.array(["V", "/", ""]), 257.5, notes)
    marks = wfdb.read_annotations(tmp_path / name)
    assert (marks.sample.tolist(), marks.symbol, marks.fs) == ([5, 700, 90_000], ["/", "Q", "V"], 257.5)
    assert marks.aux_note == ["confirme", "unlabelled", "model"]
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["labels", "x.my labels", "100.dat", "100.HEA", "file/100.atr"])
def test_a_name_that_cannot_be_written_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot|could not"):
        write_annotations(tmp_path / name, np.array([5]), np.array(["N"]), 360)


@pytest.mark.parametrize(("start", "stop"), [(1000, 3000), (-50, 10), (64_000, 70_000)])
def test_an_excerpt_reads_back(cohort, tmp_path, start, stop):
    source, beats = cohort[0], cohort[0].annotations
    header = write_excerpt(tmp_path, "../Röw 1.5", source, start, stop, beats.sample, beats.symbol)
    assert header == tmp_path / "Row_1_5.hea"
    start, stop = max(start, 0), min(stop, source.length)
    values = wfdb.read_record(header, layout="uniform").signals.values
    np.testing.assert_allclose(values.T, source.read(start, stop), atol=1e-3)
    expected = [sample - start for sample in beats.sample if start <= sample < stop]
    assert wfdb.read_annotations(header.with_suffix(".atr")).sample.tolist() == expected
    assert open_recording(header).simulated


def test_an_unlabelled_beat_comes_back_unlabelled(cohort, tmp_path):
    header = write_excerpt(
        tmp_path, "a", cohort[0], 0, 900, np.array([5, 300, 400]), np.array(["", "Q", "|"])
    )
    assert open_recording(header).annotations.symbol.tolist() == ["", "Q"]


def test_an_excerpt_keeps_gaps_and_the_patient(data, tmp_path):
    none = np.array([], int), np.array([], str)
    gappy, known = open_recording(data / "wfdb-layouts/mixedsignals"), open_recording(data / "mitdb/201")
    assert np.isnan(gappy.read(0, 2000)).any()
    copy = open_recording(write_excerpt(tmp_path, "a", gappy, 0, 2000, *none))
    np.testing.assert_allclose(copy.read(0, 2000), gappy.read(0, 2000), atol=1e-3)
    assert open_recording(write_excerpt(tmp_path, "b", known, 0, 500, *none)).patient == known.patient
