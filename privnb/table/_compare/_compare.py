"""``compare``: run one analysis on the raw table and on a release."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column
from privnb._data._codes import column_of
from privnb._data._formula import read_formula
from privnb._data._people import index_levels, person_codes, person_column, with_blanks_apart
from privnb._data._roles import identifiers_among
from privnb._io._saving import unguard_formula
from privnb._reporting._notices import list_names
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease
from privnb.errors import InputError
from privnb.table._audit._request import check_household, check_weights, household_codes
from privnb.table._compare._columns import Holders, pair_column
from privnb.table._compare._estimates import MOST_CORRELATED, correlate, estimate
from privnb.table._compare._fitting import Sample
from privnb.table._compare._prediction import predict
from privnb.table._compare._regression import regress
from privnb.table._compare._report import AnalysisComparison
from privnb.table._core._roles import check_named, check_table, people_of

__all__ = ["AnalysisComparison", "compare"]

_RARE_UNDER = 5
_FEWEST_CLUSTERS = 20  # with fewer, clustered errors are far too small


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


def _roles_of(released: Any, raw: pd.DataFrame) -> dict[str, Hashable]:
    """The raw columns that a release took as its weights, its households and its person."""
    if not isinstance(released, CheckedRelease):
        return {}
    named = {role: getattr(released, role, None) for role in ("weights", "household", "person")}
    return {role: name for role, name in named.items() if name in [*raw, *index_levels(raw)]}


def _clusters(codes: np.ndarray | None) -> np.ndarray | None:
    """Each row's cluster, in which a blank id is alone; None if that would settle nothing."""
    if codes is None:
        return None
    clusters, distinct = pd.factorize(with_blanks_apart(codes))
    return clusters if _FEWEST_CLUSTERS <= len(distinct) < len(codes) else None


def _released_clusters(released: pd.DataFrame, name: Hashable) -> np.ndarray | None:
    if name not in [*released.columns, *filter(None, released.index.names)]:
        return None
    return _clusters(person_codes(person_column(released, name)))


def _design_notices(key: Hashable, samples: Sequence[Sample]) -> list[str]:
    if samples[0].clusters is None:
        return [f"Rows share values of {key!r}, but too few for standard errors to allow for it."]
    if samples[1].clusters is not None:
        return [f"Standard errors are clustered by {key!r}."]
    return [
        f"Raw standard errors are clustered by {key!r}. The release does not say which rows go "
        "together, so its own are the plain ones that a recipient would get."
    ]


@about("df", "released")
def compare(
    df: Any,
    released: Any,
    formula: str | None = None,
    *,
    target: Hashable | None = None,
    weights: Hashable | None = None,
    household: Hashable | None = None,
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
    weights : the column of sampling weights. Each table is weighted by its own. By default, that
        of a `Release`; False for none.
    household : the column of households or other clusters, for which standard errors allow. By
        default, that of a `Release`, or else the person.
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
    own = _roles_of(released, raw)
    weights = own.get("weights") if weights is None else weights
    weights = None if weights is None or weights is False else check_column(raw, weights, "weights")
    household = own.get("household") if household is None else household
    if household is not None:
        household = check_household(raw, check_named(raw, None, None, None), household)
    tables = {label: _under_raw_names(frame, raw) for label, frame in frames.items()}
    shared = list(tables["the release"])
    _require(tables, [name for name in (target, weights) if name is not None])
    scales = [np.ones(len(frame)) for frame in frames.values()]
    scales = scales if weights is None else _read_weights(tables, weights)

    k = max(_RARE_UNDER, released.k) if isinstance(released, CheckedRelease) else _RARE_UNDER
    person, people = people_of(df, own.get("person") if person is None else person)
    holders = Holders(k, people)
    key = person if household is None else household
    owners = people if household is None else household_codes(raw, household)
    clusters = [_clusters(owners), None]
    if clusters[0] is not None:
        clusters[1] = _released_clusters(frames["the release"], key)
    samples = [Sample(scales[at], weights is not None, clusters[at]) for at in (0, 1)]
    keys = [name for name in (person, household) if name is not None]
    identifiers = {*identifiers_among(raw, list(raw.columns), people), *keys}
    lost = [name for name in raw.columns if name not in {*shared, *identifiers}]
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
        regression = regress(parsed, columns, samples, holders)
    if target is not None:
        features = [each for each in described if each.name not in {*identifiers, target}]
        if not features or target == weights:
            raise InputError(
                f"There is nothing to learn {target!r} from. The target cannot be the weights, and "
                "the tables must share another column that is no identifier."
            )
        # The raw model has the columns that the release lost, or their loss would cost nothing.
        tested = tables.get("the holdout", tables["the raw table"])
        blank = pd.Series(np.nan, range(len(scales[1])))
        features += [
            pair_column(name, [table.get(name, blank) for table in tables.values()])
            for name in lost
            if name in tested
        ]
        together = people if clusters[0] is None else clusters[0]
        prediction = predict(columns[target], features, scales, together)

    notices = [note for part in (regression, prediction) if part for note in part.notices]
    if skipped := [name for name in raw.columns if name in identifiers and name not in columns]:
        notices.append(f"Identifiers were not compared: {list_names(skipped)}.")
    if lost:
        also = " The raw classifier learns from them too." * (target is not None)
        notices.append(f"Columns that the release lacks: {list_names(lost)}.{also}")
    if banded := [name for name, column in columns.items() if column.banded]:
        notices.append(
            f"Each band of {list_names(banded)} counts as its middle, and an open band as if it "
            "were as wide as the next."
        )
    if len(described) > MOST_CORRELATED:
        notices.append(f"Correlations are among the first {MOST_CORRELATED} columns.")
    if key is not None:
        notices += _design_notices(key, samples)
    return AnalysisComparison(
        coefficients=regression.coefficients if regression else None,
        model=regression.model if regression else None,
        rows_fitted=regression.rows if regression else {},
        target=target,
        auc=prediction.auc if prediction else {},
        accuracy=prediction.accuracy if prediction else {},
        auc_fell=prediction.changed if prediction else False,
        estimates=estimate(described, samples, holders),
        correlations=correlate(described, samples, holders),
        labelled=tuple(name for name, column in columns.items() if column.labelled[1]),
        lost=tuple(lost),
        weights=weights,
        household=household,
        person=person,
        notices=tuple(notices),
    )
