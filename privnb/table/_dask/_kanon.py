"""Releasing a Dask frame: count, search on the workers, label, check, and shuffle lazily."""

import operator
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_seed
from privnb._dask._cluster import Pieces, homes
from privnb._data._codes import column_of
from privnb._data._scan import refuse_identifiers
from privnb._reporting._notices import warn
from privnb.errors import InputError
from privnb.table._columns import scan
from privnb.table._dask import _counting
from privnb.table._dask._blocks import find_blocks
from privnb.table._dask._counting import ColumnCounts, Tally, counted, total_rows
from privnb.table._dask._labelling import Labeller, changed_input, outline, plain_type
from privnb.table._dask._source import (
    PERSON,
    Schema,
    assign_roles,
    check_source,
    partitions,
    portable,
)
from privnb.table._dask._verify import check_partitions, recounted
from privnb.table._hierarchy._given import as_hierarchy
from privnb.table._request import Request, check_request
from privnb.table._verify import check_size

_LATTICE_CELLS = 3  # times the cells that Mondrian takes in one task
_CELLS_PER_PARTITION = 4_000_000
_KEY = "privnb: key"


def _kept_person() -> InputError:
    return InputError(
        "On Dask, the person column cannot be kept: it would let a person's rows be joined. "
        "Take it out of keep= and sensitive=, or release a pandas frame from .compute()."
    )


def _servable(request: Request) -> Request:
    """Refuse what needs every row in one place, and read hierarchy files where the user is."""
    if request.method == "mdav":
        raise InputError(
            "method='mdav' compares all rows with each other, which Dask cannot serve. Use "
            "method='mondrian' or 'lattice', or release a pandas frame from .compute()."
        )
    if request.named.person is not False and request.named.person in request.named.keep:
        raise _kept_person()
    given = request.hierarchies.items()
    return replace(request, hierarchies={name: as_hierarchy(each, name) for name, each in given})


def _labelled(rows: Pieces, cells: Pieces, labeller: Labeller, meta: pd.DataFrame) -> Any:
    """The released rows in pieces, not yet shuffled, and the outlines of their labels."""
    if len(cells) == 1:
        labels = cells.map(labeller.labels).keep()
        return rows.map(labeller.partition, labels), labels.map(outline).collect()
    if labeller.request.method == "lattice":
        raise InputError(
            f"The lattice searches a table of at most {_LATTICE_CELLS * _counting.MOST_CELLS:,} "
            "different rows, and this one has more. Use method='mondrian', or round the finest "
            "columns first."
        )
    columns, schema = labeller.columns, labeller.schema
    router, count = find_blocks(cells, labeller.tally, columns, labeller.request, schema)
    counts = ColumnCounts(schema, labeller.tally, columns.qi).of(cells)
    blocks = rows.map(portable).regrouped(meta, operator.call, count, router)
    done = blocks.map(labeller.block, counts).keep()
    return done.map(operator.itemgetter(0)), done.map(operator.itemgetter(1)).collect()


class _Inspection(NamedTuple):
    counts: pd.DataFrame
    checksum: int
    identifiers: dict[Hashable, dict[str, int]]


def _inspected(labeller: Labeller, rows: pd.DataFrame) -> _Inspection:
    keys, found = labeller.tally.keys, scan(rows, [*labeller.columns.keep, PERSON])
    return _Inspection(recounted(keys, rows), int(homes(rows, keys).sum()), found)


def _refuse_identifiers(inspected: Pieces) -> None:
    total: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for found in inspected.map(operator.attrgetter("identifiers")).collect():
        for name, kinds in found.items():
            total[name].update(kinds)
    refuse_identifiers(total)


def _keyed(
    labeller: Labeller, entropy: int, rows: pd.DataFrame, checked: int, partition: int
) -> pd.DataFrame:
    """The rows that were checked, with no person and with a random key.

    Keys are dealt in the order of the values. So a retried task, even if its rows come in another
    order, sends every new partition the same classes as before.
    """
    values = homes(rows, labeller.tally.keys)
    if int(values.sum()) != checked:
        raise changed_input()
    keys = np.empty(len(rows), np.int64)
    drawn = np.random.default_rng([entropy, partition]).integers(2**63, size=len(rows))
    keys[np.argsort(values)] = drawn
    columns = labeller.columns
    released = [
        column_of(rows, name) if name in columns.qi else labeller.plain(column_of(rows, name))
        for name in columns.released
    ]
    return pd.DataFrame(dict(enumerate(released))).assign(**{_KEY: keys})


def _by_key(count: int, rows: pd.DataFrame) -> np.ndarray:
    return rows[_KEY].to_numpy() % count


def _in_key_order(names: pd.Index, rows: pd.DataFrame) -> pd.DataFrame:
    shuffled = rows.sort_values(_KEY, ignore_index=True).drop(columns=_KEY)
    return shuffled.set_axis(names, axis=1)


def partitioned_kanon(df: Any, seed: int | None, **options: Any) -> Any:
    check_source(df)
    return _released(df, _servable(check_request(df, **options)), check_seed(seed))


def _released(frame: Any, request: Request, rng: np.random.Generator) -> Any:
    schema = Schema(frame._meta)
    guarantee = request.guarantee
    columns = assign_roles(frame, request.named, guarantee.k)
    columns.refuse_identifying_secrets()
    if columns.joins_rows:
        raise _kept_person()
    if not guarantee.reads_values:
        columns = replace(columns, sensitive=[])
    person = columns.person
    # Sensitive values are also judged by person, which takes every one of them.
    most_people = None if columns.sensitive else guarantee.k
    tally = Tally(columns.qi, columns.sensitive, person is not None, most_people)
    most = _counting.MOST_CELLS * (_LATTICE_CELLS if request.method == "lattice" else 1)
    cells = counted(partitions(frame, tally.keys, person), tally, most)
    total = sum(cells.map(total_rows).collect())

    labeller = Labeller(columns, request, tally, schema)
    needed = list(dict.fromkeys([*columns.released, *tally.keys]))
    meta = frame._meta.assign(**{PERSON: 0})[needed]
    rows, outlines = _labelled(partitions(frame, needed, person), cells, labeller, meta)
    del cells

    inspected = rows.map(partial(_inspected, labeller)).keep()
    sensitive = {
        name: (partitions(frame, [name, *[PERSON] * tally.by_person], person), ordered)
        for name, ordered in zip(columns.sensitive, outlines[0].ordered, strict=True)
    }
    tables = inspected.map(operator.attrgetter("counts"))
    released = check_partitions(tables, columns.qi, tally.by_person, sensitive, guarantee, schema)
    check_size(released, total, request.suppress)
    _refuse_identifiers(inspected)
    checked = inspected.map(operator.attrgetter("checksum")).collect()

    labels = outlines[0].released.dtypes
    types = [labels.get(name, plain_type(frame.dtypes[name])) for name in columns.released]
    meta = pd.DataFrame({at: pd.Series(dtype=dtype) for at, dtype in enumerate(types)})
    # The number of partitions follows from the release alone.
    count = -(-released * len(types) // _CELLS_PER_PARTITION)
    entropy = int.from_bytes(rng.bytes(16))
    keyed = rows.map(partial(_keyed, labeller, entropy), checked, range(len(rows)))
    spread = keyed.regrouped(meta.assign(**{_KEY: 0}), partial(_by_key, count), count, typed=True)
    names = frame._meta[columns.released].columns
    warn(*dict.fromkeys(notice for each in outlines for notice in each.notices))
    return spread.map(partial(_in_key_order, names)).as_frame(meta.set_axis(names, axis=1))
