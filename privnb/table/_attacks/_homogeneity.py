"""The homogeneity attack: an equivalence class hides nothing that all of its members share."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_count
from privnb._data._codes import classes_of, column_of, distinct_counts, group, group_representatives
from privnb._data._people import with_blanks_apart
from privnb._data._secrets import encode_secret
from privnb._data._values import canonical_text
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import with_missing
from privnb.table._attacks._matching import check_release, require_columns
from privnb.table._attacks._read_back import restore_column
from privnb.table._attacks._results import AttackReport, Bars
from privnb.table._core._diversity import count_sensitive
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._core._roles import people_of
from privnb.table._hierarchy._labels import ValueFinder

_LIKELY = 0.8


@dataclass(frozen=True, eq=False)
class HomogeneityAttack(AttackReport):
    """The result of `homogeneity_attack`.

    Attributes
    ----------
    disclosed : how many of the ``people`` have a sensitive value revealed for certain.
    likely : how many others are guessed rightly by an attacker who is at least 80% sure.
    classes, homogeneous_classes : how many classes there are, and how many reveal a value.
    top_share : the largest share that one value has of any class.
    confidence : Series on the release's index: the share of the row's class that has its value,
        of those not ruled out. It is 1 for the disclosed.
    """

    confidence: pd.Series
    sensitive: tuple[Hashable, ...]
    people: int
    disclosed: int
    likely: int
    classes: int
    homogeneous_classes: int
    top_share: float
    notices: tuple[str, ...]
    _qi: tuple[Hashable, ...]

    def _bars(self) -> Bars:
        guessed = f"{_LIKELY:.0%} sure or more"
        rest = self.people - self.disclosed - self.likely
        counts = {"certain": self.disclosed, guessed: self.likely, "less sure": rest}
        return Bars(counts, ["certain", guessed], "People, by how sure the attacker is")

    def _summary(self) -> Summary:
        people, columns = count_of(self.people, "person", "people"), list_names(self.sensitive)
        advice = []
        if self.disclosed:
            headline = f"{columns} can be read off for {self.disclosed:,} of {people}."
            advice.append(
                "Ask for several values in each class: `kanon(k, qi, sensitive=..., l=3)`."
            )
        else:
            headline = f"No class gives away {columns} for certain."
        if self.likely:
            advice.append("Keep each class close to the whole table with `t=`, such as `t=0.2`.")
        return Summary(
            title="Homogeneity attack",
            headline=headline,
            exposed=True if self.disclosed else None if self.likely else False,
            facts={
                "People": self.people,
                "Value revealed": self.disclosed,
                "Classes": self.classes,
                "Classes that reveal it": self.homogeneous_classes,
                "Best odds in any class": f"{self.top_share:.1%}",
            },
            advice=advice,
            notices=self.notices,
        )


@about("release")
def homogeneity_attack(
    release: Any,
    qi: Any,
    sensitive: Any,
    *,
    ruled_out: Any = None,
    background: int = 0,
    person: Hashable | None = None,
) -> HomogeneityAttack:
    """Count the people whose sensitive value follows from their class alone.

    An attacker who finds someone's class needs no row if all of it has one diagnosis, nor if they
    can rule out the others. A blank is no value, and spellings of a value are one. Values that
    differ but mean much the same, such as three high salaries, are not noticed: the audit's ``t``
    measures that. See Machanavajjhala, Kifer, Gehrke and Venkitasubramaniam (2007), "l-diversity:
    privacy beyond k-anonymity".

    Parameters
    ----------
    release : the published DataFrame, or a `Release`.
    qi : the columns that form the equivalence classes.
    sensitive : one column or several; a person is disclosed if any of them is revealed.
    ruled_out : values that the attacker knows a target does not have, where that is true: a
        list, or for several sensitive columns a dict of lists.
    background : how many further wrong values the attacker can rule out for each target, at
        worst the commonest. A release with ``l`` values in each class withstands ``l - 2``.
    person : as in `linkage_attack`.

    Returns
    -------
    HomogeneityAttack : how many people are ``disclosed``, and each row's ``confidence``.

    Examples
    --------
    >>> release = pd.DataFrame({"age": [*"3344"], "illness": ["HIV", "HIV", "flu", "gout"]})
    >>> homogeneity_attack(release, "age", "illness").disclosed
    2
    >>> homogeneity_attack(release, "age", "illness", ruled_out=["flu"]).disclosed
    3
    """
    given, release = release, check_release(release)
    qi = require_columns(release, qi, "qi")
    sensitive = require_columns(release, sensitive, "sensitive")
    if both := [name for name in sensitive if name in qi]:
        raise InputError(f"{list_names(both)} cannot be in both qi and sensitive. Choose one role.")
    background = check_count(background, "background", least=0)
    excluded = _ruled_out_by_column(release, ruled_out, sensitive)
    _, owners = people_of(given if isinstance(given, CheckedRelease) else release, person)
    people = np.arange(len(release)) if owners is None else with_blanks_apart(owners)

    classes, count = classes_of(release, qi)
    confidence = np.zeros(len(release))
    notices = []
    for name in sensitive:
        wrong = pd.Series(excluded.get(name, []), dtype=object)
        values, domain = encode_secret(restore_column(column_of(release, name), wrong))
        possible = np.ones(domain.size, dtype=bool)
        if name in excluded:
            finder = ValueFinder(with_missing(domain))
            spelt = ValueFinder(map(canonical_text, with_missing(domain)))
            found = [finder.find(v) or spelt.find(canonical_text(v)) for v in excluded[name]]
            possible[[place for places in found for place in places]] = False
            notices.append(f"The attacker ruled out {count_of(len(found), 'value')} of {name!r}.")
            if absent := sum(not places for places in found):
                notices.append(f"The release lacks {absent:,} of them: check their spelling.")
        held = np.flatnonzero(values < len(domain.values))
        odds = _confidence(classes[held], values[held], people[held], possible, background)
        confidence[held] = np.maximum(confidence[held], odds)
        # As the audit counts: a class with one value gives it away for all its rows, blank or not.
        rows = KeyCounts((), (CodedColumn(values, domain),), owners, np.ones(len(values), np.int64))
        for counts in count_sensitive(rows, classes, count):
            confidence[(counts.distinct_l == 1)[classes]] = 1
    if background:
        notices.append(f"The attacker could rule out any {count_of(background, 'wrong value')}.")

    disclosed = len(np.unique(people[confidence == 1]))
    return HomogeneityAttack(
        confidence=pd.Series(confidence, index=release.index, name="confidence"),
        sensitive=tuple(sensitive),
        people=len(np.unique(people)),
        disclosed=disclosed,
        likely=len(np.unique(people[confidence >= _LIKELY])) - disclosed,
        classes=count,
        homogeneous_classes=len(np.unique(classes[confidence == 1])),
        top_share=float(confidence.max()),
        notices=tuple(notices),
        _qi=tuple(qi),
    )


def _ruled_out_by_column(
    release: pd.DataFrame, ruled_out: Any, sensitive: Sequence[Hashable]
) -> dict[Hashable, list[Any]]:
    if ruled_out is None:
        return {}
    if not isinstance(ruled_out, Mapping):
        ruled_out = dict.fromkeys(sensitive[:1], ruled_out) if len(sensitive) == 1 else {}
    names = check_columns(release, list(ruled_out), "ruled_out")
    if not names or any(name not in sensitive for name in names):
        raise InputError(
            "ruled_out must say which sensitive column each value belongs to, as in "
            f"ruled_out={{{sensitive[0]!r}: [...]}}."
        )
    return {
        name: [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        for name, given in ruled_out.items()
    }


def _confidence(
    classes: np.ndarray,
    values: np.ndarray,
    people: np.ndarray,
    possible: np.ndarray,
    background: int,
) -> np.ndarray:
    """Find the share of each row's value among the people of its class who are not ruled out."""
    pairs, count = group([classes, values])
    example = group_representatives(pairs, count)
    holders, owner = distinct_counts(pairs, count, people), classes[example]
    left = possible[values]
    everyone = distinct_counts(classes[left], classes.max(initial=0) + 1, people[left])[owner]
    rivals = holders * possible[values[example]]
    order = np.lexsort((-rivals, owner)) if background else np.arange(count)
    rank = np.empty(count, dtype=np.intp)
    rank[order] = np.arange(count) - np.searchsorted(owner, owner)

    def beyond(place: int) -> np.ndarray:
        return everyone - np.bincount(owner, weights=rivals * (rank < place))[owner]

    # The commonest values go, but never the target's own: if it is one of them, the next goes too.
    others = np.where(rank < background, beyond(background + 1), beyond(background) - rivals)
    return (holders / (holders + others.clip(0)))[pairs]
