"""The two loops that touch every released user."""

import math

import numpy as np

from privnb._jit import kernel


@kernel
def select(
    scores: np.ndarray, codes: np.ndarray, best_codes: np.ndarray, best_scores: np.ndarray
) -> None:
    """Fill each row of ``best_*`` with that row's best, in no order. Lower codes win ties.

    The row is a heap with its worst member on top, so most candidates cost one comparison.
    """
    count = best_codes.shape[1]
    for row in range(len(scores)):
        for at in range(count):
            best_scores[row, at], best_codes[row, at] = -np.inf, 1 << 62
        worst, worst_code = -np.inf, 1 << 62
        for seat in range(len(codes)):
            score, code = scores[row, seat], codes[seat]
            if score < worst or (score == worst and code > worst_code):
                continue
            at = 0
            while 2 * at + 1 < count:
                child = 2 * at + 1
                if child + 1 < count:
                    left, right = best_scores[row, child], best_scores[row, child + 1]
                    later = best_codes[row, child + 1] > best_codes[row, child]
                    if right < left or (right == left and later):
                        child += 1
                below, below_code = best_scores[row, child], best_codes[row, child]
                if below > score or (below == score and below_code < code):
                    break
                best_scores[row, at], best_codes[row, at] = below, below_code
                at = child
            best_scores[row, at], best_codes[row, at] = score, code
            worst, worst_code = best_scores[row, 0], best_codes[row, 0]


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
