"""The unsorted matching attack: a release that keeps its order keeps its names."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_seed
from privnb._reporting._notices import counted, listed
from privnb._reporting._progress import Progress
from privnb._reporting._views import Summary
from privnb.table._attacks._matching import (
    Hierarchies,
    Matching,
    check_hierarchies,
    linking_columns,
    rows_of,
)
from privnb.table._attacks._results import AttackReport, Bars

_POSITION, _INDEX, _IN_CLASS = "row order", "index", "order within classes"
_SHUFFLED_ROWS = 100_000
_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class OrderAttack(AttackReport):
    """The result of `order_attack`.

    Attributes
    ----------
    hits, shuffled_hits : for each clue, how many ``known`` rows it pairs with a released row
        that fits, in the release as it is and on average after a shuffle.
    clue : the clue that most exceeds chance; ``matched`` and ``by_chance`` are its two figures.
    leaks : whether it does so by more than four standard deviations.
    """

    known: int
    clue: str
    matched: int
    by_chance: float
    leaks: bool
    hits: Mapping[str, int]
    shuffled_hits: Mapping[str, float]
    notices: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The hits of each clue, as released and after a shuffle."""
        return pd.DataFrame({"hits": self.hits, "shuffled": self.shuffled_hits}).rename_axis("clue")

    def _bars(self) -> Bars:
        counts = {**self.hits, f"{self.clue}, shuffled": self.by_chance}
        exposed = [clue for clue in self.hits if self.leaks and self.hits[clue] >= self.matched]
        return Bars(counts, exposed, "Guesses that fit, by clue")

    def _summary(self) -> Summary:
        figures = (
            f"{self.matched:,} of {counted(self.known, 'known person', 'known people')} with a "
            f"row that fits, against {self.by_chance:,.0f} by chance"
        )
        shuffle = "Shuffle and drop the index: `release.sample(frac=1).reset_index(drop=True)`."
        return Summary(
            title="Order attack",
            headline=f"The {self.clue} pairs {figures}."
            if self.leaks
            else f"Order does no better than luck: it pairs {figures}.",
            exposed=self.leaks,
            advice=[shuffle] if self.leaks else [],
            notices=self.notices,
        )


def order_attack(
    release: Any,
    known: pd.DataFrame,
    on: Any,
    *,
    sensitive: Any = None,
    hierarchies: Hierarchies | None = None,
    seed: int | None = None,
) -> OrderAttack:
    """Test whether the order or the index of a release says whose row is whose.

    The attacker has a list in the order of the original, such as a register sorted by name, and
    guesses that released row i is known row i; or that the index was kept; or that the order
    holds within each class, which survives sorting and dropped rows. A guess is a hit if the row
    covers the person in the columns ``on`` and ``sensitive``. Some hits are luck, so the same
    guesses are made on shuffled copies. A table of a few rows is too small to tell the two apart.
    See "unsorted matching" in Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    release : the published DataFrame, or a `Release`.
    known : raw values in the original order. For an audit, pass the original table.
    on : the columns that the attacker knows.
    sensitive : columns of both tables that serve only to mark the guesses. By default, all that
        they share outside ``on``. With none, the order within classes cannot be tested.
    hierarchies : your own hierarchies, if the release uses their labels.
    seed : repeats the shuffles.

    Examples
    --------
    >>> original = pd.DataFrame({"age": range(30, 60), "pay": range(30)})
    >>> attack = order_attack(original.assign(age="[30, 59]"), original, on="age")
    >>> attack.matched, attack.leaks
    (30, True)
    """
    release = rows_of(release)
    on = linking_columns(release, known, on)
    if sensitive is None:
        sensitive = [name for name in release.columns if name in list(known.columns)]
    sensitive = check_columns(known, check_columns(release, sensitive, "sensitive"), "sensitive")
    hierarchies = check_hierarchies(hierarchies, release, known)
    # A stream of its own: the seed that shuffled the release could otherwise undo that shuffle.
    rng = check_seed(seed).spawn(1)[0]

    matching = Matching(release, known, on, hierarchies)
    notices = list(matching.notices)
    markers = {
        name: Matching(release, known, [name], hierarchies) for name in sensitive if name not in on
    }
    if unreadable := [name for name, marker in markers.items() if marker.unreadable]:
        notices.append(f"{listed(unreadable)} differed between the tables and marked no guess.")
    checks = [matching, *(marker for marker in markers.values() if not marker.unreadable)]
    if len(checks) == 1:
        notices.append(
            "The order within classes was not tested: that takes a column outside `on`, in both "
            "tables, to mark the guesses by. Pass the original table as `known`."
        )

    guesses = _Guesses(matching, release.index, known.index, within_classes=len(checks) > 1)

    def hits_in(order: np.ndarray) -> dict[str, int]:
        return {
            clue: int(np.logical_and.reduce([check.covers(*pairs) for check in checks]).sum())
            for clue, pairs in guesses.for_rows(order).items()
        }

    hits = hits_in(np.arange(len(release)))
    shuffles = min(max(_SHUFFLED_ROWS // len(release), 4), 100)
    trials = []
    with Progress("Shuffling", total=shuffles) as progress:
        for _ in range(shuffles):
            trials.append(hits_in(rng.permutation(len(release))))
            progress.advance()
    shuffled = {clue: sum(trial[clue] for trial in trials) / shuffles for clue in hits}

    def excess(clue: str) -> float:
        # Bounds the variance of a count of hits, which few shuffles could not estimate.
        variance = min(shuffled[clue], 2 * (len(known) - shuffled[clue]))
        return (hits[clue] - shuffled[clue]) / math.sqrt((variance + 1) * (1 + 1 / shuffles))

    leaking = [clue for clue in hits if excess(clue) > _DEVIATIONS]
    clue = max(leaking, key=hits.__getitem__) if leaking else max(hits, key=excess)
    return OrderAttack(
        len(known), clue, hits[clue], shuffled[clue], bool(leaking), hits, shuffled, tuple(notices)
    )


class _Guesses:
    """Pairs of (released row, known row), by each clue."""

    def __init__(
        self, matching: Matching, index: pd.Index, known_index: pd.Index, within_classes: bool
    ) -> None:
        self._classes = matching.classes
        self._shared = np.arange(min(len(index), len(known_index)))
        self._by_index = _by_index(index, known_index)
        self._in_class = _by_rank_in_class(matching) if within_classes else None

    def for_rows(self, order: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The guesses if the rows were published in this order, under the same index."""
        guesses = {_POSITION: (order[self._shared], self._shared)}
        if self._by_index is not None:
            places, known_rows = self._by_index
            guesses[_INDEX] = order[places], known_rows
        if self._in_class is not None:
            places, known_rows = self._in_class
            by_class = order[np.argsort(self._classes[order], kind="stable")]
            guesses[_IN_CLASS] = by_class[places], known_rows
        return guesses


def _by_index(index: pd.Index, known_index: pd.Index) -> tuple[np.ndarray, np.ndarray] | None:
    """Pair equal labels, repeated ones in turn. None if that only repeats the row order."""
    if index.equals(known_index[: len(index)]):
        return None

    labels = np.concatenate(
        [each.to_flat_index().to_numpy(object) for each in (index, known_index)]
    )
    codes = pd.factorize(labels, use_na_sentinel=False)[0]
    places, known_rows = _in_turn(codes[: len(index)], codes[len(index) :])
    return np.argsort(codes[: len(index)], kind="stable")[places], known_rows


def _by_rank_in_class(matching: Matching) -> tuple[np.ndarray, np.ndarray]:
    """Give each known row a class that covers it, the one that covers fewest if there are many."""
    reach = np.zeros(matching.class_count, dtype=np.int64)
    cell_sizes = np.bincount(matching.cells)
    for cells, classes in matching.pairs():
        np.add.at(reach, classes, cell_sizes[cells])
    by_reach = np.append(np.argsort(reach), matching.class_count)
    rank = np.argsort(by_reach)
    best = np.full(matching.cell_count, matching.class_count)
    for cells, classes in matching.pairs():
        np.minimum.at(best, cells, rank[classes])
    return _in_turn(matching.classes, by_reach[best][matching.cells])


def _in_turn(released: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair the nth known row of each code with the nth released one, by its place once sorted."""
    sizes = np.bincount(released, minlength=known.max() + 1)
    known_rows = np.argsort(known, kind="stable")
    codes = known[known_rows]
    turn = np.arange(len(codes)) - np.searchsorted(codes, codes)
    paired = turn < sizes[codes]
    return ((np.cumsum(sizes) - sizes)[codes] + turn)[paired], known_rows[paired]
