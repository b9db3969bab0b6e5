"""The figures of a release. ``_anonymize`` finds them, and ``_wording`` puts them into words."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from privnb._reporting._release import CheckedRelease
from privnb.table._audit._report import Audit
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._roles import ColumnRoles
from privnb.table._kanon._costs import Costs


@dataclass(frozen=True, eq=False)
class ReleaseFigures(CheckedRelease[Audit]):
    """A ``Release`` without its views. ``_costs`` measures what is too costly to do unasked."""

    data: pd.DataFrame
    guarantee: str
    loss: float
    measure: str
    output: str
    loss_by_column: pd.Series
    levels: dict[Hashable, int] | None
    optimal: bool | None
    variance_lost: float | None
    suppressed: pd.Index
    dropped: list[Hashable]
    _guarantee: Guarantee
    _how: str
    _roles: ColumnRoles
    _costs: Costs
    _changes: tuple[str, ...]
    _removed_before: tuple[Hashable, ...] = ()  # by a caller, for the dossier to list

    @property
    def person(self) -> Hashable | None:
        """The column or index level by which people were counted; None if each row is one."""
        return self.before.person

    @property
    def weights(self) -> Hashable | None:
        """The column of sampling weights, each now its class's mean; None if there is none."""
        return self._roles.weights

    @property
    def household(self) -> Hashable | None:
        """The column of household ids, now renumbered; None if there is none."""
        return self._roles.household

    @property
    def distributions(self) -> dict[Hashable, pd.DataFrame]:
        """For each quasi-identifier and sensitive column, its shares ``before`` and ``after``.

        ``after`` spreads the rows of a label evenly over the input's values under it, as a reader
        of the release would have to; a mean counts as the nearest of them. Numbers and dates are in
        bands. With a sampling weight, shares are weighted: by the released one, ``after``.
        """
        return self._costs.distributions

    @cached_property
    def lost_rows(self) -> pd.DataFrame:
        """The groups that suppression hit, hardest first.

        Each has its ``column``, its value or band (``group``), its ``rows`` in the input, how many
        were ``lost``, and that ``share``. Suppression falls on minorities: read this before you
        draw conclusions about them.
        """
        return self._costs.lost_rows(self.k)

    def _by_column(self) -> pd.DataFrame:
        table = self.loss_by_column.reset_index().assign(shift=self._costs.shifts())
        return table if self.levels is None else table.assign(level=list(self.levels.values()))

    def _hardest_hit(self) -> pd.DataFrame:
        """Each column's first group of ``lost_rows``, without its name, which is a value."""
        large = self.lost_rows[self.lost_rows["rows"] >= self.k]
        return large.drop_duplicates("column").drop(columns="group").head(5)
