"""Bands of numbers or dates, of one width or between the user's breaks, with open ends."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_option, check_positive
from privnb.errors import InputError
from privnb.table._hierarchy._labels import range_label
from privnb.table._masking._line import ODD_DATES, Line

_MONTHS = {"day": 0, "month": 1, "quarter": 3, "year": 12, "decade": 120}
_EXACT_IN_A_FLOAT = 2**52


class Bands(NamedTuple):
    """The band of each point of a line, and each band's ends: both included, or None if open."""

    of_point: np.ndarray
    ends: list[tuple[Any, Any]]


def label_bands(line: Line, bands: Bands, bottom: Any, top: Any) -> list[str | None]:
    """Label each point. A bottom or top code is a band of its own, and cuts its neighbour short."""
    low, high = line.ends(bottom, top)
    ends, places = bands.ends, bands.of_point.copy()
    if low is not None:
        least = line.after(low)
        ends = [(least if a is None else max(a, least), b) for a, b in ends]
    if high is not None:
        most = line.before(high)
        ends = [(a, most if b is None else min(b, most)) for a, b in ends]
    if low is not None:
        places[: line.count_up_to(low)] = len(ends)
    if high is not None:
        places[line.count_below(high) :] = len(ends) + 1
    labels = [range_label(*each) for each in [*ends, (None, low), (high, None)]]
    return [labels[place] for place in places.tolist()]


def bands_between(line: Line, breaks: Any) -> Bands:
    """Each break starts a band. What lies before the first, or from the last on, is a band too."""
    listed = isinstance(breaks, Iterable) and not isinstance(breaks, str | bytes | Mapping)
    points = [line.place(each, "breaks") for each in breaks] if listed else []
    cuts = sorted({line.round_up(point) for point in points if point not in (-np.inf, np.inf)})
    if not cuts:
        raise InputError(
            f"breaks for {line.name!r} must list where its bands start, such as [18, 40, 65]. For "
            "bands of one width, use widths=."
        )
    starts = [line.count_below(cut) for cut in cuts]
    ends = zip([None, *cuts], [*map(line.before, cuts), None], strict=True)
    return Bands(np.searchsorted(starts, np.arange(len(line.points)), side="right"), list(ends))


def bands_of_width(line: Line, width: Any) -> Bands:
    if line.kind == "date":
        return _periods(line, _MONTHS[check_option(width, f"widths[{line.name!r}]", _MONTHS)])
    if line.kind != "number":
        raise InputError(f"{line.name!r} holds durations, which widths cannot band. Use breaks=.")
    step = Fraction(repr(check_positive(width, "width")))  # as typed, so that 0.3 is 3 * 0.1
    if step.denominator == 1 and line.step == 1:
        starts = [int(value) // int(step) * int(step) for value in line.points]
        places, distinct = pd.factorize(np.array(starts, dtype=object))
        return Bands(places, [(start, start + int(step) - 1) for start in distinct])

    numbers = line.points.to_numpy(dtype=float)
    finite = np.isfinite(numbers)
    if np.abs(numbers[finite]).max(initial=0) >= _EXACT_IN_A_FLOAT * float(step):
        raise InputError(f"The width for {line.name!r} is too fine for its numbers. Widen it.")
    # Float division can be out by one, so the edges as they will be written decide.
    near = np.unique(np.floor(numbers[finite] / float(step)).astype(np.int64)[:, None] + [-1, 0, 1])
    lows, highs = (
        [-np.inf, *(float(steps * step) for steps in ends.tolist()), np.inf]
        for ends in (near, near + 1)
    )
    places = np.searchsorted(lows, numbers, side="right") - 1
    return Bands(places, list(zip(lows, highs, strict=True)))


def _periods(line: Line, months: int) -> Bands:
    """Calendar periods, on the clock of the column's time zone; days if ``months`` is 0."""
    moments = line.points
    try:
        clock = moments.tz_localize(None).to_numpy()
        if months:
            since_1970 = clock.astype("M8[M]").astype(np.int64)
            starts, places = np.unique(since_1970 // months * months, return_inverse=True)
            edges = np.array([starts, starts + months]).astype("M8[M]")
        else:
            starts, places = np.unique(clock.astype("M8[D]"), return_inverse=True)
            edges = np.array([starts, starts + np.timedelta64(1, "D")])
        first, beyond = (
            pd.DatetimeIndex(edge.astype("M8[s]"))
            .tz_localize(moments.tz, np.ones(len(edge), dtype=bool), "shift_forward")
            .as_unit(moments.unit)
            for edge in edges
        )
        last = beyond - line.step.as_unit(moments.unit)
    except (TypeError, ValueError, OverflowError):
        raise InputError(ODD_DATES.format(line.name)) from None
    return Bands(places, list(zip(first, last, strict=True)))
