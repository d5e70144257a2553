import base64
import pickle
import struct
import sys
from xml.etree import ElementTree

import numpy as np
import pydicom
import pytest
from pydicom.dataset import Dataset, FileMetaDataset

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.records import find_recordings, open_recording


def counts(mv):
    return np.rint(200 * mv).astype("<i2")  # 5 µV each


def muse(path, mv, patient="H77"):
    leads = "".join(
        f"<LeadData><LeadID>{name}</LeadID><LeadAmplitudeUnitsPerBit>5</LeadAmplitudeUnitsPerBit>"
        "<LeadAmplitudeUnits>MICROVOLTS</LeadAmplitudeUnits>"
        f"<WaveFormData>{base64.b64encode(counts(sign * mv)).decode()}</WaveFormData></LeadData>"
        for name, sign in (("I", -1), ("II", 1))
    )
    path.write_text(
        f"<RestingECG><PatientDemographics><PatientID>{patient}</PatientID>"
        "<PatientLastName>Roe</PatientLastName></PatientDemographics><TestDemographics>"
        "<AcquisitionTime>14:30:00</AcquisitionTime><AcquisitionDate>02-03-2011</AcquisitionDate>"
        "</TestDemographics><Waveform><WaveformType>Rhythm</WaveformType><SampleBase>200</SampleBase>"
        f"{leads}</Waveform></RestingECG>"
    )
    return path


def philips(path, mv):
    data = base64.b64encode(counts(np.r_[-mv, mv])).decode()
    path.write_text(
        "<restingecgdata><documentinfo><documenttype>PhilipsECG</documenttype>"
        "<documentversion>1.04</documentversion></documentinfo>"
        '<dataacquisition date="2011-02-03" time="14:30:00"><signalcharacteristics>'
        "<samplingrate>200</samplingrate><resolution>5</resolution></signalcharacteristics></dataacquisition>"
        "<patient><generalpatientdata><patientid>H77</patientid><name><lastname>Roe</lastname></name>"
        '</generalpatientdata></patient><waveforms><parsedwaveforms dataencoding="Base64" numberofleads="2" '
        'leadlabels="I II" durationperchannel="30000" samplespersecond="200" resolution="5" '
        f'bitspersample="16" signalsigned="True">{data}</parsedwaveforms></waveforms></restingecgdata>',
        "utf-16",
    )
    return path


def item(**fields):
    dataset = Dataset()
    dataset.update(fields)
    return dataset


def dicom(path, mv, kind=pydicom.uid.GeneralECGWaveformStorage):
    channels = [
        item(
            ChannelSourceSequence=[
                item(CodeValue=code, CodingSchemeDesignator="MDC", CodeMeaning=f"Lead {name}")
            ],
            ChannelSensitivity=5,
            ChannelSensitivityUnitsSequence=[item(CodeValue="uV", CodingSchemeDesignator="UCUM")],
        )
        for code, name in (("2:1", "I"), ("2:2", "II"))
    ]
    group = item(
        WaveformOriginality="ORIGINAL",
        NumberOfWaveformChannels=2,
        NumberOfWaveformSamples=len(mv),
        SamplingFrequency=200,
        ChannelDefinitionSequence=channels,
        WaveformBitsAllocated=16,
        WaveformSampleInterpretation="SS",
        WaveformData=counts(np.column_stack([-mv, mv])).tobytes(),
    )
    file = item(SOPClassUID=kind, SOPInstanceUID="1.2.3", PatientName="Roe", PatientID="H77")
    file.update({"AcquisitionDateTime": "20110203143000", "WaveformSequence": [group]})
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    file.save_as(path, implicit_vr=False, little_endian=True, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("write", "name"), [(muse, "a.xml"), (philips, "a.XML"), (dicom, "a.dcm"), (dicom, "IM01")]
)
def test_a_resting_ecg_opens_in_millivolts_without_the_patients_details(heart, tmp_path, write, name):
    path = write(tmp_path / name, heart.mv)
    (tmp_path / "index.xml").write_text("<index/>")
    dicom(tmp_path / "scan.dcm", heart.mv, pydicom.uid.CTImageStorage)
    assert find_recordings(tmp_path) == [path]
    recording = open_recording(path)
    assert (recording.fs, recording.leads, recording.start_s) == (200, ("II", "I"), 14.5 * 3600)
    np.testing.assert_allclose(recording.read(0, recording.length), [heart.mv, -heart.mv], atol=0.003)
    assert not any(detail in pickle.dumps(recording) for detail in (b"Roe", b"H77"))
    assert recording.identifier == open_recording(heart.edf()).identifier is not None


@pytest.mark.parametrize("patient", ["", "000000", "Anonymous", "X"])
def test_a_placeholder_is_no_identifier(heart, tmp_path, patient):
    assert open_recording(muse(tmp_path / "a.xml", heart.mv, patient)).identifier is None


def test_damaged_and_oversized_files_are_refused(heart, tmp_path, monkeypatch):
    path = muse(tmp_path / "a.xml", heart.mv)
    path.write_text(path.read_text()[:-50])
    with pytest.raises(InputError, match=r"a\.xml is damaged"):
        open_recording(path)
    monkeypatch.setattr(limits, "MAX_WHOLE_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        open_recording(path)


def biopac(path, mv, claimed=None):
    """An AcqKnowledge 3.7 file for Windows, with one channel of whole numbers."""
    graph, channel = bytearray(2048), bytearray(252)
    struct.pack_into("<hiihhhd", graph, 0, 0, 38, len(graph), 1, 0, 0, 5.0)
    struct.pack_into("<ih40s", channel, 0, len(channel), 1, b"ECG100C")
    struct.pack_into("<20sidd", channel, 68, b"mV", claimed or len(mv), 0.005, 0)
    struct.pack_into("<h", channel, 250, 1)
    path.write_bytes(graph + channel + struct.pack("<hhhh", 4, 0, 2, 2) + counts(mv).tobytes())
    return path


def test_biopac_without_its_library_names_the_extra(heart, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bioread", None)
    with pytest.raises(InputError, match="“biopac” extra"):
        open_recording(biopac(tmp_path / "a.acq", heart.mv))


def test_biopac(heart, tmp_path):
    pytest.importorskip("bioread", reason="the biopac extra is not installed")
    recording = open_recording(biopac(tmp_path / "a.acq", heart.mv))
    assert (recording.fs, recording.leads) == (200, ("ECG100C",))
    np.testing.assert_allclose(recording.read(0, recording.length), [heart.mv], atol=0.003)
    short = open_recording(biopac(tmp_path / "b.acq", heart.mv, 9000))
    assert 4000 < short.length <= 6000 and "cut short" in short.notes[0]
    np.testing.assert_allclose(short.read(0, short.length), [heart.mv[: short.length]], atol=0.003)
    with pytest.raises(InputError, match="limit"):
        open_recording(biopac(tmp_path / "a.acq", heart.mv, 2**31 - 1))
    whole = biopac(tmp_path / "a.acq", heart.mv).read_bytes()
    (tmp_path / "a.acq").write_bytes(whole[:10] + struct.pack("<h", 30_000) + whole[12:])
    with pytest.raises(InputError, match="claims 30,000 channels"):
        open_recording(tmp_path / "a.acq")


def test_biopac_markers_are_not_read_whatever_their_count(heart, tmp_path, monkeypatch):
    headers = pytest.importorskip("bioread.headers", reason="the biopac extra is not installed")
    path, read, unpack = biopac(tmp_path / "a.acq", heart.mv), [], headers.Header.unpack_from_bytes
    path.write_bytes(path.read_bytes() + struct.pack("<ii", 100, 2**30) + bytes(400_000))
    monkeypatch.setattr(headers.Header, "unpack_from_bytes", lambda *given: read.append(1) or unpack(*given))
    np.testing.assert_allclose(open_recording(path).read(0, 6000), [heart.mv], atol=0.003)
    assert 0 < len(read) < 50


def test_real_dicom_agrees_with_pydicom(data):
    path = data / "other-formats/resting.dcm"
    recording, file = open_recording(path), pydicom.dcmread(path)
    assert recording.fs == file.WaveformSequence[0].SamplingFrequency
    expected = file.waveform_array(0).T[list(recording.channels)] / 1000
    np.testing.assert_allclose(recording.read(0, recording.length), expected, atol=1e-6)


def test_real_aecg_agrees_with_its_own_digits_and_with_the_same_ecg_as_scp(data):
    aecg, scp = (
        open_recording(data / "other-formats" / name) for name in ("resting-aecg.xml", "resting.scp")
    )
    lead = next(
        each
        for each in ElementTree.parse(aecg.path).iterfind(".//{*}sequence")
        if each.find("{*}code").get("code") == "MDC_ECG_LEAD_II"
    )
    microvolts = np.array(lead.find(".//{*}digits").text.split(), float) * float(
        lead.find(".//{*}scale").get("value")
    )
    np.testing.assert_allclose(aecg.read(0, 5000, [0]), [microvolts / 1000], atol=1e-6)
    assert (scp.fs, scp.leads, scp.identifier) == (aecg.fs, aecg.leads, aecg.identifier)
    np.testing.assert_allclose(scp.read(0, 5000), aecg.read(0, 5000), atol=1e-6)


def test_a_rate_that_is_no_whole_number_is_kept(heart, tmp_path):
    file = pydicom.dcmread(path := dicom(tmp_path / "a.dcm", heart.mv))
    file.WaveformSequence[0].SamplingFrequency = 199.5
    file.save_as(path)
    assert open_recording(path).fs == 199.5
