"""The linkage attack: join a release with a list of known people."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import group_representatives
from privnb._data._people import NOBODY, index_levels, with_blanks_apart
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._indexing import batches
from privnb.table._attacks._matching import Hierarchies, RecordLinker, check_linkage
from privnb.table._attacks._results import AttackReport, Bars, candidate_bars, fewest_candidates
from privnb.table._core._roles import people_of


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
    """

    candidates: pd.Series
    matches: pd.Series
    on: tuple[Hashable, ...]
    known: int
    singled_out: int
    unmatched: int
    fewest_candidates: int
    notices: tuple[str, ...]

    def _bars(self) -> Bars:
        return candidate_bars(self.candidates, "Known people, by their number of candidates")

    def _summary(self) -> Summary:
        known = count_of(self.known, "known person", "known people")
        if self.singled_out:
            headline = f"{self.singled_out:,} of {known} can be singled out."
            advice = "Hide each in a crowd with `df.priv.kanon(k, qi)`, then attack again."
        elif self.fewest_candidates:
            headline = (
                f"Nobody is singled out: of {known}, each who matches has at least "
                f"{self.fewest_candidates:,} candidates."
            )
            advice = "A crowd may still share one secret: try `privnb.table.homogeneity_attack`."
        else:
            headline = f"No released row matches any of the {known}."
            advice = "Check that both tables write these columns in the same way."
        doubtful = not self.fewest_candidates or 2 * self.unmatched > self.known
        return Summary(
            title="Linkage attack",
            headline=headline,
            exposed=True if self.singled_out else None if doubtful else False,
            facts={
                "Known people": self.known,
                "Singled out": self.singled_out,
                "With no match": self.unmatched,
                "Fewest candidates": self.fewest_candidates or "none",
            },
            advice=[advice],
            notices=[
                *self.notices,
                f"The attacker knew {list_names(self.on)}. One who knows more may find more.",
            ],
        )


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
    holds a range, set, prefix or ``*`` that covers it. A missing value matches only a label that
    includes missing. One candidate singles a person out, if they are in the release at all: a
    stranger with the same values is counted too. Columns with added noise are not understood.
    See Sweeney (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    release : the published DataFrame, also after a trip through a file, or a `Release`.
    known : a table of raw values, for the people whom the attacker knows.
    on : the columns to link by, present in both.
    hierarchies : your own hierarchies, if the release uses their labels.
    person : the release's column or index level that says whose row it is, found by default.
        Candidates are then people. ``False`` says that each row is a person.
    means : match floats that look like group means (``method="mdav"``) with the nearest group,
        and say so. With ``False``, numbers must be equal.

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
    linker = RecordLinker(rows, known, on, hierarchies, means=means)

    class_sizes = np.bincount(linker.classes)
    counts = np.zeros(linker.key_count, dtype=np.int64)
    a_class = np.zeros(linker.key_count, dtype=np.intp)
    for keys, classes in linker.pairs():
        np.add.at(counts, keys, class_sizes[classes])
        a_class[keys] = classes
    if people is not None:
        counts = _count_people_by_key(linker, people, counts)

    candidates = counts[linker.keys]
    alone = candidates == 1
    matches = group_representatives(linker.classes, linker.class_count)[a_class[linker.keys[alone]]]
    targets = _known_people(known, False if person is False else id_column)
    singled_out, matched = (len(np.unique(targets[each])) for each in (alone, candidates > 0))
    everyone = len(np.unique(targets))
    return LinkageAttack(
        candidates=pd.Series(candidates, index=known.index, name="candidates"),
        matches=pd.Series(matches, index=known.index[alone], name="row"),
        on=tuple(on),
        known=everyone,
        singled_out=singled_out,
        unmatched=everyone - matched,
        fewest_candidates=fewest_candidates(candidates),
        notices=tuple(linker.notices),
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
