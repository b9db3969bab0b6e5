"""Ask one question many times, and average the noise away."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_positive, check_share
from privnb._reporting._charts import EXPOSED, INK, NEUTRAL
from privnb._reporting._report import Report
from privnb._reporting._views import Summary, shown
from privnb.dp._attacks._arrays import finite_array
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 400


@dataclass(frozen=True, eq=False)
class Averaging(Report):
    """The average of repeated noisy answers, which lies near the true answer.

    ``low`` and ``high`` bound the true answer; they are NaN if the answers never varied, since
    nothing is then learnt about the noise. ``running`` is the average after each answer, and
    ``spent`` is what the answers cost together.
    """

    estimate: float
    low: float
    high: float
    confidence: float
    spread: float
    spent: float | None
    running: pd.Series

    def _aggregates(self) -> Mapping[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "running"}
        return {"answers": len(self.running), **figures}

    def _summary(self) -> Summary:
        repeats = f"{len(self.running):,}"
        facts: dict[str, Any] = {"Average": self.estimate}
        if self.spent is not None:
            facts["eps of all the answers"] = self.spent
        if not self.spread:
            headline = f"All {repeats} answers are the same, so averaging gains nothing."
            return Summary("Averaging attack", headline, facts=facts)
        margin, spread = (
            shown(float(f"{each:.2g}")) for each in (self.high - self.estimate, self.spread)
        )
        return Summary(
            "Averaging attack",
            f"{repeats} answers put the true one within {margin} of "
            f"{shown(self.estimate)}. One answer alone is typically off by {spread}.",
            exposed=True,
            facts={**facts, "Confidence": f"{100 * self.confidence:.10g}%"},
            advice=[
                "Pass `budget=` so that the questions run out, and `name=` so that a repeated "
                "question gets the same answer."
            ],
        )

    def _draw(self, ax: "Axes") -> None:
        steps = np.unique(np.geomspace(1, len(self.running), _MOST_DRAWN).round().astype(int))
        band = self.spread / np.sqrt(steps)
        edges = self.estimate - band, self.estimate + band
        ax.fill_between(steps, *edges, color=NEUTRAL, alpha=0.25, lw=0, label="Typical error")
        ax.plot(steps, self.running[steps], color=EXPOSED, label="Average so far")
        ax.axhline(self.estimate, color=INK, linestyle=":")
        ax.set(xscale="log", xlabel="Answers averaged", ylabel="Answer")
        ax.legend()


def averaging_attack(
    answers: Any, *, eps: float | None = None, confidence: float = 0.95
) -> Averaging:
    """Estimate the true answer to a question from many noisy answers to it.

    Fresh noise cancels: the error of the average falls with the square root of the number of
    answers, which is why privacy costs add up. See Dwork and Roth (2014), "The algorithmic
    foundations of differential privacy", section 3.5.

    Parameters
    ----------
    answers, eps : the noisy numbers and, to see their total cost, the eps of one.
    confidence : of Student's interval, which holds for noise that is independent and centred on
        zero. A small count that was floored at zero reads high.

    Returns
    -------
    An `Averaging`, with ``estimate``, ``low`` and ``high``.

    Examples
    --------
    >>> noise = np.random.default_rng(0).laplace(0, 2, size=1000)
    >>> attack = averaging_attack(103 + noise, eps=0.5)
    >>> round(attack.estimate), attack.spent
    (103, 500.0)
    """
    from scipy.special import stdtrit

    confidence = check_share(confidence, "confidence", zero=False, one=False)
    values = finite_array(answers, "answers", dimensions=1)
    repeats = len(values)
    if repeats < 2:
        raise InputError("One answer cannot be averaged. Pass two or more to the same question.")
    steps = pd.RangeIndex(1, repeats + 1, name="answers")
    estimate = float(values.mean())
    spread = float(values.std(ddof=1)) if np.ptp(values) else 0.0
    margin = float(stdtrit(repeats - 1, (1 + confidence) / 2)) * (spread or np.nan) / repeats**0.5
    return Averaging(
        estimate=estimate,
        low=estimate - margin,
        high=estimate + margin,
        confidence=confidence,
        spread=spread,
        spent=None if eps is None else check_positive(eps, "eps") * repeats,
        running=pd.Series(values.cumsum() / steps.to_numpy(), index=steps, name="average"),
    )
