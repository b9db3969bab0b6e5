"""Settings in a Dask DataFrame: the pandas steps, run on the workers.

Partitions are coded where they lie and then sorted by user, so that each block holds whole users.
The client receives attribute names, counts, and the few user names at which Dask's sort cuts.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces
from privnb.errors import InputError
from privnb.preference._settings._reading import (
    Block,
    CodedRows,
    Layout,
    ReadOptions,
    attribute_positions,
    choose_reading,
    find_misfits,
    is_wide,
    make_layout,
    pivot,
    read_rows,
    read_users,
)

_CONVERT = "Convert them first, as with settings.astype({'user': 'string'})."


class _PartitionSchema(NamedTuple):
    size: int
    attributes: list[Hashable]
    blanks: Counter[str]
    no_users: pd.Index


def _schema_of(rows: CodedRows) -> _PartitionSchema:
    if rows.users.dtype == object and rows.users.inferred_type not in ("string", "empty"):
        raise InputError(f"Dask cannot sort users that are Python objects. {_CONVERT}")
    no_users = pd.Index([], dtype=rows.users.dtype, name=rows.users.name)
    return _PartitionSchema(len(rows.state), rows.attributes, rows.blanks, no_users)


def _sortable(users: pd.Index) -> pd.Index:
    return users.astype("string") if users.dtype == object else users


def _as_frame(rows: CodedRows, layout: Layout) -> pd.DataFrame:
    user = _sortable(rows.users)[rows.user]
    return pd.DataFrame(
        {"user": user, "attribute": attribute_positions(rows, layout), "state": rows.state}
    )


def _as_block(frame: pd.DataFrame, layout: Layout, no_users: pd.Index) -> Block:
    user, users = read_users(frame.index.rename(no_users.name))
    users = users.astype(no_users.dtype)
    return pivot(users, user, frame["attribute"].to_numpy(), frame["state"].to_numpy(), layout)


@dataclass(frozen=True)
class PartitionedPopulation:
    """The methods of ``Population``, over blocks that stay on the workers."""

    layout: Layout
    blocks: Pieces
    empty_block: Block

    def reduce(self, each: Callable[[Block], Any], add: Callable, finish: Callable) -> Any:
        return self.blocks.map(each).reduce(add).map(finish).collect()[0]

    def by_user(self, each: Callable[[Block], pd.DataFrame]) -> Any:
        return self.blocks.map(each).as_frame(each(self.empty_block))

    def states_of(self, user: Hashable) -> np.ndarray | None:
        found = self.blocks.map(partial(Block.states_of, user=user)).collect()
        return next((states for states in found if states is not None), None)


def read_partitions(settings: Any, options: ReadOptions) -> PartitionedPopulation:
    if not isinstance(settings, dd.DataFrame):
        raise InputError("settings must be a DataFrame, not a Dask Series. Use .to_frame().")
    wide = is_wide(settings.columns, options)
    if wide and "user" not in list(settings.columns) and settings._meta.index.nlevels > 1:
        raise InputError("Dask cannot sort users by a MultiIndex. Name them in a 'user' column.")
    parts = Pieces(settings.to_delayed())
    cells, notices = None, list[str]()
    if wide:
        misfits = set().union(*parts.map(find_misfits).collect())
        cells, notices = choose_reading(misfits, settings.columns, options)

    rows = parts.map(partial(read_rows, cells=cells, options=options)).keep()
    schemas = rows.map(_schema_of).collect()
    rows = Pieces(part for part, schema in zip(rows.parts, schemas, strict=True) if schema.size)
    schemas = [schema for schema in schemas if schema.size]
    if not rows:
        raise InputError("settings is empty: it has no rows. Check the filter that made it.")
    found = [label for schema in schemas for label in schema.attributes]
    blanks = sum((schema.blanks for schema in schemas), Counter[str]())
    layout = make_layout(found, blanks, cells, notices, options)

    if len({schema.no_users.dtype for schema in schemas}) > 1:
        raise InputError(
            "The users have different types in different partitions, so one user could count as "
            f"two. {_CONVERT}"
        )
    no_users = schemas[0].no_users
    codes = {"attribute": np.zeros(0, np.int16), "state": np.zeros(0, np.int8)}
    meta = pd.DataFrame({"user": _sortable(no_users), **codes})
    coded = rows.map(partial(_as_frame, layout=layout)).as_frame(meta)
    as_block = partial(_as_block, layout=layout, no_users=no_users)
    blocks = Pieces(coded.set_index("user").to_delayed()).map(as_block).keep()
    blocks.map(lambda _: None).collect()  # a refusal is raised here, not from a lazy result
    return PartitionedPopulation(layout, blocks, as_block(meta.set_index("user")))
