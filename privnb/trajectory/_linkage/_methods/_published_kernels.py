"""The published attacks that cost one pass over two users' points for each pair.

``spans``, from ``pair_slices``, are the known points to read. A pair may take several calls.
"""

import math

import numpy as np

from privnb._jit import kernel
from privnb.trajectory._traces._points import LONGEST_GAP, Chain, Habits, Timeline

_FLOOR = 1e-6  # a record that nothing explains; without it one stray record vetoes a true match


@kernel
def _apart(one: np.ndarray, i: int, other: np.ndarray, j: int) -> float:
    """The squared distance."""
    x, y, z = one[i, 0] - other[j, 0], one[i, 1] - other[j, 1], one[i, 2] - other[j, 2]
    return x * x + y * y + z * z


@kernel
def _gauss(squared: float, sigma: float) -> float:
    variance = sigma * sigma
    if squared > 4.5 * 4.5 * variance:
        return 0.0
    return math.exp(-squared / (2 * variance)) / (2 * math.pi * variance)


@kernel
def nflx(
    scores: np.ndarray,
    users: np.ndarray,
    seats: np.ndarray,
    known: tuple[Habits, np.ndarray, np.ndarray],
    shard: tuple[Habits, np.ndarray, np.ndarray],
    rarity: np.ndarray,
) -> None:
    mine, my_start, my_slot = known
    theirs, their_start, their_slot = shard
    for pair in range(len(users)):
        b, end = theirs.start[seats[pair]], theirs.start[seats[pair] + 1]
        for a in range(mine.start[users[pair]], mine.start[users[pair] + 1]):
            while b < end and theirs.cell[b] < mine.cell[a]:
                b += 1
            if b == end or theirs.cell[b] != mine.cell[a]:
                continue
            gaps, j = 0, their_start[b]
            for i in range(my_start[a], my_start[a + 1]):
                while j + 1 < their_start[b + 1] and (
                    their_slot[j + 1] - my_slot[i] < my_slot[i] - their_slot[j]
                ):
                    j += 1
                gaps += abs(their_slot[j] - my_slot[i])
            often = math.exp(min(mine.points[a], theirs.points[b], 4) / 2)
            scores[pair] += (often + math.exp(-gaps / mine.points[a] / 10)) * rarity[a]


@kernel
def msq(
    sums: np.ndarray, spans: np.ndarray, seats: np.ndarray, known: Timeline, shard: Timeline
) -> None:
    """Add up, for each pair, minus the squared distances within each slot, and their number."""
    for pair in range(len(seats)):
        first, end = shard.start[seats[pair]], shard.start[seats[pair] + 1]
        total, count = sums[pair, 0], sums[pair, 1]
        for i in range(spans[pair, 0], spans[pair, 1]):
            while first < end and shard.slot[first] < known.slot[i]:
                first += 1
            j = first
            while j < end and shard.slot[j] == known.slot[i]:
                total -= _apart(known.xyz, i, shard.xyz, j)
                count += 1
                j += 1
        sums[pair, 0], sums[pair, 1] = total, count


@kernel
def _step(
    before: np.ndarray, after: np.ndarray, seat: int, habits: Habits, chain: Chain, forward: bool
) -> None:
    """Apply one user's transition matrix, which is sparse plus rank one, from either side."""
    first, grid_cells = habits.start[seat], habits.start[seat + 1] - habits.start[seat]
    inward, outward = (chain.restart, habits.share) if forward else (habits.share, chain.restart)
    source, target = (chain.source, chain.target) if forward else (chain.target, chain.source)
    restarting = 0.0
    for r in range(grid_cells):
        restarting += before[r] * inward[first + r]
    for r in range(grid_cells):
        after[r] = restarting * outward[first + r]
    for move in range(chain.start[seat], chain.start[seat + 1]):
        after[target[move] - first] += before[source[move] - first] * chain.chance[move]


@kernel
def hmm(
    scores: np.ndarray,
    spans: np.ndarray,
    seats: np.ndarray,
    openings: np.ndarray,
    known: Timeline,
    habits: Habits,
    chain: Chain,
    sigma: float,
    state: np.ndarray,
    spare: np.ndarray,
) -> None:
    """The forward algorithm. ``state`` and ``spare`` have room for any user's grid cells.

    ``openings`` are the known users' first points. From any later one, ``state`` carries on.
    """
    for pair in range(len(seats)):
        seat, opening = seats[pair], openings[pair]
        first, grid_cells = habits.start[seat], habits.start[seat + 1] - habits.start[seat]
        for i in range(spans[pair, 0], spans[pair, 1]):
            if i == opening or known.slot[i] - known.slot[i - 1] > LONGEST_GAP:
                for r in range(grid_cells):
                    state[r] = habits.share[first + r]
            else:
                for _ in range(known.slot[i] - known.slot[i - 1]):
                    _step(state, spare, seat, habits, chain, True)
                    for r in range(grid_cells):
                        state[r] = spare[r]
            total = 0.0
            for r in range(grid_cells):
                state[r] *= _gauss(_apart(known.xyz, i, habits.xyz, first + r), sigma) + _FLOOR
                total += state[r]
            for r in range(grid_cells):
                state[r] /= total
            scores[pair] += math.log(total)


@kernel
def fill_gaps(
    weights: np.ndarray,
    gaps: np.ndarray,
    shard: Timeline,
    habit: np.ndarray,
    habits: Habits,
    chain: Chain,
    ahead: np.ndarray,
    behind: np.ndarray,
) -> None:
    """Weigh every grid cell of a user in every empty slot of a gap, given both of its ends.

    A gap is its seat and three offsets: of the slot before it, of the one after, and of the end of
    that one.
    """
    out = 0
    for gap in range(len(gaps)):
        seat, before, after, end = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2], gaps[gap, 3]
        first, grid_cells = habits.start[seat], habits.start[seat + 1] - habits.start[seat]
        length = shard.slot[after] - shard.slot[before]
        for r in range(grid_cells):
            ahead[0, r] = behind[0, r] = 0.0
        for j in range(before, after):
            ahead[0, habit[j] - first] = shard.weight[j]
        for j in range(after, end):
            behind[0, habit[j] - first] = shard.weight[j]
        for s in range(1, length):
            _step(ahead[s - 1], ahead[s], seat, habits, chain, True)
            _step(behind[s - 1], behind[s], seat, habits, chain, False)
        for s in range(1, length):
            total = 0.0
            for r in range(grid_cells):
                total += ahead[s, r] * behind[length - s, r]
            for r in range(grid_cells):
                weights[out + r] = ahead[s, r] * behind[length - s, r] / total
            out += grid_cells


@kernel
def gm(
    scores: np.ndarray,
    spans: np.ndarray,
    seats: np.ndarray,
    known: Timeline,
    shard: Timeline,
    habits: Habits,
    model: tuple[np.ndarray, np.ndarray, float],
    everyone: np.ndarray,
) -> None:
    """``everyone`` is the density of the whole release at each known point."""
    pi, sigma, habit_sigma = model
    reach = len(pi) // 2
    for pair in range(len(seats)):
        seat = seats[pair]
        first, end = shard.start[seat], shard.start[seat + 1]
        for i in range(spans[pair, 0], spans[pair, 1]):
            usual, points = everyone[i], 1
            for r in range(habits.start[seat], habits.start[seat + 1]):
                usual += habits.points[r] * _gauss(_apart(known.xyz, i, habits.xyz, r), habit_sigma)
                points += habits.points[r]
            while first < end and shard.slot[first] < known.slot[i] - reach:
                first += 1
            seen, unseen, j = 0.0, 1.0, first
            while j < end and shard.slot[j] <= known.slot[i] + reach:
                p = known.slot[i] - shard.slot[j] + reach
                chance = pi[p] * shard.weight[j]
                seen += chance * _gauss(_apart(known.xyz, i, shard.xyz, j), sigma[p])
                unseen -= chance
                j += 1
            scores[pair] += math.log(_FLOOR + seen + max(unseen, 0.0) * usual / points)


@kernel
def gm_expectations(
    sums: np.ndarray,
    spans: np.ndarray,
    seats: np.ndarray,
    known: Timeline,
    shard: Timeline,
    pi: np.ndarray,
    sigma: np.ndarray,
) -> None:
    """EM's first step: for each pair and offset, the points it explains and their squared error."""
    reach = len(pi) // 2
    for pair in range(len(seats)):
        first, end = shard.start[seats[pair]], shard.start[seats[pair] + 1]
        for i in range(spans[pair, 0], spans[pair, 1]):
            while first < end and shard.slot[first] < known.slot[i] - reach:
                first += 1
            total = _FLOOR
            for sharing_out in range(2):
                j = first
                while j < end and shard.slot[j] <= known.slot[i] + reach:
                    p = known.slot[i] - shard.slot[j] + reach
                    squared = _apart(known.xyz, i, shard.xyz, j)
                    likelihood = pi[p] * shard.weight[j] * _gauss(squared, sigma[p])
                    if sharing_out:
                        sums[pair, 0, p] += likelihood / total
                        sums[pair, 1, p] += likelihood / total * squared
                    else:
                        total += likelihood
                    j += 1


@kernel
def tm(
    scores: np.ndarray,
    spans: np.ndarray,
    seats: np.ndarray,
    known: Timeline,
    shard: Timeline,
    pi: np.ndarray,
) -> None:
    reach = len(pi) // 2
    for pair in range(len(seats)):
        first, end = shard.start[seats[pair]], shard.start[seats[pair] + 1]
        for i in range(spans[pair, 0], spans[pair, 1]):
            while first < end and shard.slot[first] < known.slot[i] - reach:
                first += 1
            nearest, j = reach + 1, first
            while j < end and shard.slot[j] <= known.slot[i] + reach:
                p = known.slot[i] - shard.slot[j]
                if shard.cell[j] == known.cell[i] and abs(p) < abs(nearest):
                    nearest = p
                j += 1
            if nearest <= reach:
                scores[pair] += pi[nearest + reach]


@kernel
def active_together(
    counts: np.ndarray,
    users: np.ndarray,
    seats: np.ndarray,
    known: Timeline,
    shard: Timeline,
    offset: int,
) -> None:
    for pair in range(len(users)):
        j, end = shard.start[seats[pair]], shard.start[seats[pair] + 1]
        opening = known.start[users[pair]]
        for i in range(opening, known.start[users[pair] + 1]):
            while j < end and shard.slot[j] < known.slot[i] - offset:
                j += 1
            new_slot = i == opening or known.slot[i] != known.slot[i - 1]
            if new_slot and j < end and shard.slot[j] == known.slot[i] - offset:
                counts[pair] += 1
