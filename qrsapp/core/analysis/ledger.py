"""What an output folder remembers: whose results it holds, under which names, and what they were made from.

There is a small file a record, in a hidden folder, so that records can finish side by side and a run can be
stopped at any moment. A source is known by a digest of its path, so the folder can be passed on as it is.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

from qrsapp.core.writing import written_whole

SUMMARY = "summary.csv"
BEATS, EPISODES, ANNOTATIONS = SUFFIXES = ".beats.csv", ".episodes.csv", ".auto"
_FOLDER = ".qrsapp-analysed"


@dataclass(frozen=True)
class Entry:
    """One record's claim to its name. It is written before the results, and again once they are whole."""

    name: str
    source: str  # `source_key` of its main file
    recipe: str = ""  # a digest of the options, the model and the version
    inputs: dict[str, list[int]] = field(default_factory=dict)  # `file_states` of all that was read
    sizes: list[int] = field(default_factory=list)  # of the results
    row: dict[str, Any] = field(default_factory=dict)  # of the summary; empty until it is finished


@dataclass(frozen=True)
class Ledger:
    """The entries of an output folder."""

    out: Path

    @property
    def folder(self) -> Path:
        """It exists once a run has written to the output folder."""
        return self.out / _FOLDER

    def results(self, name: str) -> list[Path]:
        """The files that hold a record's results."""
        return [self.out / f"{name}{suffix}" for suffix in SUFFIXES]

    def get(self, name: str) -> Entry | None:
        """None if there is no such entry, or it is damaged."""
        try:
            return Entry(**json.loads(self._path(name).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, entry: Entry) -> None:
        """Write an entry, whole or not at all."""
        with written_whole(self._path(entry.name), overwrite=True) as draft:
            draft.write_text(json.dumps(asdict(entry)), encoding="utf-8")

    def entries(self) -> Iterator[Entry]:
        """In the order of their names."""
        names = sorted(path.stem for path in self.folder.glob("*.json"))
        return (entry for name in names if (entry := self.get(name)))

    def claims(self, name: str) -> bool:
        """Whether results of this name were written here."""
        return self._path(name).exists()

    def wrote(self, path: Path) -> bool:
        """Whether a file is one of this folder's results."""
        name = next((path.name.removesuffix(end) for end in SUFFIXES if path.name.endswith(end)), None)
        ours = self.folder.is_dir() if path.name == SUMMARY else name is not None and self.claims(name)
        return ours and path.parent.resolve() == self.out.resolve()

    def is_whole(self, entry: Entry) -> bool:
        """Whether a record was finished, and its results are still there."""
        sizes = [path.stat().st_size if path.is_file() else -1 for path in self.results(entry.name)]
        return bool(entry.row) and sizes == entry.sizes

    def is_current(self, entry: Entry, path: Path, recipe: str) -> bool:
        """Whether analysing the recording at `path` again would give the results that are here."""
        files = (path.parent / name for name in entry.inputs)
        return entry.recipe == recipe and self.is_whole(entry) and file_states(path, files) == entry.inputs

    def names(self, paths: Sequence[Path]) -> list[str]:
        """A name for each recording: the one that it had before, or else one that no other has.

        It is the file's name without its suffix. Where that is shared, the folder or the suffix is added.
        """
        known = {entry.source: entry.name for entry in self.entries()}
        taken = {name.casefold() for name in known.values()}
        stems = Counter(path.stem.casefold() for path in paths)
        siblings = Counter((path.parent, path.stem.casefold()) for path in paths)
        names = []
        for path in paths:
            if (name := known.get(source_key(path))) is None:
                stem = path.stem
                longer = f"{path.parent.name}_{stem}"
                if siblings[path.parent, stem.casefold()] > 1:
                    longer = f"{stem}_{path.suffix[1:]}"
                plain = [stem] * (stems[stem.casefold()] == 1 and stem.casefold() not in taken)
                offers = chain([longer], (f"{longer}_{number}" for number in count(2)))
                name = next(
                    chain(plain, (n for n in offers if not (n.casefold() in taken or stems[n.casefold()])))
                )
                taken.add(name.casefold())
            names.append(name)
        return names

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"


def source_key(path: Path) -> str:
    """The same for every way of spelling a file's path."""
    return hashlib.sha256(os.fsencode(os.path.normcase(path.parent.resolve() / path.name))).hexdigest()[:24]


def file_states(path: Path, files: Iterable[Path]) -> dict[str, list[int]]:
    """The sizes and times of the files that are there, by their paths from the recording at `path`."""
    found = {os.path.relpath(file, path.parent): file.stat() for file in files if file.is_file()}
    return {name: [each.st_size, each.st_mtime_ns, each.st_ctime_ns] for name, each in found.items()}
