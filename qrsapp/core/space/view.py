"""Cases laid out for looking at: three dimensions of a space, or its principal axes, in a unit box."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.space.cases import Cases, thin
from qrsapp.core.space.disease import Template
from qrsapp.core.space.linearise import Knots, straight
from qrsapp.core.space.shape import fit_components
from qrsapp.core.space.space import Dimension, FittedSpace, Space, available_dimensions, fit_space

PRINCIPAL_AXES = {f"principal:{number}": f"Principal axis {number}" for number in (1, 2, 3)}
_CHUNK = 65_536
_TICK_GAP = 0.14


@dataclass(frozen=True)
class Axis:
    """The title and ticks of one axis of a view."""

    title: str
    ticks: tuple[tuple[float, str], ...] = ()  # position along the axis, 0..1, and text


@dataclass(frozen=True, eq=False)
class View:
    """Some cases, placed in a unit box for drawing."""

    rows: Ints  # rising
    points: Floats  # float32 (3, row), within -0.5..0.5
    axes: tuple[Axis, ...]


def default_axes(space: Space) -> list[str]:
    """The space's own dimensions or, with more than three, its principal axes."""
    return list(PRINCIPAL_AXES) if len(space.dimensions) > 3 else space.keys


def lay_out(
    fitted: FittedSpace,
    cases: Cases,
    rows: Ints,
    templates: Sequence[Template],
    keys: Sequence[str],
    progress: Progress = SILENT,
) -> View:
    """Each axis is linearised as the space has it and stretched to fill the box.

    A dimension that the space does not use is drawn on a standard scale. Cases that lack a value of the
    space or of an axis are left out.
    """
    if cases.gaps:
        rows = fitted.placeable(
            cases, rows[cases.having((key for key in keys if not cases.may_fill(key)), rows)]
        )
        if not len(rows):
            raise InputError("No case has a value on every axis.")
    titles = {
        key: each.label for key, each in available_dimensions(cases, templates).items()
    } | PRINCIPAL_AXES
    principal = _principal(fitted, cases, rows, progress) if PRINCIPAL_AXES.keys() & keys else {}
    points, axes = np.zeros((3, len(rows)), np.float32), []
    for number, key in enumerate(keys):
        if key in principal:
            values = principal[key]
            knots = straight(values.min(), values.max())
        else:
            own = fitted
            if key not in fitted.space.keys:
                own = fit_space(Space(key, (Dimension(key, preset="standard"),)), cases, rows, templates)
            parts = []
            for start in range(0, len(rows), _CHUNK):
                progress.check()
                parts += own.values(cases, rows[start : start + _CHUNK], [key])
            values, knots = np.concatenate(parts), own.knots[own.space.keys.index(key)]
        levels = knots.apply(values)
        stretch = straight(levels.min(), levels.max())
        points[number] = stretch.apply(levels) - 0.5
        axes.append(Axis(titles[key], _ticks(knots, stretch, values.min(), values.max())))
    return View(rows, points, tuple(axes))


def weighted(view: View, space: Space) -> View:
    """A view of a space of up to three dimensions, each axis shrunk by its weight. Others show it already."""
    if len(space.dimensions) > 3:
        return view
    weights = np.array([dimension.weight for dimension in space.dimensions], np.float32)
    scale = np.pad(weights / weights.max(), (0, 3 - len(weights)))
    axes = (
        Axis(axis.title, tuple((0.5 + (place - 0.5) * factor, text) for place, text in axis.ticks))
        for axis, factor in zip(view.axes, scale.tolist(), strict=False)
    )
    return View(view.rows, view.points * scale[:, None], tuple(axes))


def plane(rows: Ints, x: Floats, y: Floats, titles: Sequence[str], high: float) -> View:
    """Two columns on one scale from 0 to `high`, to be seen flat."""
    scale = straight(0, high)
    points = np.array([scale.apply(x), scale.apply(y), np.full(len(rows), 0.5)], np.float32) - 0.5
    return View(rows, points, tuple(Axis(title, _ticks(scale, straight(0, 1), 0, high)) for title in titles))


def _principal(fitted: FittedSpace, cases: Cases, rows: Ints, progress: Progress) -> dict[str, Floats]:
    components = fit_components(fitted.coordinates(cases, thin(rows, 20_000), progress.quiet()), 3)
    projected = np.zeros((len(rows), 3), np.float32)
    for start in range(0, len(rows), _CHUNK):
        part = components.project(fitted.coordinates(cases, rows[start : start + _CHUNK], progress.quiet()))
        projected[start : start + _CHUNK, : part.shape[1]] = part
    return dict(zip(PRINCIPAL_AXES, projected.T, strict=True))


def _ticks(knots: Knots, stretch: Knots, least: float, most: float) -> tuple[tuple[float, str], ...]:
    """Round values at even steps or, on an axis too uneven for that, wherever there is room for one."""
    low, high = max(float(least), knots.x[0]), min(float(most), knots.x[-1])
    if high <= low:
        return ((0.5, f"{least:.3g}"),)
    even: dict[float, str] = {}
    uneven: dict[float, str] = {}
    for step in 10 ** np.floor(np.log10(high - low)) * np.array([5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.01]):
        values = step * np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1) + 0.0
        places = stretch.apply(knots.apply(values))
        ticks = {
            place: f"{value:,.10g}" for place, value in zip(places.tolist(), values.tolist(), strict=True)
        }
        if (np.diff(places) > _TICK_GAP).all():
            even = ticks
        for place, text in ticks.items():
            if all(abs(place - other) > 1.4 * _TICK_GAP for other in uneven):
                uneven[place] = text
    return tuple(sorted((even if len(even) >= 3 else uneven).items()))
