"""The user's own features of the cases, such as a network's embeddings."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Packed
from qrsapp.core.project.contents.columns import Measured
from qrsapp.core.space.cases import Parameter


@dataclass(frozen=True, eq=False)
class Features:
    """Some named columns, for the cases that have them."""

    name: str
    titles: tuple[str, ...]
    keys: Ints  # of the cases
    values: Floats  # (column, case); NaN where a case lacks a value
    _joined: WeakKeyDictionary[Measured, dict[str, Floats]] = field(default_factory=WeakKeyDictionary)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Each column as a parameter, whose key is "name:column"."""
        return tuple(
            Parameter(f"{self.name}:{title}", f"{self.name} {title}", group=self.name)
            for title in self.titles
        )

    def columns(self, measured: Measured) -> dict[str, Floats]:
        """A value for each of a project's cases, or NaN, by parameter key."""
        if measured not in self._joined:
            rows = measured.find(self.keys)
            joined: dict[str, Floats] = {}
            for parameter, values in zip(self.parameters, self.values, strict=True):
                column = joined[parameter.key] = np.full(len(measured), np.nan, np.float32)
                column[rows[rows >= 0]] = values[rows >= 0]
            self._joined[measured] = joined
        return self._joined[measured]

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        return {"titles": self.titles}, {"keys": self.keys, "values": self.values}

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: Arrays) -> "Features":
        """The inverse of `pack`."""
        return cls(name, tuple(settings["titles"]), arrays["keys"], arrays["values"])
