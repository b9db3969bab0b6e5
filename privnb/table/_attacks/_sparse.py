"""Narayanan and Shmatikov's attack on sparse data, such as ratings, purchases or searches."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_frame, check_positive
from privnb._data._codes import Domain, column_of, distinct_counts, encode
from privnb._reporting._notices import counted
from privnb._reporting._progress import Progress
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import batches, extents, spread, with_missing
from privnb.table._attacks._knowledge import sample_knowledge
from privnb.table._attacks._matching import rows_of
from privnb.table._attacks._read_back import restored
from privnb.table._attacks._results import AttackReport, Bars
from privnb.table._hierarchy._labels import ValueFinder

_RATING_SCALE = 1.5
_DAYS_SCALE = 30.0

_Extents = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class SparseAttack(AttackReport):
    """The result of `sparse_attack`.

    Attributes
    ----------
    right, wrong, no_claim : the outcomes for the ``targets``. The first two are None if no
        target's id is in the release, so that the ``claimed`` records cannot be marked.
    claimed_when_absent : the claims still made once the target's own record is removed.
    matches : Series by known user, for the claims: the user of the release.
    eccentricity : Series by known user: how far the best record stood out.
    """

    matches: pd.Series
    eccentricity: pd.Series
    targets: int
    claimed: int
    right: int | None
    wrong: int | None
    no_claim: int
    claimed_when_absent: int | None
    notices: tuple[str, ...]

    def _bars(self) -> Bars:
        counts = {"claimed": self.claimed, "no claim": self.no_claim}
        if self.right is not None:
            counts = {
                "right": self.right,
                "wrong": self.claimed - self.right,
                "no claim": self.no_claim,
            }
        return Bars(counts, ["right", "claimed"], "Targets, by outcome")

    def _summary(self) -> Summary:
        targets = counted(self.targets, "target")
        facts = {
            "Targets": self.targets,
            "Found": self.right,
            "Wrong record claimed": self.wrong,
            "No claim": self.no_claim,
            "Claims with the target removed": self.claimed_when_absent,
        }
        aggregate = "Publish figures for each item, as `df.priv.laplace(eps, by=...)` gives them."
        return Summary(
            title="Attack on sparse data",
            headline=f"The attack claims a record for {self.claimed:,} of {targets}."
            if self.right is None
            else f"The whole record of {self.right:,} of {targets} is found.",
            exposed=None if self.right is None else self.right > 0,
            facts={name: value for name, value in facts.items() if value is not None},
            advice=[f"Whole records cannot be made safe by blurring. {aggregate}"]
            if self.right
            else [],
            notices=self.notices,
        )


def sparse_attack(
    release: Any,
    known: pd.DataFrame | None = None,
    *,
    user: Hashable = "user",
    item: Hashable = "item",
    rating: Hashable | None = "rating",
    date: Hashable | None = "date",
    truth: Mapping[Any, Any] | pd.Series | None = None,
    eccentricity: float = 1.5,
    seed: int | None = None,
) -> SparseAttack:
    """Find people's whole records from a few of their ratings, with dates roughly known.

    For each item that it shares with what is known of a target, a record scores
    ``exp(-rating gap / 1.5) + exp(-days apart / 30)``, over the logarithm of the item's number
    of users, so that rare items count most. The gap to a range is 0 inside it. With nothing to
    compare, a shared item scores 1. Items must be written alike in both tables. See Narayanan
    and Shmatikov (2008), "Robust de-anonymization of large sparse datasets".

    Parameters
    ----------
    release : one row for each user and item, as a DataFrame or a `Release`.
    known : what the attacker knows, in the same columns. By default, `sample_knowledge` of the
        release: to test a defence, pass that of the original.
    user, item, rating, date : the columns. Pass None for a rating or date that a table lacks.
    truth : known user -> user of the release, to mark the claims if the ids were changed.
    eccentricity : claim the best record only if it beats the next by this many standard
        deviations of all the records' scores.
    seed : repeats the default ``known``.

    Examples
    --------
    >>> from privnb.datasets import ratings
    >>> attack = sparse_attack(ratings(300, seed=1), seed=1)
    >>> attack.targets, attack.right > 290
    (300, True)
    """
    release = rows_of(release)
    threshold = check_positive(eccentricity, "eccentricity")
    notices = []
    if known is None:
        known = sample_knowledge(release, user=user, item=item, date=date, seed=seed)
        notices.append(
            "The attacker knew 8 rows of each target, with dates out by up to 14 days. "
            "Set that with `privnb.table.sample_knowledge`."
        )
    check_frame(known, "known")

    def read(column: Any, name: str) -> list[pd.Series]:
        sides = {"the release": release, "known": known}.items()
        released, raw = (
            column_of(table, check_column(table, column, f"{name} (in {side})"))
            for side, table in sides
        )
        return [restored(released, raw), raw]

    (users, user_ids), (targets, target_ids) = map(encode, read(user, "user"))
    (items, item_ids), (known_items, known_item_ids) = map(encode, read(item, "item"))
    known_items = _places(with_missing(known_item_ids), item_ids)[known_items]
    if (known_items < 0).mean() > 0.5:
        notices.append("Most known items are not in the release. Check that both write them alike.")
    scales = {"rating": (rating, _RATING_SCALE), "date": (date, _DAYS_SCALE)}
    terms = [
        _Term(scale, *map(extents, read(column, name)))
        for name, (column, scale) in scales.items()
        if column is not None
    ]
    own = _places(_true_ids(with_missing(target_ids), truth), user_ids)

    scorer = _Scorer(users, items, terms)
    best, margin, margin_without = scorer.attack(targets, known_items, own)
    claims = margin >= threshold
    claimed, right = int(claims.sum()), int((claims & (best == own)).sum())
    marked = bool((own >= 0).any())
    if not marked or claimed > 2 * right:
        notices.append(
            "If the release has new ids, pass `truth=` so that claims are marked rightly."
        )
    names = _as_index(target_ids)
    return SparseAttack(
        matches=pd.Series(_as_index(user_ids)[best[claims]], index=names[claims], name="match"),
        eccentricity=pd.Series(margin, index=names, name="eccentricity"),
        targets=len(names),
        claimed=claimed,
        right=right if marked else None,
        wrong=claimed - right if marked else None,
        no_claim=len(names) - claimed,
        claimed_when_absent=int((margin_without >= threshold).sum()) if marked else None,
        notices=tuple(notices),
    )


def _as_index(domain: Domain) -> pd.Index:
    return pd.Index(with_missing(domain), name=domain.name, tupleize_cols=False)


def _places(values: Sequence[Any], domain: Domain) -> np.ndarray:
    """The code of each value in the domain, or -1. A missing value identifies nothing."""
    finder = ValueFinder(domain.values)
    return np.array([next(iter(finder.find(value)), -1) for value in values])


def _true_ids(targets: Sequence[Any], truth: Any) -> Sequence[Any]:
    if truth is None:
        return targets
    if not isinstance(truth, Mapping | pd.Series):
        raise InputError("truth must be a dict or a Series from known users to released users.")
    released_as = dict(truth.items())
    return [released_as.get(target) for target in targets]


@dataclass(frozen=True, eq=False)
class _Term:
    scale: float
    released: _Extents
    known: _Extents

    def closeness(self, rows: np.ndarray, facts: np.ndarray) -> np.ndarray:
        (low, high), (known_low, known_high) = self.released, self.known
        gap = np.maximum(low[rows] - known_high[facts], known_low[facts] - high[rows])
        return np.exp(-np.maximum(gap, 0) / self.scale)


class _Scorer:
    """The release, indexed by item, so that a fact meets only the rows of its own item."""

    def __init__(self, users: np.ndarray, items: np.ndarray, terms: Sequence[_Term]) -> None:
        self._users, self._terms = users, terms
        self._user_count = int(users.max()) + 1
        self._by_item = np.lexsort((users, items))
        # One entry more, with no rows, for the code -1 of an item that the release lacks.
        self._rows = np.append(np.bincount(items), 0)
        self._starts = np.cumsum(self._rows) - self._rows
        self._raters = distinct_counts(items, len(self._rows), users)

    def attack(
        self, targets: np.ndarray, items: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each target: the best record, its eccentricity, and that of the best but ``own``."""
        by_target = np.argsort(targets, kind="stable")
        edges = np.searchsorted(targets[by_target], np.arange(len(own) + 1))
        costs = np.bincount(targets, weights=self._rows[items]) + self._user_count
        best = np.empty(len(own), dtype=np.intp)
        margin, margin_without = np.empty((2, len(own)))
        with Progress("Scoring records", total=len(own)) as progress:
            for part in batches(costs):
                facts = by_target[edges[part.start] : edges[part.stop]]
                scores, without = self._scores(
                    facts, targets[facts] - part.start, items[facts], own[part]
                )
                best[part], margin[part] = scores.argmax(axis=1), _eccentricity(scores)
                margin_without[part] = margin[part]
                present = np.flatnonzero(own[part] >= 0)
                others = np.arange(self._user_count) != own[part][present, None]
                rest = without[present][others].reshape(len(present), self._user_count - 1)
                margin_without[part][present] = _eccentricity(rest)
                progress.advance(len(scores))
        return best, margin, margin_without

    def _scores(
        self, facts: np.ndarray, targets: np.ndarray, items: np.ndarray, own: np.ndarray
    ) -> list[np.ndarray]:
        """Targets by records: as released, and with items weighted as if ``own`` were gone."""
        fact, place = spread(self._starts[items], self._rows[items])
        rows = self._by_item[place]
        closeness = np.array([term.closeness(rows, facts[fact]) for term in self._terms])
        closeness = closeness.reshape(len(self._terms), len(rows))
        likeness = np.where(np.isnan(closeness).all(axis=0), 1, np.nansum(closeness, axis=0))

        # Of a user's several rows for one item, the closest counts.
        users = self._users[rows]
        firsts = np.flatnonzero(np.diff(fact * self._user_count + users, prepend=-1))
        likeness, fact, users = np.maximum.reduceat(likeness, firsts), fact[firsts], users[firsts]

        has_item = np.bincount(fact[users == own[targets[fact]]], minlength=len(facts))
        shape = (len(own), self._user_count)
        cells = np.ravel_multi_index((targets[fact], users), shape)
        return [
            np.bincount(
                cells, likeness / np.log(np.maximum(raters, 2))[fact], np.prod(shape)
            ).reshape(shape)
            for raters in (self._raters[items], self._raters[items] - has_item)
        ]


def _eccentricity(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] < 2:
        return np.zeros(len(scores))
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    spread_of_scores = scores.std(axis=1)
    return np.divide(
        first - second, spread_of_scores, out=np.zeros(len(scores)), where=spread_of_scores > 0
    )
