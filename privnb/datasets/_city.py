"""A generated city whose people have homes, workplaces and habits."""

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_positive, check_seed

_CENTRE = (45.0, -30.0)  # in the Atlantic, so that no point is anyone's real address
_KM_PER_DEGREE = 111.195
_FIRST_MONDAY = np.datetime64("2024-03-04T00:00:00", "s")
_FAVOURITES = 5
_GPS_ERROR_KM = 0.02
_ACTIVITY_BY_HOUR = np.array([2, 1, 1, 1, 1, 2, 4, 8, 10, *[9] * 8, 11, 11, 10, 9, 8, 6, 4])


def _draw_districts(
    rng: np.random.Generator, size: int, districts: int, spread_km: float, width_km: float
) -> np.ndarray:
    """Draw places, in km east and north of the centre, that gather in districts."""
    centres = rng.normal(0, spread_km, (districts, 2))
    return centres[rng.integers(districts, size=size)] + rng.normal(0, width_km, (size, 2))


def _choose_by_popularity(
    rng: np.random.Generator, places: np.ndarray, size: tuple[int, ...]
) -> np.ndarray:
    """Draw places, a few of which attract most people."""
    appeal = 1 / (5 + np.arange(len(places)))
    return places[rng.choice(len(places), size, p=appeal / appeal.sum())]


def city(
    n: int = 1000, days: int = 14, *, records_per_day: float = 3.0, seed: int | None = None
) -> pd.DataFrame:
    """Generate the location records of ``n`` invented people.

    Each person sleeps at home, most work on weekdays at hours of their own, and all go out to a
    few favourite places and now and then to a new one. Journeys are not modelled, and real people
    are less regular.

    Parameters
    ----------
    n, days, seed
        How many people, for how many days, and a seed to get the same again.
    records_per_day
        The mean. Phones record at random times, some far more often than others.

    Returns
    -------
    DataFrame
        One row for each record: ``user``, ``time``, ``lat`` and ``lon``.

    Examples
    --------
    >>> traces = city(50, days=7, seed=1)
    >>> list(traces.columns), traces["user"].nunique()
    (['user', 'time', 'lat', 'lon'], 50)
    """
    n, days = check_count(n, "n"), check_count(days, "days")
    mean_records = check_positive(records_per_day, "records_per_day") * days
    rng = check_seed(seed)
    scale = max(1, n / 5_000) ** 0.25  # a larger city is wider as well as denser
    homes = _draw_districts(rng, n, int(25 * scale**2), 4 * scale, 0.8)
    offices = _draw_districts(rng, max(10, n // 10), int(6 * scale**2), 2.5 * scale, 0.5)
    venues = _draw_districts(rng, max(30, n // 5), int(12 * scale**2), 3 * scale, 0.6)
    workplaces = _choose_by_popularity(rng, offices, (n,))
    favourites = _choose_by_popularity(rng, venues, (n, _FAVOURITES))
    employed, starts_work = rng.random(n) < 0.8, rng.normal(8.5, 1, n)
    sociable = rng.beta(3, 4, n)

    records = np.maximum(1, rng.poisson(mean_records * rng.gamma(3, 1 / 3, n)))
    user = np.repeat(np.arange(n), records)
    size = len(user)
    day = rng.integers(days, size=size)
    hour = rng.choice(24, size, p=_ACTIVITY_BY_HOUR / _ACTIVITY_BY_HOUR.sum()) + rng.random(size)

    into_shift = hour - starts_work[user]
    at_work = employed[user] & (day % 7 < 5) & (into_shift > 0) & (into_shift < 8.5)
    # Plans hold for three hours, so that records close in time agree on the place.
    plans, plan = np.unique((user * days + day) * 8 + (hour // 3).astype(int), return_inverse=True)
    planner = plans // (days * 8)
    goes_out = (plans % 8 >= 3) & (rng.random(len(plans)) < sociable[planner])
    usual = favourites[planner, np.minimum(rng.geometric(0.45, len(plans)), _FAVOURITES) - 1]
    somewhere_new = rng.random((len(plans), 1)) < 0.25
    outing = np.where(somewhere_new, _choose_by_popularity(rng, venues, (len(plans),)), usual)
    off_duty = np.where(goes_out[:, None], outing, homes[planner])[plan]
    km = np.where(at_work[:, None], workplaces[user], off_duty)
    km += rng.normal(0, _GPS_ERROR_KM, (size, 2))

    seconds = ((day * 24 + hour) * 3600).astype(np.int64)
    order = np.lexsort([seconds, user])
    east, north = km[order].T / _KM_PER_DEGREE
    return pd.DataFrame(
        {
            "user": user[order],
            "time": _FIRST_MONDAY + seconds[order],
            "lat": (_CENTRE[0] + north).round(5),
            "lon": (_CENTRE[1] + east / np.cos(np.radians(_CENTRE[0]))).round(5),
        }
    )
