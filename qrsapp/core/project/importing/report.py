"""What an import did."""

from dataclasses import dataclass, field
from pathlib import Path

from qrsapp.core.errors import InputError


@dataclass
class ImportReport:
    """Each file is in one of the first lists. A table with new rows and corrected labels is in two."""

    added: list[str] = field(default_factory=list)  # record names
    already: list[str] = field(default_factory=list)  # names of files that the project had
    failed: dict[Path, InputError] = field(default_factory=dict)
    updated: list[str] = field(default_factory=list)  # names of tables' files that corrected labels
    models: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)  # names of sets of the user's own features
    known_rows: int = 0  # of tables, which the project had and did not add again
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, a line for each file

    @property
    def changed(self) -> bool:
        """Whether anything came into the project."""
        return bool(self.added or self.updated or self.models or self.features)

    @property
    def summary(self) -> str:
        """In one sentence."""
        parts = [
            f"Imported {len(self.added):,}" if self.added or not self.changed else "",
            f"corrected labels from {', '.join(self.updated)}" * bool(self.updated),
            *(f"added the model “{name}”" for name in self.models),
            *(f"added the features “{name}”" for name in self.features),
            f"{len(self.already):,} already in the project" * bool(self.already),
        ]
        text = "; ".join(filter(None, parts))
        return f"{text[0].upper()}{text[1:]}."
