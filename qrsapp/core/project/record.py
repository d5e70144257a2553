"""A record in a project: where it came from, and the columns of its cases."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Ints, Texts
from qrsapp.core.clock import clock
from qrsapp.core.records import ReadOptions

PARAMETER_PREFIX = "parameter:"


@dataclass(frozen=True)
class Source:
    """Where a record's files were last seen."""

    path: str  # relative to the project's folder
    checksum: str
    stamp: str  # sizes and times of the files: while it holds, the checksum need not be computed again
    companions: tuple[str, ...]  # the record's files beside `path`, by suffix; no export may replace them


@dataclass(frozen=True)
class Record:
    """A recording, or a table of cases, which has no rate and no leads."""

    name: str
    source_name: str
    source: Source
    patient: str
    options: ReadOptions = ReadOptions()  # noqa: RUF009 - frozen
    fs: float = 0.0
    length: int = 0
    leads: tuple[str, ...] = ()
    beta_blocker: bool | None = None
    calibrated: bool = True
    simulated: bool = False
    level: float = 0.0  # the size of the signal's start, which a change of gain in a header would alter
    detected: bool = False  # the beats were found by the detector, not read from a file
    id: int = 0

    @property
    def is_table(self) -> bool:
        return not self.leads

    @property
    def title(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name

    @property
    def seconds(self) -> float:
        return self.length / self.fs

    def place(self, sample: int) -> str:
        return (
            f"{self.name}, row {sample}" if self.is_table else f"{self.name} at {clock(sample / self.fs, 2)}"
        )

    def pack(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key not in ("name", "id")}

    @classmethod
    def unpack(cls, item: int, name: str, settings: dict[str, Any]) -> "Record":
        nested: dict[str, Any] = {
            "source": Source(**tuples(settings["source"])),
            "options": ReadOptions(**tuples(settings["options"])),
        }
        return cls(name=name, id=item, **tuples(settings) | nested)


def tuples(settings: dict[str, Any]) -> dict[str, Any]:
    """JSON's lists as the tuples they were."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}


def case_arrays(number: Ints, sample: Ints, flaw: Ints, columns: Arrays, **more: Any) -> Arrays:
    """A record's cases as they are stored. `number` names a case for good, wherever it is moved to."""
    identity: Arrays = {"number": number.astype(np.int32), "sample": sample.astype(np.int64), "flaw": flaw}
    parameters = {PARAMETER_PREFIX + key: column for key, column in columns.items()}
    return identity | parameters | {name: array for name, array in more.items() if array is not None}


def label_item(sample: Ints, symbol: Texts, origin: Ints, suggested: Texts) -> tuple[dict[str, Any], Arrays]:
    """A record's labels as they are stored, with a digest that changes when an edit does, and only then."""
    content = sample.astype("<i8").tobytes() + origin.astype(np.uint8).tobytes()
    digest = hashlib.sha256(content + symbol[symbol != ""].tobytes()).hexdigest()
    arrays: Arrays = {"symbol": symbol, "origin": origin.astype(np.uint8), "suggested": suggested}
    return {"digest": digest}, arrays
