"""What the user states about a table of cases."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class TableOptions:
    """Which column is what. None: found by its name or its cells. "": there is no such column."""

    parameters: tuple[str, ...] | None = None  # columns of numbers or of categories
    label: str | None = None
    patient: str | None = None
    id: str | None = None
    categories: tuple[str, ...] = ()  # parameters to take as categories, whatever their cells look like
    # "drop-rows", "drop-column" or "fill", for missing and censored numbers. By column, "" is every other.
    missing: str | Mapping[str, str] | None = None
