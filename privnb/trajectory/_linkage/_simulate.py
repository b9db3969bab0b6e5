"""An attacker's knowledge, made from the holder's own data."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_positive, check_seed
from privnb._reporting._notices import warn
from privnb.trajectory._traces._arrays import sort_order
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, check_duration, microseconds, move_on_sphere
from privnb.trajectory._traces._records import Records, read, reading_notices


def draw_sightings(
    records: Records,
    rng: np.random.Generator,
    points: int,
    users: int | None,
    delay: pd.Timedelta,
    metres: float,
) -> Records:
    records = records.in_order()
    shuffled = sort_order(records.user, rng.integers(2**62, size=len(records)))
    drawn = np.arange(len(records)) - records.start[records.user] < points
    watched = rng.permutation(len(records.ids)) < (users or len(records.ids))
    seen = records.take(shuffled[drawn & watched[records.user]])
    late = np.rint(rng.standard_exponential(len(seen)) * delay.total_seconds()).astype("m8[s]")
    seen = replace(seen, time=seen.time + late)
    if not metres:
        return seen
    km, bearing = rng.rayleigh(metres / 1000, len(seen)), rng.uniform(0, 2 * np.pi, len(seen))
    lat, lon = move_on_sphere(seen.lat, seen.lon, km, bearing)
    return replace(seen, lat=lat, lon=lon)


def simulate(
    traces: pd.DataFrame,
    points: int = 4,
    *,
    users: int | None = None,
    delay: Duration = "0s",
    displacement: float = 0,
    clock_offset: Duration = "0s",
    seed: int | None = None,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> pd.DataFrame:
    """Make the ``known`` table of an attacker who saw a few of each person's records, imperfectly.

    Every record is a visit that ``traces`` holds; for an attacker who saw other visits, split the
    traces first. The kinds of mismatch are those that Wang et al. (2018) found between services.

    Parameters
    ----------
    traces, points, users, seed
        Draw ``points`` records for each of ``users`` people, or for everyone, with this seed.
    delay, clock_offset
        Each record is late by an exponential time with the mean ``delay``, plus the offset.
    displacement
        The standard deviation of Gaussian noise on each axis, in metres.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    DataFrame
        Real data about real people, not a release. Ids are kept, so no ``truth`` is needed.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(100, seed=1)
    >>> simulate(traces, 3, users=10, delay="2h", displacement=400, seed=1).shape
    (30, 4)
    """
    points = check_count(points, "points")
    users = None if users is None else check_count(users, "users")
    late = check_duration(delay, "delay", least="0s")
    shift = check_duration(clock_offset, "clock_offset", least=None)
    in_place = np.isscalar(displacement) and displacement == 0
    metres = 0.0 if in_place else check_positive(displacement, "displacement")
    rng, columns = check_seed(seed), TraceColumns(user, time, lat, lon)
    records = read(traces, columns)
    warn(*reading_notices(traces=records))
    seen = draw_sightings(records, rng, points, users, late, metres)
    return replace(seen, time=seen.time + np.timedelta64(microseconds(shift), "us")).to_frame()
