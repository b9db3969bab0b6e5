"""The likelihood ratio of ``auto``, for pairs of users."""

import math

import numpy as np

from privnb._jit import kernel

_HALF_HOUR = 1_800.0
_WEEK = 7 * 86_400.0


@kernel
def likelihood(
    scores: np.ndarray,
    counts: np.ndarray,
    users: np.ndarray,
    seats: np.ndarray,
    known: tuple[np.ndarray, np.ndarray],
    shard: tuple[np.ndarray, np.ndarray],
    crowd: tuple[np.ndarray, np.ndarray],
    model: tuple[float, np.ndarray, np.ndarray, np.ndarray],
    narrowness: np.ndarray,
    worth: np.ndarray,
) -> None:
    """Add each known record's log likelihood ratio to its pair's score.

    A side is where each user starts, and rows of x, y, z and seconds. ``narrowness`` is one over
    the squared radius of each space kernel, widest first, and ``worth`` is scratch space shaped
    like the weights. If ``counts`` has rows, a second pass gives each pair what EM needs: how many
    of its records are explained by the background, each component, each lag and each daily lag.
    """
    known_start, mine = known
    shard_start, theirs = shard
    in_space, in_time = crowd
    background, weights, lags, daily_lags = model
    scales = len(narrowness)
    for pair in range(len(users)):
        first, end = shard_start[seats[pair]], shard_start[seats[pair] + 1]
        for i in range(known_start[users[pair]], known_start[users[pair] + 1]):
            rare_day = 1 / in_time[i]
            for s in range(scales):
                rare_place = 1 / ((end - first) * in_space[i, s])
                worth[s, 0], worth[s, 1] = weights[s, 0] * rare_place, weights[s, 1] * rare_place
                worth[s, 2] = weights[s, 2] * rare_place * rare_day * (1 / 7)
                worth[s, 3] = weights[s, 3] * rare_place * rare_day * 48
            total = background
            for counting in range(2 if len(counts) else 1):
                for j in range(first, end):
                    x, y = mine[i, 0] - theirs[j, 0], mine[i, 1] - theirs[j, 1]
                    z, delay = mine[i, 2] - theirs[j, 2], mine[i, 3] - theirs[j, 3]
                    squared = x * x + y * y + z * z
                    if squared * narrowness[0] >= 1:
                        continue
                    step = math.floor(delay * (1 / _HALF_HOUR) + 0.5)
                    lag = step + len(lags) // 2
                    daily = daily_lags[step % 48]
                    weekly = max(0.0, 1 - abs(delay) * (1 / _WEEK))
                    lagged = lags[lag] if 0 <= lag < len(lags) else 0.0
                    for s in range(scales):
                        near = 1 - squared * narrowness[s]
                        if near <= 0:
                            break
                        near = (near * near) * (near * near)
                        ever, by_hour = near * worth[s, 0], near * worth[s, 1] * daily
                        by_week, by_lag = near * worth[s, 2] * weekly, near * worth[s, 3] * lagged
                        if not counting:
                            total += (ever + by_hour) + (by_week + by_lag)
                            continue
                        counts[pair, 1 + 4 * s] += ever / total
                        counts[pair, 2 + 4 * s] += by_hour / total
                        counts[pair, 3 + 4 * s] += by_week / total
                        counts[pair, 4 + 4 * s] += by_lag / total
                        counts[pair, 1 + 4 * scales + len(lags) + step % 48] += by_hour / total
                        if lagged:
                            counts[pair, 1 + 4 * scales + lag] += by_lag / total
            scores[pair] += math.log(total)
            if len(counts):
                counts[pair, 0] += background / total
