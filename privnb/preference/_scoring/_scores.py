"""The scores of a population, and what one user can do about theirs."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option
from privnb._reporting._charts import EXPOSED, Chart, short_labels
from privnb._reporting._notices import counted
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.preference._scoring._levels import (
    ABSENT,
    ACCESSIBILITY,
    QUANTITIES,
    SHAPE,
    STATES,
    count_states,
    levels_of,
)
from privnb.preference._scoring._settings import Block
from privnb.preference._scoring._tables import Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 20
_ATTRIBUTES_DRAWN = 12
_ADVICE = {"attribute": object, "setting": str, "current": int, "suggested": int, "change": float}


class Totals(NamedTuple):
    """Whole numbers of users, which add up to the same over any partitioning."""

    by_state: np.ndarray
    by_score: np.ndarray
    by_cluster: np.ndarray


def _totals(block: Block, tables: Tables) -> Totals:
    scored = tables.score(block)
    return Totals(
        count_states(block.states),
        np.bincount((scored["score"] * _BINS).astype(int).clip(upper=_BINS - 1), minlength=_BINS),
        np.bincount(scored["cluster"] + 1, minlength=tables.cluster.max() + 2),
    )


def _add_totals(parts: Sequence[Totals]) -> Totals:
    return Totals(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Scores(Report):
    """Each user's privacy score, from 0 (nothing shown) to 1 (everything open).

    ``scores`` is a Series by user, sorted by user. ``clusters`` is the cluster of the attribute
    that adds most to each score, numbered by rising exposure, or -1 for a score of 0. For a Dask
    table both are lazy Dask Series. The views show totals and attribute names, and no user.
    """

    scores: pd.Series = field(repr=False)
    clusters: pd.Series = field(repr=False)
    notices: tuple[str, ...]
    _tables: Tables = field(repr=False)
    _population: Any = field(repr=False)
    _totals: Totals = field(repr=False)

    def explain(self, user: Hashable) -> pd.DataFrame:
        """Where a user's score comes from: one row per attribute, the largest part first.

        The columns are the three codes (blank if the user has no such row), ``sensitivity``,
        ``visibility``, ``contribution``, which sums to the score, and ``share``, which sums to 1
        unless the score is 0.
        """
        states, tables = self._states_of(user), self._tables
        each = np.arange(len(states))
        table = pd.DataFrame(index=tables.index())
        for axis, quantity in enumerate(QUANTITIES):
            codes = self._as_given(quantity, levels_of(states, axis).astype(np.int64))
            table[quantity] = pd.arrays.IntegerArray(codes, states == ABSENT)
        table["sensitivity"] = tables.sensitivity
        table["visibility"] = tables.visibility.reshape(-1, STATES)[each, states] * (states >= 0)
        table["contribution"] = tables.contributions()[each, states]
        table["share"] = table["contribution"] / (table["contribution"].sum() or 1)
        return table.sort_values("contribution", ascending=False, kind="stable")

    def advice(self, user: Hashable, levers: str | Iterable[str] = "accessibility") -> pd.DataFrame:
        """Every single change that lowers a user's score, the best first.

        A row names the ``attribute``, the ``setting`` to edit, its ``current`` and ``suggested``
        codes, and the exact ``change`` in the score. Changes to different attributes add up.
        ``levers`` may also name ``"extraction"`` and ``"preference"``; the latter lowers the score
        and hides nothing. For a wide table too, the codes are audiences from 1 to 4.
        """
        several = isinstance(levers, Iterable) and not isinstance(levers, str)
        chosen = {
            check_option(each, "levers", QUANTITIES) for each in (levers if several else [levers])
        }
        states, contributions = self._states_of(user), self._tables.contributions()
        rows = []
        for label, state, adds in zip(self._tables.attributes, states, contributions, strict=True):
            if state != ABSENT:
                rows += [(label, *row) for row in self._steps_down(state, adds) if row[0] in chosen]
        rows.sort(key=lambda row: row[-1])
        return pd.DataFrame(rows, columns=list(_ADVICE)).astype(_ADVICE)

    def plan(self, user: Hashable, changes: int = 3, *, audience: int | str = 1) -> pd.DataFrame:
        """The few changes that together lower a user's score most, and the ``score`` after each.

        Each row is a row of ``advice`` that narrows one attribute to ``audience``: 1 or
        ``"only me"`` by default, or for instance ``"friends"``. No other choice of that many
        attributes gives a lower score.
        """
        changes = check_count(changes, "changes")
        if isinstance(audience, str):
            audience = ACCESSIBILITY.get(audience.casefold(), audience)
        level = check_option(audience, "audience", (1, 2, 3, "only me", "group", "friends"))
        advice = self.advice(user)
        plan = advice[advice["suggested"] == level].head(changes).reset_index(drop=True)
        now = self.explain(user)["contribution"].sum()
        return plan.assign(score=(now + plan["change"].cumsum()).round(15).clip(lower=0).abs())

    def to_frame(self) -> pd.DataFrame:
        """For each attribute: its sensitivity, how many show it to all, its share of scores."""
        counts = self._totals.by_state
        added = (counts * self._tables.contributions()[:, :STATES]).sum(axis=1)
        table = {
            "sensitivity": self._tables.sensitivity,
            "shown_to_everyone": counts.reshape(-1, *SHAPE)[:, :, -1].sum(axis=(1, 2)),
            "mean_contribution": added / self._users(),
            "share": added / (added.sum() or 1),
        }
        frame = pd.DataFrame(table, index=self._tables.index())
        return frame.sort_values("share", ascending=False, kind="stable")

    def _states_of(self, user: Hashable) -> np.ndarray:
        states = self._population.states_of(user) if isinstance(user, Hashable) else None
        if states is None:
            raise InputError("That user was not scored. Pass one label of .scores.index.")
        return states

    def _as_given(self, quantity: str, level: Any) -> Any:
        """A level from 0, as the code that the user's table would hold."""
        return 3 - level if quantity == "preference" and self._tables.cares_most == 3 else level + 1

    def _steps_down(self, state: int, adds: np.ndarray) -> Iterable[tuple[str, int, int, float]]:
        levels = np.unravel_index(state, SHAPE)
        grid = adds[:STATES].reshape(SHAPE)
        for axis, quantity in enumerate(QUANTITIES):
            for lower in range(levels[axis]):
                change = grid[(*levels[:axis], lower, *levels[axis + 1 :])] - grid[levels]
                if change < 0:
                    current = self._as_given(quantity, levels[axis])
                    yield quantity, current, self._as_given(quantity, lower), change

    def _users(self) -> int:
        return int(self._totals.by_score.sum())

    def _aggregates(self) -> Mapping[str, Any]:
        attributes = self.to_frame()
        return {
            "users": self._users(),
            "mean_score": attributes["mean_contribution"].sum(),
            "scoring_half_or_more": self._totals.by_score[_BINS // 2 :].sum(),
            "users_by_score": self._totals.by_score,
            "users_by_cluster": dict(enumerate(self._totals.by_cluster, start=-1)),
            "attributes": attributes.reset_index(),
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        figures = self._aggregates()
        high, attributes = int(figures["scoring_half_or_more"]), figures["attributes"]
        clusters = [
            ("nothing shown" if cluster < 0 else str(cluster), users)
            for cluster, users in figures["users_by_cluster"].items()
            if users
        ]
        return Summary(
            title="Privacy scores",
            headline=f"{high:,} of {counted(self._users(), 'user')} "
            f"{'scores' if 1 in (high, self._users()) else 'score'} 0.5 or more, where 0 is "
            "nothing shown and 1 is everything open.",
            exposed=True if high else None,
            facts={
                "Users": self._users(),
                "Attributes": len(attributes),
                "Mean score": round(figures["mean_score"], 3),
            },
            tables={
                "Attributes": attributes.round(3).rename(columns=lambda n: n.replace("_", " ")),
                "Clusters, least exposed first": pd.DataFrame(
                    clusters, columns=["cluster", "users"]
                ),
            },
            advice=[
                "`.scores.nlargest(10)` lists the most exposed users, `.explain(user)` says why, "
                "and `.plan(user)` gives the changes that help most."
            ],
            notices=[
                *self.notices,
                "A score ranks exposure under one model. It is not a probability of harm, and it "
                "ignores what friends give away.",
            ],
        )

    def _charts(self) -> Sequence[Chart]:
        return [
            Chart(self._draw, alt="How many users have each score", size=(3.8, 2.6)),
            Chart(self._draw_shares, alt="Each attribute's share of all scores", size=(4, 2.6)),
        ]

    def _draw(self, ax: "Axes") -> None:
        edges = np.arange(_BINS) / _BINS
        ax.bar(edges, self._totals.by_score, width=0.94 / _BINS, align="edge", color=EXPOSED)
        ax.set(title="How exposed users are", xlabel="score", ylabel="users", xlim=(0, 1))
        ax.locator_params(axis="y", integer=True)

    def _draw_shares(self, ax: "Axes") -> None:
        shares = 100 * self.to_frame()["share"].head(_ATTRIBUTES_DRAWN)[::-1]
        names = short_labels(shares.index)
        ax.barh(range(len(shares)), shares, color=EXPOSED, tick_label=names)
        ax.set(title="What exposes them", xlabel="share of all scores (%)")


def score_population(population: Any, tables: Tables, notices: Sequence[str]) -> Scores:
    scored = population.by_user(tables.score)
    totals = population.reduce(partial(_totals, tables=tables), _add_totals, Totals._make)
    return Scores(scored["score"], scored["cluster"], tuple(notices), tables, population, totals)
