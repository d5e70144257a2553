"""Files of the user's own features or embeddings, with a row for each case, keyed by record and sample."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core import limits
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text import TEXT_SUFFIXES
from qrsapp.core.records.text.cells import to_number

FEATURE_SUFFIXES = (
    ".npz",
    ".parquet",
)  # files that hold nothing else for a project; CSV may hold features too
MOST_VALUES = 200_000_000
_KEYS = ("record", "sample")
# What our own exports hold beside the keys. It describes a case or gives away its class, and is no feature.
_NO_FEATURES = (
    "time_s",
    "source_row",
    "y",
    "class",
    "label",
    "symbol",
    "id",
    "patient",
    "index",
    "waveform_whole",
)


@dataclass(frozen=True, eq=False)
class FeatureFile:
    """A row for each case."""

    record: Texts
    sample: Ints
    columns: dict[str, Floats]  # float32; NaN where a value is missing
    is_embedding: bool  # the columns are those of one matrix, and share a scale
    left_out: tuple[str, ...]


def has_feature_keys(path: Path) -> bool:
    """Whether a text file or workbook has the columns `record` and `sample`."""
    from qrsapp.core.records.text.sheet import read_sheet

    try:
        return {*_KEYS} <= {name.casefold() for name in read_sheet(path, most_rows=1).names}
    except InputError:
        return False


def read_features(path: Path) -> FeatureFile:
    """Read NPZ, Parquet, CSV or a workbook. Each column of numbers, or of a matrix of them, is a feature."""
    read = (
        _of_sheet
        if path.suffix.lower() in TEXT_SUFFIXES
        else _of_parquet
        if path.suffix.lower() == ".parquet"
        else _of_npz
    )
    arrays = {name.casefold() if name.casefold() in _KEYS else name: a for name, a in read(path).items()}
    if lacking := [key for key in _KEYS if key not in arrays]:
        raise InputError(
            f"{path.name} has no “{lacking[0]}”. Features are keyed by record and sample, as in an export."
        )
    record, sample = (arrays.pop(key) for key in _KEYS)
    if (
        sample.ndim != 1
        or sample.dtype.kind not in "iuf"
        or not ((np.abs(sample) < 2**53) & (sample == np.rint(sample))).all()
    ):
        raise InputError(f"{path.name}: “sample” must be a whole number for each case.")
    if record.shape not in ((), (1,), sample.shape):
        raise InputError(f"{path.name}: “record” and “sample” differ in length.")
    usable = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "biuf"
        and array.ndim in (1, 2)
        and len(array) == len(sample)
        and array.size
        and name.casefold() not in _NO_FEATURES
    }
    if not usable:
        raise InputError(f"{path.name} has no numbers besides its keys, with a row for each of them.")
    if sum(array[0].size for array in usable.values()) > limits.MAX_PARAMETERS + 24:
        raise InputError(f"{path.name} has more features than the limit of {limits.MAX_PARAMETERS + 24:,}.")
    columns: dict[str, Floats] = {}
    for name, array in usable.items():
        stem = "" if len(usable) == 1 else f"{name} "
        titles = [name] if array.ndim == 1 else [f"{stem}{at + 1}" for at in range(array.shape[1])]
        for title, column in zip(titles, array.reshape(len(array), -1).T, strict=True):
            columns[title] = np.where(np.abs(column.astype(float)) < 1e30, column, np.nan).astype(np.float32)
    names = np.strings.decode(record, errors="replace") if record.dtype.kind == "S" else record.astype(str)
    is_embedding = [array.ndim for array in usable.values()] == [2]
    left_out = tuple(name for name in arrays if name not in usable)
    return FeatureFile(
        np.broadcast_to(names, sample.shape), sample.astype(np.int64), columns, is_embedding, left_out
    )


def _check_size(path: Path, values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(f"{path.name} is too large: the limit is {MOST_VALUES:,} values.")


def _of_npz(path: Path) -> dict[str, np.ndarray]:
    cause = "is damaged, or holds Python objects, which are never loaded. Save texts with .astype(str)"
    with reading(path, cause), zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()) // 8)
        return {n.removesuffix(".npy"): np.lib.format.read_array(archive.open(n)) for n in archive.namelist()}


def _of_parquet(path: Path) -> dict[str, np.ndarray]:
    import fastparquet

    with reading(path, "is damaged, or is not a Parquet file"), path.open("rb") as stream:
        file = fastparquet.ParquetFile(stream)
        _check_size(
            path, sum(part.meta_data.num_values for group in file.row_groups for part in group.columns)
        )
        frame = file.to_pandas(index=False)
        return {str(name): _unnested(frame[name]) for name in frame.columns}


def _unnested(cells: Any) -> np.ndarray:
    """A column of lists, as a matrix."""
    if cells.dtype.kind in "biuf":
        return np.asarray(cells.to_numpy(na_value=np.nan) if cells.hasnans else cells.to_numpy())
    return np.array(cells.tolist(), float if len(cells) and isinstance(cells.iloc[0], list) else str)


def _of_sheet(path: Path) -> dict[str, np.ndarray]:
    from qrsapp.core.records.text.sheet import read_sheet
    from qrsapp.core.records.text.survey import BEYOND_LIMIT, survey

    sheet = read_sheet(path)
    keys = [name for name in sheet.names if name.casefold() in _KEYS]
    table, arrays = survey(sheet, keys), dict[str, np.ndarray]()
    for (name, column), head in zip(table.columns.items(), sheet.layout.header, strict=True):
        if name in keys:  # as text, since float32 cannot hold a sample of a long recording
            texts = np.array(column.distinct)
            is_sample = name.casefold() == "sample"
            arrays[name] = (
                np.array([to_number(each, sheet.layout.decimal) for each in texts.tolist()], float)
                if is_sample
                else texts
            )[column.codes]
        elif not (head and column.is_numeric):
            arrays[name] = np.empty(0)
        elif (odd := column.unreadable | (column.holds == BEYOND_LIMIT)).any():
            raise InputError(table.fault(name, odd, "the value is not a number"))
        else:
            arrays[name] = column.values
    return arrays
