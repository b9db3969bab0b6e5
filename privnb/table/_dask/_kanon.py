"""Releasing a Dask frame: count, search on the workers, label, check, and shuffle lazily."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from operator import attrgetter, call, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, hash_rows
from privnb._data._codes import column_of
from privnb._data._column_names import household_columns
from privnb._data._scan import refuse_identifiers
from privnb._reporting._notices import warn
from privnb.errors import InputError
from privnb.table._audit._request import check_weights
from privnb.table._core._frames import build_release, drop_unused_categories
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._roles import ColumnRoles, NamedColumns, scan
from privnb.table._core._sampling_weights import weight_evidence, with_weights
from privnb.table._dask import _counting
from privnb.table._dask._blocks import find_blocks
from privnb.table._dask._counting import WEIGHT, KeyCounter, count_partitions, total_rows
from privnb.table._dask._labelling import TEXT, Labeller, changed_input, label_partition, plain_type
from privnb.table._dask._source import PERSON, assign_roles, partitions, portable
from privnb.table._dask._verify import check_partitions, recount_rows
from privnb.table._hierarchy._given import as_hierarchy
from privnb.table._kanon._intersection import check_intersections
from privnb.table._kanon._request import KanonRequest
from privnb.table._verify import check_size

_WITHOUT_BLOCKS = 3  # times as many keys go to one task, for a method that cannot work in blocks
_CELLS_PER_PARTITION = 4_000_000
_MOST_GATHERED = 200_000  # rows
_TICKET = "privnb: ticket"  # a random number for each row, which gives its partition and place


def _kept_person() -> InputError:
    return InputError(
        "On Dask, the person column cannot be kept: it would let a person's rows be joined. "
        "Take it out of keep= and sensitive=, or release a pandas frame from .compute()."
    )


def _check_servable(request: KanonRequest) -> KanonRequest:
    """Refuse what needs every row in one place, and read hierarchy files where the user is."""
    if request.method.no_dask:
        raise InputError(
            f"method={request.method.name!r} {request.method.no_dask}, which Dask cannot serve. "
            "Use method='mondrian' or 'lattice', or release a pandas frame from .compute()."
        )
    if request.named.household is not None:
        raise InputError(
            "household= needs a pandas frame, as a household may lie in several partitions. "
            "Release one from .compute(), or leave household= out to have its id dropped."
        )
    if request.named.person is not False and request.named.person in request.named.keep:
        raise _kept_person()
    given = request.hierarchies.items()
    return replace(request, hierarchies={name: as_hierarchy(each, name) for name, each in given})


def _find_weights(frame: Any, request: KanonRequest) -> NamedColumns:
    if not (candidates := request.possible_weights):
        return request.named
    read = partitions(frame, [*candidates, *household_columns(frame.columns)])
    evidence = read.map(partial(weight_evidence, candidates)).collect()
    return with_weights(request.named, candidates, np.sum(evidence, axis=0))


def _add_weights(name: Hashable, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{WEIGHT: check_weights(column_of(rows, name))})


def _read_rows(frame: Any, names: list[Hashable], roles: ColumnRoles) -> Pieces:
    """The columns ``names``, with each row's person and its checked weight."""
    if roles.weights is None:
        return partitions(frame, names, roles.person)
    rows = partitions(frame, [*names, roles.weights], roles.person)
    return rows.map(partial(_add_weights, roles.weights))


def _label_rows(rows: Pieces, keys: Pieces, labeller: Labeller, meta: pd.DataFrame) -> Any:
    """The released rows in pieces, not yet shuffled, and the outlines of their labels."""
    if len(keys) == 1:
        labels = keys.map(labeller.labels).keep()
        return rows.map(label_partition, labels), labels.map(attrgetter("outline")).collect()
    if not (method := labeller.request.method).in_blocks:
        raise InputError(
            f"The {method.name} searches a table of at most "
            f"{_WITHOUT_BLOCKS * _counting.MOST_KEYS:,} different rows, and this one has more. "
            "Use method='mondrian', or round the finest columns first."
        )
    router, count = find_blocks(keys, labeller)
    counts = labeller.counter.by_column(keys, spanned=labeller.roles.qi)
    blocks = rows.map(portable).repartition(meta, call, count, router)
    done = blocks.map(labeller.block, counts).keep()
    return done.map(itemgetter(0)), done.map(itemgetter(1)).collect()


class _Inspection(NamedTuple):
    counts: pd.DataFrame
    checksum: int
    identifiers: dict[Hashable, dict[str, int]]


def _inspect(labeller: Labeller, rows: pd.DataFrame) -> _Inspection:
    names, found = labeller.counter.names, scan(rows, [*labeller.roles.keep, PERSON])
    return _Inspection(recount_rows(names, rows), int(hash_rows(rows, names).sum()), found)


def _refuse_identifiers(inspected: Pieces) -> None:
    total: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for found in inspected.map(attrgetter("identifiers")).collect():
        for name, kinds in found.items():
            total[name].update(kinds)
    refuse_identifiers(total)


def _some_people(one_in: int, rows: pd.DataFrame) -> pd.DataFrame:
    hashes = rows[PERSON].to_numpy(dtype=np.int64)
    return portable(rows[(hashes != 0) & ((hashes >> 1) % one_in == 0)])


def _stacked(*parts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _check_intersections(
    rows: Pieces, total: int, roles: ColumnRoles, guarantee: Guarantee
) -> list[str]:
    """On the released rows, or on all the rows of some people if they are too many for a task."""
    if roles.person is None or not (roles.sensitive or roles.passed):
        return []
    one_in = total // _MOST_GATHERED + 1

    def check(some: pd.DataFrame) -> list[str]:
        people = pd.factorize(some[PERSON])[0]
        return check_intersections(some, roles, people, guarantee, is_sample=one_in > 1)

    gathered = rows.map(partial(_some_people, one_in)).reduce(_stacked)
    return list(gathered.map(check).collect()[0])


def _deal_tickets(
    labeller: Labeller, entropy: int, rows: pd.DataFrame, checked: int, partition: int
) -> pd.DataFrame:
    """The rows that were checked, with no person and with a random ticket.

    Tickets are dealt in the order of the values. So a retried task, even if its rows come in
    another order, sends every new partition the same classes as before.
    """
    values = hash_rows(rows, labeller.counter.names)
    if int(values.sum()) != checked:
        raise changed_input()
    tickets = np.empty(len(rows), np.int64)
    drawn = np.random.default_rng([entropy, partition]).integers(2**63, size=len(rows))
    tickets[np.argsort(values)] = drawn
    names, qi = labeller.roles.released, [*labeller.roles.qi, labeller.roles.weights]
    plain = {name: labeller.plain(name, column_of(rows, name)) for name in names if name not in qi}
    data = build_release(rows, slice(None), names, plain).set_axis(range(len(names)), axis=1)
    return data.assign(**{_TICKET: tickets})


def _by_ticket(count: int, rows: pd.DataFrame) -> np.ndarray:
    return rows[_TICKET].to_numpy() % count


def _values_in(names: list[Hashable], rows: pd.DataFrame) -> list[pd.Series]:
    return [column_of(rows, name).drop_duplicates().astype(object) for name in names]


def _own_values(dtype: pd.CategoricalDtype, column: pd.Series) -> pd.Series:
    """Undo ``Labeller.plain``, which wrote categories such as intervals as text."""
    column = column.astype(object)
    if dtype.categories.dtype.kind == "O" and dtype.categories.inferred_type != "string":
        values = pd.Series(dtype.categories, dtype=object)
        by_text = dict(zip(values.astype(TEXT), values, strict=True))
        column = column.map(lambda value: by_text.get(value, value), na_action="ignore")
    return column


def _used_categories(frame: Any, names: list[Hashable], rows: Pieces) -> dict[int, Any]:
    """By place in ``names``, each categorical column's type, with only the released values."""
    dtypes = dict(zip(frame.columns, frame.dtypes, strict=True))
    chosen = [name for name in names if isinstance(dtypes[name], pd.CategoricalDtype)]
    found = rows.map(partial(_values_in, chosen)).collect() if chosen else []
    types = {}
    for name, *parts in zip(chosen, *found, strict=True):
        values = pd.Series(pd.Index(np.concatenate(parts), tupleize_cols=False).dropna().tolist())
        values = pd.Series(_own_values(dtypes[name], values).tolist())
        column = values.astype(dtypes[name] if dtypes[name].ordered else "category")
        types[names.index(name)] = drop_unused_categories(column).dtype
    return types


def _in_ticket_order(names: pd.Index, types: dict[int, Any], rows: pd.DataFrame) -> pd.DataFrame:
    shuffled = rows.sort_values(_TICKET, ignore_index=True).drop(columns=_TICKET)
    for at, dtype in types.items():
        shuffled[at] = _own_values(dtype, shuffled[at]).astype(dtype)
    return shuffled.set_axis(names, axis=1)


def release_partitions(frame: Any, request: KanonRequest) -> Any:
    """Check the release of a Dask frame now, and return its rows as a lazy one."""
    request, guarantee = _check_servable(request), request.guarantee
    roles = named = assign_roles(frame, _find_weights(frame, request), guarantee.k)
    roles.refuse_identifying_secrets()
    if roles.joins_rows:
        raise _kept_person()
    if not guarantee.reads_values:
        roles = replace(roles, sensitive=[])
    person = roles.person
    # Sensitive values are also judged by person, which takes every one of them.
    most_people = None if roles.sensitive else guarantee.k
    by_person, weighted = person is not None, roles.weights is not None
    counter = KeyCounter(frame._meta, roles.qi, roles.sensitive, by_person, most_people, weighted)
    most = _counting.MOST_KEYS * (1 if request.method.in_blocks else _WITHOUT_BLOCKS)
    keys = count_partitions(_read_rows(frame, counter.names, roles), counter, most)
    total = sum(keys.map(total_rows).collect())

    labeller = Labeller(roles, request, counter)
    needed = list(dict.fromkeys([*roles.released, *counter.names]))
    meta = frame._meta.assign(**{PERSON: 0})[needed]
    meta = meta.assign(**{WEIGHT: 0.0}) if weighted else meta
    rows, outlines = _label_rows(_read_rows(frame, needed, roles), keys, labeller, meta)
    del keys

    inspected = rows.map(partial(_inspect, labeller)).keep()
    tables = inspected.map(attrgetter("counts"))
    released = check_partitions(frame, tables, roles, guarantee, outlines[0].ordered)
    check_size(released, total, request.suppress)
    _refuse_identifiers(inspected)
    risks = _check_intersections(rows, released, named, guarantee)
    checked = inspected.map(attrgetter("checksum")).collect()

    labels = outlines[0].types
    types = [labels.get(name, plain_type(frame.dtypes[name])) for name in roles.released]
    meta = pd.DataFrame({at: pd.Series(dtype=dtype) for at, dtype in enumerate(types)})
    # The number of partitions follows from the release alone.
    count = -(-released * len(types) // _CELLS_PER_PARTITION)
    entropy = int.from_bytes(request.rng.bytes(16))
    dealt = rows.map(partial(_deal_tickets, labeller, entropy), checked, range(len(rows)))
    target = partial(_by_ticket, count)
    spread = dealt.repartition(meta.assign(**{_TICKET: 0}), target, count, typed=True)
    names = frame._meta[roles.released].columns
    warn(*dict.fromkeys(notice for each in outlines for notice in each.notices), *risks)
    categories = _used_categories(frame, roles.released, rows) if request.output == "typed" else {}
    finish = partial(_in_ticket_order, names, categories)
    return spread.map(finish).as_frame(finish(meta.assign(**{_TICKET: 0})))
