"""Work shared among the cores. Results never depend on how many there are."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 8  # each holds working space, and Python's share of the work allows no more gain
_MOST_COLUMNS = 3  # at once: each takes about 100 bytes a row, and much of its work holds the GIL
_FEWEST_ROWS = 20_000  # on a shorter table, handing work over costs more than it saves


def thread_count() -> int:
    """The cores that this process may use, unless ``NUMBA_NUM_THREADS`` says otherwise."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")  # read here, as numba is slow to load
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(int(asked), 1) if asked.isdecimal() else min(cores or 1, _MOST_THREADS)


@contextlib.contextmanager
def thread_pool(most: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool that an interrupt or an error leaves at once, with no wait for work under way."""
    pool = ThreadPoolExecutor(
        min(thread_count(), most or thread_count()), thread_name_prefix="privnb"
    )
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def by_column(
    job: Callable[[_Item], _Result], columns: Iterable[_Item], rows: int
) -> list[_Result]:
    """``[job(column) for column in columns]``, side by side if the table is long.

    The job must not warn, draw random numbers or change what another reads.
    """
    if rows < _FEWEST_ROWS or thread_count() == 1:
        return [job(column) for column in columns]
    with thread_pool(_MOST_COLUMNS) as pool:
        return list(pool.map(job, columns))
