"""Auditing a Dask frame. Each piece of whole classes is measured alone, and the figures add up."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, hash_rows, partition_of
from privnb._data._codes import column_of
from privnb.errors import InputError
from privnb.table._audit._measures import EquivalenceClasses, fingerprints, measure
from privnb.table._audit._report import Audit
from privnb.table._audit._request import AuditRequest, check_weights
from privnb.table._audit._wording import BLANK_IDS
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles, NamedColumns
from privnb.table._dask._counting import (
    ROWS,
    WEIGHT,
    Counts,
    KeyCounter,
    count_partitions,
    places_in,
    rows_of,
)
from privnb.table._dask._source import PERSON, assign_roles, partitions, people_in

_COUNTS_OF_PEOPLE = ["people", "uniques", "below_k", "homogeneous"]
_COMBINED_BY: dict[str, Callable[..., Any]] = {
    **dict.fromkeys([*_COUNTS_OF_PEOPLE, "classes", "rows"], sum),
    **dict.fromkeys(["k", "l", "entropy_l"], min),
    **dict.fromkeys(["t", "prosecutor_risk"], max),
}
_Risk = Callable[[EquivalenceClasses], pd.Series]
_SCATTERED = "The classes are too many for one worker"


def _with_weights(weights: Hashable, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{WEIGHT: check_weights(column_of(frame, weights))})


@dataclass(frozen=True)
class _Auditor:
    """What a worker needs in order to audit one piece."""

    request: AuditRequest
    roles: ColumnRoles
    counter: KeyCounter

    def count(self, frame: Any) -> tuple[Pieces, Pieces, Pieces]:
        """Count the keys; give their tables, each one's classes, and the counts by column."""
        counter, person, weights = self.counter, self.roles.person, self.request.weights
        if weights is None:
            rows = partitions(frame, counter.names, person)
        else:
            rows = partitions(frame, [*counter.names, weights], person)
            rows = rows.map(partial(_with_weights, weights))
        tables = count_partitions(rows, counter)
        counts = counter.by_column(tables)
        return tables, tables.map(self._classes, counts).keep(), counts

    def _classes(self, table: pd.DataFrame, counts: Counts) -> EquivalenceClasses:
        keys = self.counter.keys_of(table, counts)
        return EquivalenceClasses(table.iloc[:, :0], self.roles, *keys, self.request.population)

    def measure(self, classes: EquivalenceClasses, counts: Counts) -> Audit:
        """Audit a piece. The report is bound for the client, so its keys are left behind."""
        overall = self.counter.overall(counts, self.request.distance)
        report = measure(classes, overall, self.request.k, joinable=True)
        return replace(report, _costly=None)  # type: ignore[arg-type]


def _exposure(k: int, table: pd.DataFrame, classes: EquivalenceClasses) -> pd.DataFrame:
    """Each key's person, rows and class's mark, and which counts of people they belong in."""
    sizes = classes.by_row(classes.sizes)
    flags = [sizes > 0, sizes == 1, sizes < k, classes.by_row(classes.are_homogeneous())]
    exposure = table[[PERSON, ROWS]].assign(mark=hash_rows(table, classes.roles.qi).view(np.int64))
    return exposure.assign(**dict(zip(_COUNTS_OF_PEOPLE, flags, strict=True)))


def _people_among(exposure: pd.DataFrame) -> tuple[list[int], pd.Series]:
    """The counts of people, and how many people have each fingerprint."""
    keys = KeyCounts((), (), people_in(exposure), rows_of(exposure).astype(np.int64))
    counts = [keys.people(exposure[name].to_numpy(dtype=bool)) for name in _COUNTS_OF_PEOPLE]
    marks = exposure["mark"].to_numpy(dtype=np.int64).view(np.uint64)
    return counts, fingerprints(keys, marks)


def _add_people(*found: tuple[list[int], pd.Series]) -> tuple[list[int], pd.Series]:
    counts, shared = zip(*found, strict=True)
    return np.sum(counts, axis=0).tolist(), pd.concat(shared).groupby(level=0).sum()


def _named_counts(found: tuple[list[int], pd.Series]) -> dict[str, int]:
    counts = dict(zip(_COUNTS_OF_PEOPLE, found[0], strict=True))
    return counts | {"uniques_by_rows": int((found[1] == 1).sum())}


def _combine(parts: list[Audit], tables: Pieces, classes: Pieces, weighted: bool) -> Audit:
    """Make one audit of those of several pieces."""
    first = parts[0]
    figures = {
        name: combine(getattr(part, name) for part in parts)
        for name, combine in _COMBINED_BY.items()
        if getattr(first, name) is not None
    }
    if first.person is not None:  # who may have classes in several pieces, so counts do not add
        meta = pd.DataFrame(columns=[PERSON, ROWS, "mark", *_COUNTS_OF_PEOPLE])
        exposure = tables.map(partial(_exposure, first.threshold), classes)
        by_person = exposure.repartition(
            meta, partial(partition_of, [PERSON], len(parts)), len(parts)
        )
        (people,) = by_person.map(_people_among).reduce(_add_people).map(_named_counts).collect()
        figures |= {name: n for name, n in people.items() if getattr(first, name) is not None}
    notices = [BLANK_IDS] if any(BLANK_IDS in part.notices for part in parts) else []
    unused = " and the weights are not used" if weighted else ""
    return replace(
        first,
        **figures,
        marketer_risk=sum(part.marketer_risk * part.rows for part in parts) / figures["rows"],
        class_sizes=pd.concat([part.class_sizes for part in parts]).groupby(level="size").sum(),
        weighted_people=None,
        population_risk=None,
        notices=(
            *notices,
            f"{_SCATTERED}, so the columns are not ranked{unused}. For that, audit fewer.",
        ),
    )


def _rank(classes: EquivalenceClasses) -> tuple[pd.DataFrame, pd.DataFrame]:
    return classes.causes(), classes.combinations()


def _risk_by_row(
    risk_of: _Risk, name: str, frame: pd.DataFrame, table: pd.DataFrame, classes: EquivalenceClasses
) -> Any:
    places = places_in(table[classes.roles.qi], frame) if len(frame) else np.zeros(0, np.intp)
    return pd.DataFrame({name: risk_of(classes).to_numpy()[places]}, frame.index)


@dataclass(frozen=True, eq=False)
class _Recount:
    """Supplies an audit's ``CostlyFigures`` by counting the frame again."""

    frame: Any
    auditor: _Auditor
    scattered: bool

    @cached_property
    def _rankings(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        if self.scattered:
            causes = pd.DataFrame(columns=["values", "uniques_alone", "uniques_without"])
            return causes, pd.DataFrame(columns=["columns", "size", "uniques"])
        return self.auditor.count(self.frame)[1].map(_rank).collect()[0]

    def causes(self) -> pd.DataFrame:
        return self._rankings[0]

    def combinations(self) -> pd.DataFrame:
        return self._rankings[1]

    def record_risk(self) -> Any:
        return self._by_row(EquivalenceClasses.record_risk, "risk")

    def individual_risk(self) -> Any:
        return self._by_row(EquivalenceClasses.individual_risk, "individual_risk")

    def _by_row(self, risk_of: _Risk, name: str) -> Any:
        if self.scattered:
            raise InputError(
                f"{_SCATTERED}, so there is no risk by row. Use class_sizes, or fewer columns."
            )
        tables, classes, _ = self.auditor.count(self.frame)
        rows = partitions(self.frame, self.auditor.roles.qi)
        risks = rows.map(partial(_risk_by_row, risk_of, name), tables, classes)
        return risks.as_frame(self.frame._meta.iloc[:, :0].assign(**{name: 0.0}))[name]

    def people_by_row(self) -> None:
        """Give nothing: the rows stay on the workers."""

    def recursive_c(self, l: int) -> float:
        classes = self.auditor.count(self.frame)[1]
        return float(max(classes.map(EquivalenceClasses.recursive_c, [l]).collect()))

    def uniques_with_unlisted(self) -> int:
        roles = self.auditor.roles
        known = [*roles.qi, *roles.passed]
        named = NamedColumns(known, known, [], [], False if roles.person is None else roles.person)
        request = replace(self.auditor.request, named=named, weights=None, population=None)
        return audit_partitions(self.frame, request).uniques


def audit_partitions(frame: Any, request: AuditRequest) -> Audit:
    """Audit a Dask frame on the workers. The client gets figures only."""
    if request.household is not None:
        raise InputError(
            "household= needs a pandas frame, as a household may lie in several partitions. Select "
            "the columns that you need, then use "
            f"df.compute().priv.audit(..., household={request.household!r})."
        )
    roles, weighted = assign_roles(frame, request.named), request.weights is not None
    by_person = roles.person is not None
    counter = KeyCounter(frame._meta, roles.qi, roles.sensitive, by_person, weighted=weighted)
    auditor = _Auditor(request, roles, counter)
    tables, classes, counts = auditor.count(frame)
    parts = classes.map(auditor.measure, counts).collect()
    report = parts[0] if len(parts) == 1 else _combine(parts, tables, classes, weighted)
    costly = _Recount(frame, auditor, scattered=len(parts) > 1)
    report = replace(report, _costly=costly, _releases_by="kanon")
    return request.complete(report, roles.notices)
