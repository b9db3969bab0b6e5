"""The arguments of an audit, checked against column names before any row is read."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_option
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._audit._population import population_uniques
from privnb.table._audit._report import Audit
from privnb.table._core._diversity import DISTANCES
from privnb.table._core._roles import NamedColumns


@dataclass(frozen=True)
class AuditRequest:
    named: NamedColumns
    k: int
    population: int | None
    weights: Hashable | None
    distance: str

    def complete(self, report: Audit, guesses: Sequence[str]) -> Audit:
        """Add what holds only of the whole table: notices, and the estimate for its population."""
        notices = list(guesses)
        if report.identifiers:
            notices.append(
                f"{list_names(report.identifiers)} may identify people directly. The figures leave "
                "such columns out, and a release drops them."
            )
        report = replace(report, notices=(*notices, *report.notices), population=self.population)
        if self.population is None:
            return report
        if self.population < report.people:
            raise InputError(
                f"population={self.population} is less than the {report.people:,} people in the "
                "table. Give the size of the population that they were drawn from."
            )
        estimate, estimator = population_uniques(report.class_sizes["classes"], self.population)
        return replace(report, population_uniques=estimate, estimator=estimator)


def check_audit(
    frame: Any, named: NamedColumns, k: Any, population: Any, weights: Any, distance: Any
) -> AuditRequest:
    if weights is not None:
        weights = check_column(frame, weights, "weights")
        named = replace(named, keep=[weights])
    k = check_count(k, "k")
    population = None if population is None else check_count(population, "population")
    return AuditRequest(
        named, k, population, weights, check_option(distance, "distance", DISTANCES)
    )


def check_weights(column: pd.Series) -> np.ndarray:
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
