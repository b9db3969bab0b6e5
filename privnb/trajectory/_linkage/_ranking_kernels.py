"""The two loops that touch every released user."""

import heapq
import math

import numpy as np

from privnb._jit import kernel


@kernel
def select(
    scores: np.ndarray, codes: np.ndarray, best_codes: np.ndarray, best_scores: np.ndarray
) -> None:
    """Fill each row of ``best_*`` with that row's best, in no order. Lower codes win ties.

    A heap keeps the worst of them on top, so most candidates cost one comparison.
    """
    for row in range(len(scores)):
        worst = (-np.inf, -(1 << 62))
        heap = [worst] * best_codes.shape[1]
        for seat in range(len(codes)):
            if scores[row, seat] >= worst[0] and (scores[row, seat], -codes[seat]) > worst:
                heapq.heapreplace(heap, (scores[row, seat], -codes[seat]))
                worst = heap[0]
        for at, (score, negated_code) in enumerate(heap):
            best_scores[row, at], best_codes[row, at] = score, -negated_code


@kernel
def add_shared_features(
    scores: np.ndarray,
    users: np.ndarray,
    known: tuple[np.ndarray, np.ndarray, np.ndarray],
    holders: tuple[np.ndarray, np.ndarray, np.ndarray],
    entropy: bool,
) -> None:
    """For each feature that two users share, add the product of their values.

    With ``entropy``, add what mixing the two values gains in Jensen-Shannon terms instead.
    """
    known_start, feature, known_value = known
    holder_start, seat, value = holders
    for row in range(len(users)):
        for i in range(known_start[users[row]], known_start[users[row] + 1]):
            a, b, gain = known_value[i], 0.0, 0.0
            for j in range(holder_start[feature[i]], holder_start[feature[i] + 1]):
                if not entropy:
                    gain = a * value[j]
                elif value[j] != b:
                    b = value[j]
                    gain = a * math.log(1 + b / a) + b * math.log(1 + a / b)
                scores[row, seat[j]] += gain
