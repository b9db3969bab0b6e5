"""``link``: match named people to released traces."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option, check_seed
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._provenance import about
from privnb.errors import InputError
from privnb.trajectory._linkage._links import Links
from privnb.trajectory._linkage._methods import _auto
from privnb.trajectory._linkage._methods._auto_mismatch import LAG_HOURS, SCALES_KM, TIMINGS
from privnb.trajectory._linkage._methods._features import shortlist
from privnb.trajectory._linkage._methods._mixture import Pairs, fit_mixture, mixture_scorers
from privnb.trajectory._linkage._methods._published import Gridded, classic_scorers
from privnb.trajectory._linkage._ranking import Ranking, rank_all, rank_listed
from privnb.trajectory._linkage._truth import Guesses, Matches, as_matches, positions
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, Grid, check_grid
from privnb.trajectory._traces._reading import read_release
from privnb.trajectory._traces._records import Records, read, reading_notices

CLASSICS = ("me", "pois", "nflx", "msq", "hist", "wyci", "hmm")
MIXTURES = ("sm", "tm", "gm", "gm-b")
METHODS = (*CLASSICS, *MIXTURES, "auto")

_ALWAYS_EXACT = ("me", "pois", "hist", "wyci")
_LEARNERS = ("tm", "gm", "gm-b", "auto")
_ORDERED = ("sm", "gm", "gm-b")
_EXACT_USERS = 5_000
_SHORTLIST = 200
_MOST_CANDIDATES = 100_000_000
_LEAST_VISITS = 5  # fewer matched records than this show no clock offset


class Linkage:
    """Two data sets, read once, on which any number of attacks can be run.

    Every argument is checked before the release is touched, as that may be a cluster's work.
    """

    def __init__(
        self,
        known: Records,
        release: Any,
        columns: TraceColumns,
        grid: Grid,
        *,
        top: int,
        pairs: Matches | None = None,
        order: int = 0,
        seed: int | None = None,
    ) -> None:
        self._top = check_count(top, "top")
        self._order = check_option(order, "order", (0, 1))
        self._known, self._grid = known, grid
        rng = check_seed(seed)
        matches = None if pairs is None else as_matches(pairs, "pairs", known.columns.user)
        self._release = read_release(release, columns, rng)
        if len(self._known.ids) * min(self._top, self._release.users) > _MOST_CANDIDATES:
            raise InputError(
                f"That would list over {_MOST_CANDIDATES:,} candidates. Use a smaller top, or link "
                "a sample of the known users."
            )
        self.notices = reading_notices(known=self._known, release=self._release)
        self._pairs = None if matches is None else self._locate_pairs(matches)

    def _locate_pairs(self, matches: pd.DataFrame) -> Pairs:
        user = positions(self._known.ids, matches["user"])
        code = positions(self._release.seating.ids, matches["candidate"])
        usable = np.flatnonzero((user >= 0) & (code >= 0))
        if not len(usable):
            raise InputError(
                "No row of pairs names a user of known and a user of the release. Check the ids "
                "and their direction, or leave pairs out."
            )
        if absent := len(user) - len(usable):
            self.notices.append(
                f"Left out {count_of(absent, 'pair')} with an id that has no record."
            )
        usable = usable[np.lexsort([code[usable], user[usable]])]
        return user[usable], code[usable]

    @cached_property
    def _gridded(self) -> Gridded:
        return Gridded(self._known, self._release, self._grid)

    @cached_property
    def _shortlist(self) -> np.ndarray:
        return shortlist(self._known, self._release, max(_SHORTLIST, self._top))

    def _is_exact(self, method: str) -> bool:
        small = method != "auto" and self._release.users <= _EXACT_USERS
        return small or method in _ALWAYS_EXACT

    def _run_published(self, method: str) -> tuple[Ranking, dict[str, Any]]:
        learnt = {}
        codes = None if self._is_exact(method) else self._shortlist
        if method in CLASSICS:
            scorers = classic_scorers(method, self._gridded)
        else:
            model = fit_mixture(method, self._gridded, self._pairs)
            scorers = mixture_scorers(method, self._gridded, model, self._pairs, self._order)
            slot_hours = self._grid.slot.total_seconds() / 3600
            hours = pd.Index(model.offsets * slot_hours, name="hours")
            learnt["delays"] = pd.Series(model.pi, hours, name="chance")
            learnt["errors_km"] = pd.Series(model.sigma, hours, name="km")
            if self._pairs is not None and method in _LEARNERS:
                learnt["clock_offset"] = pd.Timedelta(hours=learnt["delays"].idxmax())
        if codes is None:
            return rank_all(self._release, scorers.keep(), len(self._known.ids), self._top), learnt
        return rank_listed(self._release, scorers.keep(), codes), learnt

    def _run_auto(self) -> tuple[Ranking, dict[str, Any]]:
        ranking, fit = _auto.link_auto(self._known, self._release, self._top, self._pairs)
        delays = pd.Series(fit.model.lags, pd.Index(LAG_HOURS, name="hours"), name="chance")
        evidence = pd.DataFrame(fit.explained, pd.Index(SCALES_KM, name="km"), list(TIMINGS))
        learnt = {"delays": delays, "evidence": evidence.sort_index()}
        if fit.at_peak >= _LEAST_VISITS:
            learnt["clock_offset"] = pd.Timedelta(hours=delays.idxmax())
        return ranking, learnt

    def limits(self, method: str) -> list[str]:
        """Say where the method did less than score everything against everyone."""
        notices, users = [], self._release.users
        scored = max(_SHORTLIST, self._top)
        if method == "auto":
            scored = _auto.shortlist_length(self._known, self._release, self._top)
        if not self._is_exact(method) and scored < users:
            notices.append(
                f"Each known user was scored against a shortlist of {scored:,} of the {users:,} "
                "released users."
            )
        used = _auto.records_used(self._release)
        if method == "auto" and np.diff(self._known.start).max() > used:
            notices.append(f"Long known traces were thinned to {used} records each.")
        return notices

    def unused_options(self, method: str) -> list[str]:
        notices = []
        if self._pairs is not None and method not in _LEARNERS:
            notices.append(f"{method!r} learns nothing from pairs; {list_names(_LEARNERS)} do.")
        if self._order and method not in _ORDERED:
            notices.append(f"order does not affect {method!r}, only {list_names(_ORDERED)}.")
        return notices

    def attack(self, method: str) -> tuple[Guesses, dict[str, Any]]:
        """Return the attack's ranking, and what it learnt as fields of ``Links``."""
        ranking, learnt = self._run_auto() if method == "auto" else self._run_published(method)
        taught = self._pairs[0] if self._pairs and method in _LEARNERS else np.arange(0)
        known = self._known
        return Guesses(known.ids, ranking, self._top, taught, known.columns.user), learnt


def _list_candidates(guesses: Guesses) -> pd.DataFrame:
    codes, scores = (each[:, : guesses.top] for each in guesses.ranking.best)
    users, each_has = codes.shape
    return pd.DataFrame(
        {
            "user": guesses.known.repeat(each_has),
            "candidate": guesses.ranking.seating.ids[codes.ravel()],
            "rank": np.tile(np.arange(1, each_has + 1), users),
            "score": scores.ravel(),
        }
    )


@about("release")
def link(
    known: pd.DataFrame,
    release: pd.DataFrame,
    method: str = "auto",
    *,
    top: int = 10,
    pairs: Matches | None = None,
    order: int = 0,
    seed: int | None = None,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Links:
    """Rank, for each person in ``known``, the ``top`` users of ``release`` most likely to be them.

    An attack that fails does not show that the release is safe. See Wang et al. (2018),
    "De-anonymization of mobility trajectories: dissecting the gaps between theory and practice".

    Parameters
    ----------
    known
        A few timed places of named people, which may be late, displaced or not in the release.
    release
        The traces to search. A Dask DataFrame gives the same result, and stays on its workers.
    method
        ``"auto"`` learns the mismatch and any clock offset up to 36 hours, without labels. The
        classics are ``"me"``, ``"pois"``, ``"nflx"``, ``"msq"``, ``"hist"``, ``"wyci"`` and
        ``"hmm"``; the paper's own are ``"sm"``, ``"tm"``, ``"gm"`` and ``"gm-b"``.
    top, seed
        How many candidates to list for each person, and the seed of the shuffle that breaks ties.
    pairs, order
        Known matches to learn from; and 1 to have GM bridge short gaps with a Markov chain.
    slot, cell
        The grid, in time and metres, on which all but ``"auto"`` work.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    Links
        The candidates, and what the attack learnt.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(200, seed=1)
    >>> known = privnb.trajectory.simulate(traces, 8, delay="1h", displacement=300, seed=1)
    >>> links = link(known, traces, seed=1)
    >>> list(links.candidates.columns)
    ['user', 'candidate', 'rank', 'score']
    >>> links.hit_precision(k=1) > 0.9
    True
    """
    method = check_option(method, "method", METHODS)
    columns, grid = TraceColumns(user, time, lat, lon), check_grid(slot, cell)
    seen = read(known, columns, "known")
    linkage = Linkage(seen, release, columns, grid, top=top, pairs=pairs, order=order, seed=seed)
    warn(*linkage.notices)
    guesses, learnt = linkage.attack(method)
    notices = (*linkage.notices, *linkage.limits(method), *linkage.unused_options(method))
    return Links(method, guesses.top, _list_candidates(guesses), notices, guesses, **learnt)
