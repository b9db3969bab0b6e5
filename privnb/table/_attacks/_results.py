"""What the attacks' reports share: plain figures, and one bar chart of people."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED, Chart
from privnb._reporting._report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FAILED = ("no match", "wrong rows")  # which shows no safety


@dataclass(frozen=True)
class Bars:
    """Counts by outcome. The outcomes in ``exposed`` are the attack's successes."""

    counts: Mapping[str, float]
    exposed: Sequence[str]
    title: str


class AttackReport(Report):
    """Every field is an aggregate, except Series, which hold one entry for each row."""

    @abstractmethod
    def _bars(self) -> Bars:
        """Say what the chart shows."""

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not (isinstance(value, pd.Series) or name.startswith("_"))
        }

    def _charts(self) -> list[Chart]:
        bars = self._bars()
        told = "; ".join(f"{outcome}: {count:,.0f}" for outcome, count in bars.counts.items())
        return [Chart(self._draw, f"{bars.title}. {told}", (5.2, 0.5 + 0.3 * len(bars.counts)))]

    def _draw(self, ax: "Axes") -> None:
        bars = self._bars()
        for outcome, count in bars.counts.items():
            style: dict[str, Any] = {"color": NEUTRAL if outcome in _FAILED else PROTECTED}
            if outcome in bars.exposed:
                style = {"color": EXPOSED, "hatch": "//", "edgecolor": "white", "linewidth": 0}
            ax.bar_label(ax.barh(outcome, count, **style), [f"{count:,.0f}"], padding=3)
        ax.invert_yaxis()
        ax.set(title=bars.title, xticks=[], xlim=(0, 1.15 * max(*bars.counts.values(), 1)))
        ax.spines["bottom"].set_visible(False)


def candidate_bars(candidates: pd.Series, title: str, k: int = 2) -> Bars:
    names = ["no match", "exactly 1", "2 to 4", "5 to 9", "10 or more"]
    counts = np.bincount(np.searchsorted([1, 2, 5, 10], candidates, side="right"), minlength=5)
    under_k = [name for name, most in zip(names[1:4], (1, 4, 9), strict=True) if most < max(k, 2)]
    return Bars(dict(zip(names, counts.tolist(), strict=True)), under_k, title)


def fewest_candidates(candidates: np.ndarray) -> int:
    """Find the smallest number of candidates among those who have any; 0 if nobody has."""
    found = candidates[candidates > 0]
    return int(found.min()) if len(found) else 0
