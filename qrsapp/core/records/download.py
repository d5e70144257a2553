"""Fetching a PhysioNet database. Nothing else in the product uses the network.

wfdb's own download functions need a further package, and can neither report progress nor be cancelled. So
this asks for the files in pieces, from the server that `wfdb.set_db_index_url` names.
"""

import hashlib
import re
from concurrent.futures import Future, wait
from http import HTTPStatus
from pathlib import Path
from threading import Thread

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress

DATABASES = {
    "mitdb": "MIT-BIH Arrhythmia Database",
    "svdb": "MIT-BIH Supraventricular Arrhythmia Database",
}
_VERSION = "1.0.0"
_SUFFIXES = (".dat", ".atr", ".hea")  # the header comes last, so an unfinished record is never found
_PIECE_BYTES = 1 << 19


class _ServerError(Exception):
    """A request failed. The text completes "cannot be downloaded: ..."."""


def download(database: str, folder: Path, progress: Progress = SILENT) -> Path:
    """Fetch every record into `folder/database`, and return that. A stopped download resumes."""
    from wfdb.io.download import config

    database = database.strip().casefold()
    if database not in DATABASES:
        raise InputError(
            f"There is no database “{database}” to download. Choose from: {', '.join(DATABASES)}."
        )
    url = f"{config.db_index_url.rstrip('/')}/{database}/{_VERSION}/"
    target = folder / database
    try:
        progress.report(0, f"Contacting the server for the {DATABASES[database]}")
        records = _fetch(url + "RECORDS", 0, progress).decode("latin-1").split()
        if not records or not all(re.fullmatch(r"\w+", record) for record in records):
            raise _ServerError("the server sent something other than its list of records")
        listing = _fetch(url + "SHA256SUMS.txt", 0, progress).decode("latin-1")
        digests = {name: digest for digest, name in re.findall(r"(?m)^([0-9a-f]{64}) [ *]?(\S+)", listing)}
        target.mkdir(parents=True, exist_ok=True)
        for done, record in enumerate(records):
            progress.report(
                done / len(records), f"Downloading record {record} ({done + 1} of {len(records)})"
            )
            for name in (record + suffix for suffix in _SUFFIXES):
                if not (target / name).exists():
                    _save(url + name, target / name, digests.get(name), progress)
    except _ServerError as error:
        raise InputError(
            f"The {DATABASES[database]} cannot be downloaded: {error}. Try again to resume; or, on a "
            f"computer that is online, get the ZIP file from "
            f"https://physionet.org/content/{database}/{_VERSION}/, "
            "unpack it, bring the folder here and open it."
        ) from None
    except OSError as error:
        raise InputError(
            f"The folder {target.name} cannot be written: {str(error.strerror).lower()}."
        ) from None
    progress.report(1)
    return target


def _save(url: str, file: Path, digest: str | None, progress: Progress) -> None:
    part = file.with_name(file.name + ".part")
    with part.open("ab") as stream:
        while stream.write(_fetch(url, stream.tell(), progress)) == _PIECE_BYTES:
            pass
    if digest and hashlib.sha256(part.read_bytes()).hexdigest() != digest:
        part.unlink()
        raise _ServerError(f"{file.name} arrived damaged")
    part.replace(file)


def _fetch(url: str, start: int, progress: Progress) -> bytes:
    """The piece of a file from `start` on. A thread asks, so that a silent server delays no cancel."""
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    answer: Future[bytes] = Future()

    def ask() -> None:
        request = Request(url, headers={"Range": f"bytes={start}-{start + _PIECE_BYTES - 1}"})
        try:
            with urlopen(request, timeout=60) as remote:
                skipped = 0 if remote.status == HTTPStatus.PARTIAL_CONTENT else start
                answer.set_result(remote.read()[skipped : skipped + _PIECE_BYTES])
        except HTTPError as error:
            error.close()
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # the file ends at `start`
                answer.set_result(b"")
            else:
                name = url.rpartition("/")[2]
                answer.set_exception(_ServerError(f"the server refused {name} (status {error.code})"))
        except Exception:
            answer.set_exception(
                _ServerError("the server cannot be reached, so this computer may be offline")
            )

    progress.check()
    Thread(target=ask, name="download", daemon=True).start()
    while not wait([answer], timeout=0.05).done:
        progress.check()
    return answer.result()
