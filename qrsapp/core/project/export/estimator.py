"""A predictor as a scikit-learn pipeline that takes a data frame of named columns and needs no qrsapp.

It picks its columns by name, so that it can refuse any other input, and then does what a fitted space does.
Every step is one of scikit-learn's own, used as its documentation says.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qrsapp.core.ecg.features.parameters import BETA_BLOCKER
from qrsapp.core.learn.classifiers.parts import add, apply, multiply
from qrsapp.core.learn.model_file import input_keys
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.project.export.case_tables import WAVE_COLUMNS, column_name
from qrsapp.core.space.cases import CATEGORY, source_column
from qrsapp.core.space.disease import UNKNOWN_MATCH, Symptom, Template
from qrsapp.core.space.space import SHAPE_KEYS, FittedSpace

_Source = tuple[list[str], list[Any], list[str]]  # columns, the steps on them, and the dimensions they give


def input_columns(predictor: Predictor) -> list[str]:
    """The names of the columns that the pipeline takes."""
    names = (_name(predictor, source_column(k) if CATEGORY in k else k) for k in input_keys(predictor.fitted))
    return [*dict.fromkeys(names), *(WAVE_COLUMNS if predictor.fitted.components else ())]


def to_estimator(predictor: Predictor) -> Any:
    """A fitted pipeline from a data frame to class names."""
    import pandas as pd
    from sklearn.pipeline import Pipeline, make_pipeline

    fitted, sources = predictor.fitted, list(_sources(predictor))
    given = [key for _, _, keys in sources for key in keys]
    keys, weights = fitted.space.keys, np.array([each.weight for each in fitted.space.dimensions], np.float32)
    space = make_pipeline(  # it rounds wherever a space does, since a tree can split on the last digit
        _side_by_side(each[:2] for each in sources),
        _side_by_side(
            ([given.index(key)], [_through(k.x, k.y)]) for key, k in zip(keys, fitted.knots, strict=True)
        ),
        *(_numbers(), _shift(np.full(len(keys), -0.5)), _numbers(), multiply(np.diag(weights)), _numbers()),
    )
    example: dict[str, Any] = dict.fromkeys(input_columns(predictor), 0.0)
    example |= {_name(predictor, column): levels[0] for column, levels in _categories(fitted).items()}
    space.fit(pd.DataFrame([example]))
    return Pipeline([("space", space), *predictor.classifier.to_sklearn(predictor.scheme.names).steps])


def _name(predictor: Predictor, key: str) -> str:
    """A table's model takes the table's own names."""
    return column_name(key) if predictor.stamp else key.replace("\u00a0", " ")


def _sources(predictor: Predictor) -> Iterator[_Source]:
    from sklearn.preprocessing import OneHotEncoder

    fitted = predictor.fitted
    templates = {template.key: template for template in fitted.templates}
    if components := fitted.components:
        microvolts = [_numbers(), multiply(1000 * np.eye(len(WAVE_COLUMNS))), apply(np.rint)]
        projection = [_shift(-components.mean), multiply(components.axes)]
        yield list(WAVE_COLUMNS), microvolts + projection, list(SHAPE_KEYS)
    for column, levels in _categories(fitted).items():
        as_text = apply(np.asarray, dtype=str)
        encoder = OneHotEncoder(categories=[sorted([*levels, "nan"])], drop=["nan"], sparse_output=False)
        yield [_name(predictor, column)], [as_text, encoder], [column + CATEGORY + x for x in sorted(levels)]
    for each in fitted.space.dimensions:
        if each.key in templates:
            yield _score(predictor, templates[each.key])
        elif CATEGORY not in each.key and not (components and each.key in SHAPE_KEYS):
            fill = UNKNOWN_MATCH if _may_be_unknown(predictor, each.key) else each.fill
            steps = [_numbers()] if fill is None else [_numbers(True), apply(np.nan_to_num, nan=fill)]
            yield [_name(predictor, each.key)], steps, [each.key]


def _categories(fitted: FittedSpace) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for column, mark, level in (key.partition(CATEGORY) for key in fitted.space.keys):
        if mark:
            found.setdefault(column, []).append(level)
    return found


def _may_be_unknown(predictor: Predictor, key: str) -> bool:
    return bool(predictor.stamp) and key == BETA_BLOCKER.key


def _score(predictor: Predictor, template: Template) -> _Source:
    """As `Template.score`: the least of the weighted mean match and each essential symptom's match."""
    symptoms = template.symptoms
    keys = list(dict.fromkeys(each.parameter for each in symptoms))
    matches = _side_by_side(([keys.index(each.parameter)], _match(each)) for each in symptoms)
    weights = np.array([each.weight for each in symptoms], float)
    essential = np.eye(len(symptoms))[:, [each.essential for each in symptoms]]
    least = [multiply(np.c_[weights / weights.sum(), essential]), apply(np.min, axis=1, keepdims=True)]
    return [_name(predictor, key) for key in keys], [_numbers(True), matches, *least], [template.key]


def _match(symptom: Symptom) -> list[Any]:
    """As `Symptom.match`."""
    low, high, soft = symptom.low, symptom.high, symptom.soft
    corners = {float(np.float32(edge)): 1.0 for edge in (low, high) if edge is not None}
    for edge, side in ((low, -1), (high, 1)):
        if edge is not None:
            at = float(np.float32(edge))
            corners[at + side * soft if soft else float(np.nextafter(at, side * np.inf))] = 0.0
    x = sorted(corners)
    return [_through(x, [corners[each] for each in x]), apply(np.nan_to_num, nan=UNKNOWN_MATCH)]


def _shift(vector: Any) -> Any:
    """A step that adds a vector, and stays so when the pipeline round it is fitted."""
    from sklearn.frozen import FrozenEstimator

    return FrozenEstimator(add(vector))


def _through(x: Any, y: Any) -> Any:
    return apply(np.interp, xp=np.array(x), fp=np.array(y))


def _numbers(may_be_missing: bool = False) -> Any:
    """A step that raises on anything but numbers, and rounds them as a project stores them."""
    from sklearn.utils import check_array

    return apply(check_array, dtype=np.float32, ensure_all_finite="allow-nan" if may_be_missing else True)


def _side_by_side(branches: Any) -> Any:
    """A step that sends some columns through each list of steps, and joins what comes out."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline

    return ColumnTransformer(
        [(str(at), make_pipeline(*steps), columns) for at, (columns, steps) in enumerate(branches)]
    )
