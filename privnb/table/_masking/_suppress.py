"""Suppression: blank columns or cells, or leave out the rows of small equivalence classes."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_count, check_seed
from privnb._data._codes import (
    classes_of,
    column_of,
    distinct_codes,
    distinct_counts,
    encode,
    group,
    group_representatives,
)
from privnb._data._column_names import reads_as_identifier
from privnb._data._people import class_sizes, with_blanks_apart
from privnb._data._scan import refuse_identifiers
from privnb._reporting._notices import count_of, list_names, percent, warn
from privnb.errors import Infeasible, InputError
from privnb.table._core._frames import build_release
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._roles import ColumnRoles, assign_roles, check_named, check_table, scan
from privnb.table._hierarchy._labels import ANY, lone_labels
from privnb.table._kanon._costs import hardest_hit_groups, sum_by_band
from privnb.table._masking._columns import as_labels, unpack_categories, with_missing, writable
from privnb.table._masking._releasing import Microdata, note_masked
from privnb.table._verify import check_classes

_COLUMNS_NAMED = 3
_MOSTLY_FIXED = 0.8


def suppress(
    df: Any,
    columns: Any = None,
    *,
    where: Any = None,
    k: int | None = None,
    qi: Any = None,
    sensitive: Any = None,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Blank columns or cells, or leave out the rows of classes under ``k``, or both.

    Blanking promises nothing by itself: a lone blank stands out as much as the value it hid. With
    ``k``, the result is checked to be k-anonymous. The rows that go are those of minorities. See
    Samarati and Sweeney (1998), "Protecting privacy when disclosing information".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    columns : the columns to blank.
    where : one True or False for each row: blank only there. By default, everywhere. A value that
        is fixed for a person, such as a postal code, goes from all their rows.
    k, qi, sensitive, keep, person : as in `kanon`. Without ``k``, see `generalize`.
    seed : repeats the shuffle. Whoever knows it can undo the shuffle.

    Returns
    -------
    DataFrame : the rows that are left, shuffled. A blank is ``*``; but with ``where``, numbers,
        dates, booleans and ordered categories keep their type, and a blank is missing.

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [30, 30, 97], "job": ["cook", "vet", "vet"]})
    >>> staff.priv.suppress("age", where=staff["age"] > 90)["age"].sort_values().tolist()
    [30.0, 30.0, nan]
    """
    source, df = df, check_table(df)
    _refuse_counts(df, person)
    columns, rng = check_columns(df, columns, "columns"), check_seed(seed)
    if where is not None and not columns:
        raise InputError("where says in which rows to blank. Name the columns to blank as well.")
    if k is None and not columns:
        raise InputError("Say what to suppress: columns to blank, or k= to leave out rare rows.")
    if k is None and any(each is not None for each in (qi, sensitive)):
        raise InputError("qi and sensitive apply to k. Give k as well, such as k=5.")
    hidden = _check_where(df, where)
    stars = as_labels([ANY], np.zeros(len(df), dtype=np.intp))
    blanked = {
        name: stars if where is None else _blank_cells(column_of(df, name), hidden)
        for name in columns
    }
    if k is None:
        table = Microdata(source, keep, person)
        # Blanking some names leaves the others.
        partly = [] if hidden.all() else table.find_identifiers(blanked)
        names, notices = table.screen_columns(blanked.keys() - partly)
        if table.repeats_people and table.people is not None and not hidden.all():
            for name in columns:
                column = column_of(df, name)
                wider = _with_repeats(distinct_codes(column), hidden, table.people)
                if (more := int((wider & ~hidden & column.notna().to_numpy()).sum())) > 0:
                    blanked[name] = _blank_cells(column, wider)
                    notices.append(
                        f"Blanked {count_of(more, 'more cell')} of {list_names([name])}, in which "
                        "a person's other rows would give the value back."
                    )
        data = table.release(rng.permutation(len(df)), blanked, names)
        warn(*notices)
        return note_masked(data, "suppress", df, blanked)

    k = check_count(k, "k")
    gone = columns if hidden.all() else []
    named = check_named(df, qi, sensitive, person, keep)
    # A column of nothing but blanks gives nothing away.
    emptied = [name for name in gone if named.qi and name not in named.qi]
    roles, people = assign_roles(source, replace(named, keep=[*named.keep, *emptied]), k)
    roles.refuse_identifying_secrets()
    rows = build_release(df, slice(None), roles.released, blanked)
    order = rng.permutation(_rows_in_classes_of_k(rows, roles, people, k))
    alike = {name: _unify_spellings(column_of(rows, name)).iloc[order] for name in roles.qi}
    data = build_release(rows, order, roles.released, alike)
    owners = None if people is None else people[order]
    check_classes(data, roles.qi, Guarantee(k), people=owners, sensitive={})
    refuse_identifiers(scan(data, roles.keep))
    notices = [*roles.notices, *_loss_notices(df, order, roles, k), *roles.left_out_notices]
    if passed := [name for name in roles.passed if name not in gone]:
        notices.append(f"Released as they are, and able to identify: {list_names(passed)}.")
    warn(*notices)
    return note_masked(data, "suppress", df, blanked, k=k, qi=tuple(roles.qi))


def _refuse_counts(df: pd.DataFrame, person: Any) -> None:
    """Refuse what ``pd.crosstab`` makes: its labels are its index, and its totals undo a blank."""
    by = [*df.index.names, *df.columns.names]
    if person is not None or None in by or any(dtype.kind not in "iuf" for dtype in df.dtypes):
        return
    if not any(map(reads_as_identifier, df.index.names)):
        raise InputError(
            "This is a table of counts, and suppress takes rows of people. To hide small cells, "
            f"call df.priv.crosstab({by!r}) on the rows that it was counted from. If these rows "
            "are people, pass person=False."
        )


def _check_where(df: pd.DataFrame, where: Any) -> np.ndarray:
    if where is None:
        return np.ones(len(df), dtype=bool)
    if isinstance(where, pd.Series) and not where.index.equals(df.index):
        raise InputError("where has another index than the table. Compute it from the table.")
    if isinstance(where, pd.Series) and where.dtype.kind == "b":
        where = where.to_numpy(dtype=bool, na_value=True)  # when unsure, hide
    mask = np.asarray(where)
    if mask.dtype != bool or mask.shape != (len(df),):
        raise InputError(
            f"where must hold one True or False for each row ({len(df):,} in all), as "
            "df['age'] > 90 does."
        )
    return mask


def _with_repeats(codes: np.ndarray, hidden: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Also hide a hidden value in its owner's other rows, if most people never change theirs."""
    people = with_blanks_apart(people)
    rows = np.bincount(people)
    if (distinct_counts(people, len(rows), codes)[rows > 1] == 1).mean() < _MOSTLY_FIXED:
        return hidden
    pairs, count = group([people, codes])
    return np.asarray(np.bincount(pairs, hidden, count)[pairs] > 0)


def _blank_cells(column: pd.Series, hidden: np.ndarray) -> pd.Series:
    """Write ``*`` in text. Any other column keeps its type, in which a blank is missing."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if is_category and column.dtype.ordered:
        return with_missing(column, hidden)
    codes, domain = encode(unpack_categories(column))
    if domain.is_ranged or not any(isinstance(value, str) for value in domain.values):
        return with_missing(column, hidden)
    labels = [*lone_labels(domain, np.arange(domain.size)), ANY]
    blanked = as_labels(labels, np.where(hidden, domain.size, codes))
    if is_category:
        return blanked.astype("category")
    return blanked.astype(writable(column).dtype)


def _unify_spellings(column: pd.Series) -> pd.Series:
    """Write equal values alike: 1 and 1.0, 0.0 and -0.0, or None and NaN can be told apart."""
    codes = distinct_codes(column)
    return column.iloc[group_representatives(codes, codes.max() + 1)[codes]]


def _rows_in_classes_of_k(
    table: pd.DataFrame, roles: ColumnRoles, people: np.ndarray | None, k: int
) -> np.ndarray:
    classes, count = classes_of(table, roles.qi)
    owners = np.arange(len(table)) if people is None else people
    sizes = class_sizes(classes, count, owners)
    if sizes.max() < k:
        raise Infeasible(
            f"k={k} would leave no row, as the largest class has "
            f"{count_of(int(sizes.max()), 'person', 'people')}. Use k={sizes.max()}, or widen the "
            "values with generalize or kanon."
        )
    rows = np.flatnonzero(sizes[classes] >= k)
    roles.refuse_fingerprints(owners[rows], classes[rows])
    return rows


def _loss_notices(df: pd.DataFrame, kept: np.ndarray, roles: ColumnRoles, k: int) -> list[str]:
    if len(kept) == len(df):
        return []
    notices = [
        f"Left out {len(df) - len(kept):,} of {count_of(len(df), 'row')}, in classes under k={k}. "
        "They are the unusual people, so the rest is not representative."
    ]
    by_band = {}
    for name in [*roles.qi, *roles.sensitive]:
        codes, domain = encode(column_of(df, name))
        left = np.bincount(codes[kept], minlength=domain.size)
        by_band[name] = sum_by_band(domain, np.bincount(codes), kept=left)
    hit = hardest_hit_groups(by_band, k).drop_duplicates("column")
    # A group under k rows could not have been released, so its loss says least.
    hit = hit[hit["rows"] >= k] if hit["rows"].max() >= k else hit
    share = dict(zip(hit["column"], hit["share"], strict=True))
    worst = sorted((name for name in by_band if name in share), key=lambda name: -share[name])
    shares = [
        f"{list_names([name])} lost {percent(share[name])}" for name in worst[:_COLUMNS_NAMED]
    ]
    return [*notices, f"The hardest-hit group of {', of '.join(shares)} of its rows."]
