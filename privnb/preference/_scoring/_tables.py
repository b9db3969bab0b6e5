"""What a model is: three small tables, and the look-ups that score and advise with them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb.preference._settings._levels import ABSENT, QUANTITIES, SHAPE, STATES, levels_of
from privnb.preference._settings._reading import Block

BINS = 20
_CHANGE = {"attribute": object, "setting": str, "current": int, "suggested": int, "change": float}


class UserCounts(NamedTuple):
    """Whole numbers of users, which add up to the same over any partitioning."""

    by_state: np.ndarray
    by_score: np.ndarray
    by_cluster: np.ndarray


def add_user_counts(*parts: UserCounts) -> UserCounts:
    return UserCounts(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class LookupTables:
    """``visibility`` and ``cluster`` are indexed by attribute, then by the three levels."""

    attributes: tuple[Hashable, ...]
    sensitivity: np.ndarray
    visibility: np.ndarray
    cluster: np.ndarray
    cares_most: int
    cells: str | None

    def index(self) -> pd.Index:
        return pd.Index(self.attributes, name="attribute", tupleize_cols=False)

    def contributions(self) -> np.ndarray:
        """Tabulate what each attribute adds in each state. ``ABSENT`` picks the last, a 0."""
        weighted, total = self._weighted_visibility()
        return weighted / total

    def _weighted_visibility(self) -> tuple[np.ndarray, float]:
        weights = self.sensitivity / self.sensitivity.max()
        weighted = np.pad(weights[:, None] * self.visibility.reshape(-1, STATES), [(0, 0), (0, 1)])
        # Added in the order that scores are, so that a wholly open profile scores exactly 1.
        return weighted, float(weights.cumsum()[-1])

    def score(self, block: Block) -> pd.DataFrame:
        weighted, total = self._weighted_visibility()
        scores, largest = np.zeros((2, len(block.users)))
        clusters = np.full(len(block.users), -1, np.int64)
        for states, adds, labels in zip(block.states.T, weighted, self.cluster, strict=True):
            added = adds[states]
            scores += added
            leads = added > largest
            largest[leads], clusters[leads] = added[leads], labels.ravel()[states[leads]]
        return pd.DataFrame({"score": scores / total, "cluster": clusters}, index=block.users)

    def count_users(self, block: Block) -> UserCounts:
        scored = self.score(block)
        return UserCounts(
            block.count_states(),
            np.bincount((scored["score"] * BINS).astype(int).clip(upper=BINS - 1), minlength=BINS),
            np.bincount(scored["cluster"] + 1, minlength=self.cluster.max() + 2),
        )

    def explain_population(self, counts: UserCounts) -> pd.DataFrame:
        added = (counts.by_state * self.contributions()[:, :STATES]).sum(axis=1)
        table = pd.DataFrame({"sensitivity": self.sensitivity}, self.index())
        table["shown_to_everyone"] = counts.by_state.reshape(-1, *SHAPE)[:, :, -1].sum(axis=(1, 2))
        table["mean_contribution"] = added / counts.by_score.sum()
        table["share"] = added / (added.sum() or 1)
        return table.sort_values("share", ascending=False, kind="stable")

    def _as_given(self, level: Any, quantity: str) -> Any:
        """Turn a level from 0 into the code that the user's table would hold."""
        return 3 - level if quantity == "preference" and self.cares_most == 3 else level + 1

    def explain_user(self, states: np.ndarray) -> pd.DataFrame:
        each = np.arange(len(states))
        table = pd.DataFrame(index=self.index())
        for axis, quantity in enumerate(QUANTITIES):
            codes = self._as_given(levels_of(states, axis).astype(np.int64), quantity)
            table[quantity] = pd.arrays.IntegerArray(codes, states == ABSENT)
        table["sensitivity"] = self.sensitivity
        table["visibility"] = self.visibility.reshape(-1, STATES)[each, states] * (states >= 0)
        table["contribution"] = self.contributions()[each, states]
        table["share"] = table["contribution"] / (table["contribution"].sum() or 1)
        return table.sort_values("contribution", ascending=False, kind="stable")

    def list_changes(self, states: np.ndarray, levers: set[str]) -> pd.DataFrame:
        """List every step down in one of the ``levers`` that lowers the score, the best first."""
        rows: list[tuple[Any, ...]] = []
        for label, state, adds in zip(self.attributes, states, self.contributions(), strict=True):
            if state == ABSENT:
                continue
            levels, grid = np.unravel_index(state, SHAPE), adds[:STATES].reshape(SHAPE)
            for axis, quantity in enumerate(QUANTITIES):
                for lower in range(levels[axis]):
                    change = grid[(*levels[:axis], lower, *levels[axis + 1 :])] - grid[levels]
                    if change < 0 and quantity in levers:
                        codes = (self._as_given(each, quantity) for each in (levels[axis], lower))
                        rows.append((label, quantity, *codes, change))
        rows.sort(key=lambda row: row[-1])
        return pd.DataFrame(rows, columns=list(_CHANGE)).astype(_CHANGE)
