"""The `.qrsmodel` file: a predictor as a ZIP archive of one JSON file and plain NumPy arrays.

Nothing in it is pickled or run. It names no record, patient, reviewer or path.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.arrays import Arrays
from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.limits import MAX_CLASSES, MAX_WHOLE_FILE_BYTES
from qrsapp.core.space.cases import CATEGORY, Cases, Parameter, source_column
from qrsapp.core.space.space import SHAPE_KEYS, FittedSpace

MODEL_SUFFIX = ".qrsmodel"
_FORMAT = 1
_HEAD = "model.json"
_MAX_HEAD_BYTES = 16 << 20
_TRIAL_CASES = 200
# What the ZIP, JSON and NumPy readers raise on a spoilt file, and our own values on wrong fields.
_SPOILT = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, MemoryError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


@dataclass(frozen=True)
class ModelFile:
    """A predictor, and what its file says of its training."""

    name: str  # the file's
    predictor: Predictor
    trained: dict[str, Any]

    def check_serves(self, stamp: str, parameters: Collection[str]) -> None:
        """Refuse, with the cause, cases that have another stamp or lack a parameter. Tables have none."""
        expected = self.predictor.stamp
        if bool(expected) != bool(stamp):
            kinds = ("ECG beats", "a table of cases") if expected else ("a table of cases", "ECG beats")
            raise InputError(f"{self.name} was trained on {kinds[0]}, and cannot class {kinds[1]}.")
        if expected != stamp:
            raise InputError(
                f"{self.name} expects beats as qrsapp {self.trained.get('version', '')} measured them, and "
                "these were measured differently. Train it again in this version, and export it again."
            )
        had = {_kind_of(key) for key in parameters}
        lacking = (key for key in _all_inputs(self.predictor) if _kind_of(key) not in had)
        if missing := list(dict.fromkeys(map(source_column, lacking))):
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(f"{self.name} needs the column “{missing[0]}”{more}, which these cases lack.")


def _kind_of(key: str) -> tuple[str, ...]:
    """The same for every category of a column, since cases that have one have them all."""
    return key.partition(CATEGORY)[:2]


def _spaces(predictor: Predictor) -> list[FittedSpace]:
    return [predictor.fitted, *([predictor.familiarity.fitted] if predictor.familiarity else [])]


def _all_inputs(predictor: Predictor) -> list[str]:
    return list(dict.fromkeys(key for fitted in _spaces(predictor) for key in input_keys(fitted)))


def input_keys(fitted: FittedSpace) -> list[str]:
    """The parameters that a space is computed from, waveforms aside."""
    derived = {*SHAPE_KEYS} if fitted.components else set()
    derived |= {template.key for template in fitted.templates}
    symptoms = (symptom.parameter for template in fitted.templates for symptom in template.symptoms)
    return list(dict.fromkeys([*(key for key in fitted.space.keys if key not in derived), *symptoms]))


def write_model(path: Path, predictor: Predictor, trained: dict[str, Any]) -> None:
    """Write a predictor. `trained` describes it in JSON values. The same predictor gives the same bytes."""
    if predictor.classifier.kind not in CLASSIFIERS:
        raise InputError(
            f"A {MODEL_SUFFIX} file holds no code, so it cannot hold your own {predictor.classifier.kind}. "
            "Export it as .joblib."
        )
    settings, arrays = predictor.pack()
    if sum(array.nbytes for array in arrays.values()) > MAX_WHOLE_FILE_BYTES - _MAX_HEAD_BYTES:
        raise InputError("The model is too large for a model file. Train it on a smaller learning set.")
    head = {"format": _FORMAT, "notice": RESEARCH_ONLY, "trained": trained | {"version": VERSION}}
    with zipfile.ZipFile(path, "w") as archive:
        text = json.dumps(head | {"predictor": settings}, indent=1, default=np.generic.item)
        archive.writestr(zipfile.ZipInfo(_HEAD), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            member = zipfile.ZipInfo(f"{name.replace(':', '/')}.npy")
            archive.writestr(member, buffer.getvalue(), zipfile.ZIP_DEFLATED)


def read_model(path: Path) -> ModelFile:
    """Read a model file, and try its predictor. A damaged, oversized or foreign file is an `InputError`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_WHOLE_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path.name} could not be read: {error.strerror}.") from error
    try:
        head, arrays = _members(content)
        predictor = Predictor.unpack(head["predictor"], arrays)
        _try_out(predictor)
        return ModelFile(path.name, predictor, dict(head["trained"]))
    except _RefusedError as error:
        raise InputError(f"{path.name} {error}.") from None
    except _SPOILT as error:
        raise InputError(f"{path.name} is damaged, or is not a qrsapp model file.") from error


class _RefusedError(Exception):
    """The end of a sentence about the file."""


def _members(content: bytes) -> tuple[dict[str, Any], Arrays]:
    """ZIP's checksums cover every member, and none is unpacked beyond the size that it declares."""
    oversized = _RefusedError(f"is larger than a model file may be ({MAX_WHOLE_FILE_BYTES >> 20} MB)")
    if len(content) > MAX_WHOLE_FILE_BYTES:
        raise oversized
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        size = sum(each.file_size for each in members)
        if size > MAX_WHOLE_FILE_BYTES or archive.getinfo(_HEAD).file_size > _MAX_HEAD_BYTES:
            raise oversized
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise ValueError("a compression that is unpacked without a bound")
        unpacked = {each.filename: archive.open(each).read(each.file_size + 1) for each in members}
    head = json.loads(unpacked.pop(_HEAD))
    if head["format"] > _FORMAT:
        raise _RefusedError("was written by a newer qrsapp. Update qrsapp to use it")
    arrays = {
        name.removesuffix(".npy").replace("/", ":"): np.lib.format.read_array(io.BytesIO(data))
        for name, data in unpacked.items()
    }
    if not all(array.dtype.kind in "biuf" and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("an array that is not of finite numbers")
    return head, {name: np.asarray(a, a.dtype.newbyteorder("="), "C") for name, a in arrays.items()}


def _try_out(predictor: Predictor) -> None:
    """Raise unless the parts fit one another: class some of its own points, and one made-up case."""
    classifier, fitted, names = predictor.classifier, predictor.fitted, predictor.scheme.names
    codes, points = classifier.classes, classifier.arrays["points"][:_TRIAL_CASES]
    symbols = (symbol for each in predictor.scheme.classes for symbol in each.symbols)
    texts = (predictor.stamp, fitted.space.name, *fitted.space.keys, *names, *symbols)
    if not (
        classifier.kind in CLASSIFIERS
        and all(isinstance(text, str) for text in texts)
        and 0 <= codes[0] <= codes[-1] < len(names) <= MAX_CLASSES
        and (np.diff(codes) > 0).all()
        and len(points)
    ):
        raise ValueError("parts that do not fit")
    one, keys = np.zeros(1, np.int64), _all_inputs(predictor)
    keys += input_keys(predictor.familiarity.fitted) if predictor.familiarity else []
    sizes = [len(each.components.mean) for each in _spaces(predictor) if each.components]
    waves = np.zeros((1, sizes[0]), np.int16) if sizes else None
    columns = dict.fromkeys(keys, np.zeros(1, np.float32))
    case = Cases(tuple(Parameter(key, key) for key in keys), columns, one == 0, one, one - 1, (), waves)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        predictor.predict(case, one)
        predictor.probabilities(case, one)
        if classifier.probabilities(points).shape != (len(points), len(codes)):
            raise ValueError("scores for other classes")
