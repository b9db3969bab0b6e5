"""The scores of a population, and what one user can do about theirs."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option
from privnb._reporting._charts import EXPOSED, Chart, short_labels
from privnb._reporting._notices import count_of
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.preference._scoring._tables import BINS, LookupTables, UserCounts, add_user_counts
from privnb.preference._settings._levels import ACCESSIBILITY, QUANTITIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ATTRIBUTES_DRAWN = 12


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
    _tables: LookupTables = field(repr=False)
    _population: Any = field(repr=False)
    _counts: UserCounts = field(repr=False)
    _attributes: pd.DataFrame = field(repr=False)

    def explain(self, user: Hashable) -> pd.DataFrame:
        """Where a user's score comes from: one row per attribute, the largest part first.

        The columns are the three codes (blank if the user has no such row), ``sensitivity``,
        ``visibility``, ``contribution``, which sums to the score, and ``share``, which sums to 1
        unless the score is 0.
        """
        return self._tables.explain_user(self._states_of(user))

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
        return self._tables.list_changes(self._states_of(user), chosen)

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
        return self._attributes.copy()

    def _states_of(self, user: Hashable) -> np.ndarray:
        states = self._population.states_of(user) if isinstance(user, Hashable) else None
        if states is None:
            raise InputError("That user was not scored. Pass one label of .scores.index.")
        return states

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "users": self._counts.by_score.sum(),
            "mean_score": self._attributes["mean_contribution"].sum(),
            "scoring_half_or_more": self._counts.by_score[BINS // 2 :].sum(),
            "users_by_score": self._counts.by_score,
            "users_by_cluster": dict(enumerate(self._counts.by_cluster, start=-1)),
            "attributes": self._attributes.reset_index(),
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        figures = self._aggregates()
        high, attributes = int(figures["scoring_half_or_more"]), figures["attributes"]
        total = int(figures["users"])
        clusters = [
            ("nothing shown" if cluster < 0 else str(cluster), users)
            for cluster, users in figures["users_by_cluster"].items()
            if users
        ]
        return Summary(
            title="Privacy scores",
            headline=f"{high:,} of {count_of(total, 'user')} "
            f"{'scores' if 1 in (high, total) else 'score'} 0.5 or more, where 0 is "
            "nothing shown and 1 is everything open.",
            exposed=True if high else None,
            facts={
                "Users": total,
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
        edges = np.arange(BINS) / BINS
        ax.bar(edges, self._counts.by_score, width=0.94 / BINS, align="edge", color=EXPOSED)
        ax.set(title="How exposed users are", xlabel="score", ylabel="users", xlim=(0, 1))
        ax.locator_params(axis="y", integer=True)

    def _draw_shares(self, ax: "Axes") -> None:
        shares = 100 * self._attributes["share"].head(_ATTRIBUTES_DRAWN)[::-1]
        names = short_labels(shares.index)
        ax.barh(range(len(shares)), shares, color=EXPOSED, tick_label=names)
        ax.set(title="What exposes them", xlabel="share of all scores (%)")


def score_population(population: Any, tables: LookupTables, notices: Sequence[str]) -> Scores:
    scored = population.by_user(tables.score)
    counts = population.reduce(tables.count_users, add_user_counts, UserCounts._make)
    attributes = tables.explain_population(counts)
    return Scores(
        scored["score"], scored["cluster"], tuple(notices), tables, population, counts, attributes
    )
