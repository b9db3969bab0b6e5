"""Auditing a Dask frame. Each piece of whole classes is audited alone, and the figures add up."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, by_homes, homes
from privnb._data._codes import column_of
from privnb.errors import InputError
from privnb.table._audit._audit import AuditRequest, FrameRows, check_audit, checked_weights
from privnb.table._audit._report import Audit, fingerprints, measure
from privnb.table._cells import Cells
from privnb.table._columns import Columns, Named
from privnb.table._dask._counting import (
    ROWS,
    WEIGHT,
    ColumnCounts,
    Counts,
    Tally,
    cells_of,
    counted,
    overall_from,
    places_in,
    rows_of,
)
from privnb.table._dask._source import (
    PERSON,
    Schema,
    assign_roles,
    check_source,
    partitions,
    people_in,
)

_COUNTS_OF_PEOPLE = ["people", "uniques", "below_k", "homogeneous"]
_WORST = {
    "k": min,
    "l": min,
    "entropy_l": min,
    "t": max,
    "prosecutor_risk": max,
    "journalist_risk": max,
}
_SCATTERED = "The classes are too many for one worker"


def _weighed(weights: Hashable, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{WEIGHT: checked_weights(column_of(frame, weights))})


@dataclass(frozen=True)
class _Auditor:
    """What a worker needs in order to audit one piece."""

    request: AuditRequest
    columns: Columns
    schema: Schema

    @property
    def tally(self) -> Tally:
        columns, weighted = self.columns, self.request.weights is not None
        return Tally(columns.qi, columns.sensitive, columns.person is not None, weighted=weighted)

    def pieces(self, frame: Any) -> tuple[Pieces, Pieces]:
        """The table of cells, and the audit of each of its pieces."""
        weights = self.request.weights
        rows = partitions(
            frame, self.tally.keys + [weights] * self.tally.weighted, self.columns.person
        )
        cells = counted(
            rows if weights is None else rows.map(partial(_weighed, weights)), self.tally
        )
        counts = ColumnCounts(self.schema, self.tally).of(cells)
        return cells, cells.map(self._audit, counts).keep()

    def _audit(self, table: pd.DataFrame, counts: Counts) -> Audit:
        cells, cell_of_row = cells_of(table, self.tally, self.schema, counts)
        overall = overall_from(counts, self.tally, self.schema, self.request.distance)
        rows = FrameRows(cell_of_row, table.iloc[:, :0])
        return measure(cells, self.columns, overall, rows, self.request.k)


def _figures(part: Audit) -> dict[str, Any]:
    names = [*_COUNTS_OF_PEOPLE, *_WORST, "classes", "rows", "marketer_risk", "class_sizes"]
    more = ["notices", "uniques_by_rows", "_weighted", "_can_diversify"]
    return {name: getattr(part, name) for name in [*names, *more]}


def _exposure(table: pd.DataFrame, part: Audit) -> pd.DataFrame:
    """Each cell's person, rows and class's mark, and which counts of people they belong in."""
    sizes = part._rows.by_row(part._sizes[part._class_of_cell])
    alike = part._rows.by_row(part._alike[part._class_of_cell])
    flags = [sizes > 0, sizes == 1, sizes < part.threshold, alike]
    exposure = table[[PERSON, ROWS]].assign(mark=homes(table, part.qi).view(np.int64))
    return exposure.assign(**dict(zip(_COUNTS_OF_PEOPLE, flags, strict=True)))


def _people_among(exposure: pd.DataFrame) -> tuple[list[int], pd.Series]:
    """The counts of people, and how many people have each fingerprint."""
    cells = Cells((), (), people_in(exposure), rows_of(exposure).astype(np.int64))
    counts = [cells.people(exposure[name].to_numpy(dtype=bool)) for name in _COUNTS_OF_PEOPLE]
    marks = exposure["mark"].to_numpy(dtype=np.int64).view(np.uint64)
    return counts, fingerprints(cells, marks)


def _pooled(*found: tuple[list[int], pd.Series]) -> tuple[list[int], pd.Series]:
    counts, shared = zip(*found, strict=True)
    return np.sum(counts, axis=0).tolist(), pd.concat(shared).groupby(level=0).sum()


def _named_counts(found: tuple[list[int], pd.Series]) -> dict[str, int]:
    counts = dict(zip(_COUNTS_OF_PEOPLE, found[0], strict=True))
    return counts | {"uniques_by_rows": int((found[1] == 1).sum())}


def _people_across(cells: Pieces, parts: Pieces) -> dict[str, int]:
    """A person may have classes in several pieces, so the pieces' counts of people do not add."""
    meta = pd.DataFrame(columns=[PERSON, ROWS, "mark", *_COUNTS_OF_PEOPLE])
    target = partial(by_homes, [PERSON], len(cells))
    by_person = cells.map(_exposure, parts).regrouped(meta, target, len(cells))
    counts: dict[str, int] = (
        by_person.map(_people_among).reduce(_pooled).map(_named_counts).collect()[0]
    )
    return counts


def _added_up(cells: Pieces, parts: Pieces, columns: Columns) -> dict[str, Any]:
    each = parts.map(_figures).collect()
    figures = dict(each[0])
    adding: dict[str, Callable[..., Any]] = dict.fromkeys(
        [*_COUNTS_OF_PEOPLE, "classes", "rows"], sum
    )
    for name, combine in (adding | _WORST).items():
        figures[name] = None if figures[name] is None else combine(part[name] for part in each)
    if columns.person is not None and len(parts) > 1:
        across = _people_across(cells, parts)
        figures |= {name: count for name, count in across.items() if figures[name] is not None}
    matched = sum(part["marketer_risk"] * part["rows"] for part in each)
    sizes = pd.concat([part["class_sizes"] for part in each])
    return figures | {
        "marketer_risk": matched / figures["rows"] if len(each) > 1 else figures["marketer_risk"],
        "class_sizes": sizes.groupby(level="size").sum(),
        "notices": tuple(dict.fromkeys(notice for part in each for notice in part["notices"])),
    }


def _causes(part: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
    return part.causes, part.combinations


def _risk_by_row(qi: list[Hashable], frame: pd.DataFrame, table: pd.DataFrame, part: Audit) -> Any:
    risk = part.record_risk.to_numpy()[places_in(table[qi], frame)] if len(frame) else []
    return pd.DataFrame({"risk": risk}, frame.index, dtype=float)


@dataclass(frozen=True, eq=False)
class PartitionedAudit(Audit):
    """An audit that holds figures only. What it computes on demand counts the frame again."""

    _frame: Any = field(repr=False)
    _auditor: _Auditor = field(repr=False)
    _scattered: bool = field(repr=False)
    _releases_by: ClassVar[str] = "kanon"

    @cached_property
    def _ranking(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        if self._scattered:
            causes = pd.DataFrame(columns=["values", "uniques_alone", "uniques_without"])
            return causes, pd.DataFrame(columns=["columns", "size", "uniques"])
        return self._auditor.pieces(self._frame)[1].map(_causes).collect()[0]

    @cached_property
    def causes(self) -> pd.DataFrame:
        return self._ranking[0]

    @cached_property
    def combinations(self) -> pd.DataFrame:
        return self._ranking[1]

    @cached_property
    def record_risk(self) -> Any:
        """A lazy Dask Series, on the input's index."""
        if self._scattered:
            raise InputError(
                f"{_SCATTERED}, so there is no risk by row. Use class_sizes, or fewer columns."
            )
        cells, parts = self._auditor.pieces(self._frame)
        risks = partitions(self._frame, self.qi).map(partial(_risk_by_row, self.qi), cells, parts)
        return risks.as_frame(self._frame._meta.iloc[:, :0].assign(risk=0.0))["risk"]

    def recursive_c(self, l: int = 2) -> float:
        parts = self._auditor.pieces(self._frame)[1]
        return float(max(parts.map(partial(Audit.recursive_c, l=l)).collect()))

    @cached_property
    def uniques_with_unlisted(self) -> int:
        if not self.unlisted:
            return self.uniques
        known = [*self.qi, *self.unlisted]
        named = Named(known, known, [], [], False if self.person is None else self.person)
        request = replace(self._auditor.request, named=named, weights=None, population=None)
        return _audited(self._frame, request).uniques


def partitioned_audit(frame: Any, *arguments: Any) -> Audit:
    check_source(frame)
    return _audited(frame, check_audit(frame, *arguments))


def _audited(frame: Any, request: AuditRequest) -> Audit:
    columns = assign_roles(frame, request.named)
    auditor = _Auditor(request, columns, Schema(frame._meta))
    cells, parts = auditor.pieces(frame)
    figures = _added_up(cells, parts, columns)
    notices = [*request.notices(columns, figures["people"]), *figures["notices"]]
    if len(parts) > 1:
        notices.append(f"{_SCATTERED}, so the columns are not ranked. For that, audit fewer.")
    figures |= {
        "threshold": request.k,
        "population": request.population,
        "qi": columns.qi,
        "sensitive": columns.sensitive,
        "person": columns.person,
        "identifiers": columns.identifiers,
        "unlisted": columns.passed,
        "notices": tuple(notices),
        "_keyed": columns.person is not None,
        "_frame": frame,
        "_auditor": auditor,
        "_scattered": len(parts) > 1,
    }
    given: dict[str, Any] = {f.name: figures.pop(f.name, None) for f in fields(PartitionedAudit)}
    report = PartitionedAudit(**given)
    vars(report).update(figures)  # what Audit would work out from its cells, on demand
    return report
