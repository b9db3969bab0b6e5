"""A query's arguments, checked against column names and types. No value is read here."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_columns, check_frame, check_share
from privnb._dask._partitions import is_partitioned
from privnb._data._column_names import reads_as_identifier, words
from privnb._data._people import index_levels, person_column
from privnb._reporting._notices import list_names
from privnb._reporting._release import unwrap_with_person
from privnb.dp._core._accounting import Cost, gaussian_cost, pure_cost
from privnb.dp._core._bounds import STEPS, Bounds, check_bounds
from privnb.dp._core._calibration import Allowance
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._core._replay import old_defaults
from privnb.dp._core._tokens import Key, is_number
from privnb.dp._queries._keys import check_keys
from privnb.dp._queries._rows import Selection
from privnb.dp._queries._statistics import COUNTS, STATISTICS, check_stat
from privnb.errors import InputError

DEFAULT_STATS, DEFAULT_DELTA, DEFAULT_CONFIDENCE = ("count", "mean"), 1e-8, 0.95
FIGURES = ("estimate", "low", "high")
_ROOM_FOR_LIMITS = 64  # by which a search, and the limits that it finds, may raise the noise
_POSTAL = {"zip", "zipcode", "postal", "postcode", "postalcode", "plz"}


class QueryRequest(NamedTuple):
    """The arguments of `laplace`, `gaussian` or `histogram`, as they were given."""

    eps: Any
    delta: Any
    stat: Any
    columns: Any
    by: Any
    bounds: Any
    keys: Any
    person: Any
    max_rows: Any
    max_groups: Any
    confidence: Any
    budget: Any
    name: Any
    gaussian: bool = False


@dataclass(frozen=True)
class Query:
    """A checked request. ``bounds`` holds the known ones; a limit to be found is None.

    ``labels`` spell the public keys, if there are any.
    """

    request: QueryRequest = field(repr=False)
    cost: Cost
    stats: tuple[str, ...]
    selection: Selection
    bounds: Mapping[Hashable, Bounds]
    max_rows: int | None
    max_groups: int | None
    confidence: float
    labels: Sequence[pd.Series] = field(repr=False)
    notices: Sequence[str]
    may_be_blank: bool  # an id, going by its type

    @property
    def unit(self) -> PrivacyUnit:
        return self.selection.unit

    @property
    def mechanism(self) -> str:
        return "gaussian" if self.request.gaussian else "laplace"

    @property
    def allowance(self) -> Allowance:
        share = self.cost.rho if self.request.gaussian else self.cost.eps
        return Allowance(share, self.request.gaussian)

    @property
    def spans_groups(self) -> bool:
        """Whether a person may be in several groups."""
        return self.selection.keys is None or len(self.selection.keys) > 1

    @property
    def unbounded(self) -> list[Hashable]:
        return [column for column in self.selection.columns if column not in self.bounds]

    @property
    def asked(self) -> list[tuple[str, Hashable]]:
        """Each group's answers, as (stat, column), in the order of the result."""
        return [
            (stat, column)
            for stat in self.stats
            for column in ([None] if stat in COUNTS else self.selection.columns)
        ]


def as_table(data: Any, person: Any) -> tuple[Any, pd.DataFrame, bool]:
    """Return a pandas or Dask frame, a frame with its types, and whether it was a Series."""
    data = unwrap_with_person(data, person)
    lazy = is_partitioned(data)
    series = isinstance(data._meta if lazy else data, pd.Series)
    table = data.to_frame("value" if data.name is None else data.name) if series else data
    schema = table._meta if lazy else table
    check_frame(schema, empty=True)
    if (
        series
        and not isinstance(person, bool | None)
        and person not in [*schema, *index_levels(schema)]
    ):
        raise InputError("person= names another column, so call this on the whole table.")
    return table, schema, series


def _check_stats(stat: Any) -> tuple[str, ...]:
    several = isinstance(stat, Iterable) and not isinstance(stat, str)
    stats = [check_stat(each) for each in (stat if several else [stat])]
    if not stats or len(set(stats)) < len(stats):
        raise InputError(
            f"stat must name one or more of {list_names([*STATISTICS, 'p90'])}, each once."
        )
    return tuple(stats)


def _reads_as_code(name: Hashable) -> bool:
    return reads_as_identifier(name) or not _POSTAL.isdisjoint(words(name))


def _check_value_columns(schema: pd.DataFrame, columns: Sequence[Hashable]) -> None:
    for column in columns:
        if column is None:
            raise InputError("A column named None cannot be measured. Rename it.")
        if not is_number(dtype := schema[column].dtype):
            raise InputError(
                f"Column {column!r} has type {dtype.name}, but a sum, mean, variance or percentile "
                "needs numbers. Convert it with pd.to_numeric(..., errors='coerce').astype(float), "
                f"or count its values with stat='count', by={column!r}."
            )


def _check_all_bounds(
    schema: pd.DataFrame, bounds: Any, columns: Sequence[Hashable]
) -> dict[Hashable, Bounds]:
    if bounds is None:
        given = {}
    elif isinstance(bounds, Mapping):
        given = {
            check_column(schema, column, "bounds"): check_bounds(ends, f"bounds of {column!r}")
            for column, ends in bounds.items()
        }
    else:
        given = dict.fromkeys(columns, check_bounds(bounds))
    truths = {column: (0.0, 1.0) for column in columns if schema[column].dtype.kind == "b"}
    known = truths | given
    return {column: known[column] for column in columns if column in known}


def _check_cost(gaussian: bool, eps: Any, delta: Any, thresholds: bool) -> Cost:
    if gaussian:
        return gaussian_cost(eps, delta, thresholds=thresholds)
    cost = pure_cost(eps, DEFAULT_DELTA if delta is None else delta)
    if thresholds and not cost.delta:
        raise InputError(
            "Groups read from the data cost a delta above 0, since a group's name may give one "
            "person away. List the groups with keys=, or leave delta out."
        )
    return cost if thresholds else pure_cost(eps)


def _check_by(schema: pd.DataFrame, by: Any, keys: Any, reserved: Sequence[str]) -> list[Hashable]:
    columns = check_columns(schema, by, "by")
    if clashes := [column for column in columns if column in reserved]:
        raise InputError(
            f"The result has its own column {list_names(clashes)}. Rename yours first."
        )
    if keys is not None and not columns:
        raise InputError("keys lists the groups of by=, which is missing. Name the column in by=.")
    return columns


def _choose_columns(
    schema: pd.DataFrame, request: QueryRequest, taken: Sequence[Hashable], series: bool
) -> tuple[list[Hashable], list[str]]:
    """Return the columns to measure, and any notice. A guess from the values would leak."""
    if request.columns is not None:
        return check_columns(schema, request.columns, "columns"), []
    if isinstance(request.bounds, Mapping) and request.bounds:
        return check_columns(schema, list(request.bounds), "bounds"), []
    free = [column for column in schema.columns if series or column not in taken]
    numbers = [column for column in free if is_number(schema[column].dtype)]
    used = [column for column in numbers if series or not _reads_as_code(column)]
    if series and used:
        return used, []
    skipped = [column for column in free if column not in used]
    notice = f"Used the columns {list_names(used)}" if used else "Found no column of numbers to use"
    if skipped:
        notice += f"; skipped {list_names(skipped)} as not numbers, or named like identifiers"
    return used, [f"{notice}." if series else f"{notice}. Choose others with columns=."]


def check_query(
    schema: pd.DataFrame, request: QueryRequest, series: bool, reserved: Sequence[str]
) -> Query:
    """Refuse all that can be refused, before any charge. ``reserved`` names result columns."""
    for name, default in old_defaults(request.budget, request.name, schema).items():
        from_bounds = name == "columns" and isinstance(request.bounds, Mapping)
        if getattr(request, name) is None and not from_bounds:
            request = request._replace(**{name: default})
    if series and request.by is not None:
        raise InputError("by= names another column, so call this on the whole table.")
    stats = _check_stats(request.stat)
    by = _check_by(schema, request.by, request.keys, reserved)
    thresholds = bool(by) and request.keys is None
    cost = _check_cost(request.gaussian, request.eps, request.delta, thresholds)
    unit = PrivacyUnit.choose(schema, request.person)
    max_rows = unit.check_limit(request.max_rows, "max_rows")
    max_groups = unit.check_limit(request.max_groups, "max_groups")
    confidence = check_share(request.confidence, "confidence", zero=False, one=False)

    notices: list[str] = []
    used: list[Hashable] = []
    if set(stats) <= set(COUNTS):
        check_columns(schema, request.columns, "columns")
    else:
        used, notices = _choose_columns(schema, request, [*by, unit.person], series)
    _check_value_columns(schema, used)
    if not used and set(stats).isdisjoint(COUNTS):
        raise InputError(
            f"There is no column of numbers for {list_names(stats)}. Name one with columns=, or "
            "ask for stat='count'."
        )
    ids = None if unit.person is None else person_column(schema.iloc[:0], unit.person).dtype
    notices += unit.notices()
    if "people" in stats and ids is not None and ids.kind == "f":
        notices.append(
            f"The ids in {unit.person!r} are floats, which merge long ids and so count too few "
            "people. If they are long, load them again with dtype=str."
        )
    if thresholds and request.delta is None:
        notices.append(f"The groups come from the data, at a cost of delta={DEFAULT_DELTA}.")

    public: tuple[Key, ...] | None = None if by else ((),)
    labels: list[pd.Series] = []
    if request.keys is not None:
        public, labels = check_keys(request.keys, by, [schema[column].dtype for column in by])
    query = Query(
        request=request,
        cost=cost,
        stats=stats,
        selection=Selection(tuple(by), public, tuple(used), unit),
        bounds=_check_all_bounds(schema, request.bounds, used),
        max_rows=max_rows,
        max_groups=max_groups if by else 1,
        confidence=confidence,
        labels=labels,
        notices=notices,
        may_be_blank=not (isinstance(ids, np.dtype) and ids.kind in "biu"),
    )
    _check_noise_can_be_drawn(query)
    return query


def _check_noise_can_be_drawn(query: Query) -> None:
    """Try the largest noise that the query could need, which would otherwise fail once paid."""
    parts = (len(query.asked) + (query.selection.keys is None)) * (2 if query.unbounded else 1)
    parts *= 1 if query.max_rows and query.max_groups else _ROOM_FOR_LIMITS
    least = replace(
        query.allowance.split(parts), max_rows=query.max_rows or 1, max_groups=query.max_groups or 1
    )
    try:
        least.noise(STEPS if query.selection.columns else 1)
        least.split(2).over_all_groups().noise()
    except InputError:
        raise InputError(
            f"eps={float(query.cost.eps)!r} is too small for this query: the noise would not fit "
            "in an integer. Raise eps, or lower max_rows and max_groups."
        ) from None
