"""A space: chosen dimensions, each linearised and weighted, so that distance is Euclidean (paper, 3.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.errors import InputError
from qrsapp.core.memory import large_empty, release_mapped
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.space.cases import Cases, Parameter, thin
from qrsapp.core.space.disease import UNKNOWN_MATCH, Template
from qrsapp.core.space.linearise import CLIP_SD, CUSTOM, Knots, fit_knots, straight
from qrsapp.core.space.shape import Components, fit_components

SHAPE_KEYS = tuple(f"waveform:{number}" for number in range(1, 25))
_FIT_CASES = 30_000
_CHUNK = 16_384


@dataclass(frozen=True)
class Dimension:
    """A parameter, a disease score or a waveform component, with its linearisation and weight."""

    key: str
    weight: float = 1.0  # multiplies the linearised value
    preset: str = "range"
    knots: Knots | None = None  # the user's own where the preset is "custom"; otherwise set by fitting
    general: float = 0.0  # its weight in the part of the kernel that carries over to new patients
    fill: float | None = None  # stands for a missing value; set by fitting, where filling was asked for

    def __post_init__(self) -> None:
        if not 0 < self.weight < np.inf:
            raise InputError(f"The weight of “{self.key}” must be a number above 0.")
        if not 0 <= self.general < np.inf:
            raise InputError(f"The weight of “{self.key}” for new patients must be a number of 0 or more.")
        if self.preset == CUSTOM and self.knots is None:
            raise InputError(f"The custom linearisation of “{self.key}” has no knots.")


@dataclass(frozen=True)
class Space:
    """A named list of dimensions. `fit_space` makes it ready to place cases."""

    name: str
    dimensions: tuple[Dimension, ...]

    def __post_init__(self) -> None:
        if not self.dimensions or len(set(self.keys)) < len(self.dimensions):
            raise InputError("A space needs at least one dimension, and none twice.")

    @property
    def keys(self) -> list[str]:
        """The keys of the dimensions, in order."""
        return [dimension.key for dimension in self.dimensions]

    @property
    def general(self) -> Floats | None:
        """What turns each coordinate's weight into its weight for new patients; None if none has one."""
        factors = np.array([dimension.general / dimension.weight for dimension in self.dimensions])
        return factors if factors.any() else None

    @property
    def usual_weight(self) -> float:
        """The median weight, which a new dimension starts with."""
        return float(np.median([dimension.weight for dimension in self.dimensions]))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Space":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""

        def dimension(knots: dict[str, Any] | None, **rest: Any) -> Dimension:
            return Dimension(knots=Knots(tuple(knots["x"]), tuple(knots["y"])) if knots else None, **rest)

        return cls(data["name"], tuple(dimension(**entry) for entry in data["dimensions"]))


@dataclass(frozen=True)
class FittedSpace:
    """A space with everything fixed that it takes from data. It places any case, always in the same spot."""

    space: Space
    templates: tuple[Template, ...]
    components: Components | None

    @property
    def knots(self) -> list[Knots]:
        """The linearisation of each dimension."""
        return [dimension.knots for dimension in self.space.dimensions if dimension.knots]

    def can_place(self, cases: Cases, rows: Ints) -> Mask:
        """Which cases are measurable, and lack no value that the space needs and cannot fill in."""
        return cases.having((each.key for each in self.space.dimensions if each.fill is None), rows)

    def placeable(self, cases: Cases, rows: Ints) -> Ints:
        """Those of some rows that pass `can_place`."""
        kept: Ints = rows[self.can_place(cases, rows)]
        return kept

    def values(self, cases: Cases, rows: Ints, keys: Sequence[str]) -> list[Floats]:
        """Some dimensions of some cases, before linearisation."""
        templates = {template.key: template for template in self.templates}
        _check_dimensions(self.space, cases, self.templates)
        derived: dict[str, Floats] = {}
        if self.components and cases.waves is not None and set(keys) & set(SHAPE_KEYS):
            derived = dict(zip(SHAPE_KEYS, self.components.project(cases.waves[rows]).T, strict=False))
        derived |= {key: templates[key].score(cases, rows) for key in keys if key in templates}
        for key in cases.per_record.keys() & keys:
            derived[key] = np.nan_to_num(cases.column(key, rows), nan=UNKNOWN_MATCH)
        for each in self.space.dimensions:
            if each.fill is not None and each.key in keys:
                derived[each.key] = np.nan_to_num(cases.column(each.key, rows), nan=each.fill)
        return [derived[key] if key in derived else cases.column(key, rows) for key in keys]

    def coordinates(self, cases: Cases, rows: Ints, progress: Progress = SILENT) -> Floats:
        """float32 (row, dimension), each centred on 0 and weighted. The rows must pass `can_place`."""
        if cases.gaps and (lacking := np.sum(cases.measurable[rows] & ~self.can_place(cases, rows))):
            raise InputError(
                f"{lacking:,} of the cases lack a value that the space “{self.space.name}” uses."
            )
        placed = large_empty((len(rows), len(self.space.dimensions)), np.float32)
        weights = np.array([dimension.weight for dimension in self.space.dimensions], np.float32)
        for start in range(0, len(rows), _CHUNK):
            progress.report(start / len(rows))
            values = self.values(cases, rows[start : start + _CHUNK], self.space.keys)
            mapped = np.empty((len(values), len(values[0])), np.float32)
            for own, knots, column in zip(mapped, self.knots, values, strict=True):
                own[:] = knots.apply(column)
            placed[start : start + _CHUNK] = (mapped.T - 0.5) * weights
            if start:  # a long pass need not keep what it has read
                release_mapped()
        return placed

    def apply(
        self, function: Callable[[Floats, Progress], np.ndarray], cases: Cases, rows: Ints, progress: Progress
    ) -> np.ndarray:
        """What a function with a result for each case gives for the `coordinates`, never all held at once."""
        parts, found = np.array_split(rows, len(rows) // (2 * _CHUNK) + 1), []
        for number, part in enumerate(parts):
            own = progress.part(number / len(parts), (number + 1) / len(parts))
            found.append(function(self.coordinates(cases, part, own.part(0, 0.3)), own.part(0.3, 1)))
        return np.concatenate(found)


def available_dimensions(cases: Cases, templates: Sequence[Template]) -> dict[str, Parameter]:
    """Everything that a space over these cases can have as a dimension, by key."""
    found = {parameter.key: parameter for parameter in cases.parameters}
    for template in templates:
        if all(symptom.parameter in found for symptom in template.symptoms):
            found[template.key] = Parameter(template.key, template.name, "score", "Disease scores")
    if cases.waves is not None:
        for number, key in enumerate(SHAPE_KEYS, 1):
            found[key] = Parameter(key, f"Waveform component {number}", "µV", "Waveform")
    return found


def _check_dimensions(space: Space, cases: Cases, templates: Sequence[Template]) -> None:
    absent = set(space.keys) - available_dimensions(cases, templates).keys()
    if missing := sorted(key for key in absent if not cases.has(key)):
        raise InputError(f"The space “{space.name}” uses “{missing[0]}”, which these cases do not have.")


def fit_space(space: Space, cases: Cases, pool: Ints, templates: Sequence[Template] = ()) -> FittedSpace:
    """Fix the waveform components and each preset's knots from the cases in `pool`, and from no others.

    A missing value that is to be filled in takes the pool's median. Other cases that lack one are left out.
    """
    _check_dimensions(space, cases, templates)
    space = Space(space.name, tuple(replace(d, fill=_median(cases, d.key, pool)) for d in space.dimensions))
    if cases.gaps:
        pool = pool[FittedSpace(space, (), None).can_place(cases, pool)]
    if not len(pool):
        raise InputError("No measurable case is left outside the test set.")
    rows = thin(pool, _FIT_CASES)
    components = None
    if cases.waves is not None and set(space.keys) & set(SHAPE_KEYS):
        components = fit_components(cases.waves[rows], len(SHAPE_KEYS))
    unfitted = FittedSpace(space, tuple(t for t in templates if t.key in space.keys), components)
    values = dict(zip(space.keys, unfitted.values(cases, rows, space.keys), strict=True))
    shared = CLIP_SD * np.sqrt(sum(values[d.key].var() for d in space.dimensions if d.preset == "shared"))

    def fit(dimension: Dimension) -> Dimension:
        column = values[dimension.key]
        if dimension.preset == CUSTOM:
            return dimension
        if dimension.preset == "shared":
            return replace(dimension, knots=straight(column.mean() - shared, column.mean() + shared))
        if dimension.preset == "range" and dimension.key in cases.columns:
            [column] = unfitted.values(cases, pool, [dimension.key])  # a sample would miss the extremes
        return replace(dimension, knots=fit_knots(dimension.preset, column, cases.label[rows]))

    return replace(unfitted, space=Space(space.name, tuple(map(fit, space.dimensions))))


def _median(cases: Cases, key: str, pool: Ints) -> float | None:
    if not cases.may_fill(key):
        return None
    values = cases.column(key, pool)
    if np.isnan(values).all():
        raise InputError(f"No case outside the test set has a value of “{key}” to fill the others in from.")
    return float(np.nanmedian(values))
