"""A record in a project: what it is, and where it came from."""

from dataclasses import asdict, dataclass
from typing import Any

from qrsapp.core.clock import time_text
from qrsapp.core.records import ReadOptions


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
    start_s: float | None = None  # the time of day of the first sample, in seconds
    notes: tuple[str, ...] = ()  # what was left out or assumed in reading it
    content: str = ""  # a digest that is the same for every copy of its cases
    episodes_read: bool = True  # False where an earlier format kept neither the file's episodes nor its start
    id: int = 0
    person: str = (
        ""  # an HMAC of what its file calls the patient, by which their further recordings are known
    )

    @property
    def has_signal(self) -> bool:
        """Whether it is a recording."""
        return bool(self.leads)

    @property
    def title(self) -> str:
        """Its name as it is shown."""
        return f"{self.name} (simulated)" if self.simulated else self.name

    @property
    def seconds(self) -> float:
        """The length of a recording."""
        return self.length / self.fs

    def place(self, sample: int) -> str:
        """Where a case is, in words."""
        if self.has_signal:
            return f"{self.name} at {time_text(sample / self.fs, self.start_s, 2)}"
        return f"{self.name}, row {sample}"

    def pack(self) -> dict[str, Any]:
        """As JSON values, but for its name and id."""
        return {key: value for key, value in asdict(self).items() if key not in ("name", "id")}

    @classmethod
    def unpack(cls, item: int, name: str, settings: dict[str, Any]) -> "Record":
        """The inverse of `pack`."""
        nested: dict[str, Any] = {
            "source": Source(**tuples(settings["source"])),
            "options": ReadOptions(**tuples(settings["options"])),
        }
        return cls(name=name, id=item, **tuples(settings) | nested)


def tuples(settings: dict[str, Any]) -> dict[str, Any]:
    """JSON's lists as the tuples they were."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}
