"""Days that many people share, such as that of the extract. Moved, each shows how far it moved."""

from typing import NamedTuple

import numpy as np

from privnb.study._release._columns._cells import distinct_pairs

_FEWEST = 5
_SPIKE = 10  # times the people of an ordinary day


class SharedDays(NamedTuple):
    days: tuple[str, ...] = ()  # a few, which can be left blank
    schedule: bool = False  # too many for that, as with a survey's waves or a daily log


def _holders(days: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The days, how many people have each, and how many have any."""
    known = ~np.isnat(days) & (people >= 0)
    numbers = days[known].view(np.int64)
    first = numbers.min(initial=0)
    numbers, whose = distinct_pairs(numbers - first, people[known])
    numbers, counts = np.unique(numbers, return_counts=True)
    return (numbers + first).view("M8[D]"), counts, int(np.count_nonzero(np.bincount(whose)))


def find_shared_days(days: np.ndarray, people: np.ndarray, monthly: bool = False) -> SharedDays:
    """The days that most people have, or that stand out and are a tenth's or end the column.

    >>> days = np.datetime64("2024-01-01") + np.minimum(np.arange(60), 45)
    >>> find_shared_days(days, np.arange(60))
    SharedDays(days=('2024-02-15',), schedule=False)
    """
    days, holders, everyone = _holders(days, people)
    if not len(days):
        return SharedDays()
    at_an_end = (days == days[0]) | (days == days[-1])
    spikes = (holders >= _SPIKE * np.median(holders)) & (at_an_end | (holders >= everyone / 10))
    shared = spikes | (holders >= max(_FEWEST, everyone * (0.9 if monthly else 0.5)))
    if holders[shared].sum() < holders.sum() / 2:
        few = (shared == spikes).all()
    else:
        few = shared.sum() == 1
    return SharedDays(tuple(map(str, days[shared]))) if few else SharedDays(schedule=True)


def counts_to_a_shared_day(numbers: np.ndarray, moments: np.ndarray, people: np.ndarray) -> bool:
    """Whether the numbers are days to or from one day, as a follow-up that the study's end cut."""
    known = (np.abs(numbers) < 1e6) & ~np.isnat(moments)
    days, people = moments[known].astype("M8[D]"), people[known]
    steps = np.rint(numbers[known]).astype(np.int64).view("m8[D]")
    _, holders, everyone = _holders(days, people)
    least = max(_SPIKE, everyone / 10, _SPIKE / 2 * holders.max(initial=0))
    return any(_holders(days + sign * steps, people)[1].max(initial=0) >= least for sign in (1, -1))
