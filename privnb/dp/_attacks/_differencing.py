"""Subtract two counts that differ by one person."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from privnb._checks import check_count, check_positive, check_seed
from privnb._reporting._charts import EXPOSED, INK, NEUTRAL, PROTECTED
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Differencing(Report):
    """What subtracting two counts tells about one person.

    ``answer`` is whether the target is counted, which is their secret, so no view shows it.
    ``guess_rate`` is how often subtraction gets it right, where a coin would score 0.5.
    ``best_rate`` is the most that any attacker can score, even one who knows everyone else.
    """

    answer: bool
    eps: float | None
    guess_rate: float
    best_rate: float

    def _aggregates(self) -> Mapping[str, Any]:
        return {"eps": self.eps, "guess_rate": self.guess_rate, "best_rate": self.best_rate}

    def _summary(self) -> Summary:
        if self.eps is None:
            return Summary(
                "Differencing attack",
                "Two exact counts give one person's answer away, every time.",
                exposed=True,
                advice=["Read it in `.answer`. Pass `eps=` to repeat the attack on noisy counts."],
            )
        return Summary(
            "Differencing attack",
            f"With noise, subtraction guesses one person's answer right {self.guess_rate:.0%} "
            "of the time. A coin scores 50%.",
            facts={
                "eps of each count": self.eps,
                "Right by subtraction": f"{self.guess_rate:.1%}",
                "Best that anyone could do": f"{self.best_rate:.1%}",
            },
            notices=["The rates take yes and no as equally likely, and each count as asked once."],
        )

    def _draw(self, ax: "Axes") -> None:
        rates = {"Subtracting exact counts": 1.0}
        if self.eps is not None:
            rates["Best attack on noisy counts"] = self.best_rate
            rates["Subtracting noisy counts"] = self.guess_rate
        colours = [EXPOSED, *[PROTECTED] * (len(rates) - 1), NEUTRAL]
        rates["Tossing a coin"] = 0.5
        bars = ax.barh(list(rates), [100 * rate for rate in rates.values()], color=colours)
        ax.bar_label(bars, fmt="{:.0f}%", padding=3)
        ax.axvline(50, color=INK, linestyle=":")
        ax.invert_yaxis()
        ax.set(xlabel="% of guesses that are right", xlim=(0, 112))


def differencing_attack(
    with_target: int,
    without_target: int,
    *,
    eps: float | None = None,
    trials: int = 100_000,
    seed: int | None = None,
) -> Differencing:
    """Learn one person's answer from a count that includes them and a count that does not.

    It releases nothing and spends no budget. See Denning, Denning and Schwartz (1979), "The
    tracker: a threat to statistical database security".

    Parameters
    ----------
    with_target, without_target : the two exact counts.
    eps, trials, seed : with ``eps``, simulate the attack ``trials`` times, on counts with the noise
        of ``laplace(eps, "count")`` and a target who is as likely to be counted as not.

    Returns
    -------
    A `Differencing`, with the ``answer`` and how often it is guessed.

    Examples
    --------
    >>> differencing_attack(103, 102).answer
    True
    >>> noisy = differencing_attack(103, 102, eps=0.5, seed=0)
    >>> round(noisy.guess_rate, 1), round(noisy.best_rate, 3)
    (0.6, 0.622)
    """
    with_target = check_count(with_target, "with_target", least=0)
    without_target = check_count(without_target, "without_target", least=0)
    trials, rng = check_count(trials, "trials"), check_seed(seed)
    if with_target - without_target not in (0, 1):
        raise InputError(
            "One person changes a count by 0 or 1, and these two counts do not differ so. Pass "
            "the exact count with the target first, then the same count without them."
        )
    answer = with_target > without_target
    if eps is None:
        return Differencing(answer, eps=None, guess_rate=1.0, best_rate=1.0)

    eps = check_positive(eps, "eps")
    counted = rng.integers(2, size=trials)
    # Discrete Laplace noise is the difference of two geometric draws. These ones take a seed.
    draws = np.floor(rng.exponential(size=(4, trials)) / max(eps, 1e-12))
    difference = counted + (draws[0] - draws[1]) - (draws[2] - draws[3])
    right = float(np.mean((difference > 0) == counted))
    return Differencing(answer, eps, guess_rate=right, best_rate=1 / (1 + math.exp(-eps)))
