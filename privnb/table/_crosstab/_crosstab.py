"""Tables to publish: count, find the primary cells, hide enough others, and check."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of
from privnb._data._people import NOBODY
from privnb._reporting._made import note_made
from privnb._reporting._notices import list_names
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb.errors import InputError
from privnb.table._core._roles import check_table, people_of
from privnb.table._crosstab._check import Doubt, check_crosstab
from privnb.table._crosstab._counting import (
    Gather,
    LabelCounts,
    Records,
    Tally,
    count_cells,
    count_labels,
    merge_labels,
    merge_tallies,
)
from privnb.table._crosstab._labels import TOTAL, Side, choose_labels, refuse_identifying_labels
from privnb.table._crosstab._layout import Layout
from privnb.table._crosstab._nesting import refuse_nested_columns
from privnb.table._crosstab._report import Crosstab
from privnb.table._crosstab._request import COUNT, SUM, CrosstabRequest
from privnb.table._crosstab._rules import (
    count_measure,
    hiding_costs,
    least_counts,
    primary_cells,
    small_cells,
    sum_measures,
    tariff_column,
)
from privnb.table._crosstab._search._pattern import Pattern, choose_pattern
from privnb.table._crosstab._secrets import guess_secrets, refuse_telling_rows
from privnb.table._crosstab._wide import SYMBOL
from privnb.table._hierarchy._labels import RARE


@about("df")
def crosstab(
    df: Any,
    by: Any,
    *,
    values: Hashable | None = None,
    person: Hashable | None = None,
    threshold: int = 5,
    sensitive: Any = None,
) -> Crosstab:
    """Count people in a table to publish, and hide small cells so that totals keep them hidden.

    Cells of 1 to ``threshold - 1`` people are hidden, with enough others for each to
    be anything up to ``threshold``, for all that a reader can work out. Zeros and totals are
    true. Rare labels are merged. An attack checks the result. See Fischetti and Salazar
    (2000), "Models and algorithms for optimizing cell suppression in tabular data".

    Parameters
    ----------
    df : a pandas or Dask DataFrame, or a `Release`.
    by : one to three columns; the last runs across the top. A list of such lists gives several
        tables, protected together. They may have 10,000 cells in all.
    values : a column to add up as well. A cell is then also hidden if its second largest
        contributor could estimate the largest to within 10%.
    person : the column or index level that says whose row it is; False if each row is a person.
        Found if left out. A person counts once in each cell, and once in each total.
    threshold : the smallest count, other than 0, that may be shown.
    sensitive : the columns whose labels are private; guessed if left out. No row of fewer than
        ``threshold`` people may show, by its zeros, which label they have.

    Returns
    -------
    Crosstab : shows and saves as the wide table. ``data`` has a row for each cell.

    Examples
    --------
    >>> cases = pd.DataFrame({"age": [1] * 2 + [2] * 9 + [3] * 40})
    >>> cases.priv.crosstab("age").to_frame()["count"].to_dict()
    {'1': '*', '2': '*', '3': 40, 'Total': 51}
    """
    frame = check_table(df, dask=True)
    request = CrosstabRequest.checked(frame, by, values, person, threshold, sensitive)
    if is_partitioned(frame):
        from privnb.table._dask._crosstab import gather_on_workers

        person, gather = gather_on_workers(frame, request)
    else:
        person, gather = _gather_here(df, frame, request)
    choose = partial(_choose_sides, request, repeats=person is not None)
    sides = gather(count_labels, merge_labels, choose)
    sizes = [len(side.labels) for side in sides]
    request.refuse_large_tables(sizes)
    for side in sides:
        guessed = request.person is None and person is None
        refuse_identifying_labels(side, request.threshold, rows_by_guess=guessed)
    layout = Layout.of(sizes, request.tables)
    tally = gather(partial(count_cells, sides, layout), merge_tallies, merge_tallies)
    request.refuse_flags(
        are_flags=tally.zeros.any() and tally.mass.any() and not tally.beyond_flags.any()
    )
    request.refuse_tariff(tariff_column(layout, tally, request.threshold))
    if primary_cells(layout, tally, request.threshold).any():
        refuse_nested_columns(sides, layout.tables, gather)
        refuse_telling_rows(sides, layout, tally, request.threshold)
    is_whole = request.values is not None and frame.dtypes[request.values].kind != "f"
    return _protect(request, person, sides, layout, tally, whole_sums=is_whole)


def _choose_sides(request: CrosstabRequest, counts: LabelCounts, *, repeats: bool) -> list[Side]:
    if not len(counts[0][0]):
        raise InputError("The table is empty: it has no rows. Check the filter that made it.")
    secrets = guess_secrets(counts) if request.sensitive is None else request.sensitive
    return [choose_labels(*each, request.threshold, secrets, repeats=repeats) for each in counts]


def _gather_here(
    source: Any, frame: pd.DataFrame, request: CrosstabRequest
) -> tuple[Hashable | None, Gather]:
    person, people = people_of(source, request.person)
    request.refuse_person_as_label(person)
    records = Records(
        [column_of(frame, name) for name in request.columns],
        None if request.values is None else column_of(frame, request.values),
        None if people is None else people.astype(np.int64) - NOBODY,
    )

    def gather(count: Callable[..., Any], _: Callable[..., Any], finish: Callable[..., Any]) -> Any:
        return finish(count(records))

    return person, gather


def _labels_at(sides: Sequence[Side], codes: np.ndarray) -> pd.DataFrame:
    columns = [
        np.fromiter([*side.labels, TOTAL], object)[own]
        for side, own in zip(sides, codes.T, strict=True)
    ]
    names = pd.Index([side.name for side in sides], dtype=object, tupleize_cols=False)
    return pd.DataFrame(np.column_stack(columns), columns=names, dtype=object)


def _published_data(
    sides: Sequence[Side], layout: Layout, tally: Tally, hidden: np.ndarray, sums: Any
) -> pd.DataFrame:
    """Hidden figures are left out, not masked: a nullable array keeps what is under its mask."""
    data = _labels_at(sides, layout.codes)
    for name, figures in {COUNT: tally.people, SUM: sums}.items():
        if figures is not None:
            shown = np.where(hidden, 0, figures[: layout.published])
            is_whole = shown.dtype.kind == "i"
            data[name] = (
                pd.arrays.IntegerArray(shown, hidden.copy())
                if is_whole
                else np.where(hidden, np.nan, shown)
            )
    return data


def _sums_to_show(tally: Tally, *, whole: bool) -> np.ndarray:
    if whole and max(map(abs, tally.whole_sums)) < 2**63:
        return np.array(tally.whole_sums, np.int64)
    return tally.sums


def _homogeneous(
    sides: Sequence[Side], layout: Layout, filled: np.ndarray, printed: np.ndarray
) -> pd.DataFrame:
    """The cells that hold all of a line, which the zeros show to any reader."""
    found = set()
    for table, grid in zip(layout.tables, layout.grids, strict=True):
        for axis, column in enumerate(table):
            parts = np.moveaxis(grid, axis, -1)[..., :-1]
            alone = filled[parts] & (filled[parts].sum(axis=-1, keepdims=True) == 1)
            if parts.shape[-1] > 1:
                found |= {(place, column) for place in np.argsort(printed)[parts[alone]]}
    places, columns = np.array(sorted(found), int).reshape(-1, 2).T
    reveals = pd.Series([sides[column].name for column in columns], dtype=object, name="reveals")
    return pd.concat([_labels_at(sides, layout.codes[printed[places]]), reveals], axis=1)


def _footnotes(
    request: CrosstabRequest, sides: Sequence[Side], tally: Tally, *, hides: bool, adds_up: bool
) -> tuple[str, ...]:
    which = f"Cells of fewer than {request.threshold} people"
    if request.values is not None:
        which += ", or whose sum would reveal one person's amount,"
    notes = {
        f"{SYMBOL} Hidden to protect privacy. {which} are hidden, as are larger cells that would "
        "give them away. Totals include the hidden cells.": hides,
        f"{RARE} pools the labels that fewest people have.": any(side.is_pooled for side in sides),
        "A person counts once in each cell that they fall in, and once in each total, so cells "
        "may add up to more than their total.": not adds_up,
        "Each record with no id counts as one person.": (tally.known < tally.people).any(),
        "Sums leave out missing amounts.": tally.without_amount.any(),
    }
    return tuple(note for note, applies in notes.items() if applies)


def _notices(
    request: CrosstabRequest, person: Hashable | None, sides: Sequence[Side], *, all_hidden: bool
) -> tuple[str, ...]:
    """None gives a number, as that would bound a hidden cell."""
    pooled = [side.name for side in sides if side.is_pooled]
    merged = [side.name for side in sides if side.merged]
    notices = {
        "Even the grand total is hidden, so the table says little. It needs more people, or "
        "fewer labels.": all_hidden,
        f"Counted people by {list_names([person])}, which repeats; `person=False` counts rows.": (
            request.person is None and person is not None
        ),
        f"The rarest labels of {list_names(pooled)} were pooled as {RARE}.": pooled,
        f"Values at the ends of {list_names(merged)} that fewer than {request.threshold} people "
        "have were merged with their neighbours.": merged,
    }
    return tuple(notice for notice, applies in notices.items() if applies)


def _choose_cells(
    request: CrosstabRequest, sides: Sequence[Side], layout: Layout, tally: Tally, *, adds_up: bool
) -> tuple[Pattern, np.ndarray, dict[str, Doubt]]:
    """The pattern, its primary cells, and the doubt that the check must find in each figure.

    Counts come first, as if there were no sums. So a table with sums shows no count that the
    table without them hides, and both may be published.
    """
    threshold, published = request.threshold, slice(layout.published)
    primary = primary_cells(layout, tally, threshold)
    least = least_counts(layout, sides, threshold)
    counts = count_measure(layout, tally, threshold, least)
    costs = hiding_costs(layout, tally.people, threshold)
    # A plain table can always meet the whole rule, so the search's word is not taken for less.
    is_plain = len(layout.tables) == 1 and adds_up
    with Progress("Choosing cells to hide") as progress:
        small = small_cells(tally, threshold)[published]
        pattern = choose_pattern([counts], layout.grids, small, costs, progress.advance)
        fall = (counts if is_plain else pattern.met[0]).must_fall
        doubts = {COUNT: Doubt(tally.people[published], fall, counts.must_rise, least[published])}
        if request.values is None:
            return pattern, primary, doubts
        first, measures = pattern, sum_measures(layout, tally, primary)
        start = first.hidden | primary
        pattern = choose_pattern(measures, layout.grids, start, costs, progress.advance)
    sums = tally.sums[published]
    met = measures if is_plain and sums.min() >= 0 else pattern.met
    below, above = np.sum([(each.must_fall, each.must_rise) for each in met], axis=0)
    doubts[SUM] = Doubt(sums, below, above, np.full(len(sums), 0.0 if sums.min() >= 0 else -np.inf))
    if (first.hidden & ~primary).any():
        pattern = pattern._replace(optimal=first.optimal and (first.hidden == pattern.hidden).all())
    return pattern, primary, doubts


def _protect(
    request: CrosstabRequest,
    person: Hashable | None,
    sides: Sequence[Side],
    layout: Layout,
    tally: Tally,
    *,
    whole_sums: bool,
) -> Crosstab:
    adds_up = not (layout.lines @ tally.people).any()
    pattern, primary, doubts = _choose_cells(request, sides, layout, tally, adds_up=adds_up)
    sums = None if request.values is None else _sums_to_show(tally, whole=whole_sums)
    data = _published_data(sides, layout, tally, pattern.hidden, sums)
    check_crosstab(data, request.threshold, doubts, adds_up=adds_up)

    tables = [tuple(map(request.columns.index, table)) for table in request.groupings]
    rows = layout.in_print(tables, [side.printed for side in sides])
    columns = [*map(request.columns.index, request.by), *range(len(sides), data.shape[1])]
    homogeneous = _homogeneous(sides, layout, tally.people > 0, rows)
    return Crosstab(
        data=note_made(data.iloc[rows, columns].reset_index(drop=True)),
        by=request.by,
        groupings=request.groupings,
        values=request.values,
        person=person,
        threshold=request.threshold,
        footnotes=_footnotes(request, sides, tally, hides=any(pattern.hidden), adds_up=adds_up),
        adds_up=adds_up,
        hidden=int(pattern.hidden.sum()),
        zeros=int((tally.people[: layout.published] == 0).sum()),
        homogeneous=homogeneous.iloc[:, columns[: len(sides) + 1]],
        primary=int(primary.sum()),
        optimal=bool(pattern.optimal),
        notices=_notices(request, person, sides, all_hidden=pattern.hidden[layout.grand_total]),
    )
