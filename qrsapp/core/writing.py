"""Writing files whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qrsapp.core.errors import InputError


@contextmanager
def written_whole(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a draft path to write. On success it, and anything written beside it, moves next to `target`."""

    def check(place: Path) -> None:
        if place.is_dir() or (place.exists() and not overwrite):
            advice = (
                ""
                if place.is_dir() or place.suffix == ".qrsproj"
                else ", or ask to overwrite it (--overwrite)"
            )
            raise InputError(f"{place.name} already exists. Choose another name{advice}.")

    try:
        check(target)
        with TemporaryDirectory(prefix=".qrsapp-", dir=target.parent) as folder:
            yield Path(folder, target.name)
            drafts = sorted(Path(folder).iterdir(), key=lambda draft: draft.name == target.name)
            for draft in drafts:
                check(target.parent / draft.name)
            for draft in drafts:
                draft.replace(target.parent / draft.name)
    except OSError as error:
        raise InputError(
            f"{target.name} could not be written: {error.strerror or 'the disk is full, or has failed'}."
        ) from error


def file_stem(name: str) -> str:
    """A user's name for something, made safe as part of a file name."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[:80] or "unnamed"
