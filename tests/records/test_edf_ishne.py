import pickle
import struct

import edfio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrsapp.core.errors import InputError
from qrsapp.core.records import ReadOptions, find_recordings, open_recording
from qrsapp.core.records.formats import edf

MV = np.sin(np.arange(2000) / 10)
COUNTS = np.column_stack([np.arange(-500, 500), np.arange(1000)])


def write_edf(
    folder, kind="Edf", notes=((0.5, "N"), (1.0, "Roe woke"), (1.25, "PVC"), (2, "QRS"), (9.5, "A"))
):
    signal = getattr(edfio, kind + "Signal")
    signals = [
        signal(MV[:500], 50, label="EEG Fpz-Cz", physical_dimension="uV"),
        signal(-MV, 200, label="ECG V1", physical_dimension="mV"),
        signal(1000 * MV, 200, label="ECG II", physical_dimension="uV"),
    ]
    marks = [edfio.EdfAnnotation(onset, None, text) for onset, text in notes]
    path = folder / f"night.{kind.lower()}"
    getattr(edfio, kind)(signals, patient=edfio.Patient(name="Roe"), annotations=marks).write(path)
    return path


def ishne_header(magic, samples=1000):
    """The fields in the order of the specification."""
    unused = [-9] * 10
    fixed = struct.pack(
        "<4ih40s40s20s2h12hh12h12h12hh40sh80s80s88s",
        *(4, samples, 522, 526, 1, b"Jo", b"Roe", b"1", 2, 0, *[1] * 12, 2),
        *(11, 6, *unused, 1, 1, *unused, 2500, 5000, *unused, 0, b"digital", 200, b"", b"", b""),
    )
    return magic + b"\0\0" + fixed + b"Roe\0"


def write_ishne(folder, samples=1000, counts=COUNTS):
    (folder / "day.ecg").write_bytes(ishne_header(b"ISHNE1.0", samples) + counts.astype("<i2").tobytes())
    return folder / "day.ecg"


@pytest.mark.parametrize("kind", ["Edf", "Bdf"])
def test_edf_signal_and_beats_across_pieces(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(edf, "_PIECE_BYTES", 3000)
    recording = open_recording(write_edf(tmp_path, kind))
    assert (recording.fs, recording.length, recording.leads) == (200, 2000, ("ECG II", "ECG V1"))
    np.testing.assert_allclose(recording.read(150, 1999), [MV[150:1999], -MV[150:1999]], atol=1e-4)
    assert recording.annotations.sample.tolist() == [100, 250, 400, 1900]
    assert recording.annotations.symbol.tolist() == ["N", "V", "", "A"]
    assert b"Roe" not in pickle.dumps(recording)


def test_stray_event_letters_are_not_beats(tmp_path):
    assert open_recording(write_edf(tmp_path, notes=[(1, "A"), (8, "B")])).annotations is None


def test_edf_marked_discontinuous_keeps_its_gaps(tmp_path):
    path = write_edf(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D"))
    assert open_recording(path).length == 2000
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"+9\x14\x14\0+9.5", b"+12\x14\x14\0+13"))
    for options in (ReadOptions(), ReadOptions("none")):
        signal = open_recording(path, options).read(0, 2600, [0])[0]
        np.testing.assert_allclose(signal, np.r_[MV[:1800], [np.nan] * 600, MV[1800:]], atol=1e-4)
    path.write_bytes(whole.replace(b"+9\x14\x14", b"+1\x14\x14"))
    with pytest.raises(InputError, match="interrupted"):
        open_recording(path)


@pytest.mark.parametrize(("count", "cause"), [(b"99999999", "limit"), (b"x", "damaged")])
def test_edf_record_count(tmp_path, count, cause):
    path = write_edf(tmp_path)
    data = path.read_bytes()
    path.write_bytes(data[:236] + b"-1".ljust(8) + data[244:])
    assert open_recording(path).length == 2000
    path.write_bytes(data[:236] + count.ljust(8) + data[244:])
    with pytest.raises(InputError, match=cause):
        open_recording(path)


def test_real_edf_agrees_with_edfio_and_with_the_beats_beside_it(data):
    path = data / "other-formats/r01.edf"
    inside = open_recording(path)
    beside = open_recording(path.with_name("r01.edf.qrs"), ReadOptions(annotator="qrs"))
    np.testing.assert_allclose(
        inside.read(0, inside.length, [0])[0], edfio.read_edf(path).signals[0].data / 1000, 1e-5
    )
    np.testing.assert_allclose(inside.annotations.sample, beside.annotations.sample, atol=1)


@pytest.mark.parametrize("samples", [1000, 2000], ids=["counted by lead", "counted in all"])
def test_ishne_signal_and_beats(tmp_path, samples):
    counts = COUNTS.copy()
    counts[7, 1] = -32768
    path = write_ishne(tmp_path, samples, counts)
    marks = [(b"N", 0), (b"X", 50), (b"V", 100), (b"!", 200), (b"P", 10), (b"N", 60000)]
    body = b"".join(struct.pack("<cxH", *mark) for mark in marks)
    path.with_suffix(".ann").write_bytes(ishne_header(b"ANN  1.0") + struct.pack("<I", 40) + body)
    assert find_recordings(tmp_path) == [path]
    recording = open_recording(path.with_suffix(".ann"))
    assert (recording.fs, recording.length, recording.leads) == (200, 1000, ("II", "V1"))
    np.testing.assert_allclose(recording.read(6, 8), [[0.03, np.nan], [-1.235, -1.2325]], 1e-5)
    assert recording.annotations.sample.tolist() == [40, 190, 400]
    assert recording.annotations.symbol.tolist() == ["N", "V", "/"]
    assert b"Roe" not in pickle.dumps(recording)


def test_ishne_that_claims_too_much(tmp_path):
    short = open_recording(write_ishne(tmp_path, 3000))
    assert short.length == 1000 and "holds 5.0 s of the 15.0 s" in short.notes[0]
    with pytest.raises(InputError, match="limit"):
        open_recording(write_ishne(tmp_path, 2**31 - 1))


@pytest.mark.parametrize("write", [write_edf, write_ishne])
@given(
    changes=st.dictionaries(st.integers(0, 1279), st.sampled_from(b"\0\xff019- ."), max_size=30),
    cut=st.integers(0, 1500),
)
def test_a_garbled_file_opens_or_is_refused_without_a_name(tmp_path_factory, write, changes, cut):
    path = write(tmp_path_factory.mktemp("garbled"))
    data = bytearray(path.read_bytes())
    for position, byte in changes.items():
        data[position] = byte
    path.write_bytes(data[:cut] if cut % 4 == 1 else data)
    try:
        recording = open_recording(path)
    except InputError as error:
        assert path.name in str(error) and "Roe" not in str(error)
    else:
        assert recording.read(0, recording.length).shape == (len(recording.leads), recording.length)
