"""The best candidates of each known user, without ever holding a table of all pairs."""

import functools
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from privnb._reporting._progress import Progress
from privnb.trajectory._traces._arrays import slices
from privnb.trajectory._traces._shards import Seating, ShardedRelease, Shards

_BLOCK_SCORES = 1 << 17  # a block of scores stays in the processor's cache


class Scorer(ABC):
    """Scores known users against the ``seats`` released users of one shard."""

    seats: int

    @abstractmethod
    def rows(self, users: np.ndarray) -> np.ndarray:
        """One row for each of ``users`` and one column for each seat."""

    def blocks(self, users: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for block in slices(len(users), _BLOCK_SCORES // self.seats):
            yield block, self.rows(users[block])


class PairScorer(Scorer):
    """A scorer whose cost is by the pair, and which can therefore keep to a shortlist."""

    @abstractmethod
    def pairs(self, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """One score for each pair."""

    def rows(self, users: np.ndarray) -> np.ndarray:
        seats = np.tile(np.arange(self.seats), len(users))
        return self.pairs(np.repeat(users, self.seats), seats).reshape(len(users), self.seats)


class Best(NamedTuple):
    """One row for each known user: candidates' codes and their scores, best first."""

    codes: np.ndarray
    scores: np.ndarray

    def first(self, count: int) -> "Best":
        order = np.lexsort([self.codes, -self.scores])[:, :count]
        return Best(*(np.take_along_axis(each, order, axis=1) for each in self))


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """``ties`` has an entry for each user whose last score is shared by unlisted candidates: for
    each shard, a compressed bitmap of the seats with that score."""

    best: Best
    seating: Seating
    ties: dict[int, list[bytes]] = field(default_factory=dict)

    def standing(self, user: int, partners: np.ndarray, top: int) -> tuple[int, int, int]:
        """How many candidates beat the best of ``partners``, how many tie with it, and how many
        of those that tie are partners. All are 0 if no partner can be among the first ``top``."""
        codes, scores = self.best.codes[user], self.best.scores[user]
        listed = scores[(codes[:, None] == partners).any(axis=1)]
        if user in self.ties and not (listed > scores[-1]).any():
            maps = [np.frombuffer(zlib.decompress(each), np.uint8) for each in self.ties[user]]
            places = zip(self.seating.shard[partners], self.seating.seat[partners], strict=True)
            true = sum(int(maps[shard][seat // 8]) >> (7 - seat % 8) & 1 for shard, seat in places)
            tied = sum(int(np.bitwise_count(each).sum()) for each in maps)
            return (int((scores > scores[-1]).sum()), tied, int(true)) if true else (0, 0, 0)
        if not len(listed) or listed[0] < scores[:top][-1]:
            return 0, 0, 0
        score = listed[0]
        return (
            int((scores > score).sum()),
            int((scores == score).sum()),
            int((listed == score).sum()),
        )


def _best_in_shard(scorer: Scorer, codes: np.ndarray, users: np.ndarray, count: int) -> Best:
    from privnb.trajectory._linkage._ranking_kernels import select

    shape = (len(users), min(count, scorer.seats))
    best = Best(np.empty(shape, dtype=np.int64), np.empty(shape))
    for block, scores in scorer.blocks(users):
        select(scores, codes, best.codes[block], best.scores[block])
    return best.first(count)


def _merge_best(one: Best, other: Best, count: int) -> Best:
    return Best(*map(np.hstack, zip(one, other, strict=True))).first(count)


def _ties_in_shard(scorer: Scorer, users: np.ndarray, last: np.ndarray) -> list[bytes]:
    return [
        zlib.compress(bitmap.tobytes(), 1)
        for block, scores in scorer.blocks(users)
        for bitmap in np.packbits(scores == last[block, None], axis=1)
    ]


def _score_in_shard(scorer: PairScorer, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
    blocks = slices(len(users), _BLOCK_SCORES)
    return np.concatenate([np.empty(0), *(scorer.pairs(users[b], seats[b]) for b in blocks)])


def _in_steps(users: int, shards: Shards, label: str) -> Iterator[slice]:
    with Progress(label, total=users) as progress:
        for step in slices(users, max(users // shards.most_steps + 1, shards.shortest_step)):
            yield step
            progress.advance(step.stop - step.start)


def best_of_all(
    release: ShardedRelease, scorers: Shards, users: int, count: int, label: str
) -> Best:
    found = [
        scorers.map(
            functools.partial(_best_in_shard, users=np.arange(step.start, step.stop), count=count),
            release.seating.codes,
        ).reduce(functools.partial(_merge_best, count=count))
        for step in _in_steps(users, scorers, label)
    ]
    return Best(*map(np.vstack, zip(*found, strict=True)))


def rank_all(release: ShardedRelease, scorers: Shards, users: int, top: int) -> Ranking:
    """Score everyone. One candidate more than ``top`` shows whose ties run past the list."""
    best = best_of_all(release, scorers, users, top + 1, "Linking")
    if release.users <= top + 1:
        return Ranking(best, release.seating)
    overrun = np.flatnonzero(best.scores[:, top - 1] == best.scores[:, top])
    ties: dict[int, list[bytes]] = {}
    for step in _in_steps(len(overrun), scorers, "Counting ties"):
        some = overrun[step]
        find = functools.partial(_ties_in_shard, users=some, last=best.scores[some, top])
        by_user = zip(*scorers.map(find).collect(), strict=True)
        ties.update(zip(some.tolist(), map(list, by_user), strict=True))
    return Ranking(best, release.seating, ties)


def score_listed(
    release: ShardedRelease, scorers: Shards, users: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Score each of ``users`` against their own row of ``codes``."""
    paired = np.repeat(users, codes.shape[1])
    return release.per_pair(scorers, _score_in_shard, paired, codes.ravel()).reshape(codes.shape)


def best_of_listed(
    release: ShardedRelease, scorers: Shards, users: np.ndarray, codes: np.ndarray
) -> Best:
    scores = [
        score_listed(release, scorers, users[step], codes[step])
        for step in _in_steps(len(users), scorers, "Linking")
    ]
    return Best(codes, np.vstack(scores)).first(codes.shape[1])
