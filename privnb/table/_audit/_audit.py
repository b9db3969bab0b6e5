"""Auditing a table: the call that reads the rows. The report itself is in ``_risk``."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_frame, check_option
from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of, distinct_codes, group
from privnb._reporting._notices import listed
from privnb.errors import InputError
from privnb.table._audit._report import Audit, measure
from privnb.table._cells import Cells, count_cells
from privnb.table._columns import Columns, Named, assign_roles, check_named
from privnb.table._diversity import overall_of
from privnb.table._scales import DISTANCES


@dataclass(frozen=True, eq=False)
class FrameRows:
    """The rows behind an audit of a pandas frame. ``unlisted`` is a copy of its other columns."""

    cell_of_row: np.ndarray
    unlisted: pd.DataFrame

    def by_row(self, of_cell: np.ndarray) -> pd.Series:
        return pd.Series(of_cell[self.cell_of_row], index=self.unlisted.index, name="risk")

    def uniques_with_unlisted(self, cells: Cells, classes: np.ndarray) -> int:
        def codes(column: pd.Series) -> np.ndarray:
            try:
                return distinct_codes(column)
            except InputError:  # lists and dicts may pass through, and identify by their text
                return distinct_codes(column.astype(object).map(repr))

        others = [codes(column) for _, column in self.unlisted.items()]
        finer, count = group([classes[self.cell_of_row], *others])
        person = None if cells.person is None else cells.person[self.cell_of_row]
        rows = Cells((), (), person, np.ones(len(finer), dtype=np.int64))
        return rows.people((rows.sizes(finer, count) <= 1)[finer])


def frame_rows(frame: pd.DataFrame, columns: Columns, cell_of_row: np.ndarray) -> FrameRows:
    names = list(frame.columns)
    return FrameRows(cell_of_row, frame.take([names.index(c) for c in columns.passed], axis=1))


@dataclass(frozen=True)
class AuditRequest:
    named: Named
    k: int
    population: int | None
    weights: Hashable | None
    distance: str

    def notices(self, columns: Columns, people: int) -> list[str]:
        """Also refuses a population that cannot hold the table's people."""
        if self.population is not None and self.population < people:
            raise InputError(
                f"population={self.population} is less than the {people:,} people in the "
                "table. Give the size of the population that they were drawn from."
            )
        notices = list(columns.notices)
        if columns.identifiers:
            notices.append(
                f"{listed(columns.identifiers)} may identify people directly. The figures leave "
                "such columns out, and a release drops them."
            )
        return notices


def check_audit(
    frame: Any,
    qi: Any,
    sensitive: Any,
    person: Any,
    k: Any,
    population: Any,
    weights: Any,
    distance: Any,
) -> AuditRequest:
    """The arguments of ``audit``. ``frame`` needs only its ``columns``."""
    named = check_named(frame, qi, sensitive, person)
    if weights is not None:
        weights = check_column(frame, weights, "weights")
        named = replace(named, keep=[weights])
    return AuditRequest(
        named,
        check_count(k, "k"),
        None if population is None else check_count(population, "population"),
        weights,
        check_option(distance, "distance", DISTANCES),
    )


def checked_weights(column: pd.Series) -> np.ndarray:
    numbers = column
    if column.dtype == object:
        with suppress(OverflowError):
            numbers = pd.to_numeric(column, errors="coerce")
    weights = np.full(len(column), np.nan)
    if numbers.dtype.kind in "iuf":
        weights = numbers.to_numpy(dtype=float, na_value=np.nan)
    if bad := np.count_nonzero(~(np.isfinite(weights) & (weights > 0))):
        raise InputError(
            f"weights must be numbers above 0, but {bad:,} of those in {column.name!r} are not. "
            "Give each row the number of people that it stands for, or drop those rows."
        )
    return weights


def audit(
    df: pd.DataFrame,
    qi: Any = None,
    *,
    sensitive: Any = None,
    person: Hashable | None = None,
    k: int = 5,
    population: int | None = None,
    weights: Hashable | None = None,
    distance: str = "auto",
) -> Audit:
    """Count who can be singled out, and find the columns that give them away.

    A class is all the rows that agree on every quasi-identifier; a missing value is a value.
    Someone alone in a class is found by anyone who knows those columns about them. The audit says
    nothing of knowledge that is not in the table, nor of what is written inside free text. See
    Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    qi
        The columns that others may know. By default, all but identifiers, ``sensitive`` and
        ``weights``.
    sensitive
        The columns that people would not want known. Gives ``l`` and ``t``, the worst of them.
    person
        The column or index level that says whose row it is. By default it is found; ``False``
        says that each row is a person.
    k
        People in a class smaller than this are counted in ``below_k``.
    population
        How many people the table was drawn from. Gives ``population_uniques``.
    weights
        A column of sampling weights: how many people each row stands for. They lower the
        journalist and marketer risks.
    distance
        How ``t`` is measured. ``"auto"`` uses the order of numbers, dates, and ordered categories
        that read as a scale; ``"ordered"`` that of any ordered categories. ``"equal"`` treats all
        values as equally far apart, and is never smaller.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [34, 34, 34, 51], "sex": ["F", "F", "M", "M"]})
    >>> report = staff.priv.audit(k=2)
    >>> report.k, report.classes, report.uniques, report.record_risk.tolist()
    (1, 3, 2, [0.5, 0.5, 1.0, 1.0])
    """
    arguments = (df, qi, sensitive, person, k, population, weights, distance)
    if is_partitioned(df):
        from privnb.table._dask._audit import partitioned_audit

        return partitioned_audit(*arguments)
    check_frame(df)
    request = check_audit(*arguments)
    columns, people = assign_roles(df, request.named)
    cells, cell_of_row = count_cells(
        df,
        columns.qi,
        columns.sensitive,
        people,
        weights=None if weights is None else checked_weights(column_of(df, request.weights)),
    )
    overall, rows = overall_of(cells, request.distance), frame_rows(df, columns, cell_of_row)
    notices = request.notices(columns, cells.people())
    return measure(cells, columns, overall, rows, request.k, request.population, notices)
