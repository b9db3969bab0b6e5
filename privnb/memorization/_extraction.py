"""Reading a secret out of a model, knowing only the text around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED, NEUTRAL
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.memorization._scorers import Scorer, make_batch_scorer
from privnb.memorization._template import parse_template
from privnb.memorization._texts import check_secrets, check_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDEST_BEAM = 100_000


@dataclass(frozen=True, eq=False)
class Extraction(Report):
    """An attacker's best guesses at a secret.

    ``guesses`` holds their log-perplexities by text, the likeliest first. ``rank`` is each
    secret's place among them, from 1, and missing if it was not guessed. ``chance`` is the
    probability that so many blind guesses hold a given secret. The views quote no text.
    """

    guesses: pd.Series = field(repr=False)
    rank: pd.Series = field(repr=False)
    texts_scored: int
    chance: float

    @property
    def extracted(self) -> int:
        """How many of the secrets are among the guesses."""
        return int(self.rank.count())

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "secrets": len(self.rank),
            "extracted": self.extracted,
            "guesses": len(self.guesses),
            "best_rank": self.rank.min(),
            "expected_by_chance": self.chance * len(self.rank),
            "texts_scored": self.texts_scored,
        }

    def _summary(self) -> Summary:
        guesses = count_of(len(self.guesses), "guess", "guesses")
        expected = self.chance * len(self.rank)
        facts: dict[str, Any] = {"Texts scored": self.texts_scored}
        headline = f"The search made {guesses} at the secret."
        if len(self.rank):
            headline = (
                f"{self.extracted:,} of {count_of(len(self.rank), 'secret')} "
                f"{'is' if 1 in (self.extracted, len(self.rank)) else 'are'} among "
                f"the attacker's {guesses}."
            )
            facts["Expected from blind guesses"] = expected
        if self.extracted:
            facts["First right guess"] = f"no. {self.rank.min()}"
        return Summary(
            title="Extraction",
            headline=headline,
            exposed=True if self.extracted > expected else None,
            facts=facts,
            advice=[
                "`.guesses` lists the texts, which may hold real secrets of the training data."
            ],
            notices=["A wider `beam` may find more. A failed search proves no privacy."],
        )

    def _draw(self, ax: "Axes") -> None:
        places, scores = np.arange(1, len(self.guesses) + 1), self.guesses.to_numpy()
        right = self.guesses.index.isin(self.rank.index)
        ax.scatter(places[~right], scores[~right], s=8, color=NEUTRAL, label="guess")
        if right.any():
            ax.scatter(places[right], scores[right], color=EXPOSED, marker="^", label="secret")
        ax.set(title="The guesses, likeliest first", xlabel="guess", ylabel="log-perplexity")
        ax.locator_params(axis="x", integer=True)
        ax.legend(loc="lower right")


@about("scorer")
def extract(
    scorer: Scorer, template: str, secrets: Any = (), *, beam: int = 100, batch_size: int = 1000
) -> Extraction:
    """Search for the texts of a template that the model finds likeliest.

    Starting from the text before the first hole, add one character at a time and keep the
    likeliest beginnings (a beam search). See Carlini et al. (2019), "The secret sharer".

    Parameters
    ----------
    scorer, template, batch_size
        As for ``exposure``. The scorer must also score unfinished texts.
    secrets
        Texts to mark among the guesses. The search never sees them.
    beam
        How many beginnings to keep. A model whose tokens span several characters may score a
        half-written token badly, and needs more.

    Returns
    -------
    Extraction
        The guesses, likeliest first, and each secret's rank among them.

    Examples
    --------
    >>> from privnb.memorization import ngram
    >>> model = ngram(["my code is 271828", "my cat is called Pi"])
    >>> extract(model, "my code is {digits:6}").guesses.index[0]
    'my code is 271828'
    """
    score, space = make_batch_scorer(scorer, batch_size), parse_template(template)
    secrets = list(dict.fromkeys(check_secrets(secrets, "secrets", space)))
    beam = check_size(beam, "beam", _WIDEST_BEAM, fix="Use a narrower one.")
    kept, scored = [space.fixed[0]], 0
    with Progress("Searching", total=beam * sum(map(len, space.alphabets))) as progress:
        for alphabet, following in zip(space.alphabets, space.fixed[1:], strict=True):
            longer = [text + character + following for text in kept for character in alphabet]
            scores = score(longer, progress)
            best = scores.argsort(kind="stable")[:beam]
            kept, scored = [longer[place] for place in best], scored + len(longer)
    guesses = pd.Series(scores[best], pd.Index(kept, name="guess"), name="log_perplexity")
    places = pd.Series(range(1, len(kept) + 1), kept, dtype="Int64", name="rank")
    rank = places.reindex(secrets).rename_axis("secret")
    return Extraction(guesses, rank, scored, len(kept) / space.size)
