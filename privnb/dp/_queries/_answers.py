"""Answer a query that has been paid for. Every sum gets its noise here, once, on the client."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from privnb._dask._partitions import is_partitioned
from privnb._data._people import person_column
from privnb.dp._core._bounds import (
    MAGNITUDE_BINS,
    ColumnBounds,
    count_magnitudes,
    estimate_bounds,
    estimate_clipping,
)
from privnb.dp._core._calibration import Allowance
from privnb.dp._core._replay import Answer
from privnb.dp._core._tokens import Key
from privnb.dp._queries._limits import ContributionLimits, find_limits
from privnb.dp._queries._query import Query
from privnb.dp._queries._rows import (
    Aggregator,
    KeepRows,
    Measurement,
    Selection,
    View,
    add_up,
    aggregator_in_memory,
    count_people,
    read_rows,
)
from privnb.dp._queries._statistics import COUNTS, StatisticSpec, count_from, make_statistic
from privnb.dp._queries._wording import bounds_notices, limits_notices, threshold_notice

_CLEAR_OF_NOISE = 200  # people for each unit of the noise's scale, so that bounds are found
_SMALL_GROUP = 0.02  # as a share of all people


def make_aggregator(table: Any, selection: Selection) -> Aggregator:
    """Choose the engine that reads ``table``: pandas or Dask."""
    if is_partitioned(table):
        from privnb.dp._queries._dask import aggregator_on_dask

        return aggregator_on_dask(table, selection)
    ids = None if selection.unit.person is None else person_column(table, selection.unit.person)
    return aggregator_in_memory(read_rows(table, ids, selection))


def _measure(
    aggregate: Aggregator,
    view: View,
    measurements: Sequence[Measurement],
    keys: Sequence[Key] | None,
) -> list[np.ndarray]:
    sums = aggregate(partial(add_up, measurements, keys), view)
    parts = np.split(sums, np.cumsum([each.width for each in measurements])[:-1])
    return [each.noise.add_to(part) for each, part in zip(measurements, parts, strict=True)]


def _add_magnitudes(sums: np.ndarray, _: np.ndarray, values: np.ndarray) -> None:
    sums[:, 0] += count_magnitudes(values)


def find_bounds(
    aggregate: Aggregator,
    view: KeepRows,
    columns: Sequence[Hashable],
    allowance: Allowance,
    miss: float,
) -> ColumnBounds:
    """Find bounds, and what they cut off, for the columns that have enough values."""
    noise = view.limit(allowance).split(len(columns)).over_all_groups().noise()
    counts = [Measurement(_add_magnitudes, MAGNITUDE_BINS, noise, column) for column in columns]
    return {
        column: (bounds, estimate_clipping(bounds, noisy, noise, miss))
        for column, noisy in zip(columns, _measure(aggregate, view, counts, None), strict=True)
        if (bounds := estimate_bounds(noisy, noise))
    }


def _find_bounds_within(
    limits: ContributionLimits, query: Query, aggregate: Aggregator, allowance: Allowance
) -> ColumnBounds:
    """Find bounds from fewer of each person's rows, where noise for all would hide every value."""
    view, columns, miss = limits.values, query.unbounded, 1 - query.confidence
    if view.max_total is None:
        return find_bounds(aggregate, view, columns, allowance, miss)
    clear = limits.seen / _CLEAR_OF_NOISE / float(allowance.split(len(columns)).noise().scale)
    fewer = min(max(int(clear), 1), view.max_total)
    ranges = find_bounds(aggregate, replace(view, max_total=fewer), columns, allowance, miss)
    return {
        column: (bounds, clipped and clipped.times(view.max_total / fewer))
        for column, (bounds, clipped) in ranges.items()
    }


def _select_groups(
    aggregate: Aggregator, view: KeepRows, query: Query, share: Allowance
) -> tuple[list[Key], np.ndarray, int]:
    """Select groups by a noisy threshold on people. Return them sorted, their counts, and it."""
    noise = view.limit(share).noise()
    threshold = noise.threshold(query.cost.threshold_delta, view.most_groups)
    people = aggregate(count_people, view)
    keys = list(people)
    noisy = noise.add_to(np.fromiter(people.values(), np.int64, len(keys)))
    shown = sorted(np.flatnonzero(noisy >= threshold).tolist(), key=keys.__getitem__)
    return [keys[at] for at in shown], noisy[shown], threshold


def _count_for_threshold(query: Query, limits: ContributionLimits) -> str | None:
    """The count that was asked for and is one of people, so that it can serve the threshold too."""
    if "people" in query.stats:
        return "people"
    # A row with a blank id must not help a group to show, as it may be anyone's.
    blanks = query.may_be_blank if limits.blank_rows is None else limits.blank_rows > 0
    blanks &= query.unit.guessed
    return "count" if "count" in query.stats and limits.rows.most_rows == 1 and not blanks else None


def _threshold_allowance(
    query: Query, limits: ContributionLimits, left: Allowance, answers: int
) -> Allowance:
    """Give the threshold one answer's share, or half of it if that loses only small groups."""
    half = left.split(2 * (answers + 1))
    threshold = half.noise().threshold(query.cost.threshold_delta) * limits.people.most_groups
    return half if threshold < _SMALL_GROUP * limits.seen else left.split(answers + 1)


def _run_statistics(
    aggregate: Aggregator, query: Query, specs: Mapping[int, StatisticSpec], keys: Sequence[Key]
) -> dict[int, np.ndarray]:
    """Drive the statistics of one view side by side, with one pass over the table a round."""
    (view,), results = {spec.view for spec in specs.values()}, {}
    statistics = {at: make_statistic(query.asked[at][0], spec) for at, spec in specs.items()}
    pending = {at: next(statistic) for at, statistic in statistics.items()}
    while pending:
        sums = _measure(aggregate, view, list(pending.values()), keys)
        for at, noisy in zip(list(pending), sums, strict=True):
            try:
                pending[at] = statistics[at].send(noisy)
            except StopIteration as finished:
                results[at] = finished.value
                del pending[at]
    return results


def _statistic_specs(
    query: Query, limits: ContributionLimits, ranges: ColumnBounds
) -> dict[int, StatisticSpec]:
    """Specify each statistic that can be answered, by its place in the result."""

    def of(view: KeepRows, lost: float) -> StatisticSpec:
        return StatisticSpec(view.limit(query.allowance), query.confidence, lost=lost, view=view)

    specs = {}
    for at, (stat, column) in enumerate(query.asked):
        if stat == "people":
            specs[at] = of(limits.people, limits.people_lost)
        elif stat == "count":
            specs[at] = of(limits.rows, limits.rows_lost)
        elif stat == "sum" and limits.totals is not None:
            if (most := limits.totals.by_column.get(column)) is not None:
                spec = StatisticSpec(query.allowance, query.confidence, column, (-most, most))
                specs[at] = replace(spec, clipped=limits.totals_lost[column], view=limits.totals)
        elif column in ranges:
            bounds, clipped = ranges[column]
            spec = of(limits.values, limits.values_lost)
            specs[at] = replace(spec, column=column, bounds=bounds, clipped=clipped)
    return specs


def answer_query(query: Query, table: Any, allowance: Allowance | None = None) -> Answer:
    """Find any missing limits and bounds, choose the groups, and share out what is left.

    ``allowance`` is the part of the call's cost to use, if not all of it.
    """
    aggregate, start = make_aggregator(table, query.selection), allowance or query.allowance
    limits, left = find_limits(query, aggregate, start)
    notices = limits_notices(query, limits, spent=start.share - left.share)

    ranges: ColumnBounds = {column: (bounds, None) for column, bounds in query.bounds.items()}
    clipping = set(query.stats) - set(COUNTS) - ({"sum"} if limits.totals else set())
    if query.unbounded and clipping:
        left = left.split(2)
        ranges |= _find_bounds_within(limits, query, aggregate, left)
        notices += bounds_notices(query, ranges, spent=left.share)
    # A column without bounds passes its share on. That follows from noisy counts alone.
    specs = _statistic_specs(query, limits, ranges)
    keys: Sequence[Key] | None = query.selection.keys
    shared = _count_for_threshold(query, limits) if keys is None else None
    choosing = left.split(max(len(specs), 1))
    if keys is None and not shared:
        choosing = _threshold_allowance(query, limits, left, len(specs))
        left = replace(left, share=left.share - choosing.share)
    for at, spec in specs.items():
        allowance = replace(spec.allowance, share=left.split(len(specs)).share)
        specs[at] = replace(spec, allowance=allowance)

    results: dict[int, np.ndarray] = {}
    if keys is None:
        counted = limits.rows if shared == "count" else limits.people
        keys, people, threshold = _select_groups(aggregate, counted, query, choosing)
        if shared:
            spec = specs.pop(at := query.asked.index((shared, None)))
            results[at] = count_from(people, spec.allowance.noise(), spec)
        if query.request.delta is None or not keys:
            notices.insert(0, threshold_notice(threshold, len(keys)))

    by_view: dict[View, dict[int, StatisticSpec]] = {}
    for at, spec in specs.items():
        by_view.setdefault(spec.view, {})[at] = replace(spec, groups=len(keys))
    for each in by_view.values():
        results |= _run_statistics(aggregate, query, each, keys)

    figures = np.full((len(keys), len(query.asked), 3), math.nan)
    for at, result in results.items():
        figures[:, at] = result.T
    if limits.saw_nobody and query.unit.guessed:  # as when "student" holds yes and no
        figures[:, :, 0] = math.nan
    return Answer(keys, figures.reshape(-1, 3), notices)
