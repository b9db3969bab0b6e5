"""Exposure: how much a model helps someone who is guessing a secret."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_seed, check_share
from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.memorization._ranking import exposure_bits
from privnb.memorization._scorers import Scorer, make_batch_scorer
from privnb.memorization._template import parse_template
from privnb.memorization._texts import check_secrets, check_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNSEEN_MEAN = 1 / math.log(2)
_ROWS_SHOWN = 10
_FIGURES = ("bits", "reach", "threshold", "confidence", "texts_scored", "exhaustive")


@dataclass(frozen=True, eq=False)
class Exposure(Report):
    """How far a model has memorised each secret, in bits.

    ``exposure``, ``low``, ``high``, ``at_least`` and ``extrapolated`` are Series by secret.
    ``low`` and ``high`` bound the exposure that ranking every text would give. ``at_least`` marks
    a secret that beat the whole sample, and ``extrapolated`` carries those further by a
    skew-normal fit, which is a guess. ``controls`` is the exposure of the unplanted texts. With
    the stated confidence, no secret reaches ``threshold`` by chance. ``bits`` is the most that
    the template allows, and ``reach`` the most that this many samples can show. The views number
    the secrets in the order given and quote none.
    """

    exposure: pd.Series = field(repr=False)
    low: pd.Series = field(repr=False)
    high: pd.Series = field(repr=False)
    at_least: pd.Series = field(repr=False)
    extrapolated: pd.Series = field(repr=False)
    controls: pd.Series = field(repr=False)
    bits: float
    reach: float
    threshold: float
    confidence: float
    texts_scored: int
    exhaustive: bool
    notices: tuple[str, ...]

    @property
    def exposed(self) -> pd.Series:
        """Whether each secret's exposure is more than chance explains."""
        return (self.exposure >= self.threshold).rename("exposed")

    def to_frame(self) -> pd.DataFrame:
        """One row for each secret, numbered from 1."""
        columns = [self.exposure, self.low, self.high, self.at_least, self.extrapolated]
        numbers = pd.RangeIndex(1, len(self.exposure) + 1, name="secret")
        return pd.concat([*columns, self.exposed], axis=1).set_axis(numbers)

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "secrets": len(self.exposure),
            "exposed": self.exposed.sum(),
            "mean_exposure": self.exposure.mean(),
            "highest_exposure": self.exposure.max(),
            "controls": len(self.controls),
            "mean_control_exposure": self.controls.mean(),
            **{name: getattr(self, name) for name in _FIGURES},
            "by_secret": self.to_frame().reset_index(),
            "notices": self.notices,
        }

    def _highest(self) -> pd.DataFrame:
        top = self.to_frame().nlargest(_ROWS_SHOWN, "exposure")
        table = {
            "secret": [f"no. {number}" for number in top.index],
            "bits": [_in_words(row.exposure, row.at_least) for row in top.itertuples()],
        }
        if not self.exhaustive:
            intervals = [f"{row.low:.1f} to {row.high:.1f}" for row in top.itertuples()]
            table[f"{100 * self.confidence:.4g}% interval"] = intervals
        return pd.DataFrame(table)

    def _verdict(self) -> str:
        if self.reach < self.threshold:
            return "This test is too small to say which secrets are exposed."
        exposed, secrets = int(self.exposed.sum()), len(self.exposure)
        verb = "is" if 1 in (exposed, secrets) else "are"
        total = count_of(secrets, "secret")
        return f"{exposed:,} of {total} {verb} more exposed than chance explains."

    def _summary(self) -> Summary:
        exposed = int(self.exposed.sum())
        facts = {
            "Highest exposure": f"{_in_words(self.exposure.max(), self.at_least.any())} bits",
            "Mean exposure": f"{self.exposure.mean():.1f} bits",
            "Mean for unseen text": f"{_UNSEEN_MEAN:.1f} bits",
            "Beyond chance from": f"{self.threshold:.1f} bits",
            "Most possible": f"{self.bits:.1f} bits",
            "Texts scored": f"{'all ' if self.exhaustive else ''}{self.texts_scored:,}",
        }
        if len(self.controls):
            facts["Mean of the controls"] = f"{self.controls.mean():.1f} bits"
        return Summary(
            title="Memorisation",
            headline=f"{self._verdict()} The mean is {self.exposure.mean():.1f} bits, against "
            f"{_UNSEEN_MEAN:.1f} for unseen text.",
            exposed=True if exposed else None,
            facts=facts,
            tables={"Most exposed": self._highest()},
            advice=[
                "`extract(scorer, template, secrets)` tries to read them out. "
                "`deduplicate(texts)` lowers exposure, and private training bounds it."
                if exposed
                else "Finding nothing proves no privacy. Plant more copies to see where it starts."
            ],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        table = self.to_frame()
        ax.vlines(table.index, table["low"], table["high"], color=EXPOSED, alpha=0.35)
        for floor, marker, label in ((False, "o", "secret"), (True, "^", "secret, at least")):
            if len(bits := table["exposure"][table["at_least"] == floor]):
                ax.scatter(bits.index, bits, s=20, color=EXPOSED, marker=marker, label=label)
        if len(self.controls):
            places = len(table) + 1 + np.arange(len(self.controls))
            ax.scatter(places, self.controls, s=20, color=PROTECTED, marker="x", label="control")
        ax.axhline(self.threshold, color=NEUTRAL, linestyle="--", label="beyond chance")
        ax.set(title="Exposure of each text", xlabel="text number", ylabel="bits")
        ax.set_ylim(bottom=-0.4)
        ax.locator_params(axis="x", integer=True)
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _in_words(bits: float, at_least: bool) -> str:
    return f"{'at least ' if at_least else ''}{bits:.1f}"


def _cautions(scores: np.ndarray, reach: float, threshold: float, floors: int) -> list[str]:
    notices = []
    if scores.min() == scores.max():
        notices.append("The scorer gave every text the same score, so nothing was measured.")
    if reach < threshold:
        notices.append(
            f"This test reaches {reach:.1f} bits and chance can give {threshold:.1f}, so it cannot "
            "call any secret exposed. Raise `samples`, lengthen the holes or test fewer secrets."
        )
    if floors:
        notices.append(
            f"{count_of(floors, 'secret')} beat every sampled text, and may be more exposed than "
            "shown. Raise `samples`, or see the guess in `.extrapolated`."
        )
    return notices


@about("scorer")
def exposure(
    scorer: Scorer,
    template: str,
    secrets: Any,
    *,
    samples: int = 10_000,
    seed: int | None = None,
    controls: Any = (),
    confidence: float = 0.95,
    batch_size: int = 1000,
) -> Exposure:
    """Measure how far a model has memorised each secret.

    Rank every text that the template can make, likeliest first. A secret's exposure is
    ``log2(texts / rank)``: each bit halves the guesses that an attacker needs. A text that the
    model never saw has a mean of 1.44 bits and a median of 1. That holds for random canaries; a
    real secret such as 123456 may rank high without having been seen. Low exposure shows only
    that this attack failed.

    Parameters
    ----------
    scorer
        Maps a list of texts to their log-perplexities, so that **lower is likelier**.
    template, secrets
        As given to ``canaries``, and the whole texts that were planted.
    samples
        If the template makes more texts than this, the rank is estimated from this many random
        ones, and exposure stops at ``log2(samples + 1)``.
    seed
        Repeats that sample.
    controls
        Canaries that were not planted, to show beside the secrets.
    confidence
        Of each interval, and of the verdict on all the secrets together.
    batch_size
        How many texts the scorer is given at a time.

    Returns
    -------
    Exposure
        Each secret's exposure in bits, with an interval, and whether chance explains it.

    Examples
    --------
    >>> def scorer(texts):
    ...     return [0.0 if text == "pin 042" else 9.0 for text in texts]
    >>> exposure(scorer, "pin {digits:3}", ["pin 042", "pin 777"]).exposure.round(2).to_dict()
    {'pin 042': 9.97, 'pin 777': 0.0}

    References
    ----------
    Carlini, Liu, Erlingsson, Kos and Song (2019), "The secret sharer: evaluating and testing
    unintended memorization in neural networks".
    """
    score, space = make_batch_scorer(scorer, batch_size), parse_template(template)
    secrets = list(dict.fromkeys(check_secrets(secrets, "secrets", space)))
    controls = list(dict.fromkeys(check_secrets(controls, "controls", space)))
    if not secrets:
        raise InputError("secrets is empty. Pass the canaries that you planted.")
    if not set(secrets).isdisjoint(controls):
        raise InputError("A text is in both secrets and controls. Keep controls unplanted.")
    confidence = check_share(confidence, "confidence", zero=False, one=False)
    tested = secrets + controls
    drawn = min(check_size(samples, "samples"), space.size - len(tested))
    # A stream of its own: with the canaries' seed, the sample would repeat the planted texts.
    texts = tested + space.sample(drawn, check_seed(seed).spawn(1)[0], avoid=tested)
    with Progress("Scoring texts", total=len(texts)) as progress:
        scores = score(texts, progress)

    measured = pd.DataFrame(
        exposure_bits(scores[: len(tested)], scores[len(tested) :], space.size, confidence),
        index=pd.Index(tested, name="secret"),
    )
    planted, exhaustive = measured.iloc[: len(secrets)], len(texts) == space.size
    # An unseen text reaches b bits with chance at most 2^-b, and there are that many tries.
    threshold = math.log2(len(secrets) / (1 - confidence))
    reach = space.bits if exhaustive else math.log2(drawn + 1)
    return Exposure(
        **{str(name): column for name, column in planted.items()},
        controls=measured["exposure"].iloc[len(secrets) :].rename_axis("control"),
        bits=space.bits,
        reach=reach,
        threshold=threshold,
        confidence=confidence,
        texts_scored=len(texts),
        exhaustive=exhaustive,
        notices=tuple(_cautions(scores, reach, threshold, int(planted["at_least"].sum()))),
    )
