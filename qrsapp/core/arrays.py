"""Names for the array types that the engine passes around."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.str_]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Packed: TypeAlias = tuple[dict[str, Any], Arrays]  # a value as JSON settings and plain arrays


class Column(Protocol):
    """Something large with a row a case. It need not be one array: index it by rows alone to get one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """As an array's."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """As an array's."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> NDArray[Any]: ...


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    """The arrays under longer names, so that they can be stored among others."""
    return {prefix + name: np.asarray(array) for name, array in arrays.items()}


def take_prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Take out of `arrays` those that `prefixed` named, and give them under their own names."""
    return {name.removeprefix(prefix): arrays.pop(name) for name in list(arrays) if name.startswith(prefix)}
