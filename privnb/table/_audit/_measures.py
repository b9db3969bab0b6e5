"""Measuring a table of keys, whether it is a pandas frame's or one piece of a Dask frame's."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group, group_representatives, totals
from privnb._data._people import NOBODY
from privnb.errors import InputError
from privnb.table._audit._causes import rank_columns, rank_combinations
from privnb.table._audit._report import Audit
from privnb.table._audit._wording import BLANK_IDS, LIGHT_WEIGHTS
from privnb.table._core._diversity import Overall, SensitiveCounts, count_sensitive
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles


class EquivalenceClasses:
    """The classes of a frame's keys. They also supply an audit's ``CostlyFigures``."""

    def __init__(
        self, frame: pd.DataFrame, roles: ColumnRoles, keys: KeyCounts, key_of_row: np.ndarray
    ) -> None:
        self.roles, self.keys, self.key_of_row = roles, keys, key_of_row
        self.of_key, self.count = keys.classes()
        self.sizes = keys.sizes(self.of_key, self.count).clip(1)  # a row with no id is someone's
        # A copy, so that a figure measured later ignores changes to the frame.
        unlisted = [place for place, name in enumerate(frame.columns) if name in roles.passed]
        self._unlisted = frame.take(unlisted, axis=1)

    @cached_property
    def sensitive_counts(self) -> list[SensitiveCounts]:
        return count_sensitive(self.keys, self.of_key, self.count)

    def are_homogeneous(self) -> np.ndarray:
        """By class: whether it has a single value of some sensitive column."""
        single = [counts.distinct_l == 1 for counts in self.sensitive_counts]
        return np.any([np.zeros(self.count, dtype=bool), *single], axis=0)

    def people_in(self, chosen: np.ndarray) -> int:
        """Count the people who have a row in one of the chosen classes."""
        return self.keys.people(chosen[self.of_key])

    def by_row(self, by_class: np.ndarray) -> np.ndarray:
        return by_class[self.of_key][self.key_of_row]

    def record_risk(self) -> pd.Series:
        return pd.Series(self.by_row(1 / self.sizes), index=self._unlisted.index, name="risk")

    def people_by_row(self) -> np.ndarray | None:
        return None if self.keys.person is None else self.keys.person[self.key_of_row]

    def recursive_c(self, l: int) -> float:
        return max(float(counts.recursive_c(l).max()) for counts in self.sensitive_counts)

    def uniques_with_unlisted(self) -> int:
        def codes(column: pd.Series) -> np.ndarray:
            try:
                return distinct_codes(column)
            except InputError:  # lists and dicts may pass through, and identify by their text
                return distinct_codes(column.astype(object).map(repr))

        others = [codes(column) for _, column in self._unlisted.items()]
        finer, count = group([self.of_key[self.key_of_row], *others])
        rows = KeyCounts((), (), self.people_by_row(), np.ones(len(finer), dtype=np.int64))
        return rows.people((rows.sizes(finer, count) <= 1)[finer])

    def causes(self) -> pd.DataFrame:
        return rank_columns(self.keys)

    def combinations(self) -> pd.DataFrame:
        return rank_combinations(self.keys, self.people_in(self.sizes == 1))


def fingerprints(keys: KeyCounts, marks: np.ndarray) -> pd.Series:
    """Count the people who have each sum of their rows' random marks, which tells sets apart."""
    people, known = np.asarray(keys.person), keys.person != NOBODY
    sums = np.zeros(people.max(initial=0) + 1, dtype=np.uint64)
    np.add.at(sums, people[known], marks[known] * keys.rows[known].astype(np.uint64))
    return pd.Series(sums[np.flatnonzero(np.bincount(people[known]))]).value_counts(sort=False)


def _population_sizes(
    keys: KeyCounts, weights: np.ndarray, classes: np.ndarray, count: int
) -> np.ndarray:
    """Each class's sum of weights, in which a person counts once, at their mean weight."""
    if keys.person is None:
        return np.bincount(classes, weights, count)
    members, member_count = group([classes, keys.person + 1])
    example = group_representatives(members, member_count)
    means = np.bincount(members, weights) / np.bincount(members, keys.rows)
    known = keys.person[example] != NOBODY
    identified = np.bincount(classes[example], means * known, count)
    return np.where(identified > 0, identified, np.bincount(classes[example], means, count))


def measure(
    classes: EquivalenceClasses, overall: Sequence[Overall], threshold: int, *, joinable: bool
) -> Audit:
    """Audit the classes. They are ``joinable`` if a reader can tell which rows are one person's."""
    keys, roles, sizes = classes.keys, classes.roles, classes.sizes
    notices, in_population, uniques_by_rows = [], sizes, None
    if keys.person is not None and (keys.person == NOBODY).any():
        notices.append(BLANK_IDS)
    if keys.weights is not None:
        weights = _population_sizes(keys, keys.weights, classes.of_key, classes.count)
        in_population = np.maximum(weights, sizes)
        if (weights < sizes * (1 - 1e-9)).any():
            notices.append(LIGHT_WEIGHTS)
    if joinable and keys.person is not None:
        marks = np.random.default_rng(0).integers(2**64, size=classes.count, dtype=np.uint64)
        uniques_by_rows = int((fingerprints(keys, marks[classes.of_key]) == 1).sum())
    rows, secrets = totals(classes.of_key, classes.count, keys.rows), classes.sensitive_counts
    distances = (each.distance(whole) for each, whole in zip(secrets, overall, strict=True))
    by_size = pd.DataFrame({"classes": np.bincount(sizes), "rows": totals(sizes, 0, rows)})
    size = pd.Index(np.flatnonzero(by_size["classes"]), name="size")
    return Audit(
        rows=int(rows.sum()),
        people=keys.people(),
        k=int(sizes.min()),
        classes=classes.count,
        uniques=classes.people_in(sizes == 1),
        threshold=threshold,
        below_k=classes.people_in(sizes < threshold),
        prosecutor_risk=float(1 / sizes.min()),
        journalist_risk=float(1 / in_population.min()),
        marketer_risk=float((rows / in_population).sum() / rows.sum()),
        l=min((int(each.distinct_l.min()) for each in secrets), default=None),
        entropy_l=min((float(each.entropy_l().min()) for each in secrets), default=None),
        t=max((float(each.max()) for each in distances), default=None),
        homogeneous=classes.people_in(classes.are_homogeneous()) if secrets else None,
        uniques_by_rows=uniques_by_rows,
        class_sizes=by_size.take(size).set_axis(size),
        qi=list(roles.qi),
        sensitive=list(roles.sensitive),
        person=roles.person,
        identifiers=list(roles.identifiers),
        unlisted=list(roles.passed),
        notices=tuple(notices),
        _costly=classes,
        _weighted=keys.weights is not None,
        _can_diversify=all(whole.varied for whole in overall),
    )
