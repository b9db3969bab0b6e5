"""Trajectory k-anonymity: groups of k people who are given the same trace of boxes."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option, check_positive
from privnb._data._slices import slices_by_work, steps_per_slice
from privnb._reporting._notices import count_of, percent, warn
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import note_derived
from privnb.errors import Infeasible, InputError
from privnb.trajectory._defences import _verify
from privnb.trajectory._defences._ids import OLD_IDS_KEPT, draw_new_ids
from privnb.trajectory._defences._rounding import EdgeGrid, choose_edge_grid, round_boxes
from privnb.trajectory._traces._arrays import offsets, run_starts, slices, spans
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, check_duration, duration_text, wrap_longitude
from privnb.trajectory._traces._records import Records, read, reading_notices

_SEARCH_WORK = 400_000_000  # choosing groups costs users times records, summed over the blocks
_SMALLEST_BLOCK = 200


class _Group(NamedTuple):
    """Users who hide together, and pairs of a box, named by its pivot, and a record in it."""

    members: np.ndarray
    box: np.ndarray
    record: np.ndarray


def _split_population(users: np.ndarray, middle: np.ndarray, most: int) -> list[np.ndarray]:
    """Halve a large population by place or period until every part is cheap to search whole."""
    if len(users) <= most:
        return [users]
    low, high = np.quantile(middle[users], [0.1, 0.9], axis=0)
    ordered = users[np.argsort(middle[users, (high - low).argmax()], kind="stable")]
    return [
        part
        for half in np.array_split(ordered, 2)
        for part in _split_population(half, middle, most)
    ]


def _nearest(spots: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    from privnb.trajectory._defences._kanon_kernels import nearest

    found = np.empty((len(rows), len(bounds)), dtype=np.int64)
    searched = int((bounds[:, 1] - bounds[:, 0]).sum()) + 1
    for some in slices(len(rows), steps_per_slice() // searched):
        nearest(found[some], spots, rows[some], bounds)
    return found


def _form_boxes(members: np.ndarray, spots: np.ndarray, start: np.ndarray) -> _Group:
    """Build boxes around the records of the member with fewest, where every member is near."""
    bounds = np.column_stack([start[members], start[members + 1]])
    sizes = bounds[:, 1] - bounds[:, 0]
    pivots = np.arange(*bounds[sizes.argmin()])
    witnesses = _nearest(spots, pivots, bounds)
    shared = (witnesses >= 0).all(axis=1)
    pivots, witnesses = pivots[shared], witnesses[shared]
    rows = spans(bounds[:, 0], sizes)
    pool = spots[np.append(pivots, rows)]
    joins = _nearest(pool, len(pivots) + np.arange(len(rows)), np.array([[0, len(pivots)]]))[:, 0]
    box = np.append(np.repeat(pivots, len(members)), pivots[joins[joins >= 0]])
    return _Group(members, box, np.append(witnesses, rows[joins >= 0]))


def _form_groups(spots: np.ndarray, start: np.ndarray, k: int) -> Iterator[_Group]:
    """Take the free user with most records and the k - 1 free users who cover them best."""
    from privnb.trajectory._defences._kanon_kernels import SAMPLED_RECORDS, stretch_efforts

    sizes = np.diff(start)
    middle = pd.DataFrame(spots).groupby(np.repeat(np.arange(len(sizes)), sizes)).median()
    free, most = np.arange(0), max(_SEARCH_WORK // len(spots), _SMALLEST_BLOCK, 20 * k)
    with Progress("Grouping traces", total=len(sizes)) as progress:
        for block in _split_population(np.arange(len(sizes)), middle.to_numpy(), most):
            free = np.append(free, block)
            free = free[np.argsort(-sizes[free], kind="stable")]
            while len(free) >= k:
                leader, free = free[0], free[1:]
                effort, lowest = np.full(len(free), np.inf), np.full(k - 1, np.inf)
                if k > 1:
                    for some in slices_by_work(sizes[free] * min(sizes[leader], SAMPLED_RECORDS)):
                        stretch_efforts(effort[some], spots, start, leader, free[some], lowest)
                chosen = np.argpartition(effort, k - 2)[: k - 1] if k > 1 else np.arange(0)
                group = _form_boxes(np.append(leader, free[chosen]), spots, start)
                progress.advance()
                if len(group.box):  # otherwise only the leader is lost, and the rest stay free
                    free = np.delete(free, chosen)
                    progress.advance(k - 1)
                    yield group


def _tabulate_boxes(records: Records, groups: list[_Group], grid: EdgeGrid) -> pd.DataFrame:
    """Make one row for each distinct box of each group: its centre, then its edges."""
    group = np.repeat(np.arange(len(groups)), [len(each.box) for each in groups])
    pivot = np.concatenate([each.box for each in groups])
    record = np.concatenate([each.record for each in groups])
    eastward = wrap_longitude(records.lon[record] - records.lon[pivot])
    seconds, extents = records.seconds, []
    for values, key in (
        (seconds, seconds[record]),
        (records.lat, records.lat[record]),
        (records.lon, eastward),
    ):
        # Longitudes a hair apart can tie once measured from the pivot's.
        order = np.lexsort([values[record], key, pivot])
        first = np.flatnonzero(run_starts(pivot[order]))
        ends = (order[first], order[np.append(first[1:], len(order)) - 1])
        extents += [values[record[end]] for end in ends]
    parts = [group[ends[0]], *round_boxes(extents, grid)]
    table = pd.DataFrame(dict(enumerate(parts))).drop_duplicates()
    return table.sort_values(list(table.columns))


def kanon(
    traces: pd.DataFrame,
    k: int,
    *,
    max_km: float = 20,
    max_time: Duration = "7D",
    keep_ids: bool = False,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> pd.DataFrame:
    """Make every released trace identical to at least ``k - 1`` others.

    Similar people are grouped, and their records become boxes that each member was in. No attack
    can then pick the right trace for more than one in ``k``, but it can find a person's group, and
    so learn where they went. See Gramaglia and Fiore (2015), "Hiding mobile traffic fingerprints
    with GLOVE".

    Parameters
    ----------
    traces, k
        The records, and how many people share each trace.
    max_km, max_time
        The longest side and duration of a box. Records and people that fit no box are left out.
    keep_ids
        Keep the old ids, for ``evaluate``. Never publish those.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    DataFrame
        Each person's boxes under a new id: the centre in ``time``, ``lat`` and ``lon``, and the
        edges in ``time_from``, ``time_to`` and so on. Edges lie outside the records, on a grid of
        0.005 degrees and half an hour. Across the antimeridian ``lon_from`` is above ``lon_to``.

    Examples
    --------
    >>> times = ["2024-03-01 09:00", "2024-03-01 11:00"]
    >>> traces = pd.DataFrame({"user": [*"ab"], "time": times, "lat": [45.0, 45.02], "lon": -30.0})
    >>> kanon(traces, 2)[["time_from", "time_to", "lat_from", "lat_to"]]
                time_from             time_to  lat_from  lat_to
    0 2024-03-01 08:30:00 2024-03-01 12:30:00    44.985  45.025
    1 2024-03-01 08:30:00 2024-03-01 12:30:00    44.985  45.025
    """
    k, max_km = check_count(k, "k"), check_positive(max_km, "max_km")
    longest = check_duration(max_time, "max_time")
    grid = choose_edge_grid(max_km, longest)
    check_option(keep_ids, "keep_ids", (False, True))
    records = read(traces, TraceColumns(user, time, lat, lon)).in_order()
    names = [*records.columns, *records.columns.edges]
    if len(set(names)) < len(names):
        raise InputError(
            "kanon names the edges of its boxes after the time, lat and lon columns, with _from "
            "and _to added, and two columns would share a name. Rename the columns first."
        )
    people = len(records.ids)
    if people < k:
        fix = f"Use k={people}, or add more people." if people > 1 else "Add more people."
        raise Infeasible(f"k={k} needs at least {k} people, but traces has {people}. {fix}")
    seconds = records.seconds - records.seconds.min()
    reach_km, reach_seconds = grid.reach
    spots = np.column_stack([records.xyz / reach_km, seconds / reach_seconds])
    groups = list(_form_groups(spots, records.start, k))
    if not groups:
        raise Infeasible(
            f"No {k} people were found near enough to share a box, so nothing would be released. "
            f"Use {'a smaller k, or ' if k > 2 else ''}a larger max_km or max_time."
        )

    boxes = _tabulate_boxes(records, groups, grid)
    members = np.concatenate([each.members for each in groups])
    # Only those who are released are numbered: a gap would count those who are not.
    ids, number = (records.ids, members) if keep_ids else draw_new_ids(len(members))
    order = np.argsort(number)
    members, group = members[order], order // k
    start = offsets(boxes[0].to_numpy(), len(groups))
    rows = start[group + 1] - start[group]
    values = (
        column.to_numpy()[spans(start[group], rows)] for _, column in boxes.iloc[:, 1:].items()
    )
    unit = records.time.dtype
    shown = [records.on_own_clock(v.astype(unit)) if v.dtype.kind == "M" else v for v in values]
    release = pd.DataFrame(dict(zip(names, [ids[number[order]].repeat(rows), *shown], strict=True)))

    _verify.check_k_anonymous(release, records.columns.user, k)
    _verify.check_round_edges(release, grid.degrees, grid.seconds)
    if not keep_ids:
        _verify.check_new_ids(release, records.ids, len(members))
    original = (records.user, records.time, records.lat, records.lon)
    held = _verify.check_truthful(release, members.repeat(rows), original, longest)
    notices = reading_notices(traces=records)
    if not held.all():
        lost = people - len(members)
        whole = f", and {count_of(lost, 'person', 'people')} of {people:,}" if lost else ""
        notices.append(
            f"Left out {percent(1 - held.mean())} of the records{whole}. To keep more, raise "
            f"max_km={max_km:g} or max_time={duration_text(longest)!r}, or lower k."
        )
    if keep_ids:
        notices.append(OLD_IDS_KEPT)
    warn(*notices)
    figures = {"k": k, "people": people, "released": len(members), "kept": float(held.mean())}
    return note_derived(
        release, "traces.kanon", traces, records.columns, keep_ids=keep_ids, **figures
    )
