"""The linkage attack: join a release with a list of known people."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import examples
from privnb._data._people import NOBODY, index_levels, with_blanks_apart
from privnb._reporting._notices import counted, listed
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import batches
from privnb.table._attacks._matching import (
    Hierarchies,
    Matching,
    check_hierarchies,
    incidence,
    linking_columns,
    rows_of,
)
from privnb.table._attacks._results import AttackReport, Bars, candidate_bars, fewest
from privnb.table._columns import people_of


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
        known = counted(self.known, "known person", "known people")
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
                f"The attacker knew {listed(self.on)}. One who knows more may find more.",
            ],
        )


def linkage_attack(
    release: Any,
    known: pd.DataFrame,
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
    known : raw values, for the people whom the attacker knows.
    on : the columns to link by, present in both.
    hierarchies : your own hierarchies, if the release uses their labels.
    person : the release's column or index level that says whose row it is, found by default.
        Candidates are then people. ``False`` says that each row is a person.
    means : match floats that look like group means (``method="mdav"``) with the nearest group,
        and say so. With ``False``, numbers must be equal.

    Examples
    --------
    >>> known = pd.DataFrame({"name": ["Ann", "Bo"], "age": [34, 52]})
    >>> release = pd.DataFrame({"age": ["[30, 39]", "[30, 39]", "52"]})
    >>> attack = linkage_attack(release, known, on="age")
    >>> attack.candidates.tolist(), attack.singled_out
    ([2, 1], 1)
    """
    release = rows_of(release)
    on = linking_columns(release, known, on)
    key, people = people_of(release, person)
    hierarchies = check_hierarchies(hierarchies, release, known)
    matching = Matching(release, known, on, hierarchies, means=means)

    counts = np.zeros(matching.cell_count, dtype=np.int64)
    a_class = np.zeros(matching.cell_count, dtype=np.intp)
    for cells, classes in matching.pairs():
        np.add.at(counts, cells, matching.sizes[classes])
        a_class[cells] = classes
    if people is not None:
        counts = _people_by_cell(matching, people, counts)

    candidates = counts[matching.cells]
    alone = candidates == 1
    rows = examples(matching.classes, matching.class_count)[a_class[matching.cells[alone]]]
    targets = _known_people(known, False if person is False else key)
    singled_out, matched = (len(np.unique(targets[each])) for each in (alone, candidates > 0))
    everyone = len(np.unique(targets))
    return LinkageAttack(
        candidates=pd.Series(candidates, index=known.index, name="candidates"),
        matches=pd.Series(rows, index=known.index[alone], name="row"),
        on=tuple(on),
        known=everyone,
        singled_out=singled_out,
        unmatched=everyone - matched,
        fewest_candidates=fewest(candidates),
        notices=tuple(matching.notices),
    )


def _known_people(known: pd.DataFrame, key: Hashable | None) -> np.ndarray:
    """Each known row's person: by the release's key if it is there too, or else by its own."""
    people = None
    with suppress(InputError):  # which of several keys it is changes no candidate
        shared = key is False or key in [*known.columns, *index_levels(known)]
        _, people = people_of(known, key if shared else None)
    return np.arange(len(known)) if people is None else with_blanks_apart(people)


def _people_by_cell(matching: Matching, people: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One person may be in several of a cell's classes, so the classes' counts do not add."""
    known = people != NOBODY
    shape = (matching.class_count, people.max() + 2)
    members, table = incidence(matching.classes[known], people[known], shape), matching.table()
    found = [np.diff((table[part] @ members).indptr) for part in batches(rows)]
    return np.maximum(np.concatenate(found, dtype=np.int64), rows > 0)  # a blank id is someone's
