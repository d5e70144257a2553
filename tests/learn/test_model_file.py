import io
import json
import zipfile

import numpy as np
import pytest

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS, train_classifier
from qrsapp.core.learn.model_file import read_model, write_model
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.space.cases import Cases, Parameter
from qrsapp.core.space.space import Dimension, Space, fit_space

ROWS = np.arange(90)


def trained(kind="kernel"):
    label = ROWS % 3
    values = (np.random.default_rng(0).normal(size=(2, 90)) + label).astype(np.float32)
    parameters = (Parameter("a", "a"), Parameter("b", "b"))
    cases = Cases(parameters, dict(zip("ab", values, strict=True)), ROWS >= 0, 0 * ROWS, label, tuple("xyz"))
    fitted = fit_space(Space("full", (Dimension("a"), Dimension("b"))), cases, ROWS)
    X = fitted.coordinates(cases, ROWS)
    return Predictor(Scheme.of_names("xyz"), fitted, train_classifier(kind, X, label, pool=X), ""), cases


@pytest.fixture
def file(tmp_path):
    write_model(tmp_path / "m.qrsmodel", trained()[0], {})
    return tmp_path / "m.qrsmodel"


def rewrite(file, name, change):
    with zipfile.ZipFile(file) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members.get(name))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_model_file_gives_the_same_probabilities(kind, tmp_path):
    predictor, cases = trained(kind)
    write_model(tmp_path / "m.qrsmodel", predictor, {"method": "random"})
    read = read_model(tmp_path / "m.qrsmodel")
    assert np.array_equal(read.predictor.probabilities(cases, ROWS), predictor.probabilities(cases, ROWS))
    assert read.trained["method"] == "random"


def test_a_spoilt_byte_is_refused_or_changes_nothing(file):
    sound, rng = file.read_bytes(), np.random.default_rng(0)
    predictor, cases = trained()
    for _ in range(300):
        spoilt = bytearray(sound)
        spoilt[rng.integers(len(sound))] ^= 1 << rng.integers(8)
        file.write_bytes(spoilt[: rng.integers(len(sound)) if rng.random() < 0.1 else None])
        try:
            read = read_model(file).predictor
        except InputError as error:
            assert "m.qrsmodel" in str(error)
        else:
            assert np.array_equal(read.probabilities(cases, ROWS), predictor.probabilities(cases, ROWS))


@pytest.mark.parametrize(
    "array", [np.array([{}], object), np.zeros((5, 3)), np.full((90, 3), np.nan), np.zeros((90, 2))]
)
def test_pickled_or_misshapen_weights_are_refused(file, array):
    rewrite(file, "classifier/weights.npy", lambda _: npy(array))
    with pytest.raises(InputError, match="damaged"):
        read_model(file)


def test_an_oversized_or_newer_file_is_refused_with_the_cause(file, monkeypatch):
    rewrite(file, "model.json", lambda text: json.dumps(json.loads(text) | {"format": 2}))
    with pytest.raises(InputError, match="newer"):
        read_model(file)
    monkeypatch.setattr("qrsapp.core.learn.model_file.MAX_WHOLE_FILE_BYTES", 1 << 20)
    rewrite(file, "more.npy", lambda _: bytes(2 << 20))
    with pytest.raises(InputError, match="larger than"):
        read_model(file)


def test_other_measurements_or_columns_are_refused_with_the_cause(file):
    model = read_model(file)
    model.check_serves("", ["a", "b", "c"])
    with pytest.raises(InputError, match="needs the column “b”"):
        model.check_serves("", ["a"])
    with pytest.raises(InputError, match="trained on a table"):
        model.check_serves("1 1", ["a", "b"])
