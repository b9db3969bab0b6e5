"""Bound a mechanism's real epsilon from below, by running it on two neighbouring inputs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_positive, check_share
from privnb._reporting._charts import EXPOSED, PROTECTED
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CUTS = 200
_MOST_BINS = 32
_LUCK = 1000  # events are chosen at a stricter confidence, so that a lucky rare one loses
_TESTS = ("at most", "at least", "equal to", "missing")


@dataclass(frozen=True, eq=False)
class MechanismAudit(Report):
    """What ``audit`` proved about a mechanism.

    ``event`` describes the test that best told the inputs apart, and ``threshold`` is the value
    that it compares with. That is one of the mechanism's outputs, so no view shows it. The event
    happened ``hits_first`` and ``hits_second`` times in ``counted`` runs on each input.
    ``ceiling`` is the largest bound that so many runs could prove.
    """

    epsilon_lower: float
    claimed: float | None
    delta: float
    confidence: float
    event: str
    hits_first: int
    hits_second: int
    counted: int
    ceiling: float
    threshold: Any = field(repr=False)

    @property
    def refuted(self) -> bool | None:
        """Whether the bound is above the ``claimed`` epsilon; ``None`` if none was given."""
        return None if self.claimed is None else self.epsilon_lower > self.claimed

    def _aggregates(self) -> Mapping[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "threshold"}
        return {**shown, "refuted": self.refuted}

    def _summary(self) -> Summary:
        headline = f"Its real eps is at least {self.epsilon_lower:.2f}."
        if self.claimed is not None:
            verdict = "is false" if self.refuted else "was not refuted"
            headline += f" The claim of eps={self.claimed:g} {verdict}."
        return Summary(
            "Audit of a mechanism",
            headline,
            exposed=self.refuted or None,
            facts={
                "Most telling event": self.event,
                "On the first input": f"{self.hits_first:,} of {self.counted:,} runs",
                "On the second input": f"{self.hits_second:,} of {self.counted:,} runs",
                "Confidence": f"{100 * self.confidence:.10g}%",
                "Most that these runs could prove": f"{self.ceiling:.2f}",
            },
            notices=[
                "An audit can refute a claim, never prove one: other inputs, or a test that was "
                "not tried, may show more."
            ],
        )

    def _draw(self, ax: "Axes") -> None:
        shares = np.array([self.hits_first, self.hits_second]) / self.counted
        bars = ax.barh(["First input", "Second input"], 100 * shares, color=[EXPOSED, PROTECTED])
        ax.bar_label(bars, [f"{share:.2%}" for share in shares], padding=3)
        ax.invert_yaxis()
        ax.margins(x=0.15)
        ax.set(title="How often the most telling event happened", xlabel="% of runs")


def _lower_bound(more: Any, fewer: Any, runs: int, miss: float, delta: float) -> np.ndarray:
    """The log of the ratio of two rates, from Clopper-Pearson limits that each miss so often."""
    from scipy.special import betainccinv, betaincinv

    low = np.where(more > 0, betaincinv(np.maximum(more, 1), runs - more + 1, miss), 0.0)
    high = np.where(fewer < runs, betainccinv(fewer + 1, np.maximum(runs - fewer, 1), miss), 1.0)
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(low - delta, 0.0) / high)


def _lowest_bit(values: np.ndarray) -> np.ndarray:
    """The exponent of each number's lowest set bit, which is where float noise leaks.

    >>> _lowest_bit(np.array([12.0, 0.375, 0.0])).tolist()
    [2.0, -3.0, inf]
    """
    shift: Any = 0
    if values.dtype.kind == "f":
        fraction, exponent = np.frexp(np.where(np.isfinite(values), values, 0).astype(float))
        values, shift = (fraction * 2.0**53).astype(np.int64), exponent - 53
    bits = values.astype(np.uint64)
    lowest = bits & (~bits + np.uint64(1))
    return np.where(lowest > 0, np.frexp(lowest.astype(float))[1] - 1 + shift, np.inf)


def _cuts(values: np.ndarray, most: int) -> np.ndarray:
    """Quantiles that are themselves values, so that a test of equality can succeed."""
    ordered = np.sort(values[values == values])
    if not len(ordered):
        return np.zeros(1)
    return np.unique(ordered[np.linspace(0, len(ordered) - 1, most + 1).astype(int)])


def _hits(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """How many values pass each of `_TESTS` (rows) at each cut (columns)."""
    ordered = np.sort(values[values == values])
    below, up_to = np.searchsorted(ordered, cuts), np.searchsorted(ordered, cuts, "right")
    missing = np.full(len(cuts), len(values) - len(ordered))
    return np.stack([up_to, len(ordered) - below, up_to - below, missing])


def _log_likelihood_ratio(values: np.ndarray, half: int) -> np.ndarray:
    """The log of how much likelier each value is on the first input, learnt on the first half."""
    cuts = _cuts(values[:, :half], int(np.clip(half**0.5 / 4, 2, _MOST_BINS)))
    bins = np.searchsorted(cuts, values)
    first, second = (np.bincount(row[:half], minlength=len(cuts) + 1) + 2 for row in bins)
    return np.log(first / second)[bins]


def _views(outputs: np.ndarray, half: int) -> Iterator[tuple[str, np.ndarray, np.ndarray | None]]:
    """Ways to read the outputs as one number a run: a name, the numbers, and any labels coded."""
    width = outputs.shape[2]
    evidence = np.zeros(outputs.shape[:2])
    for position in range(width):
        name = "the output" if width == 1 else f"output {position}"
        values, labels = outputs[:, :, position], None
        if values.dtype.kind not in "iuf":
            codes, labels = pd.factorize(values.ravel(), use_na_sentinel=False)
            values = codes.reshape(values.shape)
        yield name, values, labels
        if labels is None:
            yield f"the lowest set bit of {name}", _lowest_bit(values), None
        if width > 1:
            evidence += _log_likelihood_ratio(values, half)
    if width > 1:
        yield "the evidence of all outputs together", evidence, None


def _run(mechanism: Callable[[Any, int], Any], data: Any, trials: int) -> np.ndarray:
    outputs = np.array(mechanism(data, trials))  # a copy: the mechanism may reuse its array
    if outputs.shape[:1] != (trials,) or not outputs.size:
        raise InputError(
            f"mechanism(data, {trials}) must return {trials:,} outputs, but gave an array of shape "
            f"{outputs.shape}. Return one value, or one row of values, for each run."
        )
    if outputs.dtype == object:
        outputs = pd.DataFrame(outputs.reshape(trials, -1)).infer_objects().to_numpy()
    return outputs.reshape(trials, -1)


def audit(
    mechanism: Callable[[Any, int], Any],
    first: Any,
    second: Any,
    *,
    trials: int = 100_000,
    confidence: float = 0.95,
    delta: float = 0.0,
    claimed: float | None = None,
) -> MechanismAudit:
    """Find a number that a mechanism's real epsilon is at least.

    An audit can refute a claim, never prove one. It runs the mechanism many times, so give it
    invented data. See Ding et al. (2018), "Detecting violations of differential privacy", and
    Mironov (2012), "On significance of the least significant bits for differential privacy".

    Parameters
    ----------
    mechanism : ``mechanism(data, size)`` returns ``size`` independent outputs: numbers, labels, or
        a row of several for each run.
    first, second : two inputs that differ by one person.
    trials : half choose the event that best tells the two apart; the other half count it.
    confidence : how often the bound is right.
    delta, claimed : the mechanism's delta, and the eps that is claimed for it, for a verdict.

    Returns
    -------
    A `MechanismAudit`, with the bound in ``epsilon_lower``.

    Examples
    --------
    Textbook Laplace noise in floating point is far from the eps=1 that it is meant to give:

    >>> rng = np.random.default_rng(0)
    >>> def textbook(count, size):
    ...     return count + rng.laplace(0, 1, size)
    >>> audit(textbook, 0, 1, trials=20_000).epsilon_lower > 5
    True
    """
    if not callable(mechanism):
        raise InputError(
            f"mechanism must be a function of (data, size), not a {type(mechanism).__name__}."
        )
    trials = check_count(trials, "trials", least=2)
    confidence = check_share(confidence, "confidence", zero=False, one=False)
    delta = check_share(delta, "delta", one=False)
    claimed = None if claimed is None else check_positive(claimed, "claimed")
    runs = [_run(mechanism, data, trials) for data in (first, second)]
    if runs[0].shape != runs[1].shape:
        raise InputError(
            f"The mechanism's outputs have length {runs[0].shape[1]} on the first input and "
            f"{runs[1].shape[1]} on the second, which alone tells them apart. Pad the shorter."
        )
    numeric = all(each.dtype.kind in "biuf" for each in runs)
    outputs = np.stack(runs if numeric else [each.astype(object) for each in runs])

    half, miss = trials // 2, (1 - confidence) / 2
    choices = []
    for name, values, labels in _views(outputs, half):
        cuts = _cuts(values[:, :half], _CUTS)
        hits = np.stack([_hits(row[:half], cuts) for row in values])
        bounds = _lower_bound(hits, hits[::-1], half, miss / _LUCK, delta)
        if labels is not None:
            bounds[:, :2] = -np.inf  # labels have no order
        likelier, test, cut = np.unravel_index(bounds.argmax(), bounds.shape)
        counts = [int(_hits(row[half:], cuts[[cut]])[test, 0]) for row in values]
        event = f"{name} is {_TESTS[test]}" + ("" if _TESTS[test] == "missing" else " a threshold")
        threshold = cuts[cut] if labels is None else labels[cuts[cut]]
        choices.append((bounds.max(), event, threshold, counts, likelier))
    _, event, threshold, counts, likelier = max(choices, key=lambda choice: choice[0])

    counted = trials - half
    bound = _lower_bound(counts[likelier], counts[1 - likelier], counted, miss, delta)
    return MechanismAudit(
        epsilon_lower=max(0.0, float(bound)),
        claimed=claimed,
        delta=delta,
        confidence=confidence,
        event=event,
        hits_first=counts[0],
        hits_second=counts[1],
        counted=counted,
        ceiling=max(0.0, float(_lower_bound(counted, 0, counted, miss, delta))),
        threshold=threshold,
    )
