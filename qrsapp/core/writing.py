"""Writing files whole or not at all."""

import os
import platform
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from secrets import token_hex

from qrsapp.core.errors import InputError, MissingOptionError

_LONGEST_NAME = 255
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.IGNORECASE)  # on Windows
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')  # a colon would write to a hidden stream


@contextmanager
def written_whole(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a draft path to write. On success it, and anything written beside it, moves next to `target`."""

    def check(place: Path) -> None:
        taken = f"{place.name} already exists. Choose another name"
        if place.is_dir() or (place.suffix == ".qrsproj" and place.exists() and not overwrite):
            raise InputError(f"{taken}.")
        if place.exists() and not overwrite:
            raise MissingOptionError(f"{taken}, or ask to overwrite it.", "overwrite")

    _check_name(target.name)
    try:
        check(target)
        remove_orphans(target.parent)
        # Not a system temporary folder: on Windows, files made in one keep its owner-only permissions.
        folder = target.parent / f"{_prefix()}{os.getpid()}-{token_hex(4)}"
        folder.mkdir()
        try:
            yield folder / target.name
            drafts = sorted(folder.iterdir(), key=lambda draft: draft.name == target.name)
            for draft in drafts:
                check(target.parent / draft.name)
                _check_not_held(target.parent / draft.name)
            for written in folder.rglob("*"):
                _sync(written)
            for draft in drafts:
                draft.replace(target.parent / draft.name)
            _sync(target.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"{target.name} could not be written: {error.strerror or 'the disk is full, or has failed'}."
        ) from error


def _check_name(name: str) -> None:
    """Refuse a name for which Windows would give no clear cause, or write to something that is no file."""
    if len(name) > _LONGEST_NAME:
        raise InputError(f"The file’s name is too long: the limit is {_LONGEST_NAME} characters.")
    if os.name == "nt" and (_DEVICE.fullmatch(name) or _NOT_ON_WINDOWS.search(name)):
        raise InputError(f"Windows does not allow a file to be named “{name}”. Choose another name.")


def _check_not_held(place: Path) -> None:
    """Windows replaces no file that a program holds open. Find that out before any of a group is moved."""
    if os.name == "nt" and place.exists():
        try:
            place.rename(place)
        except PermissionError:
            raise InputError(
                f"{place.name} cannot be replaced: it is open in another program, or is protected."
            ) from None


@cache
def remove_orphans(folder: Path) -> None:
    """Remove the drafts that a killed qrsapp on this machine left in a folder. Once a run is enough."""
    for draft in folder.glob(f"{_prefix()}*-*"):
        import psutil

        owner = draft.name.removeprefix(_prefix()).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(draft, ignore_errors=True)


def _prefix() -> str:
    """A draft's name tells its machine, since a folder may be shared by several."""
    return f".qrsapp-{zlib.crc32(platform.node().encode()):08x}-"


def _sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of files, is on the disk."""
    # Windows and some network drives cannot sync a folder.
    with suppress(OSError) if path.is_dir() else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def file_stem(name: str) -> str:
    """A user's name for something, made safe as part of a file name."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:80] or "unnamed"
    return f"{stem}_" if _DEVICE.fullmatch(stem) else stem


def csv_cell(text: str) -> str:
    """Text as a CSV cell that a spreadsheet will not run as a formula."""
    if re.match(r"\s*[=+\-@].|[\t\r]", text, re.DOTALL) and not re.fullmatch(r"[+-][\d.]+", text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text
