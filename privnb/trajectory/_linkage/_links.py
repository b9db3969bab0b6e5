"""The result of a linking attack."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED
from privnb._reporting._notices import count_of, percent, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.trajectory._linkage._truth import Guesses, Matches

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
    notices: tuple[str, ...]
    _guesses: Guesses
    clock_offset: pd.Timedelta | None = None
    delays: pd.Series | None = None
    errors_km: pd.Series | None = None
    evidence: pd.DataFrame | None = None

    def hit_precision(
        self, truth: Matches | None = None, k: int = 10, *, owners: Matches | None = None
    ) -> float:
        """Measure how high the right candidate ranks, from 0 to 1 (always first).

        Parameters
        ----------
        truth
            From known users to released ones: a Series, a dict, or a DataFrame of ``user`` and
            ``candidate``. Left out, both sides use the same ids. If no id matches, as after a
            defence without ``keep_ids=True``, the result would mean nothing and is refused.
        k
            Rank x earns ``(k - x + 1) / k``, so ``k=1`` gives the share of people found outright.
            Tied candidates earn the average over every order of the tie.
        owners
            From ``rotate_ids``. A user with several released ids counts at the best rank of any.

        Returns
        -------
        float
            The mean over the users in ``truth``; one who is not found earns 0.
        """
        credit, notices = self._guesses.hit_precision(truth, k, owners)
        warn(*notices)
        return credit

    def _aggregates(self) -> Mapping[str, Any]:
        offset = self.clock_offset
        return {
            "method": self.method,
            "known_users": len(self._guesses.known),
            "released_users": len(self._guesses.ranking.seating.ids),
            "top": self.top,
            "one_best_candidate": np.count_nonzero(self._guesses.leads()),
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
            f"{count_of(len(self._guesses.known), 'known person', 'known people')}.",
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
        leads = self._guesses.leads()
        ax.hist(leads[np.isfinite(leads)], bins=20, color=EXPOSED)
        ax.set(title="How far the best candidate leads", ylabel="known people")
        ax.set_xlabel("first score minus second")
