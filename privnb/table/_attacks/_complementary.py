"""The complementary release attack: two safe tables about the same people are not safe together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_count
from privnb._data._codes import column_of
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import MatchingVariable, read_column, values_named
from privnb.table._attacks._intersection import LinkedRelease, intersect_candidates
from privnb.table._attacks._matching import (
    Hierarchies,
    RecordLinker,
    check_hierarchies,
    check_release,
    is_moved,
    marker_of,
    require_columns,
)
from privnb.table._attacks._read_back import restore_column
from privnb.table._attacks._results import AttackReport, Bars, candidate_bars, fewest_candidates
from privnb.table._core._roles import check_table

_NOT_OWN = "The nearest rows of one release or the other are not theirs."
_CHANGED = "If a column changed between the releases, leave it out with `shared=`."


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
    wrong : where values were averaged or changed, how many were led to rows that do not fit their
        other columns in ``known``. They count as neither exposed nor safe. Otherwise None.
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
    wrong: int | None
    notices: tuple[str, ...]
    _doubtful: bool
    _misled: np.ndarray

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
        bars = candidate_bars(
            self.candidates[~self._misled], "Known people, by candidates left", self.k
        )
        return (
            replace(bars, counts={"wrong rows": self.wrong, **bars.counts}) if self.wrong else bars
        )

    def _summary(self) -> Summary:
        known = count_of(self.known, "known person", "known people")
        headline = (
            f"Together, the releases leave {self.below_k:,} of {known} with under "
            f"{count_of(self.k, 'candidate')}"
        )
        if self.disclosed is not None:
            headline += f", and {self.disclosed:,} with a sensitive value revealed"
        together = self.below_k or self.singled_out or self.disclosed
        exposed = bool(together or self.singled_out_alone or self.disclosed_alone)
        if self._doubtful and not exposed:
            headline += ". The attack could not place everybody, so that does not show safety"
        derive = "Make any later release from the first release, never from the raw table again."
        return Summary(
            title="Complementary release attack",
            headline=f"{headline}.",
            exposed=None if self._doubtful and not exposed else exposed,
            tables={"": self.to_frame().reset_index()},
            advice=[derive] if exposed else [],
            notices=self.notices,
        )


@about("first", "second")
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

    Candidates are found as in `linkage_attack`, so in a typed release they are the nearest rows.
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
    shared : the columns to compare the releases by. By default, all that both have, except those
        whose values were averaged or changed.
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
    given = first, second
    first, second = check_release(first, "first"), check_release(second, "second")
    releases, known = (first, second), check_table(known, "known")
    names = [list(release.columns) for release in releases]
    union = list(dict.fromkeys(names[0] + names[1]))
    either = pd.DataFrame(columns=pd.Index(union, object, tupleize_cols=False))
    on = check_columns(known, require_columns(either, on, "on (in the releases)"), "on (in known)")
    sensitive = check_columns(either, sensitive, "sensitive")
    chosen = shared is not None
    if shared is None:
        shared = [name for name in names[0] if name in names[1]]
    shared = check_columns(second, check_columns(first, shared, "shared"), "shared")
    shared = [name for name in shared if name not in on]  # there, both cover the known value
    k = None if k is None else check_count(k, "k")
    hierarchies = check_hierarchies(hierarchies, *releases, known)
    if not all(any(name in on for name in each) for each in names):
        raise InputError("Each release needs at least one column of on. Add one that it has.")

    linkers = [
        RecordLinker(rows, known, [n for n in on if n in its], hierarchies, moved=is_moved(each))
        for each, rows, its in zip(given, releases, names, strict=True)
    ]
    moved = any(map(is_moved, given)) or any(linker.by_distance for linker in linkers)
    compared = {name: _read_shared_column(releases, name, hierarchies.get(name)) for name in shared}
    averaged = [name for each in given for name in _averaged_columns(each)]
    changed = [
        name
        for name in shared
        if not chosen and (name in averaged or _has_changed(compared[name], moved))
    ]
    shared = [name for name in shared if name not in changed]
    sides = []
    for i, (rows, linker) in enumerate(zip(releases, linkers, strict=True)):
        others = [name for name in rows.columns if name not in on and name not in averaged]
        marker = marker_of(rows, known, others, hierarchies) if moved else None
        columns = [compared[name][i] for name in shared]
        sides.append(LinkedRelease(rows, linker, marker, columns, sensitive))
    outcome = intersect_candidates(*sides)
    alone, together = outcome["alone"], outcome["together"]
    k = max(fewest_candidates(alone), 2) if k is None else k
    right, right_alone = outcome["right"] > 0, outcome["right alone"] > 0
    revealed, revealed_alone = outcome["revealed"] > 0, outcome["revealed alone"] > 0

    notices = list(dict.fromkeys(linkers[0].notices + linkers[1].notices))
    if changed:
        notices.append(
            f"The releases were not compared by {list_names(changed)}, whose values differ between "
            "them. To compare by a column all the same, name it in `shared=`."
        )
    wrong = None
    if any(side.marker for side in sides):
        wrong = int(((together > 0) & ~right).sum())
        notices.append(
            f"{count_of(wrong, 'known person was', 'known people were')} led to rows that do not "
            "fit their other columns, and not counted as exposed."
        )
    elif moved:
        notices.append(
            "The nearest rows may be somebody else's, so some of these claims are wrong. To count "
            "only the right ones, pass the original table as `known`."
        )
    if not shared:
        notices.append("The releases share no column outside `on`, so neither narrows the other.")
    if lost := int(((alone > 0) & (together == 0)).sum()):
        notices.append(
            f"For {count_of(lost, 'known person', 'known people')}, no rows of the two agree. "
            + (_NOT_OWN if moved else _CHANGED)
        )
    unplaced = any(not each.covered.all() and each.unexplained.any() for each in linkers)
    return ComplementaryAttack(
        candidates=pd.Series(together, index=known.index, name="candidates"),
        revealed=pd.Series(revealed, index=known.index, name="revealed"),
        known=len(known),
        k=k,
        below_k=int((right & (together < k)).sum()),
        singled_out=int((right & (together == 1)).sum()),
        disclosed=int(revealed.sum()) if sensitive else None,
        below_k_alone=int((right_alone & (alone < k)).sum()),
        singled_out_alone=int((right_alone & (alone == 1)).sum()),
        disclosed_alone=int(revealed_alone.sum()) if sensitive else None,
        wrong=wrong,
        _misled=(together > 0) & ~right,
        _doubtful=bool(lost or wrong or not together.any() or (unplaced and not together.all())),
        notices=tuple(notices),
    )


def _averaged_columns(release: Any) -> list[Hashable]:
    """The columns in which a `Release` gives each class a value that is not its members' own."""
    weights = getattr(release, "weights", None) if isinstance(release, CheckedRelease) else None
    return [
        *(release.after.qi if is_moved(release) else ()),
        *([] if weights is None else [weights]),
    ]


def _has_changed(column: Sequence[MatchingVariable], moved: bool) -> bool:
    """Whether a column of plain values cannot be the same people's own in both releases."""
    ours, theirs = (each.exact_values() for each in column)
    if ours is None or theirs is None:
        return False
    counts = [np.bincount(each, minlength=column[0].cover.size) for each in (ours, theirs)]
    alike = np.minimum(*counts).sum() / min(len(ours), len(theirs))
    if moved and len(ours) == len(theirs):
        return bool(alike < 1)
    return bool(alike < 0.5 and all(1 not in each for each in counts))  # as classes' means are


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
