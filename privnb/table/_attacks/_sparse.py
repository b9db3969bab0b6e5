"""Narayanan and Shmatikov's attack on sparse data, such as ratings, purchases or searches."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_positive, check_seed
from privnb._data._codes import Domain, column_of, distinct_counts, encode
from privnb._data._values import point, value_text
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.table._attacks._covers import with_missing
from privnb.table._attacks._indexing import InvertedIndex, batches
from privnb.table._attacks._matching import check_release
from privnb.table._attacks._read_back import as_floats, restore_column
from privnb.table._attacks._results import AttackReport, Bars
from privnb.table._core._roles import check_table
from privnb.table._hierarchy._labels import ValueFinder, meanings_of

_MOST_DAYS = 36_500
_RATING_SCALE = 1.5
_DAYS_SCALE = 30.0
_NANOSECONDS_A_DAY = 86_400 * 10**9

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
        claims = {"claimed": self.claimed}
        if self.right is not None:
            claims = {"right": self.right, "wrong": self.claimed - self.right}
        counts = {**claims, "no claim": self.no_claim}
        return Bars(counts, ["right", "claimed"], "Targets, by outcome")

    def _summary(self) -> Summary:
        targets = count_of(self.targets, "target")
        facts = {
            "Targets": self.targets,
            "Found": self.right,
            "Wrong record claimed": self.wrong,
            "No claim": self.no_claim,
            "Claims with the target removed": self.claimed_when_absent,
        }
        advice = (
            "Whole records cannot be made safe by blurring. Publish figures for each item, as "
            "`df.priv.laplace(eps, by=...)` gives them."
        )
        return Summary(
            title="Attack on sparse data",
            headline=f"The attack claims a record for {self.claimed:,} of {targets}."
            if self.right is None
            else f"The whole record of {self.right:,} of {targets} is found.",
            exposed=None if self.right is None else self.right > 0,
            facts={name: value for name, value in facts.items() if value is not None},
            advice=[advice] if self.right else [],
            notices=self.notices,
        )


@about("release")
def sparse_attack(
    release: Any,
    known: Any = None,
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

    Returns
    -------
    SparseAttack : how many records were ``claimed``, and how many of those are ``right``.

    Examples
    --------
    >>> from privnb.datasets import ratings
    >>> attack = sparse_attack(ratings(300, seed=1), seed=1)
    >>> attack.targets, attack.right > 290
    (300, True)
    """
    release = check_release(release)
    threshold = check_positive(eccentricity, "eccentricity")
    notices = []
    if known is None:
        known = sample_knowledge(release, user=user, item=item, date=date, seed=seed)
        notices.append(
            "The attacker knew 8 rows of each target, with dates out by up to 14 days. "
            "Set that with `privnb.table.sample_knowledge`."
        )
    known = check_table(known, "known")

    def read(column: Any, name: str) -> list[pd.Series]:
        sides = {"the release": release, "known": known}.items()
        released, raw = (
            column_of(table, check_column(table, column, f"{name} (in {side})"))
            for side, table in sides
        )
        return [restore_column(released, raw), raw]

    (users, user_ids), (targets, target_ids) = map(encode, read(user, "user"))
    (items, item_ids), (known_items, known_item_ids) = map(encode, read(item, "item"))
    known_items = _codes_in(with_missing(known_item_ids), item_ids)[known_items]
    if (known_items < 0).mean() > 0.5:
        notices.append("Most known items are not in the release. Check that both write them alike.")
    scales = {"rating": (rating, _RATING_SCALE), "date": (date, _DAYS_SCALE)}
    terms = [
        _Similarity(scale, *map(_extents, read(column, name)))
        for name, (column, scale) in scales.items()
        if column is not None
    ]
    true_ids = with_missing(target_ids)
    if isinstance(truth, Mapping | pd.Series):
        true_ids = list(map(dict(truth.items()).get, true_ids))
    elif truth is not None:
        raise InputError("truth must be a dict or a Series from known users to released users.")
    own = _codes_in(true_ids, user_ids)

    best, margin, margin_without = _Scoreboard(users, items, terms).match(targets, known_items, own)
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


def _codes_in(values: Sequence[Any], domain: Domain) -> np.ndarray:
    """Find the code of each value in the domain, or -1. A missing value identifies nothing."""
    finder = ValueFinder(domain.values)
    return np.array([next(iter(finder.find(value)), -1) for value in values])


def _extents(column: pd.Series) -> _Extents:
    """Find the least and greatest number that each cell stands for, dates in days; or else NaN."""
    if column.dtype.kind in "iufb":
        numbers = as_floats(column)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        return numbers, numbers
    if column.dtype.kind == "M":
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy(dtype="M8[s]")
        days = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return days, days
    codes, domain = encode(column)
    ends = np.full((domain.size, 2), np.nan)
    for row, meaning in zip(ends, meanings_of(domain.values), strict=False):
        named = [point(value_text(member)) for member in meaning.members if member is not None]
        points = [at for at in meaning.span or named if at is not None]
        if points:
            places = [place / _NANOSECONDS_A_DAY if axis else place for axis, place in points]
            row[:] = min(places), max(places)
        elif named or meaning.prefixes:
            raise InputError(
                f"Column {column.name!r} holds text that is no number, ISO date or range. "
                "Convert it with pd.to_numeric or pd.to_datetime."
            )
    return ends[codes, 0], ends[codes, 1]


@dataclass(frozen=True, eq=False)
class _Similarity:
    """The ratings, or the dates, of both tables."""

    scale: float
    released: _Extents
    known: _Extents

    def closeness(self, rows: np.ndarray, facts: np.ndarray) -> np.ndarray:
        (low, high), (known_low, known_high) = self.released, self.known
        gap = np.maximum(low[rows] - known_high[facts], known_low[facts] - high[rows])
        return np.exp(-np.maximum(gap, 0) / self.scale)


class _Scoreboard:
    """The paper's Scoreboard-RH. An index by item lets a fact meet only the rows of its item."""

    def __init__(self, users: np.ndarray, items: np.ndarray, terms: Sequence[_Similarity]) -> None:
        self._users, self._terms = users, terms
        self._user_count = int(users.max()) + 1
        # One entry more, with no rows, for the code -1 of an item that the release lacks.
        self._by_item = InvertedIndex(items, items.max() + 2, np.lexsort((users, items)))
        self._raters = distinct_counts(items, items.max() + 2, users)

    def match(
        self, targets: np.ndarray, items: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find each target's best record, and its eccentricity with and without ``own``."""
        by_target = np.argsort(targets, kind="stable")
        edges = np.searchsorted(targets[by_target], np.arange(len(own) + 1))
        costs = np.bincount(targets, weights=self._by_item.sizes[items]) + self._user_count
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
        """Score targets by records: as released, and with item weights that leave ``own`` out."""
        fact, rows = self._by_item.look_up(items)
        closeness = np.array([term.closeness(rows, facts[fact]) for term in self._terms])
        closeness = closeness.reshape(len(self._terms), len(rows))
        likeness = np.where(np.isnan(closeness).all(axis=0), 1, np.nansum(closeness, axis=0))

        # Of a user's several rows for one item, the closest counts.
        users = self._users[rows]
        firsts = np.flatnonzero(np.diff(fact * self._user_count + users, prepend=-1))
        likeness, fact, users = np.maximum.reduceat(likeness, firsts), fact[firsts], users[firsts]

        has_item = np.bincount(fact[users == own[targets[fact]]], minlength=len(facts))
        shape = (len(own), self._user_count)
        places = np.ravel_multi_index((targets[fact], users), shape)
        raters = self._raters[items]
        weighted = (likeness / np.log(np.maximum(n, 2))[fact] for n in (raters, raters - has_item))
        return [np.bincount(places, each, np.prod(shape)).reshape(shape) for each in weighted]


def _eccentricity(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] < 2:
        return np.zeros(len(scores))
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    sigma = scores.std(axis=1)
    return np.divide(first - second, sigma, out=np.zeros(len(scores)), where=sigma > 0)


def sample_knowledge(
    ratings: Any,
    facts: int = 8,
    *,
    days: int = 14,
    wrong: int = 0,
    targets: int = 500,
    user: Hashable = "user",
    item: Hashable = "item",
    date: Hashable | None = "date",
    seed: int | None = None,
) -> pd.DataFrame:
    """Simulate an attacker's knowledge, as the ``known`` of `sparse_attack`.

    Narayanan and Shmatikov (2008), "Robust de-anonymization of large sparse datasets", used eight
    facts, two wrong, and 14 days.

    Parameters
    ----------
    ratings : one row for each user and item, as a DataFrame or a `Release`.
    facts, targets : keep ``facts`` random rows, or all that they have, of ``targets`` random users.
    days : each date moves by up to this many days.
    wrong : in this many of a target's rows, the item is replaced by that of a random row.
    user, item, date : the columns. Pass None for a date that the table lacks.
    seed : repeats the sample.

    Returns
    -------
    DataFrame : the known rows. They hold raw data, and are not a release.

    Examples
    --------
    >>> from privnb.datasets import ratings
    >>> sample_knowledge(ratings(100), facts=3, targets=10, seed=1).shape
    (30, 4)
    """
    ratings = check_table(ratings, "ratings")
    user, item = check_column(ratings, user, "user"), check_column(ratings, item, "item")
    facts, targets = check_count(facts, "facts"), check_count(targets, "targets")
    days, wrong = check_count(days, "days", least=0), check_count(wrong, "wrong", least=0)
    if wrong > facts:
        raise InputError(f"wrong={wrong} is more than facts={facts}. Use wrong={facts} or less.")
    if days > _MOST_DAYS:
        raise InputError(f"days must be at most {_MOST_DAYS:,}. To know no dates, drop the column.")
    date = None if date is None else check_column(ratings, date, "date")
    rng = check_seed(seed)

    users, domain = encode(column_of(ratings, user))
    chosen = rng.permutation(np.flatnonzero((rng.permutation(domain.size) < targets)[users]))
    chosen = chosen[np.argsort(users[chosen], kind="stable")]
    turn = np.arange(len(chosen)) - np.searchsorted(users[chosen], users[chosen])
    chosen, turn = chosen[turn < facts], turn[turn < facts]

    known = ratings.iloc[chosen].reset_index(drop=True)
    recalled = np.where(turn < wrong, rng.integers(len(ratings), size=len(chosen)), chosen)
    names = list(ratings.columns)
    known.isetitem(names.index(item), column_of(ratings, item).array.take(recalled))
    if date is not None and days:
        error = rng.integers(-days, days, len(known), endpoint=True)
        known.isetitem(names.index(date), _shift_dates(column_of(known, date), error))
    return known


def _shift_dates(dates: pd.Series, days: np.ndarray) -> Any:
    if dates.dtype.kind == "O":
        dates = dates.astype(object).infer_objects()
    if dates.dtype.kind in "iuf":
        return as_floats(dates) + days
    try:
        texts = dates.astype(object).map(str, na_action="ignore")
        moments = pd.to_datetime(texts, format="ISO8601", utc=True)
        return moments.dt.tz_localize(None) + days.astype("m8[D]")
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            f"Column {dates.name!r} must hold raw dates or day numbers. Pass the original "
            "table, convert the column with pd.to_datetime, or pass date=None."
        ) from None
