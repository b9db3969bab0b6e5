"""Scoring an attack that tells members from outsiders, whatever it attacks, and its chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED, INK, PROTECTED
from privnb._reporting._notices import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FALSE_ALARMS = 0.01
SUSPICIOUS = 0.001  # a result that chance gives less often than this is called a leak
_MISS = 0.05  # how often an interval may miss


@dataclass(frozen=True)
class Membership:
    """How well an attack does. ``auc`` is how often it ranks a member above an outsider.

    ``found`` is the share of members that it names while naming 1% of outsiders. ``low`` and
    ``high``, and ``found_low`` and ``found_high``, are their 95% intervals. ``chance`` is how
    often luck gives so high an ``auc``, and ``found_chance`` so many members in the top ranks.
    """

    auc: float
    low: float
    high: float
    found: float
    found_low: float
    found_high: float
    chance: float
    found_chance: float
    curve: pd.DataFrame

    @property
    def beats_chance(self) -> bool:
        return min(self.chance, self.found_chance) < SUSPICIOUS


def chance_of_excess(members: np.ndarray, outsiders: np.ndarray) -> float:
    """Fisher's exact test that members are marked no more often than outsiders are."""
    from scipy.stats import hypergeom

    everyone, marked = len(members) + len(outsiders), members.sum() + outsiders.sum()
    return float(hypergeom.sf(members.sum() - 1, everyone, marked, len(members)))


def share_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of the others that are lower. A tie counts half.

    >>> share_below(np.array([1, 5]), np.array([1, 2])).tolist()
    [0.25, 1.0]
    """
    ordered = np.sort(others)
    below, through = np.searchsorted(ordered, scores), np.searchsorted(ordered, scores, "right")
    return (below + through) / 2 / len(others)


def _found_at(curve: pd.DataFrame, false_alarms: float) -> float:
    """Read the curve between its corners, as an attacker who draws lots among tied scores."""
    wrongly, rightly = curve["outsiders"].to_numpy(), curve["members"].to_numpy()
    last = np.searchsorted(wrongly, false_alarms + 1e-12) - 1
    return float(np.interp(false_alarms, wrongly[last : last + 2], rightly[last : last + 2]))


def _found_interval(
    curve: pd.DataFrame, members: int, outsiders: int, tail: float
) -> tuple[float, float]:
    """Join two errors: which members were drawn, and where a few outsiders put the threshold."""
    from scipy.stats import beta, binom

    found = _found_at(curve, FALSE_ALARMS)
    fewest, most = binom.ppf([tail, 1 - tail], outsiders, FALSE_ALARMS)
    strict = _found_at(curve, max(fewest - 1, 0) / outsiders)
    if not fewest:
        # Even the top outsider may be too lax a threshold. Naming only some above it is not.
        strict *= FALSE_ALARMS / (1 - tail ** (1 / outsiders))
    lax = _found_at(curve, most / outsiders)
    named = found * members
    least = beta.ppf(tail, named, members - named + 1) if found > 0 else 0.0
    greatest = beta.isf(tail, named + 1, members - named) if found < 1 else 1.0
    return (
        max(found - float(np.hypot(found - strict, found - least)), 0.0),
        min(found + float(np.hypot(lax - found, greatest - found)), 1.0),
    )


def score_attack(members: np.ndarray, outsiders: np.ndarray, tries: int = 1) -> Membership:
    """Score one of ``tries`` attacks. It gives high numbers to those whom it takes for members."""
    from scipy.stats import mannwhitneyu
    from sklearn.metrics import roc_curve

    n, m, tail = len(members), len(outsiders), _MISS / 2 / tries
    test = mannwhitneyu(members, outsiders, alternative="greater", method="asymptotic")
    auc = float(test.statistic) / n / m
    # DeLong's variance, but no less than that under chance, since it is 0 for a lucky small sample.
    variance = share_below(members, outsiders).var() / n + share_below(outsiders, members).var() / m
    margin = NormalDist().inv_cdf(1 - tail) * max(variance, (n + m + 1) / 12 / n / m) ** 0.5
    everyone = np.append(members, outsiders)
    wrongly, rightly, _ = roc_curve(np.arange(n + m) < n, everyone)
    curve = pd.DataFrame({"outsiders": wrongly, "members": rightly})
    # A few people who are given away for certain hardly move the AUC.
    tops = np.quantile(everyone, [1 - FALSE_ALARMS, 1 - 5 * FALSE_ALARMS], method="lower")
    top_chance = len(tops) * min(chance_of_excess(members >= at, outsiders >= at) for at in tops)
    found_low, found_high = _found_interval(curve, n, m, tail)
    return Membership(
        auc=auc,
        low=max(auc - margin, 0.0),
        high=min(auc + margin, 1.0),
        found=_found_at(curve, FALSE_ALARMS),
        found_low=found_low,
        found_high=found_high,
        chance=min(float(np.nan_to_num(test.pvalue, nan=1)) * tries, 1.0),
        found_chance=min(top_chance * tries, 1.0),
        curve=curve,
    )


def strongest_attack(attacks: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[int, Membership]:
    """The position and figures of the best attack, each given as members' and outsiders' scores.

    The best of several looks good by luck. So intervals and chances allow for the choice, and the
    first attack stands unless some attack does better than luck would. Upper bounds cover them all.
    """
    scored = [score_attack(*attack, tries=len(attacks)) for attack in attacks]
    chances = [min(each.chance, each.found_chance) for each in scored]
    level = SUSPICIOUS if min(chances) < SUSPICIOUS else _MISS
    credible = [at for at, chance in enumerate(chances) if chance < level]
    best = max(credible, key=lambda at: scored[at].auc + scored[at].found, default=0)
    high = max(each.high for each in scored)
    return best, replace(scored[best], high=high, found_high=max(a.found_high for a in scored))


def membership_facts(attack: Membership) -> dict[str, str]:
    """The two lines that every report of such an attack shows."""
    return {
        "Member told from outsider": (
            f"{attack.auc:.0%} ({attack.low:.0%} to {attack.high:.0%}; 50% by chance)"
        ),
        f"Members found at {FALSE_ALARMS:.0%} false alarms": (
            f"{percent(attack.found)} ({percent(attack.found_low)} to "
            f"{percent(attack.found_high)}; {FALSE_ALARMS:.0%} by chance)"
        ),
    }


def draw_membership(ax: "Axes", attack: Membership, title: str) -> None:
    """The share of members named against that of outsiders, as the attacker grows bolder."""
    curve, colour = 100 * attack.curve, EXPOSED if attack.beats_chance else PROTECTED
    ax.plot(curve["outsiders"], curve["members"], color=colour, lw=2, label="The attack")
    ax.plot([0, 100], [0, 100], color=INK, linestyle=":", label="A coin")
    point, label = (100 * FALSE_ALARMS, 100 * attack.found), f"At {FALSE_ALARMS:.0%} false alarms"
    ax.plot(*point, "o", color=colour, label=label)
    ax.set(title=title, xlabel="% of outsiders wrongly named", ylabel="% of members named")
    ax.legend(loc="lower right")
