"""Joining the stored pieces of a project's cases into columns, copying as little as possible.

A million beats take half a gigabyte, of which any one task reads a part, so a large block is kept in
temporary files. When a few pieces change, the rest stay in their block, which earlier states share, and the
new ones go in a small second block.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from qrsapp.core.arrays import Arrays, Column, Floats, Ints
from qrsapp.core.columns import OnDisk, Patched
from qrsapp.core.memory import large_empty, mapped

_MOST_PATCHED = 0.25  # of the first block's size: past this much change, all is joined anew
_MOST_HELD = 250_000  # cases in memory: 128 MB of beats


class Piece(NamedTuple):
    """Some successive cases."""

    identity: Hashable  # equal only for equal contents
    size: int
    read: Callable[[], tuple[Floats, Arrays]]  # its parameters as (parameter, case), and its other arrays


class _Block:
    """Pieces end to end, each written straight into place so that nothing is held twice."""

    def __init__(self, pieces: Sequence[Piece], parameters: int, known: Sequence["_Block"] = ()) -> None:
        self.size, self.places = sum(piece.size for piece in pieces), dict[Hashable, slice]()
        self.values: Floats = large_empty((parameters, self.size), np.float32)
        try:
            self._fill(pieces, known, on_disk=self.size > _MOST_HELD)
        except OSError:  # there is no room for a temporary file
            self._fill(pieces, known, on_disk=False)

    def _fill(self, pieces: Sequence[Piece], known: Sequence["_Block"], on_disk: bool) -> None:
        self.arrays: dict[str, Any] = {}
        start = 0
        for piece in pieces:
            holder = next((block for block in known if piece.identity in block.places), None)
            rows = self.places[piece.identity] = slice(start, start + piece.size)
            self.values[:, rows], arrays = holder.part(piece) if holder else piece.read()
            for name, part in arrays.items():
                if name not in self.arrays:
                    make = OnDisk if on_disk and name == "waves" else np.zeros
                    self.arrays[name] = make((self.size, *part.shape[1:]), part.dtype)
                elif part.itemsize > self.arrays[name].dtype.itemsize:  # longer texts
                    self.arrays[name] = self.arrays[name].astype(part.dtype)
                self.arrays[name][rows] = part
            start += piece.size
        if on_disk:
            self.values = mapped(self.values)

    def part(self, piece: Piece) -> tuple[Floats, Arrays]:
        rows = self.places[piece.identity]
        return self.values[:, rows], {name: array[rows] for name, array in self.arrays.items()}


class Joined:
    """The columns of some pieces. Those that `earlier` has are not read again."""

    def __init__(self, pieces: Sequence[Piece], keys: Sequence[str], earlier: "Joined | None" = None) -> None:
        self._keys = tuple(keys)
        self._blocks: list[_Block]
        known: list[_Block] = earlier._blocks if earlier and earlier._keys == self._keys else []
        new = [piece for piece in pieces if not known or piece.identity not in known[0].places]
        added, total = sum(piece.size for piece in new), sum(piece.size for piece in pieces)
        self._slots: Ints | None = None
        if not known or max(added, known[0].size - (total - added)) >= _MOST_PATCHED * known[0].size:
            self._blocks = [_Block(pieces, len(keys), known)]
            return
        base, patch = self._blocks = [known[0], _Block(new, len(keys), known[1:])]
        slots = []
        for piece in pieces:
            rows = base.places.get(piece.identity) or patch.places[piece.identity]
            own = np.arange(rows.start, rows.stop, dtype=np.int32)
            slots.append(own if piece.identity in base.places else ~own)
        self._slots = np.concatenate(slots)

    @property
    def columns(self) -> dict[str, Column]:
        """The parameters, by key."""
        base, patch = self._blocks[0].values, self._blocks[-1].values
        return {key: self._column(*parts) for key, *parts in zip(self._keys, base, patch, strict=True)}

    @property
    def arrays(self) -> Mapping[str, Column]:
        """The other arrays, by name."""
        base, patch = self._blocks[0].arrays, self._blocks[-1].arrays
        return {name: self._column(array, patch.get(name, array[:0])) for name, array in base.items()}

    def _column(self, base: Column, patch: Column) -> Column:
        return base if self._slots is None else Patched(base, patch, self._slots)
