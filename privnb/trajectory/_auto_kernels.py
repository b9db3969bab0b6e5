"""The likelihood ratio of ``auto``, for pairs of users."""

import math

import numpy as np

from privnb._jit import kernel

_DAY = 86_400.0
_WEEK = 7 * _DAY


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
    reach: np.ndarray,
    ratio: np.ndarray,
    unseen: float,
) -> None:
    """Add each known record's log likelihood ratio to its pair's score.

    A side is where each user starts, and rows of x, y, z and seconds. ``reach`` holds the squared
    radius of each space kernel, widest first, and ``ratio`` is scratch space shaped like the
    weights. If ``counts`` has rows, each pair also gets what EM needs: the share of its records
    that the background explains, then each component, each lag, and each hour of the daily lag.
    """
    known_start, mine = known
    shard_start, theirs = shard
    in_space, in_time = crowd
    background, weights, lags, hours = model
    scales, per_lag = len(reach), 48 / _DAY
    for pair in range(len(users)):
        first, end = shard_start[seats[pair]], shard_start[seats[pair] + 1]
        for i in range(known_start[users[pair]], known_start[users[pair] + 1]):
            for s in range(scales):
                ratio[s, 0] = ratio[s, 1] = ratio[s, 2] = ratio[s, 3] = 0.0
            total = 1.0
            for sharing_out in range(2 if len(counts) else 1):
                for j in range(first, end):
                    x, y = mine[i, 0] - theirs[j, 0], mine[i, 1] - theirs[j, 1]
                    z, delay = mine[i, 2] - theirs[j, 2], mine[i, 3] - theirs[j, 3]
                    squared = x * x + y * y + z * z
                    if squared >= reach[0]:
                        continue
                    step = math.floor(delay * per_lag + 0.5)
                    lag, hour = step + len(lags) // 2, step % 48
                    daily = hours[hour]
                    weekly = max(0.0, 1 - abs(delay) / _WEEK) * (1 / 7) / in_time[i]
                    lagged = lags[lag] * 48 / in_time[i] if 0 <= lag < len(lags) else 0.0
                    for s in range(scales):
                        if squared >= reach[s]:
                            break
                        near = 1 - squared / reach[s]
                        near *= near
                        near *= near
                        if not sharing_out:
                            ratio[s, 0] += near
                            ratio[s, 1] += near * daily
                            ratio[s, 2] += near * weekly
                            ratio[s, 3] += near * lagged
                            continue
                        near /= (end - first + unseen) * in_space[i, s] * total
                        counts[pair, 1 + 4 * scales + len(lags) + hour] += (
                            near * daily * weights[s, 1]
                        )
                        if lagged:
                            counts[pair, 1 + 4 * scales + lag] += near * lagged * weights[s, 3]
                if sharing_out:
                    break
                base = background + (1 - background) * unseen / (end - first + unseen)
                total = base
                for s in range(scales):
                    scale = 1 / ((end - first + unseen) * in_space[i, s])
                    for c in range(4):
                        ratio[s, c] *= weights[s, c] * scale
                        total += ratio[s, c]
            scores[pair] += math.log(total)
            if len(counts):
                counts[pair, 0] += background / total
                for s in range(scales):
                    for c in range(4):
                        counts[pair, 1 + 4 * s + c] += ratio[s, c] / total
