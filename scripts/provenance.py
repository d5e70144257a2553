"""The checksums of training records, for the scripts that write weights."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from qrsapp.core.records import ReadOptions, checksum, open_recording


def with_checksums(records: Mapping[str, Iterable[str]]) -> dict[str, dict[str, str]]:
    """Record names by database, as `write_weights` takes them. A record without a signal here gets ""."""
    folder = Path(os.environ["QRSAPP_DATA"])
    return {
        database: {name: _checksum(folder / database / f"{name}.hea") for name in names}
        for database, names in records.items()
    }


def _checksum(header: Path) -> str:
    return checksum(open_recording(header, ReadOptions(annotator="none"))) if header.exists() else ""
