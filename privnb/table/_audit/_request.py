"""The arguments of an audit, checked against column names before any row is read."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_columns, check_count, check_option
from privnb._data._people import NOBODY, index_levels, owner_codes, person_column
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._audit._population import most_population_uniques, population_uniques
from privnb.table._audit._report import Audit
from privnb.table._core._diversity import DISTANCES
from privnb.table._core._roles import NamedColumns

_HEAVIEST = 1e100  # so that sums of weights are finite


@dataclass(frozen=True)
class AuditRequest:
    named: NamedColumns
    k: int
    population: int | None
    weights: Hashable | None
    household: Hashable | None
    distance: str

    def complete(self, report: Audit, guesses: Sequence[str]) -> Audit:
        """Add what holds only of the whole table: notices, and the estimate for its population."""
        notices = list(guesses)
        if report.identifiers:
            notices.append(
                f"{list_names(report.identifiers)} may identify people directly. The figures leave "
                "such columns out, and a release drops them."
            )
        report = replace(
            report,
            notices=(*notices, *report.notices),
            population=self.population,
            weights=self.weights,
            household=self.household,
        )
        if self.population is None:
            return report
        if self.population < report.people:
            raise InputError(
                f"population={self.population} is less than the {report.people:,} people in the "
                "table. Give the size of the population that they were drawn from."
            )
        by_size = report.class_sizes["classes"]
        estimate, estimator = population_uniques(by_size, self.population)
        most = max(most_population_uniques(by_size, self.population), estimate)
        return replace(
            report, population_uniques=estimate, most_population_uniques=most, estimator=estimator
        )


def check_audit(
    frame: Any,
    named: NamedColumns,
    k: Any,
    population: Any,
    weights: Any,
    household: Any,
    distance: Any,
) -> AuditRequest:
    if weights is not None:
        weights = check_column(frame, weights, "weights")
    if household is not None:
        household = check_household(frame, named, household)
    named = replace(named, keep=[name for name in (weights, household) if name is not None])
    k = check_count(k, "k")
    population = None if population is None else check_count(population, "population")
    return AuditRequest(
        named, k, population, weights, household, check_option(distance, "distance", DISTANCES)
    )


def check_household(frame: Any, named: NamedColumns, household: Any) -> Hashable:
    if isinstance(household, list) and len(household) > 1:
        names = check_columns(frame, household, "household")
        raise InputError(
            "household must be one column. Join these first, with "
            f"df['household'] = df.groupby({names!r}).ngroup(), and pass household='household'."
        )
    if isinstance(household, Hashable) and household in index_levels(frame):
        return household
    name = check_column(frame, household, "household")
    for role, names in (("qi", named.qi), ("sensitive", named.sensitive)):
        if name in names:
            raise InputError(
                f"{name!r} cannot be in both household and {role}. Take it out of one."
            )
    return name


def refuse_household_as_person(named: NamedColumns, household: Hashable, found: Hashable) -> None:
    """Neither guess is safe: members taken for one person hide their household's make-up."""
    if named.person is None and found == household:
        raise InputError(
            f"The rows of a household in {found!r} look like one person's. Pass person=False "
            "if each row is a different member, or name the column that says whose row it is "
            "with person=."
        )


def household_codes(frame: pd.DataFrame, household: Hashable) -> np.ndarray:
    """A code from 0 for each row's household, and ``NOBODY`` for a blank, as for people."""
    codes = owner_codes(person_column(frame, household))
    if (codes == NOBODY).all():
        raise InputError(
            f"Every id in {household!r} is blank. Name the column that the members of a household "
            "share, or leave household= out."
        )
    return codes


def check_weights(column: pd.Series) -> np.ndarray:
    numbers = column
    if column.dtype.kind in "OU":
        with suppress(OverflowError):
            numbers = pd.to_numeric(column.astype(object), errors="coerce")
    weights = np.full(len(column), np.nan)
    if numbers.dtype.kind in "iuf":
        weights = numbers.to_numpy(dtype=float, na_value=np.nan)
    if bad := np.count_nonzero(~((weights > 0) & (weights < _HEAVIEST))):
        missing = column.isna().to_numpy()
        faults = {
            "missing": missing,
            "not read as a number": np.isnan(weights) & ~missing,
            "zero or negative": weights <= 0,
            "too large": weights >= _HEAVIEST,
        }
        found = ", ".join(f"{rows.sum():,} {fault}" for fault, rows in faults.items() if rows.any())
        raise InputError(
            f"weights must be numbers above 0, but {bad:,} of those in {column.name!r} are not "
            f"({found}). Give each row the number of people that it stands for, or drop those rows."
        )
    return weights
