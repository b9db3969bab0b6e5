"""``anonymize`` and ``kanon``: check the request, and hand it to pandas' engine or to Dask's."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of
from privnb._data._scan import refuse_identifiers
from privnb._reporting._made import note_made
from privnb._reporting._notices import warn
from privnb._reporting._provenance import about
from privnb._reporting._release import unwrap_release
from privnb._threads import by_column
from privnb.table._audit._households import Households
from privnb.table._audit._measures import EquivalenceClasses, measure
from privnb.table._core._frames import build_release
from privnb.table._core._roles import check_table, scan
from privnb.table._kanon._households._ids import check_households, renumber
from privnb.table._kanon._input import count_input
from privnb.table._kanon._intersection import check_intersections
from privnb.table._kanon._recoding import write_labels
from privnb.table._kanon._record import note_recoded
from privnb.table._kanon._release import Release
from privnb.table._kanon._request import KanonRequest, check_request, with_arguments_of
from privnb.table._kanon._search import ReleasePlan, plan_release
from privnb.table._kanon._typed._check import check_class_weights
from privnb.table._kanon._typed._weights import moved_estimates
from privnb.table._kanon._typed._wording import describe_changes, weight_notices
from privnb.table._kanon._wording import UNPROVEN, make_up_risks, plan_notices
from privnb.table._verify import InputColumn, as_categories, check_classes, check_size


class _ReleasedRows(NamedTuple):
    """Rows that passed their check. ``order`` holds the input's position of each.

    ``moves`` has the unchanged columns whose weighted estimates moved, in standard errors.
    ``risks`` are notices of kept columns that can be worked out from a person's several rows.
    """

    data: pd.DataFrame
    plan: ReleasePlan
    key_of_row: np.ndarray
    order: np.ndarray
    moves: dict[Hashable, float]
    risks: list[str]

    def notices(self) -> list[str]:
        moved = weight_notices(self.plan.roles.weights, self.moves)
        return [*plan_notices(self.plan), *moved, *self.risks]


def _release_frame(table: Any, request: KanonRequest) -> _ReleasedRows:
    """Make and check the rows of a release of ``table``, a frame or an earlier release."""
    frame, guarantee = unwrap_release(table), request.guarantee
    roles, people, weights, households, keys, key_of_row = count_input(table, request, guarantee.k)
    roles.refuse_identifying_secrets()
    plan = plan_release(keys, roles, request)
    order = np.flatnonzero(plan.recoding.class_of_key[key_of_row] >= 0)
    request.rng.shuffle(order)
    labels = {}
    if households is not None:
        order, ids = renumber(households, order, request.dtypes[roles.household], request.rng)
        labels[roles.household] = ids
    labels |= write_labels(frame, keys, key_of_row, plan.recoding, order)
    if weights is not None:
        labels[roles.weights] = plan.weights.iloc[key_of_row[order]]
    data = build_release(frame, order, roles.released, labels)

    check_size(len(data), len(frame), request.suppress)
    sensitive = {
        name: InputColumn(column_of(frame, name), people=people, ordered=whole.ordered)
        for name, whole in zip(roles.sensitive, plan.overall, strict=False)
    }
    owners = None if people is None else people[order]
    shared = [roles.qi[place] for place in plan.shared]
    sources = {
        name: InputColumn(column_of(frame, name), people=households if name in shared else people)
        for name in roles.qi
    }

    def read(column: pd.Series) -> pd.Series:
        if column.name in sources:
            column = as_categories(column) if request.output == "labels" else column
            plan.check_column(column, sources[column.name])
        return column

    columns = by_column(read, [column for _, column in data.items()], len(data))
    as_read = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(data.columns, axis=1)
    check_classes(as_read, roles.qi, guarantee, people=owners, sensitive=sensitive)
    if households is not None:
        check_households(data, roles.household, households[order], shared, guarantee.k)
    moves = {}
    if weights is not None:
        exact, averaged = weights[order], column_of(data, roles.weights)
        check_class_weights(data, roles.qi, averaged, exact.sum())
        unchanged = [*roles.sensitive, *roles.passed]
        moves = moved_estimates(data, unchanged, exact, averaged.to_numpy(dtype=float))
    refuse_identifiers(scan(as_read, roles.keep))
    risks = [] if owners is None else check_intersections(as_read, roles, owners, guarantee)
    return _ReleasedRows(data, plan, key_of_row, order, moves, risks)


def _released_households(released: _ReleasedRows) -> Households | None:
    """The households as a reader of the release finds them, without the cost of a whole audit."""
    plan, keys = released.plan, released.key_of_row[released.order]
    if plan.request.named.household is None or plan.keys.household is None:
        return None
    shown, became = plan.released_keys()
    people = None if shown.person is None else shown.person[became[keys]]
    return Households(plan.keys.household[keys], people, shown.classes()[0][became[keys]])


def _report(frame: pd.DataFrame, released: _ReleasedRows) -> Release:
    """Measure the input and the release, and what the one cost the other."""
    data, plan, key_of_row, order, moves, _ = released
    roles, recoding, request, costs = plan.roles, plan.recoding, plan.request, plan.costs
    k, levels = request.guarantee.k, recoding.levels
    released_keys, became = plan.released_keys()
    before = EquivalenceClasses(frame, roles, plan.keys, key_of_row)
    clean = replace(roles, identifiers=[])
    after = EquivalenceClasses(data, clean, released_keys, became[key_of_row[order]])
    homes = None if plan.keys.household is None else plan.keys.household[key_of_row]
    design: dict[str, Any] = {"weights": roles.weights, "household": roles.household}
    given = measure(before, plan.overall, k, joinable=True, households=homes)
    homes = None if homes is None else homes[order]
    left = measure(after, plan.overall, k, joinable=roles.joins_rows, households=homes)
    return Release(
        data=note_made(data),
        k=k,
        method=request.method.name,
        guarantee=str(request.guarantee),
        loss=costs.loss,
        measure=request.measure,
        output=request.output,
        loss_by_column=costs.by_column,
        levels=None if levels is None else dict(zip(roles.qi, levels, strict=True)),
        optimal=recoding.optimal,
        variance_lost=recoding.variance_lost,
        suppressed=frame.index[became[key_of_row] < 0],
        before=replace(given, **design),
        after=replace(left, **design),
        dropped=[name for name in request.named.every if name not in roles.released],
        notices=tuple(released.notices()),
        _guarantee=request.guarantee,
        _how=request.method.description,
        _roles=roles,
        _costs=costs,
        _changes=describe_changes(plan, moves),
    )


@about("df")
@with_arguments_of(check_request)
def anonymize(df: Any, *arguments: Any, **options: Any) -> Release:
    """Make a k-anonymous release, and report what it cost.

    In the release, every combination of quasi-identifiers is shared by at least ``k`` people, and
    no label shows a value that fewer hold. Identifiers are dropped and the rows are shuffled.
    Separate code checks the result before it is returned. This does not hide who is in the table,
    protect columns outside ``qi``, or survive a second release of the same people. See Sweeney
    (2002), "k-anonymity: a model for protecting privacy".

    Parameters
    ----------
    df, k
        The table or an earlier ``Release``, and the fewest people in an equivalence class.
    qi
        The columns that others may know. By default, all but identifiers, ``sensitive`` and
        ``keep``. Of the columns that you leave unlisted, dates, places, traits and rare text are
        left out.
    sensitive
        Columns that are released as they are, and that ``l`` and ``t`` protect.
    keep
        Columns to release as they are, even if they look like identifiers.
    person
        The column or index level that says whose row it is. It is dropped. By default it is
        found; ``False`` says that each row is a person.
    l, diversity, c
        Every class has ``l`` ``"distinct"`` values of each sensitive column; or as much
        ``"entropy"`` as ``l`` equally common ones; or, if ``"recursive"``, its commonest value has
        under ``c`` times the rows of those from the l-th commonest on.
    t, distance
        No class's sensitive values lie further than ``t`` from the input's, by the earth mover's
        distance. ``"auto"`` uses the order of numbers, dates, and ordered categories that read as
        a scale; ``"ordered"`` that of any ordered categories; ``"equal"`` none, which is stricter.
    method
        ``"mondrian"`` labels each class by its own range or set, and loses least. ``"lattice"``
        gives each whole column one level of its hierarchy, the best possible. ``"mdav"`` releases
        the means of groups of near neighbours, and takes only numbers. ``"cells"`` blanks single
        cells, and leaves the rest as they are, whatever the ``output``.
    output
        ``"labels"`` writes ranges and sets as text, which is true of every row. ``"typed"`` keeps
        each column's type, for regressions and models: a class gets its mean, or one of its own
        categories. Totals and shares are kept, but for outliers.
    weights
        The column of sampling weights. It is released as its class's mean, and means, shares and
        the audits use it. By default, one that is plainly such is found; ``False`` takes none.
    household
        The column that housemates share. It is renumbered, and each column that is fixed within
        households gets one value for all members, in a combination that k households have. The
        members taken together can still single a household out; the report counts those.
    hierarchies
        By column, a DataFrame or a file with a row for each value and a column for each level, the
        raw value first. The lattice builds those that are not given.
    suppress
        The largest share of rows that may be left out. Only the lattice needs to.
    loss
        What to keep low and report: ``"gcp"``, ``"discernibility"`` or ARX's ``"loss"``.
        In place of the first and last, typed output reports its ``"distortion"``, and
        ``"cells"`` the share ``"blanked"``.
    seed
        Repeats the shuffle. Whoever knows it can undo the shuffle, so do not publish it.

    Returns
    -------
    Release

    Raises
    ------
    Infeasible
        If no release meets the request. The message gives one that would.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [31, 33, 52, 58], "job": ["cook", "cook", "nurse", "vet"]})
    >>> release = staff.priv.anonymize(2, ["age", "job"])
    >>> release.data.value_counts().sort_index().to_dict()
    {('<= 34', 'cook'): 2, ('>= 50', '(rare)'): 2}
    >>> release.before.uniques, release.after.uniques, round(release.loss, 3)
    (4, 0, 0.227)
    >>> sorted(staff.priv.anonymize(2, ["age"], output="typed").data["age"])
    [32, 32, 55, 55]
    """
    frame = check_table(df)
    released = _release_frame(df, check_request(df, *arguments, **options))
    if released.plan.recoding.optimal is False:
        warn(UNPROVEN)
    return _report(frame, released)


@with_arguments_of(check_request)
def kanon(df: Any, *arguments: Any, **options: Any) -> pd.DataFrame:
    """Change the table so that everyone looks the same as at least ``k - 1`` others.

    This is ``anonymize(...).data``; see there for what k-anonymity does not cover. What was guessed
    or dropped is said in one warning.

    Parameters
    ----------
    df, k, qi, sensitive
        The table, the fewest people in a class, the columns that others may know, and those to
        release as they are.
    keep, person, l, t, method, output, weights, household, hierarchies, suppress, loss
        As in ``anonymize``.
    seed, diversity, c, distance
        As there too.

    Returns
    -------
    DataFrame
        The released rows, shuffled. A Dask frame gives a lazy Dask frame.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [31, 33, 52, 58], "pay": [41, 38, 60, 55]})
    >>> staff.priv.kanon(2, ["age"], sensitive="pay").sort_values("pay").to_numpy().tolist()
    [['<= 34', 38], ['<= 34', 41], ['>= 50', 55], ['>= 50', 60]]
    """
    check_table(df, dask=True)
    request = check_request(df, *arguments, **options)
    if is_partitioned(df):
        from privnb.table._dask._kanon import release_partitions

        return release_partitions(df, request)
    released = _release_frame(df, request)
    plan, notices, risks = released.plan, released.notices(), []
    if (households := _released_households(released)) is not None:
        risks = make_up_risks(households, plan.roles.household)
    warn(*notices, *risks)
    keys = released.key_of_row[released.order]
    return note_recoded(released.data, unwrap_release(df), plan, keys, notices)
