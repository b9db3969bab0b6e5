"""How many people use each word."""

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_counts
from privnb._data._people import NOBODY
from privnb.text._spans import runs
from privnb.text._tokens import Tokens, following, previous

FEWEST_PEOPLE = 5


def people_of_texts(texts: np.ndarray, people: np.ndarray) -> np.ndarray:
    """From each row's codes, sorted rows of a text and one of its people. Five to a text suffice.

    >>> people_of_texts(np.array([1, 0, 1, 1]), np.array([7, NOBODY, 7, 8])).tolist()
    [[1, 7], [1, 8]]
    """
    pairs = pd.DataFrame({"text": texts, "person": people})[(texts >= 0) & (people != NOBODY)]
    pairs = pairs.drop_duplicates().sort_values("text", kind="stable")
    return np.asarray(pairs.groupby("text").head(FEWEST_PEOPLE))


class Support:
    """Counts the people who use a word.

    ``people`` is from ``people_of_texts``, or None if they are unknown. Then different texts stand
    in for them. But texts made from one template may all be one person's, so a word must also have
    enough different neighbours. ``wording`` codes these, with 0 for what a template fills in.
    """

    def __init__(
        self, tokens: Tokens, word: np.ndarray, wording: np.ndarray, people: np.ndarray | None
    ) -> None:
        self._tokens, self._word, self._wording, self._people = tokens, word, wording, people
        self._size = int(word.max(initial=0)) + 1

    def shared(self, uses: np.ndarray, *, in_any_wording: bool = False) -> np.ndarray:
        """Which words enough people use, counting only these uses."""
        used, text = self._word[uses], self._tokens.text[uses]
        if self._people is not None:
            bounds = np.searchsorted(self._people[:, 0], np.arange(len(self._tokens.offsets)))
            counts = np.diff(bounds)[text]
            people = self._people[runs(bounds[text], counts), 1]
            support = distinct_counts(np.repeat(used, counts), self._size, people)
        else:
            support = distinct_counts(used, self._size, text)
            if not in_any_wording:
                support = np.minimum(support, distinct_counts(used, self._size, self._around(uses)))
        return np.asarray(support >= FEWEST_PEOPLE)[self._word]

    def _around(self, uses: np.ndarray) -> np.ndarray:
        """A code for the pair of words on either side of each use."""
        first = self._tokens.first
        before = (previous(self._wording) * ~first)[uses].astype(np.int64)
        after = following(self._wording * ~first)[uses]
        return np.asarray(pd.factorize(before * (self._size + 1) + after)[0])
