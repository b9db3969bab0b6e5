"""The result of a linking attack."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._charts import EXPOSED
from privnb._reporting._notices import counted, percent, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.trajectory._linkage._ranking import Ranking
from privnb.trajectory._linkage._truth import (
    KEEP_THE_IDS,
    Matches,
    as_matches,
    expected_credit,
    people_of,
    positions,
    through_owners,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_EVIDENCE_SHOWN = 0.02
_TIMING_WORDS = {
    "ever": "at any time",
    "same time of day": "at the same time of day",
    "that week": "in the same week",
    "same visit": "on the same visit",
}


def _main_evidence(evidence: pd.DataFrame) -> pd.DataFrame:
    """The few distances and timings that explain most known records, the largest share first."""
    shares = [
        (share, f"within about {km:g} km, {_TIMING_WORDS[str(timing)]}")
        for km, row in evidence.iterrows()
        for timing, share in row.items()
        if share >= _LEAST_EVIDENCE_SHOWN
    ]
    shares.sort(reverse=True)
    shares.append((max(0.0, 1 - sum(share for share, _ in shares)), "anything else"))
    return pd.DataFrame(
        [(words, percent(share)) for share, words in shares],
        columns=["The matched trace has a record", "Share of known records"],
    )


@dataclass(frozen=True, eq=False)
class Links(Report):
    """The released users whom an attack takes each known user to be.

    ``candidates`` has the columns ``user``, ``candidate``, ``rank`` (from 1) and ``score`` (higher
    is better). ``delays`` is the chance, by hours, that a known record is that much later than the
    released one; ``errors_km`` is GM's error at each delay; and ``evidence`` is the share of
    matched people's known records that ``auto`` explains by each distance and timing.
    ``clock_offset`` is the commonest delay, if the attack learnt one. Each of these is None for a
    method without it.
    """

    method: str
    top: int
    candidates: pd.DataFrame
    clock_offset: pd.Timedelta | None
    delays: pd.Series | None
    errors_km: pd.Series | None
    evidence: pd.DataFrame | None
    notices: tuple[str, ...]
    _known: pd.Index
    _ranking: Ranking
    _taught: np.ndarray
    _user_column: Hashable

    def hit_precision(
        self, truth: Matches | None = None, k: int = 10, *, owners: Matches | None = None
    ) -> float:
        """How high the right candidate ranks, from 0 (never in the top ``k``) to 1 (always top).

        Rank x earns ``(k - x + 1) / k``, so ``k=1`` gives the share of people found outright. Tied
        candidates earn the average over every order of the tie. The result is the mean over the
        users in ``truth``; one who is not found earns 0.

        ``truth`` maps known users to released ones: a Series indexed by known user, a dict, or a
        DataFrame of ``user`` and ``candidate``. Left out, both sides use the same ids. A user with
        several released ids counts at the best rank of any; ``owners``, from ``rotate_ids``, maps
        such ids back to those in ``truth``. If no id matches, as after a defence without
        ``keep_ids=True``, the result would mean nothing and is refused.
        """
        credit, notices = self._credit(truth, k, owners)
        warn(*notices)
        return credit

    @property
    def _same_ids(self) -> pd.Series:
        return pd.Series(self._known, index=self._known)

    def _credit(
        self, truth: Any, k: int, owners: Any = None, *, ids_checked: bool = False
    ) -> tuple[float, list[str]]:
        k = check_count(k, "k")
        if k > self.top:
            raise InputError(
                f"k={k} needs {k} candidates for each user, but top={self.top} kept fewer. Use "
                f"k={self.top}, or link again with top={k}."
            )
        matches = as_matches(self._same_ids if truth is None else truth, "truth", self._user_column)
        if owners is not None:
            matches = through_owners(matches, owners)
        user = positions(self._known, matches["user"])
        code = positions(self._ranking.seating.ids, matches["candidate"])
        present = (user >= 0) & (code >= 0)
        if not present.any() and not ids_checked:
            pair = "No user has the same id" if truth is None else "No pair of truth is"
            raise InputError(
                f"{pair} in known and in the release, so every attack would seem to fail. "
                f"{KEEP_THE_IDS} For other ids, pass a truth from known users to released ones."
            )
        notices = []
        if taught := len(np.intersect1d(user, self._taught)):
            notices.append(
                f"truth includes {counted(taught, 'user')} from pairs, whom the attack learnt "
                "from. Measure on the others."
            )
        code = code[present]
        credit = sum(
            expected_credit(*self._ranking.standing(int(each), code[rows], self.top), k)
            for each, rows in pd.Series(code).groupby(user[present]).indices.items()
        )
        return credit / people_of(matches["user"]).nunique(dropna=False), notices

    def _leads(self) -> np.ndarray:
        """How far each user's first candidate is ahead of their second."""
        scores = self._ranking.best.scores
        first = scores[:, 0]
        second = scores[:, 1] if scores.shape[1] > 1 else np.full(len(first), -np.inf)
        return np.subtract(first, second, out=np.zeros(len(first)), where=first > second)

    def _aggregates(self) -> Mapping[str, Any]:
        offset = self.clock_offset
        return {
            "method": self.method,
            "known_users": len(self._known),
            "released_users": len(self._ranking.seating.ids),
            "top": self.top,
            "one_best_candidate": np.count_nonzero(self._leads()),
            "clock_offset_hours": None if offset is None else offset.total_seconds() / 3600,
            "evidence": None if self.evidence is None else self.evidence.reset_index(),
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        figures = self._aggregates()
        facts = {
            "Method": self.method,
            "Released users": figures["released_users"],
            "Candidates listed for each": min(self.top, figures["released_users"]),
        }
        if self.clock_offset is not None:
            hours = figures["clock_offset_hours"]
            facts["Commonest delay of known records"] = f"{hours:+g} h"
        tables = {}
        if self.evidence is not None and self.evidence.to_numpy().any():
            tables["Why people link"] = _main_evidence(self.evidence)
        return Summary(
            "Linking attack",
            f"One candidate leads for {figures['one_best_candidate']:,} of "
            f"{counted(len(self._known), 'known person', 'known people')}.",
            facts=facts,
            tables=tables,
            advice=[
                "A leader may be the wrong person. `.hit_precision(truth)` measures how often the "
                "attack is right, and `.candidates` lists its guesses."
            ],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        from matplotlib.ticker import PercentFormatter

        if self.clock_offset is not None and self.delays is not None:
            hours = self.delays.index.to_numpy()
            ax.bar(hours, self.delays, width=hours[1] - hours[0], color=EXPOSED)
            ax.set(title="The delay that the attack learnt", ylabel="share of matched records")
            ax.set_xlabel("hours from the released record to the known one")
            ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            return
        leads = self._leads()
        ax.hist(leads[np.isfinite(leads)], bins=20, color=EXPOSED)
        ax.set(title="How far the best candidate leads", ylabel="known people")
        ax.set_xlabel("first score minus second")
