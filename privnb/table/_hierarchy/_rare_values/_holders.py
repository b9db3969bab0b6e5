"""How many people hold each value of a column, and whether a run of values has k."""

from functools import cached_property

import numpy as np

from privnb._data._codes import Domain, distinct_counts, group, group_representatives
from privnb._data._people import NOBODY
from privnb.table._core._keys import CodedColumn, KeyCounts


class ValueHolders:
    """The people who hold each code of ``domain``. Only ``rows`` includes the missing value.

    >>> import pandas as pd
    >>> from privnb.table._core._keys import count_keys
    >>> visits = pd.DataFrame({"age": [30, 30, 31, 32]})
    >>> keys, _ = count_keys(visits, ["age"], people=np.array([0, 1, 2, 2]))
    >>> holders = ValueHolders(keys, keys.qi[0], k=2)
    >>> holders.common.tolist(), holders.enough(0, 2), holders.enough(1, 3)
    ([True, False, False], True, False)
    """

    def __init__(self, keys: KeyCounts, column: CodedColumn, k: int) -> None:
        self.domain: Domain = column.domain
        self.k = k
        self.rows = keys.rows_by_value(column)
        self._people: np.ndarray | None = None
        counts = self.rows
        if keys.person is not None:
            known = keys.person != NOBODY
            codes, people = column.codes[known], keys.person[known]
            once = group_representatives(*group([codes, people]))
            self._people = people[once]
            counts = np.bincount(codes[once], minlength=self.domain.size)
        self.counts = counts[: len(self.domain.values)]
        self.few_missing = self.domain.has_missing and counts[-1] < k
        self.common = self.counts >= k
        # A person is counted at each of their values, so a difference is only an upper bound.
        self.before = np.append(0, np.cumsum(self.counts))

    @cached_property
    def _seen_at(self) -> np.ndarray:
        """For each holder, in order of value, the place at which that person last came."""
        order = np.argsort(np.asarray(self._people), kind="stable")
        again = np.flatnonzero(np.diff(np.asarray(self._people)[order]) == 0)
        seen = np.full(len(order), -1)
        seen[order[again + 1]] = order[again]
        return seen

    def enough(self, start: int, stop: int) -> bool:
        """Whether k different people hold the values from ``start`` up to ``stop``."""
        first, beyond = self.before[start], self.before[stop]
        if beyond - first < self.k or self._people is None:
            return bool(beyond - first >= self.k)
        return any(
            np.count_nonzero(self._seen_at[first:end] < first) >= self.k
            for end in (min(first + 16 * self.k, beyond), beyond)
        )

    def enough_by(self, groups: np.ndarray) -> np.ndarray:
        """By value, whether k different people hold the values of its group."""
        if self._people is None:
            return np.bincount(groups, self.counts)[groups] >= self.k
        owners = np.repeat(groups, self.counts)
        sizes = distinct_counts(owners, groups.max() + 1, self._people[: len(owners)])
        return sizes[groups] >= self.k
