"""How a column's values behave within people, between them and over time. Arrays only."""

import numpy as np

from privnb._data._codes import distinct_counts, group, group_representatives

_SAMPLED_CELLS = 60_000
_SECONDS_A_DAY = 86_400
_UNITS = (365.25, 30.44, 7.0, 1.0, 1 / 24, 1 / 1_440, 1 / 86_400, 1 / 86_400_000)  # in days
_FEWEST_PAIRS = 12


def sample_people(people: np.ndarray, filled: int) -> np.ndarray:
    """All the rows of some people, enough for a column with so many filled cells."""
    if filled <= _SAMPLED_CELLS:
        return np.arange(len(people))
    count = int(people.max(initial=0)) + 2
    chosen = np.random.default_rng(0).permutation(count) < max(count * _SAMPLED_CELLS / filled, 50)
    return np.flatnonzero(chosen[people])


def _known(codes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = (codes >= 0) & (groups >= 0)
    return codes[known], groups[known]


def _agreement(codes: np.ndarray, groups: np.ndarray) -> tuple[float, float, int] | None:
    """How often a group's rows agree, how often they would by chance, and in how many groups."""
    codes, groups = _known(codes, groups)
    if not len(codes):
        return None
    groups, count = group([groups])
    chosen, sizes = group_representatives(groups, count), np.bincount(groups)
    others = np.ones(len(codes), bool)
    others[chosen] = False
    if not others.any():
        return None
    weights = 1 / (sizes[groups[others]] - 1)
    agreement = np.average(codes[others] == codes[chosen][groups[others]], weights=weights)
    common = np.bincount(codes[chosen], minlength=codes.max() + 1) / count
    chance = np.average(common[codes[others]], weights=weights)
    return float(agreement), float(chance), int((sizes > 1).sum())


def fixedness(codes: np.ndarray, groups: np.ndarray) -> float | None:
    """Cohen's kappa between one row of each group and its others: 1 if they always agree.

    Each group weighs the same, and -1 is a blank in both. None if no group has two values to
    compare, and 0 for a constant.

    >>> fixedness(np.array([0, 0, 1, 1]), groups=np.array([5, 5, 6, 6]))
    1.0
    """
    if (found := _agreement(codes, groups)) is None:
        return None
    agreement, chance, _ = found
    return (agreement - chance) / (1 - chance) if chance < 1 else 0.0


def is_surely_fixed(codes: np.ndarray, groups: np.ndarray, least: float) -> bool:
    """Whether kappa reaches ``least``, in more groups than would agree by chance."""
    if (found := _agreement(codes, groups)) is None:
        return False
    agreement, chance, count = found
    return agreement - chance >= least * (1 - chance) and count >= 5 and chance**count < 0.01


def is_once_a_person(codes: np.ndarray, people: np.ndarray) -> bool:
    """Whether nobody has two filled cells, though by chance several would."""
    codes, people = codes[people >= 0], people[people >= 0]
    if not (codes >= 0).any() or np.bincount(people[codes >= 0]).max() > 1:
        return False
    rows = np.bincount(people)
    return bool(rows.max() == 1 or (rows * (rows - 1) / 2).sum() * (codes >= 0).mean() ** 2 >= 3)


def holders_of(codes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """How many people hold each value that anybody holds."""
    codes, people = _known(codes, people)
    holders = distinct_counts(codes, 0, people) if len(codes) else codes
    return np.asarray(holders[holders > 0])


def numbers_rows(numbers: np.ndarray, people: np.ndarray) -> bool:
    """Whether each person's rows are numbered 1, 2, 3, ..., or from 0."""
    order = np.lexsort([numbers, people])
    same = np.diff(people[order]) == 0
    steps = np.diff(numbers[order])[same]
    return bool(len(steps) and np.nanmin(numbers) in (0, 1) and (steps == 1).mean() > 0.9)


def follows_calendar(codes: np.ndarray, times: np.ndarray, people: np.ndarray) -> bool:
    """Whether the day decides the value, as with a month or a holiday. A weekday does not count."""
    known = (codes >= 0) & ~np.isnat(times)
    codes, days, people = codes[known], times[known].astype("M8[D]"), people[known] + 1

    def decided_by(periods: np.ndarray) -> bool:
        periods = periods - periods.min()
        # One row of each person, as the rows of one visit agree on much.
        rows = group_representatives(*group([periods, people]))
        pairs = len(rows) - len(np.unique(periods))
        return pairs >= _FEWEST_PAIRS and (fixedness(codes[rows], periods[rows]) or 0) > 0.95

    if not len(codes):
        return False
    periods = days.view(np.int64), days.astype("M8[M]").view(np.int64)
    weekly = len(np.unique(days)) > 14 and decided_by(periods[0] % 7)
    return not weekly and any(map(decided_by, periods))


def clock_origins(numbers: np.ndarray, times: np.ndarray, people: np.ndarray) -> np.ndarray | None:
    """If the numbers count time, the moment from which each row's is counted, in days.

    The days are from the first of ``times``. An age counts from a birth, and a serial date from
    the same moment for all.
    """
    known = np.isfinite(numbers) & ~np.isnat(times) & (people >= 0)
    if known.sum() < _FEWEST_PAIRS:
        return None
    seconds = times[known].astype("M8[s]").view(np.int64)
    days, numbers = (seconds - seconds.min()) / _SECONDS_A_DAY, numbers[known]
    groups, count = group([people[known]])
    first = group_representatives(groups, count)[groups]
    passed, counted = days - days[first], numbers - numbers[first]
    for unit in _UNITS:
        slack = max(unit, 1) * 1.05
        apart = np.abs(passed) > slack
        fits = np.abs(passed - counted * unit) <= slack
        if apart.sum() >= _FEWEST_PAIRS / 2 and min(fits.mean(), fits[apart].mean()) > 0.9:
            return np.asarray(days - numbers * unit)
    return None


def look_like_ids(numbers: np.ndarray) -> bool:
    """Whether different whole numbers, in order, look issued and not measured."""
    if len(numbers) < 10 or numbers[0] < 0 or (numbers % 5 == 0).mean() > 0.6:
        return False
    low, high = float(numbers[0]), float(numbers[-1])
    if len(numbers) >= 20 and len(numbers) > 0.8 * (high - low + 1):
        return True
    if low >= 1e6 and high < 10 * low:
        return True
    spread = (numbers - low) / (high - low)
    even = np.abs(spread - np.linspace(0, 1, len(numbers))).max() < 0.05 + 1.5 / len(numbers) ** 0.5
    return bool(even and high >= 1e4 and (high < 10.5 * low or high >= 1e6))


def embed_a_person(numbers: np.ndarray, people: np.ndarray) -> bool:
    """Whether the first or the last digits say whose each is, as in 4201, 4202 and 4301."""
    known = np.isfinite(numbers) & (people >= 0)
    numbers, people = numbers[known], people[known]
    count = len(np.unique(people))
    if count < 10 or len(np.unique(numbers)) < 1.2 * count:
        return False
    parts = (part for digits in range(1, 10) for part in np.divmod(numbers, 10.0**digits))
    codes = (np.unique(part, return_inverse=True)[1] for part in parts)
    return any(each.max() + 1 == count == group([each, people])[1] for each in codes)


def _form_one_hump(bins: np.ndarray) -> bool:
    """Whether they rise to one peak and fall again."""
    peak = int(bins.argmax())
    slopes = bins[: peak + 1], bins[peak:][::-1]
    dips = sum((np.maximum.accumulate(slope) - slope).sum() for slope in slopes)
    tails = max(bins[0], bins[-1]) < bins[peak] * 0.6 and min(bins[0], bins[-1]) < bins[peak] / 4
    return bool(tails and dips <= 0.02 * bins.sum())


def look_like_codes(numbers: np.ndarray) -> bool:
    """Whether whole numbers are few, or lie in heaps with nothing between, as no measure's do."""
    values, counts = np.unique(numbers, return_counts=True)
    if len(values) <= 20:
        return len(numbers) >= 2 * len(values)
    if len(numbers) < 3 * len(values):
        return False
    # Scaled scores have gaps, but from afar, by value or by rank, they have a measure's shape.
    by_value = np.histogram(numbers, 8, tuple(np.quantile(numbers, [0.005, 0.995])))[0]
    by_rank = np.array([part.mean() for part in np.array_split(counts, 8)])
    spread = counts.max() < len(numbers) / 8 and by_value.all()
    if spread and (_form_one_hump(by_value) or _form_one_hump(by_rank)):
        return False
    # Neighbouring values of a measure are about as common as each other.
    steps = np.abs(np.diff(counts)) / np.sqrt(counts[1:] + counts[:-1])
    gaps = np.diff(values)
    scattered = np.median(gaps) > 3 * np.gcd.reduce(gaps.astype(np.int64))
    return bool(scattered or np.median(steps) > 2.5)
