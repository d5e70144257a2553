import json

import numpy as np
import pytest

from qrsapp.core.about import shipped
from qrsapp.core.records import checksum, open_recording
from qrsapp.core.weights import fitted_to, write_weights

SHIPPED = {path.stem: json.loads(path.read_bytes()) for path in sorted(shipped("resources").glob("*.json"))}


@pytest.mark.parametrize("name", [name for name, contents in SHIPPED.items() if "weights" in contents])
def test_each_shipped_file_is_known_by_its_training_records(name):
    contents = SHIPPED[name]
    assert contents["inputs"] and contents["credit"]
    for records in contents["records"].values():
        assert all(contents["purpose"] in fitted_to(each) for each in records.values() if each)


def test_other_recordings_and_annotations_without_a_signal_match_nothing():
    assert fitted_to("0" * 64) == fitted_to("") == ()


def test_a_real_training_record_is_recognised(data):
    assert SHIPPED["detector"]["purpose"] in fitted_to(checksum(open_recording(data / "cudb" / "cu03.hea")))
    assert fitted_to(checksum(open_recording(data / "wfdb-layouts" / "a103l.hea"))) == ()


def test_a_written_file_credits_each_source(tmp_path):
    records = {"mitdb": {"100": "ab"}, "vitaldb": {"1": ""}}
    path, weights = tmp_path / "made.json", {"slope": np.float32([0.12345678])}
    write_weights(
        path, weights, purpose="a test", inputs=["rr"], records=records, scores={"Se": np.float32(9)}
    )
    contents = json.loads(path.read_bytes())
    assert (contents["records"], contents["scores"]) == (records, {"Se": 9})
    assert contents["weights"] == {"slope": [0.1235]}
    assert "Moody and Mark" in contents["credit"] and "VitalDB" in contents["credit"]
