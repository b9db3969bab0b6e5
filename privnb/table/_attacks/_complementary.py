"""The complementary release attack: two safe tables about the same people are not safe together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_count
from privnb._data._codes import column_of, distinct_counts, group, group_representatives, totals
from privnb._data._secrets import encode_secret
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import MatchingVariable, read_column, values_named
from privnb.table._attacks._indexing import InvertedIndex, Pairs, batches
from privnb.table._attacks._matching import (
    Hierarchies,
    RecordLinker,
    check_hierarchies,
    check_release,
    require_columns,
)
from privnb.table._attacks._read_back import restore_column
from privnb.table._attacks._results import AttackReport, Bars, candidate_bars, fewest_candidates
from privnb.table._core._roles import check_table


@dataclass(frozen=True, eq=False)
class ComplementaryAttack(AttackReport):
    """The result of `complementary_attack`.

    Attributes
    ----------
    candidates : Series on the index of ``known``: the rows left for that person, in whichever
        release has fewer; 0 if there are none, or none that agree.
    revealed : Series on the same index: whether those rows have one sensitive value.
    below_k, singled_out, disclosed : how many of the ``known`` are left with under ``k`` rows,
        with one row, and with one sensitive value (None without ``sensitive``).
    below_k_alone, singled_out_alone, disclosed_alone : the same, from either release by itself.
    """

    candidates: pd.Series
    revealed: pd.Series
    known: int
    k: int
    below_k: int
    singled_out: int
    disclosed: int | None
    below_k_alone: int
    singled_out_alone: int
    disclosed_alone: int | None
    notices: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the people exposed by either release alone, and by the two together."""
        rows = {
            f"Under {count_of(self.k, 'candidate')}": (self.below_k_alone, self.below_k),
            "Singled out": (self.singled_out_alone, self.singled_out),
            "Sensitive value revealed": (self.disclosed_alone, self.disclosed),
        }
        figures = {name: row for name, row in rows.items() if row[0] is not None}
        table = pd.DataFrame.from_dict(figures, "index", columns=["one release", "both"])
        return table.rename_axis("people")

    def _bars(self) -> Bars:
        return candidate_bars(self.candidates, "Known people, by candidates left", self.k)

    def _summary(self) -> Summary:
        known = count_of(self.known, "known person", "known people")
        headline = (
            f"Together, the releases leave {self.below_k:,} of {known} with under "
            f"{count_of(self.k, 'candidate')}"
        )
        if self.disclosed is not None:
            headline += f", and {self.disclosed:,} with a sensitive value revealed"
        exposed = bool(self.below_k or self.singled_out or self.disclosed)
        derive = "Make any later release from the first release, never from the raw table again."
        return Summary(
            title="Complementary release attack",
            headline=f"{headline}.",
            exposed=exposed if exposed or self.candidates.any() else None,
            tables={"": self.to_frame().reset_index()},
            advice=[derive] if exposed else [],
            notices=self.notices,
        )


def complementary_attack(
    first: Any,
    second: Any,
    known: Any,
    on: Any,
    *,
    sensitive: Any = None,
    shared: Any = None,
    k: int | None = None,
    hierarchies: Hierarchies | None = None,
) -> ComplementaryAttack:
    """Find each known person in two releases, and keep the rows that could be in both.

    Rows agree if their ``shared`` columns are equal or, where generalised, overlap. Whoever has
    candidates in both is taken to be in both, with the same values. The attack counts rows and does
    not reason from one person to the next, so a patient attacker may learn more. See Sweeney
    (2002), "k-anonymity: a model for protecting privacy", and Ganta, Kasiviswanathan and Smith
    (2008), "Composition attacks and auxiliary information in data privacy".

    Parameters
    ----------
    first, second : the published DataFrames, or `Release` reports.
    known : raw values, one row for each person whom the attacker knows.
    on : the columns that the attacker knows. Each release needs at least one of them.
    sensitive : columns of either release whose value the attacker wants.
    shared : the columns to compare the releases by. By default, all that both have.
    k : the class size that was promised. By default the least that either gives alone, at least 2.
    hierarchies : your own hierarchies, if the releases use their labels.

    Returns
    -------
    ComplementaryAttack : the people exposed by the two together, and by either alone.

    Examples
    --------
    >>> first = pd.DataFrame({"age": "[30, 39]", "illness": ["flu", "HIV"]})
    >>> second = pd.DataFrame({"age": "[35, 44]", "illness": ["HIV", "gout"]})
    >>> known = pd.DataFrame({"age": [36]})
    >>> attack = complementary_attack(first, second, known, "age", sensitive="illness")
    >>> attack.disclosed_alone, attack.disclosed
    (0, 1)
    """
    first, second = check_release(first, "first"), check_release(second, "second")
    releases, known = (first, second), check_table(known, "known")
    names = [list(release.columns) for release in releases]
    union = list(dict.fromkeys(names[0] + names[1]))
    either = pd.DataFrame(columns=pd.Index(union, object, tupleize_cols=False))
    on = check_columns(known, require_columns(either, on, "on (in the releases)"), "on (in known)")
    sensitive = check_columns(either, sensitive, "sensitive")
    if shared is None:
        shared = [name for name in names[0] if name in names[1]]
    shared = check_columns(second, check_columns(first, shared, "shared"), "shared")
    shared = [name for name in shared if name not in on]  # there, both cover the known value
    k = None if k is None else check_count(k, "k")
    hierarchies = check_hierarchies(hierarchies, *releases, known)
    if not all(any(name in on for name in each) for each in names):
        raise InputError("Each release needs at least one column of on. Add one that it has.")

    compared = [_read_shared_column(releases, name, hierarchies.get(name)) for name in shared]
    sides = [
        _LinkedRelease(release, known, on, hierarchies, [pair[i] for pair in compared], sensitive)
        for i, release in enumerate(releases)
    ]
    alone, together, revealed_alone, revealed = _intersect_candidates(*sides)
    k = max(fewest_candidates(alone), 2) if k is None else k

    notices = list(dict.fromkeys(sides[0].linker.notices + sides[1].linker.notices))
    if not shared:
        notices.append("The releases share no column outside `on`, so neither narrows the other.")
    if lost := int(((alone > 0) & (together == 0)).sum()):
        notices.append(
            f"For {count_of(lost, 'known person', 'known people')}, no rows of the two agree. "
            "If a column changed between the releases, leave it out with `shared=`."
        )
    return ComplementaryAttack(
        candidates=pd.Series(together, index=known.index, name="candidates"),
        revealed=pd.Series(revealed, index=known.index, name="revealed"),
        known=len(known),
        k=k,
        below_k=int(((together > 0) & (together < k)).sum()),
        singled_out=int((together == 1).sum()),
        disclosed=int(revealed.sum()) if sensitive else None,
        below_k_alone=int(((alone > 0) & (alone < k)).sum()),
        singled_out_alone=int((alone == 1).sum()),
        disclosed_alone=int(revealed_alone.sum()) if sensitive else None,
        notices=tuple(notices),
    )


def _read_shared_column(
    releases: Sequence[pd.DataFrame], name: Hashable, hierarchy: pd.DataFrame | None
) -> list[MatchingVariable]:
    """Read a column of both releases against one list of values."""
    first, second = (restore_column(column_of(release, name)) for release in releases)
    if first.dtype.kind == second.dtype.kind == "f":  # either may be the one that was misread
        first = restore_column(first, second)
        second = restore_column(second, first)
    if first.dtype == second.dtype and first.dtype.kind in "iufmM":
        values = pd.concat([first, second])
    else:
        values = pd.Series(
            values_named(first, hierarchy) + values_named(second, hierarchy), dtype=object
        )
    return [read_column(column, values, hierarchy, alone=False) for column in (first, second)]


class _LinkedRelease:
    """One release. A profile is the rows of a class that are alike in all that the attack reads."""

    def __init__(
        self,
        release: pd.DataFrame,
        known: pd.DataFrame,
        on: Sequence[Hashable],
        hierarchies: Hierarchies,
        shared: Sequence[MatchingVariable],
        sensitive: Sequence[Hashable],
    ) -> None:
        present = list(release.columns)
        on = [name for name in on if name in present]
        self.linker = RecordLinker(release, known, on, hierarchies)
        coded = [encode_secret(column_of(release, name)) for name in sensitive if name in present]
        secrets, classes = [codes for codes, _ in coded], self.linker.classes
        profiles, count = group([classes, *(column.labels for column in shared), *secrets])
        example = group_representatives(profiles, count)
        self.shared = [replace(each, labels=each.labels[example]) for each in shared]
        self._rows = np.bincount(profiles)
        self._secrets = [(codes[example], len(domain.values)) for codes, domain in coded]
        self._pairs = self.linker.pair_matrix()
        self._profiles = self.linker.class_matrix(example, profiles, count)

    def candidate_sets(self) -> np.ndarray:
        """Give each known row a code, the same for those who have the same candidates."""
        # Two different sets of classes have the same sum of marks once in 2^64.
        marks = np.random.default_rng(0).integers(2**64, size=self._pairs.shape[1], dtype=np.uint64)
        return pd.factorize(self._pairs @ marks)[0][self.linker.keys]

    def count_profiles(self, known_rows: np.ndarray) -> np.ndarray:
        return (self._pairs @ np.diff(self._profiles.indptr))[self.linker.keys[known_rows]]

    def candidates(self, known_rows: np.ndarray) -> np.ndarray:
        """Return two rows of numbers: a place in ``known_rows``, and a profile that covers it."""
        return np.array((self._pairs[self.linker.keys[known_rows]] @ self._profiles).nonzero())

    def outcome(self, candidates: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Count each target's rows among these candidates, and say whether they reveal a value."""
        targets, profiles = candidates
        revealed = np.zeros(count, dtype=bool)
        for codes, blank in self._secrets:
            held = codes[profiles] != blank
            revealed |= distinct_counts(targets[held], count, codes[profiles][held]) == 1
        return totals(targets, count, self._rows[profiles]), revealed


def _intersect_candidates(first: _LinkedRelease, second: _LinkedRelease) -> tuple[np.ndarray, ...]:
    """Find each known row's candidates alone and together, then its disclosure likewise."""
    sets, count = group([first.candidate_sets(), second.candidate_sets()])
    targets = group_representatives(sets, count)
    alone, together = np.zeros((2, count), dtype=np.int64)
    revealed_alone, revealed = np.zeros((2, count), dtype=bool)
    with Progress("Comparing the releases", total=count) as progress:
        for part in batches(first.count_profiles(targets) + second.count_profiles(targets)):
            size = len(targets[part])
            ours, theirs = first.candidates(targets[part]), second.candidates(targets[part])
            rows, told = first.outcome(ours, size)
            other_rows, other_told = second.outcome(theirs, size)
            in_both = (rows > 0) & (other_rows > 0)
            alone[part] = np.where(in_both, np.minimum(rows, other_rows), rows + other_rows)
            revealed_alone[part] = told | other_told

            ours, theirs = _keep_agreeing(first, ours, second, theirs)
            rows, told = first.outcome(ours, size)
            other_rows, other_told = second.outcome(theirs, size)
            # Whoever is in one release only is as exposed as that one leaves them.
            together[part] = np.where(in_both, np.minimum(rows, other_rows), alone[part])
            revealed[part] = np.where(in_both, told | other_told, revealed_alone[part])
            progress.advance(size)
    return alone[sets], together[sets], revealed_alone[sets], revealed[sets]


def _keep_agreeing(
    first: _LinkedRelease, ours: np.ndarray, second: _LinkedRelease, theirs: np.ndarray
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
