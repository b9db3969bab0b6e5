"""Maps of what an attacker knows over each candidate's records, in kilometres and with no place."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED, Chart

_EARTH_KM = 6371.0088
_NEARBY_KM = 50  # a city and its suburbs: on any wider map, a day's places merge into one mark
_NARROWEST_KM = 0.2
_MOST_MARKS = 2_000


class Candidate(NamedTuple):
    """A candidate, whose ``places`` are a row of latitudes and a row of longitudes."""

    title: str
    is_right: bool
    places: np.ndarray


def _km_from(origin: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Project east and north, in the azimuthal equidistant way: distances from 0 are true."""
    (lat0, lon0), (lat, lon) = np.radians(origin), np.radians(places)
    east = np.cos(lat) * np.sin(lon - lon0)
    north = np.cos(lat0) * np.sin(lat) - np.sin(lat0) * np.cos(lat) * np.cos(lon - lon0)
    up = np.sin(lat0) * np.sin(lat) + np.cos(lat0) * np.cos(lat) * np.cos(lon - lon0)
    km, bearing = _EARTH_KM * np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)
    return np.array([km * np.sin(bearing), km * np.cos(bearing)])


def _is_nearby(km: np.ndarray) -> np.ndarray:
    return np.asarray(np.hypot(*km) <= _NEARBY_KM)


def _close_up_corners(known: np.ndarray, traces: Sequence[np.ndarray]) -> np.ndarray:
    """Return the nearby known points, and the corners of a box around most nearby records."""
    corners, records = known[:, _is_nearby(known)], np.hstack(traces)
    records = records[:, _is_nearby(records)]
    if not records.size:
        return corners
    return np.hstack([corners, np.quantile(records, [0.05, 0.95], axis=1).T])


def _draw_maps(
    axes: Any, known: np.ndarray, candidates: Sequence[Candidate], corners: np.ndarray, wide: bool
) -> None:
    centre = (corners.min(axis=1) + corners.max(axis=1))[:, None] / 2
    reach = np.maximum(0.58 * np.ptp(corners, axis=1), _NARROWEST_KM)[:, None]
    reach = np.maximum(reach, reach[::-1] * ([[2], [0.5]] if wide else 1))
    xlim, ylim = centre + reach * [-1, 1]
    panels = np.atleast_1d(axes)
    for ax, candidate in zip(panels, candidates, strict=True):
        inside = (abs(candidate.places - centre) <= reach).all(axis=0)
        marks = candidate.places[:, inside][:, :: inside.sum() // _MOST_MARKS + 1]
        colour = PROTECTED if candidate.is_right else NEUTRAL
        ax.scatter(*marks, s=45, color=colour, alpha=0.45, lw=0, label="candidate's records")
        ax.scatter(*known, s=45, color=EXPOSED, marker="x", label="known points")
        ax.set(xlim=xlim, ylim=ylim, aspect="equal", xlabel="km east")
        ax.locator_params(nbins=5)
        on_map = f"Records on this map: {inside.sum():,} of {len(inside):,}"
        ax.set_title("Zoomed out" if wide else f"{candidate.title}\n{on_map}")
    panels[0].set_ylabel("km north")
    if not wide:
        handles, labels = panels[0].get_legend_handles_labels()
        seen = (abs(known - centre) <= reach).all(axis=0)
        if not seen.all():
            labels[1] += f" ({seen.sum()} of {len(seen)} on these maps)"
        panels[0].figure.legend(handles, labels, loc="outside lower center", ncols=2)


def trace_maps(known: np.ndarray, candidates: Sequence[Candidate]) -> list[Chart]:
    """Draw a close-up of where most known points lie, and the whole if that leaves much out."""
    origin = max(known.T, key=lambda place: _is_nearby(_km_from(place, known)).sum())
    known = _km_from(origin, known)
    candidates = [each._replace(places=_km_from(origin, each.places)) for each in candidates]
    traces = [each.places for each in candidates]
    draw = functools.partial(_draw_maps, known=known, candidates=candidates)
    close_up = functools.partial(draw, corners=_close_up_corners(known, traces), wide=False)
    alt = "Maps of the known points over the records of each of the best candidates"
    maps = [Chart(close_up, alt, (9.5, 3.9), len(candidates), raster=True)]
    if not _is_nearby(known).all() or any(_is_nearby(km).mean() < 0.95 for km in traces):
        whole = functools.partial(draw, corners=np.hstack([known, *traces]), wide=True)
        alt = "The same maps, zoomed out to hold every record"
        maps.append(Chart(whole, alt, (9.5, 2.2), len(candidates), raster=True))
    return maps
