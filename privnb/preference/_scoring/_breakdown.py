"""Where scores come from: for one user, with the changes that lower theirs, and for everyone."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb.preference._scoring._tables import LookupTables
from privnb.preference._settings._levels import (
    ABSENT,
    QUANTITIES,
    SHAPE,
    STATES,
    count_states,
    levels_of,
)
from privnb.preference._settings._reading import Block

BINS = 20
_CHANGE = {"attribute": object, "setting": str, "current": int, "suggested": int, "change": float}


class UserCounts(NamedTuple):
    """Whole numbers of users, which add up to the same over any partitioning."""

    by_state: np.ndarray
    by_score: np.ndarray
    by_cluster: np.ndarray


def count_users(block: Block, tables: LookupTables) -> UserCounts:
    scored = tables.score(block)
    return UserCounts(
        count_states(block.states),
        np.bincount((scored["score"] * BINS).astype(int).clip(upper=BINS - 1), minlength=BINS),
        np.bincount(scored["cluster"] + 1, minlength=tables.cluster.max() + 2),
    )


def add_user_counts(*parts: UserCounts) -> UserCounts:
    return UserCounts(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))


def explain_population(counts: UserCounts, tables: LookupTables) -> pd.DataFrame:
    added = (counts.by_state * tables.contributions()[:, :STATES]).sum(axis=1)
    table = {
        "sensitivity": tables.sensitivity,
        "shown_to_everyone": counts.by_state.reshape(-1, *SHAPE)[:, :, -1].sum(axis=(1, 2)),
        "mean_contribution": added / counts.by_score.sum(),
        "share": added / (added.sum() or 1),
    }
    return pd.DataFrame(table, tables.index()).sort_values("share", ascending=False, kind="stable")


def _as_given(level: Any, quantity: str, tables: LookupTables) -> Any:
    """Turn a level from 0 into the code that the user's table would hold."""
    return 3 - level if quantity == "preference" and tables.cares_most == 3 else level + 1


def explain_user(states: np.ndarray, tables: LookupTables) -> pd.DataFrame:
    each = np.arange(len(states))
    table = pd.DataFrame(index=tables.index())
    for axis, quantity in enumerate(QUANTITIES):
        codes = _as_given(levels_of(states, axis).astype(np.int64), quantity, tables)
        table[quantity] = pd.arrays.IntegerArray(codes, states == ABSENT)
    table["sensitivity"] = tables.sensitivity
    table["visibility"] = tables.visibility.reshape(-1, STATES)[each, states] * (states >= 0)
    table["contribution"] = tables.contributions()[each, states]
    table["share"] = table["contribution"] / (table["contribution"].sum() or 1)
    return table.sort_values("contribution", ascending=False, kind="stable")


def single_changes(states: np.ndarray, tables: LookupTables, levers: set[str]) -> pd.DataFrame:
    """List every step down in one of the ``levers`` that lowers the score, the best first."""
    rows: list[tuple[Any, ...]] = []
    for label, state, adds in zip(tables.attributes, states, tables.contributions(), strict=True):
        if state == ABSENT:
            continue
        levels, grid = np.unravel_index(state, SHAPE), adds[:STATES].reshape(SHAPE)
        for axis, quantity in enumerate(QUANTITIES):
            for lower in range(levels[axis]):
                change = grid[(*levels[:axis], lower, *levels[axis + 1 :])] - grid[levels]
                if change < 0 and quantity in levers:
                    codes = (_as_given(each, quantity, tables) for each in (levels[axis], lower))
                    rows.append((label, quantity, *codes, change))
    rows.sort(key=lambda row: row[-1])
    return pd.DataFrame(rows, columns=list(_CHANGE)).astype(_CHANGE)
