"""Answer a query that has been paid for. Every sum gets its noise here, once, on the client."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from privnb.dp._core._bounds import (
    MAGNITUDE_BINS,
    Ranges,
    bounds_from,
    clipped_by,
    count_magnitudes,
)
from privnb.dp._core._calibration import Allowance
from privnb.dp._core._replay import Answer
from privnb.dp._core._tokens import Key
from privnb.dp._queries._limits import ContributionLimits, find_limits
from privnb.dp._queries._query import Query
from privnb.dp._queries._rows import KeepRows, Measurement, Totals, View, add_up, count_people
from privnb.dp._queries._statistics import (
    COUNTS,
    STATISTICS,
    Question,
    Statistic,
    count_from,
    quantile,
    quantile_of,
)
from privnb.dp._queries._wording import bounds_notices, limits_notices, threshold_notice

_CLEAR_OF_NOISE = 200  # people for each unit of the noise's scale, so that bounds are found
_SMALL_GROUP = 0.02  # as a share of all people


def _measure(
    totals: Totals, view: View, measurements: Sequence[Measurement], keys: Sequence[Key] | None
) -> list[np.ndarray]:
    sums = totals(partial(add_up, measurements, keys), view)
    parts = np.split(sums, np.cumsum([each.width for each in measurements])[:-1])
    return [each.noise.add_to(part) for each, part in zip(measurements, parts, strict=True)]


def _add_magnitudes(sums: np.ndarray, _: np.ndarray, values: np.ndarray) -> None:
    sums[:, 0] += count_magnitudes(values)


def _limited(allowance: Allowance, view: KeepRows) -> Allowance:
    """The allowance, for people who keep what the view leaves them."""
    return replace(
        allowance, max_rows=view.most_rows, max_groups=view.most_groups, max_total=view.max_total
    )


def find_bounds(
    totals: Totals, view: KeepRows, columns: Sequence[Hashable], allowance: Allowance, miss: float
) -> Ranges:
    """Bounds, and what they cut off, for the columns that have enough values."""
    noise = _limited(allowance, view).split(len(columns)).pooled().noise()
    counts = [Measurement(_add_magnitudes, MAGNITUDE_BINS, noise, column) for column in columns]
    return {
        column: (bounds, clipped_by(bounds, noisy, noise, miss))
        for column, noisy in zip(columns, _measure(totals, view, counts, None), strict=True)
        if (bounds := bounds_from(noisy, noise))
    }


def _find_bounds_within(
    limits: ContributionLimits, query: Query, totals: Totals, allowance: Allowance
) -> Ranges:
    """From fewer of each person's rows, where noise for all of them would hide every value."""
    view, columns, miss = limits.values, query.unbounded, 1 - query.confidence
    if view.max_total is None:
        return find_bounds(totals, view, columns, allowance, miss)
    clear = limits.seen / _CLEAR_OF_NOISE / float(allowance.split(len(columns)).noise().scale)
    fewer = min(max(int(clear), 1), view.max_total)
    ranges = find_bounds(totals, replace(view, max_total=fewer), columns, allowance, miss)
    return {
        column: (bounds, clipped and clipped.times(view.max_total / fewer))
        for column, (bounds, clipped) in ranges.items()
    }


def _large_groups(
    totals: Totals, view: KeepRows, query: Query, share: Allowance
) -> tuple[list[Key], np.ndarray, int]:
    """The groups whose noisy count of people reaches a threshold, sorted; those counts; and it."""
    noise = _limited(share, view).noise()
    threshold = noise.threshold(query.cost.threshold_delta, view.most_groups)
    people = totals(count_people, view)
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
    """As much as one answer gets, or half of that where only small groups are lost by it."""
    half = left.split(2 * (answers + 1))
    threshold = half.noise().threshold(query.cost.threshold_delta) * limits.people.most_groups
    return half if threshold < _SMALL_GROUP * limits.seen else left.split(answers + 1)


def _run(
    totals: Totals, view: View, statistics: Mapping[int, Statistic], keys: Sequence[Key]
) -> dict[int, np.ndarray]:
    """Drive the statistics side by side, with one pass over the table for each round."""
    results = {}
    pending = {at: next(statistic) for at, statistic in statistics.items()}
    while pending:
        sums = _measure(totals, view, list(pending.values()), keys)
        for at, noisy in zip(list(pending), sums, strict=True):
            try:
                pending[at] = statistics[at].send(noisy)
            except StopIteration as finished:
                results[at] = finished.value
                del pending[at]
    return results


def _questions(
    query: Query, limits: ContributionLimits, ranges: Ranges
) -> dict[int, tuple[View, Question]]:
    """What can be asked, by its place in the result, for the whole allowance."""

    def of(view: KeepRows, lost: float, **more: Any) -> tuple[View, Question]:
        return view, Question(_limited(query.allowance, view), query.confidence, lost=lost, **more)

    questions: dict[int, tuple[View, Question]] = {}
    for at, (stat, column) in enumerate(query.asked):
        if stat == "people":
            questions[at] = of(limits.people, limits.people_lost)
        elif stat == "count":
            questions[at] = of(limits.rows, limits.rows_lost)
        elif stat == "sum" and limits.totals is not None:
            if (most := limits.totals.by_column.get(column)) is not None:
                question = Question(query.allowance, query.confidence, column, (-most, most))
                questions[at] = limits.totals, replace(question, clipped=limits.totals_lost[column])
        elif column in ranges:
            bounds, clipped = ranges[column]
            questions[at] = of(
                limits.values, limits.values_lost, column=column, bounds=bounds, clipped=clipped
            )
    return questions


def answer(query: Query, totals: Totals, allowance: Allowance | None = None) -> Answer:
    """Find any missing limits and bounds, choose the groups, and share out what is left.

    ``allowance`` is the part of the call's cost to use, if not all of it.
    """
    start = allowance or query.allowance
    limits, left = find_limits(query, totals, start)
    notices = limits_notices(query, limits, spent=start.share - left.share)

    ranges: Ranges = {column: (bounds, None) for column, bounds in query.bounds.items()}
    clipping = set(query.stats) - set(COUNTS) - ({"sum"} if limits.totals else set())
    if query.unbounded and clipping:
        left = left.split(2)
        ranges |= _find_bounds_within(limits, query, totals, left)
        notices += bounds_notices(query, ranges, spent=left.share)
    # A column without bounds passes its share on. That follows from noisy counts alone.
    questions = _questions(query, limits, ranges)
    keys: Sequence[Key] | None = query.selection.keys
    shared = _count_for_threshold(query, limits) if keys is None else None
    choosing = left.split(max(len(questions), 1))
    if keys is None and not shared:
        choosing = _threshold_allowance(query, limits, left, len(questions))
        left = replace(left, share=left.share - choosing.share)
    for at, (view, question) in questions.items():
        allowance = replace(question.allowance, share=left.split(len(questions)).share)
        questions[at] = view, replace(question, allowance=allowance)

    results: dict[int, np.ndarray] = {}
    if keys is None:
        counted = limits.rows if shared == "count" else limits.people
        keys, people, threshold = _large_groups(totals, counted, query, choosing)
        if shared:
            _, question = questions.pop(at := query.asked.index((shared, None)))
            results[at] = count_from(people, question.allowance.noise(), question)
        if query.chose_delta or not keys:
            notices.insert(0, threshold_notice(threshold, len(keys)))

    statistics: dict[View, dict[int, Statistic]] = {}
    for at, (view, question) in questions.items():
        stat, question = query.asked[at][0], replace(question, groups=len(keys))
        part = quantile_of(stat)
        statistic = quantile(part, question) if part else STATISTICS[stat](question)
        statistics.setdefault(view, {})[at] = statistic
    for view, each in statistics.items():
        results |= _run(totals, view, each, keys)

    figures = np.full((len(keys), len(query.asked), 3), math.nan)
    for at, result in results.items():
        figures[:, at] = result.T
    if limits.saw_nobody and query.unit.guessed:  # as when "student" holds yes and no
        figures[:, :, 0] = math.nan
    return Answer(keys, figures.reshape(-1, 3), notices)
