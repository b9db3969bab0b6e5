"""The likelihood ratio of ``auto``, for pairs of users.

A side is where each user starts, and rows of x, y, z and whole seconds. ``narrowness`` is one over
the squared radius of each space kernel, widest first.
"""

import math

import numpy as np

from privnb._jit import kernel

_HALF_HOUR = 1_800.0
_WEEK = 7 * 86_400.0


@kernel
def _squared_distance(one: np.ndarray, i: int, other: np.ndarray, j: int) -> float:
    x, y, z = one[i, 0] - other[j, 0], one[i, 1] - other[j, 1], one[i, 2] - other[j, 2]
    return x * x + y * y + z * z


@kernel
def count_earlier_visits(
    visits: np.ndarray, known: tuple[np.ndarray, np.ndarray], narrowness: np.ndarray
) -> None:
    """For each record and scale, add up the space kernel over its user's earlier records."""
    start, mine = known
    for user in range(len(start) - 1):
        for i in range(start[user], start[user + 1]):
            for j in range(start[user], i):
                squared = _squared_distance(mine, i, mine, j)
                for s in range(len(narrowness)):
                    visits[i, s] += max(0.0, 1 - squared * narrowness[s]) ** 4


@kernel
def add_simultaneous_visits(
    scores: np.ndarray,
    users: np.ndarray,
    known: tuple[np.ndarray, np.ndarray],
    windows: np.ndarray,
    shard: tuple[np.ndarray, np.ndarray, np.ndarray],
    worth: np.ndarray,
    narrowness: np.ndarray,
    by_delay: np.ndarray,
) -> None:
    """Add the log likelihood ratio of "same visit" alone, for the records in each one's window.

    ``shard`` is each seat's number of records, then each record's seat and row, in time order. A
    row of ``windows`` is a first and an end position there, and the time of ``by_delay[0]``.
    """
    known_start, mine = known
    sizes, seat, theirs = shard
    for row in range(len(users)):
        for i in range(known_start[users[row]], known_start[users[row] + 1]):
            for j in range(windows[i, 0], windows[i, 1]):
                squared, ratio = _squared_distance(mine, i, theirs, j), 0.0
                for s in range(len(narrowness)):
                    ratio += max(0.0, 1 - squared * narrowness[s]) ** 4 * worth[i, s]
                ratio *= by_delay[int(theirs[j, 3]) - windows[i, 2]] / sizes[seat[j]]
                scores[row, seat[j]] += math.log(1 + ratio)


@kernel
def likelihood(
    scores: np.ndarray,
    counts: np.ndarray,
    spans: np.ndarray,
    seats: np.ndarray,
    mine: np.ndarray,
    shard: tuple[np.ndarray, np.ndarray],
    crowd: tuple[np.ndarray, np.ndarray, np.ndarray],
    usual: tuple[np.ndarray, np.ndarray],
    novelty: tuple[np.ndarray, np.ndarray],
    model: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    widths: tuple[np.ndarray, np.ndarray],
    ratio: np.ndarray,
) -> None:
    """Add each known record's log likelihood ratio to its pair's score under each mixture.

    ``ratio`` is scratch space shaped like one mixture. If ``novelty`` is empty, records count as
    independent. If ``counts`` has rows, there is one mixture, and a second pass gives each pair
    what EM needs: how many of its records each component, lag, daily lag and tolerance explains.
    ``spans`` are from ``pair_slices``.
    """
    shard_start, theirs = shard
    in_space, in_time, in_phase = crowd
    usual_lag, usual_daily_lag = usual
    new_place, new_outing = novelty
    mixtures, lags, daily_lags, precision = model
    narrowness, tolerances = widths
    at_daily = len(ratio) + len(lags)
    at_tolerances = at_daily + len(daily_lags)
    for pair in range(len(seats)):
        first, end = shard_start[seats[pair]], shard_start[seats[pair] + 1]
        for i in range(spans[pair, 0], spans[pair, 1]):
            half_hour = math.floor(mine[i, 3] * (1 / _HALF_HOUR) + 0.5) % 48
            rare_day, rare_hour = 1 / in_time[i], 1 / usual_daily_lag[half_hour]
            rare_moment, total = rare_day / usual_lag[half_hour], 0.0
            for c in range(len(ratio)):
                ratio[c] = 0.0
            for counting in range(2 if len(counts) else 1):
                for j in range(first, end):
                    squared = _squared_distance(mine, i, theirs, j)
                    if squared * narrowness[0] >= 1:
                        continue
                    delay = mine[i, 3] - theirs[j, 3]
                    step = math.floor(delay * (1 / _HALF_HOUR) + 0.5)
                    lag, error = step + len(lags) // 2, abs(delay - step * _HALF_HOUR)
                    daily = daily_lags[step % 48] * rare_hour
                    weekly = max(0.0, 1 - abs(delay) * (1 / _WEEK)) * rare_day * (1 / 7)
                    sharpness, lagged = 0.0, 0.0
                    if 0 <= lag < len(lags):
                        for t in range(len(tolerances)):
                            if error > tolerances[t]:
                                break
                            sharpness += precision[t] / in_phase[i, t]
                        lagged = lags[lag] * sharpness * rare_moment
                    by_hour, by_lag = 0.0, 0.0
                    for s in range(len(narrowness)):
                        near = 1 - squared * narrowness[s]
                        if near <= 0:
                            break
                        near = (near * near) * (near * near)
                        if counting:
                            near /= (end - first) * in_space[i, s] * total
                            by_hour += near * daily * mixtures[0, 2 + 4 * s]
                            by_lag += near * lagged * mixtures[0, 4 + 4 * s]
                        else:
                            ratio[1 + 4 * s] += near
                            ratio[2 + 4 * s] += near * daily
                            ratio[3 + 4 * s] += near * weekly
                            ratio[4 + 4 * s] += near * lagged
                    if counting:
                        counts[pair, at_daily + step % 48] += by_hour
                    if by_lag:
                        counts[pair, len(ratio) + lag] += by_lag
                        for t in range(len(tolerances)):
                            if error <= tolerances[t]:
                                share = precision[t] / in_phase[i, t] / sharpness
                                counts[pair, at_tolerances + t] += share * by_lag
                if counting:
                    for c in range(len(ratio)):
                        counts[pair, c] += mixtures[0, c] * ratio[c] / total
                    continue
                ratio[0], time_alone = 1.0, ratio[4] / ((end - first) * in_space[i, 0])
                for s in range(len(narrowness)):
                    ever, rare_place = 1 + 4 * s, 1 / ((end - first) * in_space[i, s])
                    for timing in range(4):
                        ratio[ever + timing] *= rare_place
                    if not len(new_outing):
                        continue
                    # A return to a place says nothing more about the place, but its time still
                    # counts. Within one outing, the reverse holds.
                    new = new_place[i, s]
                    ratio[ever] = new * ratio[ever] + (1 - new)
                    for c in range(ever + 1, ever + 4):
                        timed = new * ratio[c] + (1 - new) * (time_alone if c == ever + 3 else 1)
                        ratio[c] = new_outing[i] * timed + (1 - new_outing[i]) * ratio[ever]
                for m in range(len(mixtures)):
                    total = 0.0
                    for c in range(len(ratio)):
                        total += mixtures[m, c] * ratio[c]
                    scores[pair, m] += math.log(total)
