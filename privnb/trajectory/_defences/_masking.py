"""Three defences that treat each record alone: coarsening, noise and rotating ids."""

import hmac
import secrets
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_option, check_positive
from privnb._data._people import person_ids
from privnb._data._tokens import check_key
from privnb._reporting._notices import warn
from privnb._reporting._provenance import note_derived
from privnb.dp._core import uniform
from privnb.trajectory._defences import _verify
from privnb.trajectory._defences._ids import OLD_IDS_KEPT, draw_new_ids
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import (
    EARTH_KM,
    Duration,
    check_duration,
    check_grid,
    microseconds,
    move_on_sphere,
    slots_of,
    wrap_longitude,
)
from privnb.trajectory._traces._points import Points
from privnb.trajectory._traces._records import Records, read, reading_notices


def _write_release(records: Records, keep_ids: bool) -> pd.DataFrame:
    if keep_ids:
        return records.to_frame()
    ids, number = draw_new_ids(len(records.ids))
    release = replace(records, ids=ids, user=number[records.user]).to_frame()
    _verify.check_new_ids(release, records.ids, len(records.ids))
    return release


def coarsen(
    traces: pd.DataFrame,
    *,
    slot: Duration,
    cell: float,
    keep_ids: bool = False,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> pd.DataFrame:
    """Move each record to the start of its ``slot`` and the centre of its grid ``cell``.

    This guarantees nothing and often barely helps (de Montjoye et al., 2013): see ``evaluate``.

    Parameters
    ----------
    traces, slot, cell
        The records; a length of time, counted from midnight UTC; and a width in metres.
    keep_ids
        Keep the old ids, for ``evaluate``. Never publish those.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    DataFrame
        The four columns, with new ids and no repeated row.

    Examples
    --------
    >>> times = ["2024-03-01 09:15", "2024-03-01 17:40"]
    >>> traces = pd.DataFrame({"user": "a", "time": times, "lat": 45.001, "lon": -30.001})
    >>> coarsen(traces, slot="1D", cell=5000)[["time", "lat", "lon"]].round({"lat": 3, "lon": 3})
            time    lat     lon
    0 2024-03-01  45.01 -29.989
    """
    grid, columns = check_grid(slot, cell), TraceColumns(user, time, lat, lon)
    check_option(keep_ids, "keep_ids", (False, True))
    records = read(traces, columns)
    points = Points(records, grid)
    starts = (points.slots[points.moment] * microseconds(grid.slot)).astype("M8[us]")
    lats, lons = (degrees[points.place] for degrees in grid.cells.centres(points.cells))
    coarse = replace(records, user=points.user, time=starts, lat=lats, lon=lons)
    release = _write_release(coarse, keep_ids)
    _verify.check_coarse(release, grid.slot, grid.cells.metres)
    caveat = OLD_IDS_KEPT if keep_ids else "Coarsening guarantees nothing: try evaluate, or kanon."
    warn(*reading_notices(traces=records), caveat)
    figures = {"people": len(records.ids), "metres": grid.cells.metres, "keep_ids": keep_ids}
    return note_derived(release, "traces.coarsen", traces, records.columns, **figures)


def _draw_uniform(size: int) -> np.ndarray:
    """Draw uniformly between 0 and 1, ends excluded, from the operating system."""
    return (uniform(2**52, size) + 0.5) / 2**52


def laplace_distances(eps: float, size: int) -> np.ndarray:
    """Draw distances in km that give the sphere a density proportional to ``exp(-eps * km)``.

    On a plane these are Gamma(2, 1 / eps). Circles on a sphere are shorter by ``sin(arc) / arc``,
    and rejecting by that factor keeps the guarantee true at any distance.
    """
    arcs = np.empty(0)
    while missing := size - len(arcs):
        if eps * EARTH_KM >= 1:
            arc = -np.log(_draw_uniform(missing) * _draw_uniform(missing)) / eps / EARTH_KM
            chance = np.where(arc < np.pi, np.sinc(arc / np.pi), 0)
        else:  # the noise is wider than the Earth, so start from a uniform place
            arc = np.arccos(2 * _draw_uniform(missing) - 1)
            chance = np.exp(-eps * EARTH_KM * arc)
        arcs = np.append(arcs, arc[_draw_uniform(missing) < chance])
    return arcs * EARTH_KM


def perturb(
    traces: pd.DataFrame,
    eps: float,
    *,
    keep_ids: bool = False,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> pd.DataFrame:
    """Add planar Laplace noise: move each record in a random direction, ``2 / eps`` km on average.

    Times stay exact, so a join on them finds a person's trace. The noise comes from the operating
    system. See Andrés et al. (2013), "Geo-indistinguishability".

    Parameters
    ----------
    traces, eps
        The records, and the privacy loss per km. For *one record*, two true places d km apart make
        any result at most ``exp(eps * d)`` times likelier than each other. A person's n records
        cost ``n * eps``, as do n releases of one: noise on an often visited place averages away.
    keep_ids
        Keep the old ids, for ``evaluate``. Never publish those.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    DataFrame
        The four columns, with new ids.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(100, seed=1)
    >>> noisy = perturb(traces, eps=2)
    >>> round(privnb.trajectory.utility(traces, noisy).median_error_km)
    1
    """
    eps, columns = check_positive(eps, "eps"), TraceColumns(user, time, lat, lon)
    check_option(keep_ids, "keep_ids", (False, True))
    records = read(traces, columns)
    km, bearing = laplace_distances(eps, len(records)), 2 * np.pi * _draw_uniform(len(records))
    lats, lons = move_on_sphere(records.lat, records.lon, km, bearing)
    # Rounding hides the floating-point pattern of the true place; adding 0 turns -0.0 into 0.0.
    lats, lons = lats.round(5) + 0.0, wrap_longitude(lons.round(5)) + 0.0
    before = np.column_stack([records.lat, records.lon])
    _verify.check_noise(before, np.column_stack([lats, lons]), eps)
    release = _write_release(replace(records, lat=lats, lon=lons), keep_ids)
    notices = [
        *reading_notices(traces=records),
        f"eps={eps:g} per km blurs the place of one record, and hides nobody: a person's n records "
        "cost n times that, and times stay exact, so whoever knows a few can find the trace. To "
        "hide who is who, use kanon(traces, 5).",
    ]
    if keep_ids:
        notices.append(OLD_IDS_KEPT)
    warn(*notices)
    figures = {"people": len(records.ids), "km": 2 / eps, "keep_ids": keep_ids}
    return note_derived(release, "traces.perturb", traces, records.columns, **figures)


def rotate_ids(
    traces: pd.DataFrame,
    every: Duration = "1D",
    key: str | bytes | None = None,
    *,
    return_owners: bool = False,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Any:
    """Give each person a new id for ``every`` period: a keyed hash of the old id and the period.

    Times and places are untouched, so the pieces of a trace can still be found and often rejoined:
    this guarantees nothing. See Beresford and Stajano (2003), "Location privacy in pervasive
    computing".

    Parameters
    ----------
    traces, every
        The records, and the length of a period, counted from midnight UTC.
    key
        A secret of 16 bytes or more, which gives later batches matching ids. Without one, no id
        can be made again.
    return_owners
        Also return a Series from new id to old, which undoes the defence. ``evaluate`` and
        ``hit_precision`` take it as ``owners``.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    DataFrame, or (DataFrame, Series)
        The four columns, with the new ids; and the owners, if asked for.

    Examples
    --------
    >>> times = ["2024-03-01 09:15", "2024-03-01 17:40", "2024-03-02 09:10"]
    >>> traces = pd.DataFrame({"user": "a", "time": times, "lat": 45.0, "lon": -30.0})
    >>> release, owners = rotate_ids(traces, return_owners=True)
    >>> release["user"].nunique(), owners.tolist()
    (2, ['a', 'a'])
    """
    length = check_duration(every, "every")
    secret = secrets.token_bytes(32) if key is None else check_key(key)
    check_option(return_owners, "return_owners", (False, True))
    records = read(traces, TraceColumns(user, time, lat, lon))
    period, periods = pd.factorize(slots_of(records.time, length))
    piece, pieces = pd.factorize(records.user * len(periods) + period)
    owner, when = np.divmod(pieces, len(periods))
    # Whether the id is text is hashed too, as it was for the ids that keys have already issued.
    people = person_ids(pd.Series(records.ids))
    names = [f"{microseconds(length)} {not each.lstrip('-').isdecimal()} {each}" for each in people]
    texts = (
        f"{number} {names[who]}"
        for who, number in zip(owner.tolist(), periods[when].tolist(), strict=True)
    )
    tokens = pd.Index(
        hmac.digest(secret, text.encode(errors="surrogatepass"), "sha256")[:12].hex()
        for text in texts
    )
    order = tokens.argsort()
    release = replace(records, ids=tokens[order], user=np.argsort(order)[piece]).to_frame()
    owners = pd.Series(records.ids[owner[order]], tokens[order], name="owner")
    _verify.check_rotation(release, owners, length, len(records))
    warn(*reading_notices(traces=records))
    figures = {"people": len(records.ids), "keep_ids": False}
    note_derived(release, "traces.rotate_ids", traces, records.columns, **figures)
    return (release, owners) if return_owners else release
