"""How common each known record is in the whole release: the denominator of ``auto``'s ratio."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb.trajectory._linkage._methods._auto_mismatch import DAY, HALF_HOUR, SCALES_KM, TOLERANCES
from privnb.trajectory._traces._grid import Cells, in_space, pairs_within
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease, add_by_label

# Shards add densities as whole multiples of these.
_RECORD_UNIT = 2**22
_KERNEL_UNIT = 2**14


class Crowd(NamedTuple):
    """How common each known record's place, day and phase are, and each half hour of the day."""

    in_space: np.ndarray
    in_time: np.ndarray
    in_phase: np.ndarray
    half_hours: np.ndarray

    def at_lags(self, steps: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """For each half hour of the day, add up the chance of each lag times the records there."""
        return np.asarray((self.half_hours[(np.arange(48)[:, None] - steps) % 48] * chances).sum(1))


def _record_weights(shard: Records) -> np.ndarray:
    """Every user weighs the same, however many records they have."""
    return np.ceil(_RECORD_UNIT / np.diff(shard.start))[shard.user]


def _crowd_in_space(shard: Records, places: np.ndarray) -> np.ndarray:
    crowd = np.zeros((len(SCALES_KM), len(places)), dtype=np.int64)
    weight = _record_weights(shard)
    for near, km in zip(crowd, SCALES_KM, strict=True):
        size = Cells(km * 1000)
        grid_cell, grid_cells = pd.factorize(size.of(shard.lat, shard.lon))
        place, pool, apart = pairs_within(places, in_space(*size.centres(grid_cells)), 3 * km)
        closeness = np.rint((1 - (apart / (3 * km)) ** 2) ** 4 * _KERNEL_UNIT).astype(np.int64)
        np.add.at(near, place, np.bincount(grid_cell, weight).astype(np.int64)[pool] * closeness)
    return crowd


def _crowd_by_day(shard: Records) -> pd.Series:
    day = (shard.seconds // DAY).astype(np.int64)
    return pd.Series(_record_weights(shard).astype(np.int64)).groupby(day).sum()


def _second_of_day(records: Records) -> np.ndarray:
    """Count from a quarter to midnight, so that whole half hours are in the middle of their bin."""
    return (np.floor(records.seconds).astype(np.int64) + HALF_HOUR // 2) % DAY


def _crowd_by_second(shard: Records) -> np.ndarray:
    return np.bincount(_second_of_day(shard), _record_weights(shard), DAY).astype(np.int64)


def _crowd_in_day(known: Records, release: ShardedRelease) -> tuple[np.ndarray, np.ndarray]:
    """Return how common each known record's phase is, and each half hour of the day.

    A phase is a time within its half hour, give or take each tolerance. Where both sides round
    their times, its commonness is what keeps an exact match from being evidence.
    """
    counts = release.records.map(_crowd_by_second).reduce()
    shares = (0.9 * counts / counts.sum() + 0.1 / DAY).reshape(48, HALF_HOUR)
    running = np.cumsum(np.tile(shares.sum(axis=0), 3))
    at = _second_of_day(known)[:, None] % HALF_HOUR + HALF_HOUR
    in_phase = np.minimum(running[at + TOLERANCES] - running[at - TOLERANCES - 1], 1)
    return in_phase, shares.sum(axis=1)


def measure_crowd(known: Records, release: ShardedRelease) -> Crowd:
    everyone = release.users * _RECORD_UNIT
    near = release.records.map(_crowd_in_space, places=known.xyz).reduce()
    space = near.T / everyone / _KERNEL_UNIT + 0.2 / release.rows
    by_day = release.records.map(_crowd_by_day).reduce(add_by_label)
    day = (known.seconds // DAY).astype(np.int64)
    nearby = sum(
        by_day.reindex(day + apart, fill_value=0).to_numpy() * ((7 - abs(apart)) / 49)
        for apart in range(-6, 7)
    )
    days = np.ptp(np.append(day, by_day.index)) + 1
    in_time = 0.9 * nearby / everyone + 0.1 / days
    return Crowd(np.ascontiguousarray(space), in_time, *_crowd_in_day(known, release))
