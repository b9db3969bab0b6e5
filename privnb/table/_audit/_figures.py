"""The figures of an audit. ``_measures`` finds them, and ``_wording`` puts them into words."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb.errors import InputError
from privnb.table._audit._households import Households


class CostlyFigures(Protocol):
    """What an engine measures only when it is asked for."""

    def record_risk(self) -> pd.Series: ...
    def individual_risk(self) -> pd.Series: ...
    def people_by_row(self) -> np.ndarray | None: ...
    def recursive_c(self, l: int) -> float: ...
    def uniques_with_unlisted(self) -> int: ...
    def causes(self) -> pd.DataFrame: ...
    def combinations(self) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False, repr=False)
class AuditFigures:
    """An ``Audit`` without its views."""

    rows: int
    people: int
    k: int
    classes: int
    uniques: int
    threshold: int
    below_k: int
    prosecutor_risk: float
    marketer_risk: float
    l: int | None
    entropy_l: float | None
    t: float | None
    homogeneous: int | None
    uniques_by_rows: int | None
    class_sizes: pd.DataFrame
    qi: list[Hashable]
    sensitive: list[Hashable]
    person: Hashable | None
    identifiers: list[Hashable]
    unlisted: list[Hashable]
    notices: tuple[str, ...]
    _costly: CostlyFigures
    _can_diversify: bool
    _releases_by: str = "anonymize"
    population: int | None = None
    population_uniques: float | None = None
    most_population_uniques: float | None = None
    estimator: str | None = None
    weights: Hashable | None = None
    weighted_people: float | None = None
    population_risk: tuple[float, float] | None = None
    household: Hashable | None = None
    households: int | None = None
    unique_households: int | None = None
    people_in_unique_households: int | None = None
    households_below_k: int | None = None
    _households: Households | None = None

    @property
    def journalist_risk(self) -> float:
        """A bound on the highest risk in the population, where a class may be no larger."""
        return self.prosecutor_risk

    @cached_property
    def record_risk(self) -> pd.Series:
        """Each row's prosecutor risk, on the input's index. From Dask, a lazy Series."""
        return self._costly.record_risk()

    @cached_property
    def individual_risk(self) -> pd.Series:
        """Each row's expected risk in the weights' population; with no weights, ``record_risk``."""
        return self._costly.individual_risk()

    @cached_property
    def household_risk(self) -> pd.Series | None:
        """For each row, the chance that a member of its household is found; or None."""
        if self._households is None:
            return None
        own = self._costly.individual_risk()
        return pd.Series(self._households.risk(own.to_numpy()), own.index, name="household_risk")

    def recursive_c(self, l: int = 2) -> float:
        """The table is recursive (c, l)-diverse for every c above this, which may be infinite."""
        l = check_count(l, "l")
        if not self.sensitive:
            raise InputError("Diversity is that of a sensitive column. Audit with sensitive=.")
        return self._costly.recursive_c(l)

    @cached_property
    def uniques_with_unlisted(self) -> int:
        """How many people are unique to someone who knows the unlisted columns too."""
        return self._costly.uniques_with_unlisted() if self.unlisted else self.uniques

    @cached_property
    def causes(self) -> pd.DataFrame:
        """By column, worst first: ``values``, ``uniques_alone`` and ``uniques_without`` it."""
        return self._costly.causes()

    @cached_property
    def combinations(self) -> pd.DataFrame:
        """The smallest sets of ``columns`` that single people out: ``size`` and ``uniques``."""
        return self._costly.combinations()

    def _people_by_row(self) -> np.ndarray | None:
        """A code for each row's person, though a release no longer has their column."""
        return self._costly.people_by_row()
