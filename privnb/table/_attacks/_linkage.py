"""The linkage attack: join a release with a list of known people."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_counts, group_representatives
from privnb._data._people import NOBODY, index_levels, with_blanks_apart
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._indexing import batches
from privnb.table._attacks._matching import (
    Hierarchies,
    RecordLinker,
    candidate_fits,
    check_linkage,
    is_moved,
    marker_of,
)
from privnb.table._attacks._results import AttackReport, Bars, candidate_bars, fewest_candidates
from privnb.table._core._roles import people_of

_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class LinkageAttack(AttackReport):
    """The result of `linkage_attack`.

    Attributes
    ----------
    candidates : Series on the index of ``known``: how many released rows could be that person.
    matches : Series for those singled out: the position of their row, for ``release.iloc``.
    known, singled_out, unmatched : how many people are known, have a row with one candidate, and
        have no candidate at all.
    fewest_candidates : the least number of candidates of anyone who has some.
    inexact : how many were matched with rows that do not cover them: masked ones, or the nearest.
    right : how many have a candidate that also fits them in the unchanged columns outside ``on``.
        Such a fit can be luck. None if there is no such column, or if nobody's match is inexact.
    singled_out_right : the same, among those singled out.
    """

    candidates: pd.Series
    matches: pd.Series
    on: tuple[Hashable, ...]
    known: int
    singled_out: int
    unmatched: int
    fewest_candidates: int
    inexact: int
    right: int | None
    singled_out_right: int | None
    notices: tuple[str, ...]
    _exposed: bool | None

    def _bars(self) -> Bars:
        return candidate_bars(self.candidates, "Known people, by their number of candidates")

    def _summary(self) -> Summary:
        known = count_of(self.known, "known person", "known people")
        hide = "Hide each in a crowd with `df.priv.kanon(k, qi)`, then attack again."
        if self.singled_out and self.singled_out_right is not None:
            headline = (
                f"{self.singled_out:,} of {known} are matched with one row, and for "
                f"{self.singled_out_right:,} of them its other columns fit."
            )
            advice = hide
        elif self.singled_out:
            verb = "can be singled out" if self._exposed else "have one nearest row, perhaps theirs"
            headline, advice = f"{self.singled_out:,} of {known} {verb}.", hide
        elif not self.fewest_candidates:
            headline = f"No released row matches any of the {known}."
            advice = "Check that both tables write these columns in the same way."
        elif self._exposed is None:
            headline = (
                f"This attack singled out none of {known}, but it could not place them all, so "
                "that does not show safety."
            )
            advice = "Measure the release's own classes with `privnb.table.audit(release, on)`."
        else:
            headline = (
                f"Nobody is singled out: of {known}, each who matches has at least "
                f"{self.fewest_candidates:,} candidates."
            )
            advice = "A crowd may still share one secret: try `privnb.table.homogeneity_attack`."
        facts: dict[str, Any] = {
            "Known people": self.known,
            "Singled out": self.singled_out,
            "With no match": self.unmatched,
            "Fewest candidates": self.fewest_candidates or "none",
        }
        if self.inexact:
            facts["Matched inexactly"] = self.inexact
        if self.right is not None:
            facts["With a candidate that fits"] = self.right
        return Summary(
            title="Linkage attack",
            headline=headline,
            exposed=self._exposed,
            facts=facts,
            advice=[advice],
            notices=[
                *self.notices,
                f"The attacker knew {list_names(self.on)}. One who knows more may find more.",
            ],
        )


@about("release")
def linkage_attack(
    release: Any,
    known: Any,
    on: Any,
    *,
    hierarchies: Hierarchies | None = None,
    person: Hashable | None = None,
    means: bool = True,
) -> LinkageAttack:
    """Look up each known person in a release, and count the rows that could be theirs.

    A released row is a candidate if, in every column of ``on``, it equals the known value or
    holds a range, set, prefix or ``*`` that covers it. Whoever has no such row gets those that
    a top or bottom code, a blank or a merged name explains; or, where values were averaged or
    changed, as by typed output or PRAM, the nearest rows. One candidate singles a person out, if
    they are in the release at all: a stranger with the same values is counted too.
    See Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    release : the published DataFrame, also after a trip through a file, or a `Release`.
    known : a table of raw values, for the people whom the attacker knows.
    on : the columns to link by, present in both.
    hierarchies : your own hierarchies, if the release uses their labels.
    person : the release's column or index level that says whose row it is, found by default.
        Candidates are then people. ``False`` says that each row is a person.
    means : with ``False``, only rows that equal or cover the known values are candidates.

    Returns
    -------
    LinkageAttack : each known person's number of ``candidates``, and how many are ``singled_out``.

    Examples
    --------
    >>> known = pd.DataFrame({"name": ["Ann", "Bo"], "age": [34, 52]})
    >>> release = pd.DataFrame({"age": ["[30, 39]", "[30, 39]", "52"]})
    >>> attack = linkage_attack(release, known, on="age")
    >>> attack.candidates.tolist(), attack.singled_out
    ([2, 1], 1)
    """
    rows, known, on, hierarchies = check_linkage(release, known, on, hierarchies)
    id_column, people = people_of(release if isinstance(release, CheckedRelease) else rows, person)
    linker = RecordLinker(rows, known, on, hierarchies, strict=not means, moved=is_moved(release))

    counts = np.zeros(linker.key_count, dtype=np.int64)
    a_class = np.zeros(linker.key_count, dtype=np.intp)
    for keys, classes in linker.pairs():
        np.add.at(counts, keys, linker.class_sizes[classes])
        a_class[keys] = classes
    if people is not None:
        counts = _count_people_by_key(linker, people, counts)

    candidates = counts[linker.keys]
    alone = candidates == 1
    matches = group_representatives(linker.classes, linker.class_count)[a_class[linker.keys[alone]]]
    targets = _known_people(known, False if person is False else id_column)

    def count(known_rows: np.ndarray) -> int:
        return len(pd.unique(targets[known_rows]))

    everyone, singled_out, matched = len(pd.unique(targets)), count(alone), count(candidates > 0)
    inexact, notices = linker.inexact[linker.keys], list(linker.notices)
    proven = (alone & ~inexact).any() if linker.by_distance else alone.any()
    right = singled_out_right = None
    others = [name for name in rows.columns if name not in on]
    if inexact.any() and (marker := marker_of(rows, known, others, hierarchies)):
        fits = candidate_fits(linker, marker)
        right, singled_out_right = count(fits), count(fits & alone)
        luck = marker.pair_matrix() @ marker.class_sizes / len(rows)
        by_luck = luck[marker.keys[alone]].sum()
        proven |= (fits & alone).sum() > by_luck + _DEVIATIONS * np.sqrt(by_luck)
        notices.append(
            f"Matches were checked against {list_names(marker.on)}. A wrong row can fit by luck."
        )
    doubtful = singled_out or 2 * matched < everyone or _may_hide_someone(linker, people)
    return LinkageAttack(
        candidates=pd.Series(candidates, index=known.index, name="candidates"),
        matches=pd.Series(matches, index=known.index[alone], name="row"),
        on=tuple(on),
        known=everyone,
        singled_out=singled_out,
        unmatched=everyone - matched,
        fewest_candidates=fewest_candidates(candidates),
        inexact=count(inexact),
        right=right,
        singled_out_right=singled_out_right,
        notices=tuple(notices),
        _exposed=True if proven else None if doubtful else False,
    )


def _may_hide_someone(linker: RecordLinker, people: np.ndarray | None) -> bool:
    """Whether a class of one person could belong to a known person, though it covers none."""
    sizes = linker.class_sizes
    if people is not None:
        sizes = distinct_counts(linker.classes, linker.class_count, with_blanks_apart(people))
    is_everybody = len(linker.keys) == len(linker.classes)
    return bool(
        (is_everybody or not linker.covered.all()) and (linker.unexplained & (sizes == 1)).any()
    )


def _known_people(known: pd.DataFrame, id_column: Hashable | None) -> np.ndarray:
    """Find each known row's person: by the release's id if it is there too, or else by its own."""
    people = None
    with suppress(InputError):  # which of several ids it is changes no candidate
        shared = id_column is False or id_column in [*known.columns, *index_levels(known)]
        _, people = people_of(known, id_column if shared else None)
    return np.arange(len(known)) if people is None else with_blanks_apart(people)


def _count_people_by_key(linker: RecordLinker, people: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Count the different people in each key's classes: one person may be in several."""
    members = linker.class_matrix(people != NOBODY, people, people.max() + 2)
    pairs = linker.pair_matrix()
    found = [np.diff((pairs[part] @ members).indptr) for part in batches(rows)]
    return np.maximum(np.concatenate(found, dtype=np.int64), rows > 0)  # a blank id is someone's
