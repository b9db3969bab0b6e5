"""Releasing a pandas table: count its cells, search, write the rows, and check them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_frame, check_seed
from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of, encode, examples
from privnb._data._scan import refuse_identifiers
from privnb._reporting._notices import warn
from privnb.table._audit._audit import frame_rows
from privnb.table._cells import count_cells
from privnb.table._columns import assign_roles, scan
from privnb.table._hierarchy._rare_values._check import check_rare_values
from privnb.table._kanon._release import Release
from privnb.table._kanon._search import UNPROVEN, Plan, plan
from privnb.table._request import check_request
from privnb.table._verify import Source, check_classes, check_size


def without_traces(column: pd.Series) -> pd.Series:
    """Categories can name values of rows that were left out, in the order of the input."""
    values = column.array
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = values.remove_unused_categories()
        if not values.ordered:
            order = np.argsort(encode(pd.Series(values.categories))[0])
            values = values.reorder_categories(values.categories[order])
    elif isinstance(column.dtype, pd.ArrowDtype) and str(column.dtype).startswith("dictionary"):
        values = values.astype(pd.ArrowDtype(column.dtype.pyarrow_dtype.value_type))
    return pd.Series(values, dtype=object if column.dtype == object else None, copy=False)


def released_rows(
    frame: pd.DataFrame, cell_of_row: np.ndarray, planned: Plan, order: np.ndarray
) -> pd.DataFrame:
    """The rows of ``frame`` at ``order``, recoded. Each cell must have a row in ``frame``."""
    cells, recoding = planned.cells, planned.recoding
    classes = recoding.class_of_cell[cell_of_row[order]]
    row_of_cell = examples(cell_of_row, len(cells))
    recoded = {}
    for (codes, domain), column in zip(cells.qi, recoding.columns, strict=True):
        if column.labels is None:
            # All copies of one row's value, since None and NaN, or 0.0 and -0.0, can be told apart.
            rows = row_of_cell[examples(codes, domain.size)][column.codes][classes]
            recoded[domain.name] = without_traces(column_of(frame, domain.name).iloc[rows])
        else:
            labels = column.labels[column.codes][classes]
            recoded[domain.name] = pd.Series(labels, dtype=labels.dtype, copy=False)
    names = planned.columns.released
    columns = [
        recoded[name] if name in recoded else without_traces(column_of(frame, name).iloc[order])
        for name in names
    ]
    every = list(frame.columns)
    data = pd.DataFrame(dict(enumerate(columns)), copy=False)
    data.columns = frame.columns.take([every.index(name) for name in names])
    return data


@dataclass(frozen=True, eq=False)
class _Checked:
    """``order`` holds the input's position of each released row."""

    data: pd.DataFrame
    planned: Plan
    cell_of_row: np.ndarray
    order: np.ndarray


def _checked_release(df: pd.DataFrame, seed: int | None, **options: Any) -> _Checked:
    check_frame(df)
    request, rng = check_request(df, **options), check_seed(seed)
    columns, people = assign_roles(df, request.named, request.guarantee.k)
    columns.refuse_identifying_secrets()
    cells, cell_of_row = count_cells(df, columns.qi, columns.sensitive, people)
    planned = plan(cells, columns, request)
    order = np.flatnonzero(planned.recoding.class_of_cell[cell_of_row] >= 0)
    rng.shuffle(order)
    data = released_rows(df, cell_of_row, planned, order)
    check_size(len(data), len(df), request.suppress)
    check_classes(
        data,
        columns.qi,
        request.guarantee,
        people=None if people is None else people[order],
        sensitive={
            name: (Source(column_of(df, name), people=people), whole.ordered)
            for name, whole in zip(columns.sensitive, planned.overall, strict=False)
        },
    )
    for name in request.labelled_here(columns):
        source = Source(column_of(df, name), people=people)
        check_rare_values(column_of(data, name), source, request.guarantee.k)
    refuse_identifiers(scan(data, columns.keep))
    return _Checked(data, planned, cell_of_row, order)


def anonymize(
    df: pd.DataFrame,
    k: int,
    qi: Any = None,
    *,
    sensitive: Any = None,
    keep: Any = None,
    person: Hashable | None = None,
    l: int | None = None,
    t: float | None = None,
    method: str = "mondrian",
    hierarchies: Mapping[Hashable, Any] | None = None,
    suppress: float = 0.0,
    loss: str = "gcp",
    seed: int | None = None,
    diversity: str = "distinct",
    c: float | None = None,
    distance: str = "auto",
) -> Release:
    """Make a k-anonymous release, and report what it cost.

    In the release, every combination of quasi-identifiers is shared by at least ``k`` people, and
    no label shows a value that fewer hold. Identifiers are dropped and the rows are shuffled.
    Separate code checks the result before it is returned. This does not hide who is in the table,
    protect columns outside ``qi``, or survive a second release of the same people. See Sweeney
    (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    qi
        The columns that others may know. By default, all but identifiers, ``sensitive`` and
        ``keep``. A generalised column is released as text; an unchanged one keeps its type. Of the
        columns that you leave unlisted, dates, places, traits and rare text are left out.
    sensitive
        Columns that are released as they are, and that ``l`` and ``t`` protect.
    keep
        Columns to release as they are, even if they look like identifiers.
    person
        The column or index level that says whose row it is. It is dropped. By default it is
        found; ``False`` says that each row is a person.
    l, diversity, c
        Every class has ``l`` ``"distinct"`` values of each sensitive column; or as much
        ``"entropy"`` as ``l`` equally common ones; or, if ``"recursive"``, its commonest value has
        under ``c`` times the rows of those from the l-th commonest on.
    t, distance
        No class's sensitive values lie further than ``t`` from the input's, by the earth mover's
        distance. ``"auto"`` uses the order of numbers, dates, and ordered categories that read as
        a scale; ``"ordered"`` that of any ordered categories; ``"equal"`` none, which is stricter.
    method
        ``"mondrian"`` labels each class by its own range or set, and loses least. ``"lattice"``
        gives each whole column one level of its hierarchy, the best possible. ``"mdav"`` releases
        the means of groups, so numbers stay numbers.
    hierarchies
        By column, a DataFrame or a file with a row for each value and a column for each level, the
        raw value first. The lattice builds those that are not given.
    suppress
        The largest share of rows that may be left out. Only the lattice needs to.
    loss
        What to keep low and report: ``"gcp"``, ``"discernibility"`` or ARX's ``"loss"``.
    seed
        Repeats the shuffle. Whoever knows it can undo the shuffle, so do not publish it.

    Raises
    ------
    Infeasible
        If no release meets the request. The message gives one that would.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [31, 33, 52, 58], "job": ["cook", "cook", "nurse", "vet"]})
    >>> release = staff.priv.anonymize(2, ["age", "job"])
    >>> release.data.value_counts().sort_index().to_dict()
    {('<= 34', 'cook'): 2, ('>= 50', '(rare)'): 2}
    >>> release.before.uniques, release.after.uniques, round(release.loss, 3)
    (4, 0, 0.227)
    """
    made = _checked_release(**locals())
    planned = made.planned
    if planned.recoding.optimal is False:
        warn(UNPROVEN)
    became = np.full(len(planned.cells), -1)
    became[planned.costs.kept] = planned.costs.released[1]
    return planned.report(
        made.data,
        suppressed=df.index[became[made.cell_of_row] < 0],
        before=frame_rows(df, planned.columns, made.cell_of_row),
        after=frame_rows(made.data, planned.columns, became[made.cell_of_row[made.order]]),
    )


def kanon(
    df: pd.DataFrame,
    k: int,
    qi: Any = None,
    *,
    sensitive: Any = None,
    keep: Any = None,
    person: Hashable | None = None,
    l: int | None = None,
    t: float | None = None,
    method: str = "mondrian",
    hierarchies: Mapping[Hashable, Any] | None = None,
    suppress: float = 0.0,
    loss: str = "gcp",
    seed: int | None = None,
    diversity: str = "distinct",
    c: float | None = None,
    distance: str = "auto",
) -> pd.DataFrame:
    """The table, changed so that everyone looks the same as at least ``k - 1`` others.

    This is ``anonymize(...).data``; see there for the arguments and for what k-anonymity does not
    cover. ``qi`` lists the columns that others may know, and ``sensitive`` those to release as they
    are. What was guessed or dropped is said in one warning. A Dask frame gives a lazy Dask frame.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [31, 33, 52, 58], "pay": [41, 38, 60, 55]})
    >>> staff.priv.kanon(2, ["age"], sensitive="pay").sort_values("pay").to_numpy().tolist()
    [['<= 34', 38], ['<= 34', 41], ['>= 50', 55], ['>= 50', 60]]
    """
    arguments = dict(locals())
    if is_partitioned(df):
        from privnb.table._dask._kanon import partitioned_kanon

        return partitioned_kanon(**arguments)
    made = _checked_release(**arguments)
    warn(*made.planned.notices)
    return made.data
