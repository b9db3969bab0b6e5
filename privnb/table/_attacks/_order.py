"""The unsorted matching attack: a release that keeps its order keeps its names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_seed
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._views import Summary
from privnb.table._attacks._indexing import Pairs
from privnb.table._attacks._matching import Hierarchies, RecordLinker, check_linkage, is_moved
from privnb.table._attacks._results import AttackReport, Bars

_POSITION, _INDEX, _IN_CLASS = "row order", "index", "order within classes"
_ALL = "every column"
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
        """Tabulate the hits of each clue, as released and after a shuffle."""
        return pd.DataFrame({"hits": self.hits, "shuffled": self.shuffled_hits}).rename_axis("clue")

    def _bars(self) -> Bars:
        counts = {**self.hits, f"{self.clue}, shuffled": self.by_chance}
        exposed = [clue for clue in self.hits if self.leaks and self.hits[clue] >= self.matched]
        return Bars(counts, exposed, "Guesses that fit, by clue")

    def _summary(self) -> Summary:
        figures = (
            f"{self.matched:,} of {count_of(self.known, 'known person', 'known people')} with a "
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


@about("release")
def order_attack(
    release: Any,
    known: Any,
    on: Any,
    *,
    sensitive: Any = None,
    hierarchies: Hierarchies | None = None,
    seed: int | None = None,
) -> OrderAttack:
    """Test whether the order or the index of a release says whose row is whose.

    The attacker has a list in the order of the original, such as a register sorted by name, and
    guesses that released row i is known row i; or that the index was kept; or that the order holds
    within each class. A table of a few rows is too small to tell hits from luck. See "unsorted
    matching" in Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    release, on, hierarchies : as in `linkage_attack`.
    known : raw values in the original order. For an audit, pass the original table.
    sensitive : columns of both tables that serve only to mark the guesses. By default, all that
        they share outside ``on``. With none, the order within classes cannot be tested.
    seed : repeats the shuffles.

    Returns
    -------
    OrderAttack : whether the order ``leaks``, and each clue's hits beside those of chance.

    Examples
    --------
    >>> original = pd.DataFrame({"age": range(30, 60), "pay": range(30)})
    >>> attack = order_attack(original.assign(age="[30, 59]"), original, on="age")
    >>> attack.matched, attack.leaks
    (30, True)
    """
    moved = is_moved(release)
    release, known, on, hierarchies = check_linkage(release, known, on, hierarchies)
    if sensitive is None:
        sensitive = [name for name in release.columns if name in list(known.columns)]
    sensitive = check_columns(known, check_columns(release, sensitive, "sensitive"), "sensitive")
    # A stream of its own: the seed that shuffled the release could otherwise undo that shuffle.
    rng = check_seed(seed).spawn(1)[0]

    moved |= len(release) == len(known)  # ``known`` is the original, so nobody is a stranger
    linker = RecordLinker(release, known, on, hierarchies, moved=moved)
    notices = list(linker.notices)
    markers = {
        name: RecordLinker(release, known, [name], hierarchies, strict=True)
        for name in sensitive
        if name not in on
    }
    if unreadable := [name for name, marker in markers.items() if marker.unreadable]:
        notices.append(f"{list_names(unreadable)} differed between the tables.")
    checks = [linker, *(marker for marker in markers.values() if not marker.unreadable)]
    if not markers:
        notices.append(
            "The order within classes was not tested: that takes a column outside `on`, in both "
            "tables, to mark the guesses by. Pass the original table as `known`."
        )

    first_rows = np.arange(min(len(release), len(known)))
    clues = {_POSITION: (first_rows, first_rows)}
    if not release.index.equals(known.index[: len(release)]):  # or it only repeats the row order
        clues[_INDEX] = _pair_by_index(release.index, known.index)
    if markers:
        clues[_IN_CLASS] = _pair_by_rank_in_class(linker)

    # With changed values, a right guess seldom fits in all columns, so each is also tried alone.
    tests: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
        _ALL: lambda *pair: np.logical_and.reduce([each.covers(*pair) for each in checks])
    }
    if moved or any(each.unexplained.any() for each in (linker, *markers.values())):
        for each in (linker, *markers.values()):
            tests |= {f"{name!r} alone": read.resembles for name, read in each.readings.items()}

    def count_hits(order: np.ndarray) -> dict[tuple[str, str], int]:
        """Mark each clue's guesses, were the rows published in this order under the same index."""
        hits = {}
        for clue, (places, known_rows) in clues.items():
            rows = order
            if clue == _IN_CLASS:
                rows = order[np.argsort(linker.classes[order], kind="stable")]
            for test, fits in tests.items():
                hits[test, clue] = int(fits(rows[places], known_rows).sum())
        return hits

    hits = count_hits(np.arange(len(release)))
    shuffles = min(max(_SHUFFLED_ROWS // len(release), 4), 100)
    trials = []
    with Progress("Shuffling", total=shuffles) as progress:
        for _ in range(shuffles):
            trials.append(count_hits(rng.permutation(len(release))))
            progress.advance()
    shuffled = {each: sum(trial[each] for trial in trials) / shuffles for each in hits}

    def z_score(each: tuple[str, str]) -> float:
        # Bounds the variance of a count of hits, which few shuffles could not estimate.
        variance = min(shuffled[each], 2 * (len(known) - shuffled[each]))
        return (hits[each] - shuffled[each]) / math.sqrt((variance + 1) * (1 + 1 / shuffles))

    leaking = [each for each in hits if z_score(each) > _DEVIATIONS]
    test = _ALL
    if leaking and all(each[0] != _ALL for each in leaking):
        test = max(leaking, key=z_score)[0]
        notices.append(f"Values were changed, so a row fits if it is close in {test}.")
    leaking = [each for each in leaking if each[0] == test]
    tried = [(test, clue) for clue in clues]
    best = max(leaking, key=hits.__getitem__) if leaking else max(tried, key=z_score)
    return OrderAttack(
        known=len(known),
        clue=best[1],
        matched=hits[best],
        by_chance=shuffled[best],
        leaks=bool(leaking),
        hits={clue: hits[test, clue] for clue in clues},
        shuffled_hits={clue: shuffled[test, clue] for clue in clues},
        notices=tuple(notices),
    )


def _pair_by_index(index: pd.Index, known_index: pd.Index) -> Pairs:
    """Pair released and known rows that have equal index labels, repeated ones in turn."""
    labels = [each.to_flat_index().to_numpy(object) for each in (index, known_index)]
    codes = pd.factorize(np.concatenate(labels), use_na_sentinel=False)[0]
    places, known_rows = _pair_in_turn(codes[: len(index)], codes[len(index) :])
    return np.argsort(codes[: len(index)], kind="stable")[places], known_rows


def _pair_by_rank_in_class(linker: RecordLinker) -> Pairs:
    """Give each known row a class that covers it, the one that covers fewest if there are many."""
    reach = np.zeros(linker.class_count, dtype=np.int64)
    key_sizes = np.bincount(linker.keys)
    for keys, classes in linker.pairs():
        np.add.at(reach, classes, key_sizes[keys])
    by_reach = np.append(np.argsort(reach), linker.class_count)
    rank = np.argsort(by_reach)
    best = np.full(linker.key_count, linker.class_count)
    for keys, classes in linker.pairs():
        np.minimum.at(best, keys, rank[classes])
    return _pair_in_turn(linker.classes, by_reach[best][linker.keys])


def _pair_in_turn(released: np.ndarray, known: np.ndarray) -> Pairs:
    """Pair the nth known row of each code with the nth released one, by its place once sorted."""
    sizes = np.bincount(released, minlength=known.max() + 1)
    known_rows = np.argsort(known, kind="stable")
    codes = known[known_rows]
    turn = np.arange(len(codes)) - np.searchsorted(codes, codes)
    paired = turn < sizes[codes]
    return ((np.cumsum(sizes) - sizes)[codes] + turn)[paired], known_rows[paired]
