"""Measuring a table of keys, whether it is a pandas frame's or one piece of a Dask frame's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group, totals
from privnb._data._people import NOBODY
from privnb.errors import InputError
from privnb.table._audit._causes import rank_columns, rank_combinations
from privnb.table._audit._households import Households
from privnb.table._audit._report import Audit
from privnb.table._audit._weights import individual_risk, weigh_classes
from privnb.table._audit._wording import (
    BLANK_HOUSEHOLDS,
    BLANK_IDS,
    MODELLED,
    NORMALISED,
    RESCALED,
)
from privnb.table._core._diversity import Overall, SensitiveCounts, count_sensitive
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles


class EquivalenceClasses:
    """The classes of a frame's keys. They also supply an audit's ``CostlyFigures``."""

    def __init__(
        self,
        frame: pd.DataFrame,
        roles: ColumnRoles,
        keys: KeyCounts,
        key_of_row: np.ndarray,
        population: int | None = None,
    ) -> None:
        self.roles, self.keys, self.key_of_row = roles, keys, key_of_row
        self.of_key, self.count = keys.classes()
        self.sizes = keys.sizes(self.of_key, self.count).clip(1)  # a row with no id is someone's
        self.weighting = weigh_classes(keys, self.of_key, self.count, population)
        # A copy, so that a figure measured later ignores changes to the frame.
        unlisted = [place for place, name in enumerate(frame.columns) if name in roles.passed]
        self._unlisted = frame.take(unlisted, axis=1)

    @cached_property
    def sensitive_counts(self) -> list[SensitiveCounts]:
        return count_sensitive(self.keys, self.of_key, self.count)

    @cached_property
    def risks(self) -> np.ndarray:
        """By class: the individual risk. With no weights, the table is the whole population."""
        if self.weighting is None:
            return 1 / self.sizes
        return individual_risk(self.sizes, self.weighting.sizes)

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

    def individual_risk(self) -> pd.Series:
        return pd.Series(self.by_row(self.risks), self._unlisted.index, name="individual_risk")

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


def _with_weights(report: Audit, classes: EquivalenceClasses) -> Audit:
    """Add what the weights say. Their estimate may be many times too low, so it is never alone."""
    weighting = classes.weighting
    if weighting is None:
        return report
    if weighting.total is None:
        return replace(report, notices=(*report.notices, NORMALISED))
    estimate = float(np.average(classes.risks[classes.of_key], weights=classes.keys.rows))
    notices = [RESCALED, MODELLED] if weighting.rescaled else [MODELLED]
    return replace(
        report,
        weighted_people=float(weighting.total),
        population_risk=(min(estimate, report.marketer_risk), report.marketer_risk),
        notices=(*report.notices, *notices),
    )


def _with_households(report: Audit, classes: EquivalenceClasses, codes: np.ndarray) -> Audit:
    households = Households(codes, classes.people_by_row(), classes.of_key[classes.key_of_row])
    unique, members = households.rarer_than(2)
    return replace(
        report,
        households=len(households),
        unique_households=unique,
        people_in_unique_households=members,
        households_below_k=households.rarer_than(report.threshold)[0],
        notices=(*report.notices, BLANK_HOUSEHOLDS) if households.has_blanks else report.notices,
        _households=households,
    )


def measure(
    classes: EquivalenceClasses,
    overall: Sequence[Overall],
    threshold: int,
    *,
    joinable: bool,
    households: np.ndarray | None = None,
) -> Audit:
    """Audit the classes. They are ``joinable`` if a reader can tell which rows are one person's.

    ``households`` has a code from 0 for each row's household, and ``NOBODY`` for a blank id.
    """
    keys, roles, sizes = classes.keys, classes.roles, classes.sizes
    notices, uniques_by_rows = [], None
    if keys.person is not None and (keys.person == NOBODY).any():
        notices.append(BLANK_IDS)
    if joinable and keys.person is not None:
        marks = np.random.default_rng(0).integers(2**64, size=classes.count, dtype=np.uint64)
        uniques_by_rows = int((fingerprints(keys, marks[classes.of_key]) == 1).sum())
    rows, secrets = totals(classes.of_key, classes.count, keys.rows), classes.sensitive_counts
    distances = (each.distance(whole) for each, whole in zip(secrets, overall, strict=True))
    by_size = pd.DataFrame({"classes": np.bincount(sizes), "rows": totals(sizes, 0, rows)})
    size = pd.Index(np.flatnonzero(by_size["classes"]), name="size")
    report = Audit(
        rows=int(rows.sum()),
        people=keys.people(),
        k=int(sizes.min()),
        classes=classes.count,
        uniques=classes.people_in(sizes == 1),
        threshold=threshold,
        below_k=classes.people_in(sizes < threshold),
        prosecutor_risk=float(1 / sizes.min()),
        marketer_risk=float((rows / sizes).sum() / rows.sum()),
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
        _can_diversify=all(whole.varied for whole in overall),
    )
    report = _with_weights(report, classes)
    return report if households is None else _with_households(report, classes, households)
