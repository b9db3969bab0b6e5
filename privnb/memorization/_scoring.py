"""Calling a user's scorer, in batches, and checking what it gives back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from privnb._checks import check_count
from privnb._reporting._notices import counted
from privnb._reporting._progress import Progress
from privnb.errors import InputError

Scorer = Callable[[list[str]], Any]


def _check_scores(returned: Any, count: int) -> np.ndarray:
    try:
        values = returned.tolist() if hasattr(returned, "tolist") else list(returned)
        scores = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"scorer returned a {type(returned).__name__} that is not a list of numbers. "
            "It must take a list of texts and return one log-perplexity for each."
        ) from None
    if scores.shape != (count,):
        raise InputError(
            f"scorer was given {counted(count, 'text')} and returned scores of the wrong length or "
            f"shape, {scores.shape}. It must return one log-perplexity for each text."
        )
    if unusable := int((np.isnan(scores) | np.isneginf(scores)).sum()):
        raise InputError(
            f"scorer returned NaN or minus infinity for {counted(unusable, 'text')}, which cannot "
            "be ranked. Return a log-perplexity: low for a likely text, infinite if impossible."
        )
    return scores


def make_batch_scorer(
    scorer: Any, batch_size: Any
) -> Callable[[Sequence[str], Progress], np.ndarray]:
    """Wrap ``scorer`` to take any number of texts, and to advance a progress line."""
    if not callable(scorer):
        raise InputError(
            "scorer must be a function from a list of texts to their log-perplexities. "
            "ngram(texts) and causal_lm_scorer(model, tokenizer) each make one."
        )
    size = check_count(batch_size, "batch_size")

    def score(texts: Sequence[str], progress: Progress) -> np.ndarray:
        scores = np.empty(len(texts))
        for first in range(0, len(texts), size):
            batch = list(texts[first : first + size])
            count = len(batch)
            scores[first : first + count] = _check_scores(scorer(batch), count)
            progress.advance(count)
        return scores

    return score
