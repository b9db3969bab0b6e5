"""Answer a query that has been paid for. Every sum gets its noise here, once, on the client."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from privnb._notices import listed
from privnb.dp._bounds import MAGNITUDE_BINS, Bounds, bounds_from, count_magnitudes
from privnb.dp._calibration import Allowance, Noise
from privnb.dp._query import Query
from privnb.dp._rows import Key, Measurement, Totals, add_up, count_people
from privnb.dp._statistics import STATISTICS, Question, Statistic, count_from


@dataclass(frozen=True)
class Answer:
    """``figures`` has a row for each of ``keys`` and each thing asked: estimate, low and high."""

    keys: Sequence[Key]
    figures: np.ndarray
    notices: Sequence[str]


def _measure(
    totals: Totals, measurements: Sequence[Measurement], keys: Sequence[Key] | None
) -> list[np.ndarray]:
    sums = totals(partial(add_up, measurements, keys))
    parts = np.split(sums, np.cumsum([each.width for each in measurements])[:-1])
    return [each.noise.add_to(part) for each, part in zip(measurements, parts, strict=True)]


def _add_magnitudes(sums: np.ndarray, _: np.ndarray, values: np.ndarray) -> None:
    sums[:, 0] += count_magnitudes(values)


def find_bounds(
    totals: Totals, columns: Sequence[Hashable], allowance: Allowance
) -> dict[Hashable, Bounds]:
    """Bounds for those of the columns that have enough values, for ``allowance`` in all."""
    noise = allowance.split(len(columns)).pooled().noise()
    counts = [Measurement(_add_magnitudes, MAGNITUDE_BINS, noise, column) for column in columns]
    found = (bounds_from(noisy, noise) for noisy in _measure(totals, counts, None))
    return {column: bounds for column, bounds in zip(columns, found, strict=True) if bounds}


def _large_groups(totals: Totals, noise: Noise, threshold: int) -> tuple[list[Key], np.ndarray]:
    """The groups whose noisy count of people reaches the threshold, sorted, and those counts."""
    people = totals(count_people)
    keys = list(people)
    noisy = noise.add_to(np.fromiter(people.values(), np.int64, len(keys)))
    shown = sorted(np.flatnonzero(noisy >= threshold).tolist(), key=keys.__getitem__)
    return [keys[at] for at in shown], noisy[shown]


def _run(
    totals: Totals, statistics: Mapping[int, Statistic], keys: Sequence[Key]
) -> dict[int, np.ndarray]:
    """Drive the statistics side by side, with one pass over the table for each round."""
    results = {}
    pending = {at: next(statistic) for at, statistic in statistics.items()}
    while pending:
        measured = zip(list(pending), _measure(totals, list(pending.values()), keys), strict=True)
        for at, noisy in measured:
            try:
                pending[at] = statistics[at].send(noisy)
            except StopIteration as finished:
                results[at] = finished.value
                del pending[at]
    return results


def spelled_bounds(bounds: Bounds | None) -> str:
    if bounds is None:
        return "(low, high)"
    return str(tuple(int(end) if end.is_integer() else end for end in bounds))


def _line_to_type(query: Query, bounds: Mapping[Hashable, Bounds]) -> str:
    selection = query.selection
    pairs = (f"{column!r}: {spelled_bounds(bounds.get(column))}" for column in selection.columns)
    arguments = [repr(float(query.cost.eps))]
    arguments += [repr(float(query.cost.delta))] * query.gaussian
    arguments += [f"stat={list(query.stats)}"] * (query.stats != ("count", "mean"))
    arguments += [f"by={list(selection.by)}"] * bool(selection.by)
    arguments += ["keys=keys"] * bool(query.labels)
    arguments += [f"person={selection.person!r}"] * (selection.person is not None)
    arguments += [f"max_rows={selection.max_rows}"] * (selection.max_rows > 1)
    arguments += [f"max_groups={selection.max_groups}"] * (selection.max_groups > 1)
    return f"df.priv.{query.mechanism}({', '.join(arguments)}, bounds={{{', '.join(pairs)}}})"


def _bounds_notices(query: Query, bounds: Mapping[Hashable, Bounds]) -> list[str]:
    notices = ["Half of the cost went on finding bounds privately."]
    found = [f"{c!r} {spelled_bounds(bounds[c])}" for c in query.unbounded if c in bounds]
    if found:
        notices.append(
            f"Found {', '.join(found)}. Values beyond them were clipped, which pulls down the "
            "mean of a long tail; pass bounds= to choose them."
        )
    if failed := [column for column in query.unbounded if column not in bounds]:
        notices.append(
            f"Too few values stood out from the noise in {listed(failed)}, so those answers are "
            "NaN. Name fewer columns, raise eps, or fill in the range that you know: "
            f"{_line_to_type(query, bounds)}"
        )
    return notices


def _threshold_notice(threshold: int, shown: int) -> str:
    return (
        f"Groups with a noisy count below {threshold:,} people are withheld"
        f"{'' if shown else ', which left none'}; list the groups with keys= to answer them all."
    )


def answer(query: Query, totals: Totals) -> Answer:
    """Find any missing bounds, choose the groups, and share what is left among the statistics."""
    allowance, bounds, notices = query.allowance, dict(query.bounds), list(query.notices)
    if query.unbounded:
        allowance = allowance.split(2)
        bounds |= find_bounds(totals, query.unbounded, allowance)
    # A column without bounds passes its share on. That follows from noisy counts alone.
    asked = {at: ask for at, ask in enumerate(query.asked) if ask[1] in (None, *bounds)}
    share = allowance.split(max(len(asked) + query.counts_people_apart, 1))

    results: dict[int, np.ndarray] = {}
    keys: Sequence[Key] | None = query.selection.keys
    if keys is None:
        noise = share.per_person().noise()
        threshold = noise.threshold(query.cost.threshold_delta, share.max_groups)
        keys, people = _large_groups(totals, noise, threshold)
        if not query.counts_people_apart:
            results[query.asked.index(("count", None))] = count_from(
                people, noise, query.confidence
            )
        if query.chose_delta or not keys:
            notices.append(_threshold_notice(threshold, len(keys)))

    statistics = {
        at: STATISTICS[stat](
            Question(share, query.confidence, column, bounds.get(column, (0, 1)), len(keys))
        )
        for at, (stat, column) in asked.items()
        if at not in results
    }
    results |= _run(totals, statistics, keys)

    figures = np.full((len(keys), len(query.asked), 3), math.nan)
    for at, result in results.items():
        figures[:, at] = result.T
    if query.unbounded:
        notices += _bounds_notices(query, bounds)
    return Answer(keys, figures.reshape(-1, 3), notices)
