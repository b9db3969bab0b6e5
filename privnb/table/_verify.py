"""The last check of a release: plain pandas over the frame being returned.

It shares with the code that forms classes only the definitions of one person and one value, so that
one fault cannot hide in both.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._values import canonical_text
from privnb.errors import CheckFailed
from privnb.table._core._guarantee import Guarantee

_SLACK = 1e-9


def require(holds: object, promise: str) -> None:
    if not holds:
        raise CheckFailed(
            f"The release was withheld, because its check found {promise}. This is a fault in "
            "privnb: please report it. Another method= may work meanwhile."
        )


def _comparable(column: pd.Series) -> pd.Series:
    """On a plain index, and in a type in which all missing values are one."""
    if column.dtype.kind == "f":
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "python":
        column = column.astype(object)
    return column.reset_index(drop=True)


def number_values(column: pd.Series, sort: bool = False) -> tuple[np.ndarray, pd.Index]:
    """As ``pd.factorize``. A blank is added, or pandas 2 would compare text only up to a NUL."""
    column = _comparable(column)
    if column.dtype != object:
        return pd.factorize(column, sort=sort)
    places, values = pd.factorize(np.append(np.array([None]), column), sort=sort)
    return places[1:], pd.Index(values, dtype=object, tupleize_cols=False)


def _number_cells(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """As ``number_values``, for labels. Many rows hold one object, which is compared only once."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.dtype.categories
    if column.dtype != object:
        return number_values(column)
    which, addresses = pd.factorize(np.frombuffer(column.to_numpy().tobytes(), np.uintp))
    rows = np.empty(len(addresses), dtype=np.intp)
    rows[which] = np.arange(len(column))
    places, values = number_values(column.iloc[rows])
    return places[which], values


def as_categories(column: pd.Series) -> pd.Series:
    """A column of labels, read once into a form that each further check reads quickly."""
    if column.dtype != object:
        return column
    places, values = _number_cells(column)
    if values.inferred_type != "string":
        return column
    return pd.Series(pd.Categorical.from_codes(places, values), name=column.name)


def group_numbers(frame: pd.DataFrame, names: Sequence[Hashable]) -> np.ndarray:
    """Number the rows' combinations of these columns, in order of appearance."""
    columns, numbers, count = dict(frame.items()), np.zeros(len(frame), np.int64), 1
    for name in names:
        places, values = _number_cells(columns[name])
        if count * (len(values) + 1) >= 2**63:
            numbers, seen = pd.factorize(numbers)
            count = len(seen)
        numbers, count = numbers * (len(values) + 1) + places + 1, count * (len(values) + 1)
    return np.asarray(pd.factorize(numbers)[0])


class InputColumn(NamedTuple):
    """A column of the input. ``rows`` and ``people`` say how many each value is, and whose.

    It is ``ordered`` if t takes the ordered distance.
    """

    values: pd.Series
    rows: np.ndarray | None = None
    people: np.ndarray | None = None
    ordered: bool = False


def _meanings(values: pd.Index) -> list[Any]:
    return values.tolist() if values.dtype.kind in "iuf" else [*map(canonical_text, values)]


def _rank_values(source: InputColumn, released: pd.Series) -> list[np.ndarray]:
    """The rank of each value of the input, and of the release, among the input's; -1 if blank."""
    columns = [source.values, released]
    if source.values.dtype.kind != released.dtype.kind:
        columns = [column.astype(object) for column in columns]
    places, values = number_values(columns[0], source.ordered)
    own_places, own_values = number_values(columns[1])
    meanings, own = _meanings(values), _meanings(own_values)
    ranks = {meaning: at - 1 for at, meaning in enumerate(dict.fromkeys([None, *meanings]))}
    require(ranks.keys() >= {*own}, "a sensitive value that the input lacks")
    return [
        np.array([*map(ranks.__getitem__, each), -1])[where]
        for each, where in ((meanings, places), (own, own_places))
    ]


def _tally(
    classes: Any, values: np.ndarray, rows: np.ndarray | None, people: np.ndarray | None
) -> tuple[pd.Series, pd.Series]:
    """The rows, or else the people, who have each class and value; and each class's total."""
    table = pd.DataFrame({"class": classes, "value": values, "n": 1 if rows is None else rows})
    if people is None:
        table = table[values >= 0]
        return table.groupby(["class", "value"])["n"].sum(), table.groupby("class")["n"].sum()
    table = table.assign(n=people)[(values >= 0) & (people >= 0)]
    return table.groupby(["class", "value"])["n"].nunique(), table.groupby("class")["n"].nunique()


def _ordered_distances(shares: pd.Series, overall: np.ndarray) -> pd.Series:
    """The area between each class's quantile function and the input's."""
    edges = np.append(0, np.cumsum(overall))
    moment = np.append(0, np.cumsum(overall * np.arange(len(overall))))
    value = shares.index.get_level_values("value").to_numpy()
    end = shares.groupby(level="class").cumsum().to_numpy()
    start = end - shares.to_numpy()
    meet = np.clip(edges[value], start, end)
    before, at, after = (np.interp(share, edges, moment) for share in (start, meet, end))
    moved = value * (meet - start) - (at - before) + (after - at) - value * (end - meet)
    by_class = pd.Series(moved, shares.index).groupby(level="class").sum()
    return by_class / max(len(overall) - 1, 1)


def _check_sensitive(
    rows: pd.Series, everyone: pd.Series, overall: np.ndarray, ordered: bool, guarantee: Guarantee
) -> None:
    """``rows`` counts each sorted ``"class"`` and ``"value"``, a place in ``overall``."""
    by_class = rows.groupby(level="class")
    shares = rows / by_class.transform("sum")
    if guarantee.l is not None:
        rare = by_class.rank(method="first", ascending=False) >= guarantee.l
        covered = rows.where(~rare, 0).groupby(level="class").sum()
        require((covered < everyone).all(), f"a class under l={guarantee.l}")
        if guarantee.diversity == "entropy":
            entropy = (-shares * np.log(shares)).groupby(level="class").sum()
            require(entropy.min() >= np.log(guarantee.l) - _SLACK, "too little entropy in a class")
        if guarantee.c is not None:
            tail = rows.where(rare, 0).groupby(level="class").sum()
            require((by_class.max() < guarantee.c * tail).all(), "a class that one value dominates")
    if guarantee.t is not None:
        if ordered:
            distances = _ordered_distances(shares, overall)
        else:
            common = np.minimum(shares, overall[rows.index.get_level_values("value")])
            distances = 1 - common.groupby(level="class").sum()
        require(distances.max() <= guarantee.t + _SLACK, f"a class beyond t={guarantee.t}")


def check_size(released: int, given: int, suppress: float) -> None:
    fewest = max(given * (1 - suppress) - _SLACK * given**0.5, 1)
    require(released >= fewest, "more rows left out than suppress= allows")
    require(released <= given, "more rows than the input has")


def check_classes(
    release: pd.DataFrame,
    qi: Sequence[Hashable],
    guarantee: Guarantee,
    people: np.ndarray | None,
    sensitive: Mapping[Hashable, InputColumn],
    rows: np.ndarray | None = None,
) -> None:
    """Raise ``CheckFailed`` unless every class of ``release`` meets the guarantee.

    ``people`` says whose each released row is, or is negative; ``rows`` how many it stands for if
    not one. ``sensitive`` has each such column of the input.
    """
    columns = dict(release.items())
    classes = group_numbers(release, qi)
    if people is None:
        sizes = np.bincount(classes, rows)
    else:
        table = pd.DataFrame({"class": classes, "person": pd.Series(people).where(people >= 0)})
        sizes = table.groupby("class")["person"].nunique().to_numpy()
    require(sizes.min() >= guarantee.k, f"a class under k={guarantee.k}")
    for name, source in sensitive.items() if guarantee.reads_values else ():
        before, after = _rank_values(source, columns[name])
        by_row, by_person = (None, None), (source.people, people)
        for owners, members in [by_row] if people is None else [by_row, by_person]:
            whole = _tally(0, before, source.rows, owners)[0].droplevel("class")
            overall = whole.reindex(range(before.max() + 1), fill_value=0).to_numpy() / whole.sum()
            counts, everyone = _tally(classes, after, rows, members)
            require(len(everyone) == len(sizes), "a class with no sensitive value")
            _check_sensitive(counts, everyone, overall, source.ordered, guarantee)
