"""The candidates that each known person has in two releases, and those of them that agree."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import column_of, distinct_counts, group, group_representatives, totals
from privnb._data._secrets import encode_secret
from privnb._reporting._progress import Progress
from privnb.table._attacks._covers import MatchingVariable
from privnb.table._attacks._indexing import InvertedIndex, Pairs, batches
from privnb.table._attacks._matching import RecordLinker


class LinkedRelease:
    """One release. A profile is the rows of a class that are alike in all that the attack reads.

    The ``marker``, if there is one, tells whether a row could be a known person's own.
    """

    def __init__(
        self,
        release: pd.DataFrame,
        linker: RecordLinker,
        marker: RecordLinker | None,
        shared: Sequence[MatchingVariable],
        sensitive: Sequence[Hashable],
    ) -> None:
        present = list(release.columns)
        self.linker, self.marker = linker, marker
        coded = [encode_secret(column_of(release, name)) for name in sensitive if name in present]
        secrets, classes = [codes for codes, _ in coded], self.linker.classes
        marks = [] if marker is None else [marker.classes]
        profiles, count = group([classes, *(each.labels for each in shared), *secrets, *marks])
        self._example = example = group_representatives(profiles, count)
        self.shared = [replace(each, labels=each.labels[example]) for each in shared]
        self._rows = np.bincount(profiles)
        self._secrets = [(codes[example], len(domain.values)) for codes, domain in coded]
        self._pairs = self.linker.pair_matrix()
        self._profiles = self.linker.class_matrix(example, profiles, count)

    def candidate_sets(self) -> np.ndarray:
        """Give each known row a code, the same for those who have the same candidates."""
        # Two different sets of classes have the same sum of marks once in 2^64.
        marks = np.random.default_rng(0).integers(2**64, size=self._pairs.shape[1], dtype=np.uint64)
        sets = pd.factorize(self._pairs @ marks)[0][self.linker.keys]
        return sets if self.marker is None else group([sets, self.marker.keys])[0]

    def count_profiles(self, known_rows: np.ndarray) -> np.ndarray:
        return (self._pairs @ np.diff(self._profiles.indptr))[self.linker.keys[known_rows]]

    def candidates(self, known_rows: np.ndarray) -> np.ndarray:
        """Return two rows of numbers: a place in ``known_rows``, and a profile that covers it."""
        return np.array((self._pairs[self.linker.keys[known_rows]] @ self._profiles).nonzero())

    def outcome(self, candidates: np.ndarray, known_rows: np.ndarray) -> np.ndarray:
        """By target: its rows among these, whether they reveal a value, and whether one fits it."""
        (targets, profiles), count = candidates, len(known_rows)
        fits = targets
        if self.marker is not None:
            fits = targets[self.marker.covers(self._example[profiles], known_rows[targets])]
        right, revealed = np.bincount(fits, minlength=count) > 0, np.zeros(count, dtype=bool)
        for codes, blank in self._secrets:
            held = codes[profiles] != blank
            revealed |= distinct_counts(targets[held], count, codes[profiles][held]) == 1
        return np.array([totals(targets, count, self._rows[profiles]), revealed & right, right])


def _better(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Take the outcome of the release that leaves fewer rows, and what either one reveals."""
    is_fewer = (theirs[0] == 0) | ((ours[0] > 0) & (ours[0] <= theirs[0]))
    best = np.where(is_fewer, ours, theirs)
    best[2] |= (ours[0] == theirs[0]) & (theirs[2] > 0)
    best[1] = ours[1] | theirs[1]
    return best


def intersect_candidates(first: LinkedRelease, second: LinkedRelease) -> dict[str, np.ndarray]:
    """Find each known row's outcome from either release alone, and from the two together."""
    sets, count = group([first.candidate_sets(), second.candidate_sets()])
    targets = group_representatives(sets, count)
    alone, together = np.zeros((2, 3, count), dtype=np.int64)
    with Progress("Comparing the releases", total=count) as progress:
        for part in batches(first.count_profiles(targets) + second.count_profiles(targets)):
            rows = targets[part]
            ours, theirs = first.candidates(rows), second.candidates(rows)
            one, other = first.outcome(ours, rows), second.outcome(theirs, rows)
            alone[:, part] = _better(one, other)

            ours, theirs = _keep_agreeing(first, ours, second, theirs)
            both = _better(first.outcome(ours, rows), second.outcome(theirs, rows))
            # Whoever is in one release only is as exposed as that one leaves them.
            together[:, part] = np.where((one[0] > 0) & (other[0] > 0), both, alone[:, part])
            progress.advance(len(rows))
    names = "alone", "revealed alone", "right alone", "together", "revealed", "right"
    return dict(zip(names, np.concatenate([alone, together])[:, sets], strict=True))


def _keep_agreeing(
    first: LinkedRelease, ours: np.ndarray, second: LinkedRelease, theirs: np.ndarray
) -> Pairs:
    """Keep the candidates of each release that agree with one of the same target in the other."""
    exact, generalised = [np.concatenate([ours[0], theirs[0]])], []
    for left, right in zip(first.shared, second.shared, strict=True):
        our_values, their_values = left.exact_values(), right.exact_values()
        if our_values is None or their_values is None:
            generalised.append((left, right))
        else:
            exact.append(np.concatenate([our_values[ours[1]], their_values[theirs[1]]]))
    codes, count = group(exact)
    our_codes, their_codes = np.split(codes, [ours.shape[1]])
    if not generalised:
        return ours[:, np.isin(our_codes, their_codes)], theirs[:, np.isin(their_codes, our_codes)]

    we_agree, they_agree = np.zeros(len(our_codes), bool), np.zeros(len(their_codes), bool)
    for one, other in InvertedIndex(their_codes, count).join(our_codes):
        for left, right in generalised:
            met = left.overlaps(ours[1, one], right, theirs[1, other])
            one, other = one[met], other[met]
        we_agree[one], they_agree[other] = True, True
    return ours[:, we_agree], theirs[:, they_agree]
