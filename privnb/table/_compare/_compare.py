"""``compare``: run one analysis on the raw table and on a release."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column
from privnb._data._codes import column_of
from privnb._data._roles import identifiers_among
from privnb._io._saving import unguard_formula
from privnb._reporting._notices import list_names
from privnb._reporting._progress import Progress
from privnb._reporting._release import CheckedRelease
from privnb.errors import InputError
from privnb.table._audit._request import check_weights
from privnb.table._compare._columns import Holders, pair_column
from privnb.table._compare._estimates import MOST_CORRELATED, correlate, estimate
from privnb.table._compare._formula import read_formula
from privnb.table._compare._prediction import predict
from privnb.table._compare._regression import regress
from privnb.table._compare._report import AnalysisComparison
from privnb.table._core._roles import check_table, people_of

__all__ = ["AnalysisComparison", "compare"]

_RARE_UNDER = 5


def _under_raw_names(table: pd.DataFrame, raw: pd.DataFrame) -> dict[Hashable, pd.Series]:
    """A table's columns that the raw one has too. A file turns their names into guarded text."""
    own = {name: column_of(table, name) for name in table.columns}
    saved = {unguard_formula(str(name)): column for name, column in own.items()}
    found = {name: own.get(name, saved.get(str(name))) for name in raw.columns}
    return {name: column for name, column in found.items() if column is not None}


def _read_weights(
    tables: Mapping[str, Mapping[Hashable, pd.Series]], name: Hashable
) -> list[np.ndarray]:
    weights = []
    for label, table in tables.items():
        try:
            weights.append(check_weights(table[name]))
        except InputError as error:
            remake = f' If they became ranges, release with output="typed", weights={name!r}.'
            raise InputError(f"In {label}, {error}{remake * (label == 'the release')}") from None
    return weights


def _require(tables: Mapping[str, Mapping[Hashable, pd.Series]], names: Sequence[Hashable]) -> None:
    for label, table in tables.items():
        if absent := [name for name in dict.fromkeys(names) if name not in table]:
            raise InputError(
                f"The analysis needs {list_names(absent)}, which {label} lacks. Make {label} "
                "again with that included, or leave it out of the analysis."
            )


def compare(
    df: Any,
    released: Any,
    formula: str | None = None,
    *,
    target: Hashable | None = None,
    weights: Hashable | None = None,
    holdout: Any = None,
    person: Hashable | None = None,
) -> AnalysisComparison:
    """Say whether an analysis of the release reaches the raw table's conclusions.

    Means, shares and correlations are always compared. See Karr and others (2006), "A framework
    for evaluating the utility of data altered to protect confidentiality".

    Parameters
    ----------
    df : the raw table.
    released : a `Release`, or a DataFrame from any tool: typed, blanked, masked or synthetic.
    formula : a regression to fit to both, as in statsmodels; logistic if the outcome has two
        values. Write column names as they are, with any spaces. A dot stands for all the others.
    target : a column of classes, which a classifier learns from the other columns of each table.
    weights : the column of sampling weights. Each table is weighted by its own.
    holdout : real rows that are in neither table, to test the classifiers on. Without them, raw
        rows are held out in turn, together with the released rows that were made from them.
    person : as in `audit`. It decides which values are too rare to name, and keeps a person's rows
        together when a classifier is tested.

    Returns
    -------
    AnalysisComparison : with ``coefficients``, ``auc``, ``estimates`` and the verdict, ``changed``.

    Examples
    --------
    >>> from privnb.datasets import people
    >>> patients = people(2_000)[["age", "sex", "cost"]]
    >>> scrambled = patients.assign(age=patients["age"].to_numpy()[::-1])
    >>> patients.priv.compare(scrambled, "cost ~ age + sex").coefficients.loc["age", "change"]
    'is no longer significant'
    """
    frames = {"the raw table": check_table(df), "the release": check_table(released, "released")}
    raw = frames["the raw table"]
    if holdout is not None:
        if target is None:
            raise InputError("holdout is for testing a classifier. Name its target= as well.")
        frames["the holdout"] = check_table(holdout, "holdout")
    target = None if target is None else check_column(raw, target, "target")
    weights = None if weights is None else check_column(raw, weights, "weights")
    tables = {label: _under_raw_names(frame, raw) for label, frame in frames.items()}
    shared = list(tables["the release"])
    _require(tables, [name for name in (target, weights) if name is not None])
    scales = [np.ones(len(frame)) for frame in frames.values()]
    scales = scales if weights is None else _read_weights(tables, weights)

    k = _RARE_UNDER
    if isinstance(released, CheckedRelease):
        k, counted_by = max(k, released.k), getattr(released, "person", None)
        if person is None and counted_by in [*raw.columns, *raw.index.names]:
            person = counted_by
    person, people = people_of(df, person)
    holders = Holders(k, people)
    identifiers = {*identifiers_among(raw, shared, people), *([] if person is None else [person])}
    names = [name for name in shared if name == target or name not in {*identifiers, weights}]
    parsed = None if formula is None else read_formula(formula, raw, names)
    names = list(dict.fromkeys([*names, *(parsed.columns if parsed else ())]))
    if not names:
        raise InputError(
            "The tables share no column to compare, identifiers aside. Give the release's columns "
            "the names that they have in the raw table."
        )
    _require(tables, names)

    columns = {}
    with Progress("Reading the columns", total=len(names)) as progress:
        for name in names:
            columns[name] = pair_column(name, [table[name] for table in tables.values()])
            progress.advance()
    described = [column for name, column in columns.items() if name != weights]
    regression = prediction = None
    if parsed:
        regression = regress(parsed, columns, None if weights is None else scales, holders)
    if target is not None:
        features = [each for each in described if each.name not in {*identifiers, target}]
        if not features or target == weights:
            raise InputError(
                f"There is nothing to learn {target!r} from. The target cannot be the weights, and "
                "the tables must share another column that is no identifier."
            )
        prediction = predict(columns[target], features, scales, people)

    notices = [note for part in (regression, prediction) if part for note in part.notices]
    if skipped := [name for name in raw.columns if name not in columns and name != weights]:
        notices.append(
            f"Not compared: {list_names(skipped)}, being identifiers or absent from the release."
        )
    if len(described) > MOST_CORRELATED:
        notices.append(f"Correlations are among the first {MOST_CORRELATED} columns.")
    if person is not None:
        notices.append(
            f"People have several rows, by {person!r}, and standard errors do not allow for that."
        )
    return AnalysisComparison(
        coefficients=regression.coefficients if regression else None,
        model=regression.model if regression else None,
        rows_fitted=regression.rows if regression else {},
        target=target,
        auc=prediction.auc if prediction else {},
        accuracy=prediction.accuracy if prediction else {},
        auc_fell=prediction.changed if prediction else False,
        estimates=estimate(described, scales[:2], holders),
        correlations=correlate(described, scales, holders),
        labelled=tuple(name for name, column in columns.items() if column.labelled[1]),
        weights=weights,
        person=person,
        notices=tuple(notices),
    )
