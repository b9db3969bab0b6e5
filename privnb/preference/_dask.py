"""Settings in a Dask DataFrame: the pandas steps, run on the workers.

Partitions are coded where they lie and then sorted by user, so that each block holds whole users.
The client receives attribute names, counts, and the few user names at which Dask's sort cuts.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from privnb.errors import InputError
from privnb.preference._settings import (
    Block,
    Layout,
    Request,
    Rows,
    choose_cells,
    find_user,
    is_wide,
    lay_out,
    misfits,
    pivot,
    positions,
    read_rows,
    read_users,
)

_FAN_IN = 8
_CONVERT = "Convert them first, as with settings.astype({'user': 'string'})."


def _task(function: Callable, *arguments: Any) -> Any:
    return dask.delayed(function)(*arguments)


def _or_refusal(function: Callable, part: Any) -> Any:
    """Hand a refusal back as a value. Raised on a worker, it would be logged as a crash."""
    try:
        return function(part)
    except InputError as refusal:
        return InputError(str(refusal))


def _described(describe: Callable, result: Any) -> Any:
    return result if isinstance(result, InputError) else describe(result)


def _run(function: Callable, parts: Sequence[Any], describe: Callable) -> tuple[Any, Any]:
    """Leave each part's result on its worker, and fetch a description of it."""
    held = dask.persist(*(_task(partial(_or_refusal, function), part) for part in parts))
    descriptions = dask.compute(*(_task(partial(_described, describe), each) for each in held))
    for description in descriptions:
        if isinstance(description, InputError):
            raise description
    return held, descriptions


class _Survey(NamedTuple):
    size: int
    attributes: list[Hashable]
    blanks: Counter[str]
    no_users: pd.Index


def _survey(rows: Rows) -> _Survey | InputError:
    if rows.users.dtype == object and rows.users.inferred_type not in ("string", "empty"):
        return InputError(f"Dask cannot sort users that are Python objects. {_CONVERT}")
    no_users = pd.Index([], dtype=rows.users.dtype, name=rows.users.name)
    return _Survey(len(rows.state), rows.attributes, rows.blanks, no_users)


def _sortable(users: pd.Index) -> pd.Index:
    return users.astype("string") if users.dtype == object else users


def _as_frame(rows: Rows, layout: Layout) -> pd.DataFrame:
    user = _sortable(rows.users)[rows.user]
    return pd.DataFrame({"user": user, "attribute": positions(rows, layout), "state": rows.state})


def _common_type(no_users: Sequence[pd.Index]) -> pd.Index:
    if len({users.dtype for users in no_users}) > 1:
        raise InputError(
            "The users have different types in different partitions, so one user could count as "
            f"two. {_CONVERT}"
        )
    return no_users[0]


def _as_block(frame: pd.DataFrame, layout: Layout, no_users: pd.Index) -> Block:
    user, users = read_users(frame.index.rename(no_users.name))
    users = users.astype(no_users.dtype)
    return pivot(users, user, frame["attribute"].to_numpy(), frame["state"].to_numpy(), layout)


def _size(block: Block) -> int:
    return len(block.users)


def _from_parts(function: Callable, parts: Sequence[Any], meta: pd.DataFrame) -> Any:
    with dask.config.set({"dataframe.convert-string": False}):  # users keep their type
        return dd.from_delayed([_task(function, part) for part in parts], meta, verify_meta=False)


@dataclass(frozen=True)
class PartitionedPopulation:
    """The methods of ``Population``, over blocks that stay on the workers."""

    layout: Layout
    blocks: Sequence[Any]
    nobody: Block

    def reduce(self, each: Callable[[Block], Any], add: Callable, finish: Callable) -> Any:
        parts = [_task(each, block) for block in self.blocks]
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [_task(add, parts[start : start + _FAN_IN]) for start in starts]
        return _task(finish, parts[0]).compute()

    def by_user(self, each: Callable[[Block], pd.DataFrame]) -> Any:
        return _from_parts(each, self.blocks, each(self.nobody))

    def states_of(self, user: Hashable) -> np.ndarray | None:
        found = dask.compute(*(_task(partial(find_user, user=user), each) for each in self.blocks))
        return next((states for states in found if states is not None), None)


def read_partitions(settings: Any, request: Request) -> PartitionedPopulation:
    if not isinstance(settings, dd.DataFrame):
        raise InputError("settings must be a DataFrame, not a Dask Series. Use .to_frame().")
    wide = is_wide(settings.columns, request)
    if wide and "user" not in list(settings.columns) and settings._meta.index.nlevels > 1:
        raise InputError("Dask cannot sort users by a MultiIndex. Name them in a 'user' column.")
    parts = settings.to_delayed()
    cells, notices = None, list[str]()
    if wide:
        against = dask.compute(*(_task(misfits, part) for part in parts))
        cells, notices = choose_cells(against, settings.columns, request)

    rows, surveys = _run(partial(read_rows, cells=cells, request=request), parts, _survey)
    rows = [part for part, survey in zip(rows, surveys, strict=True) if survey.size]
    surveys = [survey for survey in surveys if survey.size]
    if not rows:
        raise InputError("settings is empty: it has no rows. Check the filter that made it.")
    found = [label for survey in surveys for label in survey.attributes]
    blanks = sum((survey.blanks for survey in surveys), Counter[str]())
    layout = lay_out(found, blanks, cells, notices, request)

    no_users = _common_type([survey.no_users for survey in surveys])
    codes = {"attribute": np.zeros(0, np.int16), "state": np.zeros(0, np.int8)}
    meta = pd.DataFrame({"user": _sortable(no_users), **codes})
    coded = _from_parts(partial(_as_frame, layout=layout), rows, meta)
    as_block = partial(_as_block, layout=layout, no_users=no_users)
    blocks, _ = _run(as_block, coded.set_index("user").to_delayed(), _size)
    return PartitionedPopulation(layout, blocks, as_block(meta.set_index("user")))
