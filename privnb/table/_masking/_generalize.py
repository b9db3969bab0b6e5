"""Generalisation (global recoding): replace each value by a wider label that is still true."""

from collections.abc import Hashable, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_columns, check_count, check_seed
from privnb._data._codes import Domain, column_of, distinct_codes
from privnb._data._roles._profile import RARE
from privnb._data._values import value_text
from privnb._reporting._notices import list_names, warn
from privnb.errors import InputError
from privnb.table._core._keys import encode_quasi
from privnb.table._core._roles import check_table
from privnb.table._hierarchy._automatic import column_tree
from privnb.table._hierarchy._given import fitted_tree
from privnb.table._hierarchy._labels import lone_label, prefix_label
from privnb.table._masking._bands import bands_between, bands_of_width, label_bands
from privnb.table._masking._columns import as_labels, as_ordered_labels
from privnb.table._masking._line import Line, code_ends
from privnb.table._masking._merge import is_list, merge_categories
from privnb.table._masking._releasing import Microdata, by_column, note_masked

_EXAMPLES = {
    "levels": "{'age': 2}",
    "widths": "{'age': 10}",
    "breaks": "{'age': [18, 40, 65]}",
    "prefixes": "{'zip': 3}",
    "top": "{'age': 90}",
    "bottom": "{'age': 18}",
    "merge": "{'job': {'care': ['nurse', 'vet']}}",
}
_LABELLING = ("levels", "widths", "breaks", "prefixes")

_Rules = dict[str, Any]  # one column's settings, by argument


def generalize(
    df: Any,
    levels: Any = None,
    *,
    columns: Any = None,
    widths: Any = None,
    breaks: Any = None,
    top: Any = None,
    bottom: Any = None,
    merge: Any = None,
    prefixes: Any = None,
    hierarchies: Mapping[Hashable, Any] | None = None,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Coarsen whole columns by as much as you say, and shuffle the rows.

    This promises nothing by itself: audit the result, or let `kanon` find how much is needed.
    Other columns pass through, but for identifiers and those whose rare values single people out.
    Missing stays missing, unless a hierarchy says otherwise. See Sweeney (2002), "Achieving
    k-anonymity privacy protection using generalization and suppression".

    Each rule is a dict by column, or one value for the columns that you name first, as in
    ``generalize("age", top=90)``. A column is merged, then top- and bottom-coded, then labelled by
    one of ``levels``, ``widths``, ``breaks`` and ``prefixes``.

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    levels : a level of the column's hierarchy; 0 is the raw value. Without one of your own in
        ``hierarchies``, it is ``privnb.table.hierarchy(df[column])``.
    columns : the columns for rules that are not by column. They may stand in place of ``levels``.
    widths : the width of aligned bands; for dates ``"day"``, ``"month"``, ``"quarter"``,
        ``"year"`` or ``"decade"``. Bands of fractions share their ends.
    breaks : the numbers or dates at which bands start. The first and last bands are open.
    top, bottom : values beyond these become these, in the column's own type. With ``widths`` or
        ``breaks``, they become an open band, such as ``>= 90``.
    merge : the values that go together, as ``{"care": ["nurse", "vet"]}``. A bare list, or a list
        of lists, is labelled as a set: ``{nurse, vet}``.
    prefixes : how many leading characters to keep.
    hierarchies : by column, a DataFrame or a file, as in `kanon`.
    keep : columns to release as they are, even if they name people or single them out.
    person : the column or index level that says whose row it is, as in `kanon`.
    seed : repeats the shuffle. Whoever knows it can undo the shuffle.

    Returns
    -------
    DataFrame : the shuffled rows, in which bands are ordered categories.

    Examples
    --------
    >>> person = pd.DataFrame({"age": [34], "zip": ["02139"]})
    >>> person.priv.generalize(widths={"age": 10}, prefixes={"zip": 3})
            age    zip
    0  [30, 39]  021**
    >>> person.priv.generalize("age", breaks=[18, 40, 65])["age"].tolist()
    ['[18, 39]']
    >>> person.priv.generalize(top={"age": 30})["age"].tolist()
    [30]
    """
    source, df = df, check_table(df)
    rng = check_seed(seed)
    if columns is None and not isinstance(levels, Mapping):
        columns, levels = levels, None
    given = {"levels": levels, "widths": widths, "breaks": breaks, "prefixes": prefixes}
    given |= {"top": top, "bottom": bottom, "merge": merge}
    rules = _rules_by_column(df, check_columns(df, columns, "columns"), given)
    hierarchies = by_column(hierarchies, "hierarchies", "{'age': table}")
    if unused := [name for name in hierarchies if "levels" not in rules.get(name, ())]:
        raise InputError(
            f"hierarchies has {list_names(unused)}, but levels does not. Give its level."
        )
    table = Microdata(source, keep, person)
    masked, hardly_masked = {}, []
    for name, own in rules.items():
        column = column_of(df, name)
        masked[name], shows_values = _recode(column, own, hierarchies, table.people)
        # A prefix that tells most phone numbers from the others still names their owners.
        before, after = _count_values(column), _count_values(masked[name])
        if before > 1 and (shows_values or 2 * after > before):
            hardly_masked.append(name)
    names, notices = table.screen_columns(masked.keys() - table.find_identifiers(hardly_masked))
    release = table.release(rng.permutation(len(df)), masked, names)
    warn(*notices)
    return note_masked(release, "generalize", df, masked)


def _rules_by_column(
    df: pd.DataFrame, columns: list[Hashable], given: Mapping[str, Any]
) -> dict[Hashable, _Rules]:
    rules: dict[Hashable, _Rules] = {name: {} for name in columns}
    for argument, setting in given.items():
        if columns and setting is not None and not _is_by_column(argument, setting, columns):
            setting = dict.fromkeys(columns, setting)
        for name, own in by_column(setting, argument, _EXAMPLES[argument]).items():
            if own is None:
                raise InputError(f"{argument} has None for {name!r}. Give a value, or take it out.")
            rules.setdefault(check_column(df, name, argument), {})[argument] = own
    idle = [name for name, own in rules.items() if not own]
    if idle or not rules:
        what = f"how to generalise {list_names(idle)}" if idle else "what to generalise"
        raise InputError(
            f"Say {what}, as in widths={{'age': 10}}, top={{'age': 90}}, prefixes={{'zip': 3}} or "
            "levels={'job': 1}. To have it chosen for you, use kanon(k)."
        )
    for name, own in rules.items():
        labelling = [argument for argument in _LABELLING if argument in own]
        if len(labelling) > 1:
            raise InputError(f"{name!r} is in both {labelling[0]} and {labelling[1]}. Choose one.")
        if own.keys() & {"top", "bottom"} and own.keys() & {"levels", "prefixes"}:
            raise InputError(
                f"{labelling[0]} cannot show a top or bottom code of {name!r}. Band it with "
                "widths= or breaks= instead."
            )
    return rules


def _is_by_column(argument: str, setting: Any, columns: list[Hashable]) -> bool:
    """Tell a dict by column from the value of ``merge``, which may be a dict too."""
    if not isinstance(setting, Mapping):
        return False
    return argument != "merge" or any(
        isinstance(own, Mapping) or (is_list(own) and (name in columns or any(map(is_list, own))))
        for name, own in setting.items()
    )


def _count_values(column: pd.Series) -> int:
    return int(distinct_codes(column).max()) + 1 - column.hasnans


def _recode(
    column: pd.Series, rules: _Rules, hierarchies: Mapping[Any, Any], people: np.ndarray | None
) -> tuple[pd.Series, bool]:
    """Apply a column's rules. Also says whether they leave values as they were."""
    shows_values = True
    if "merge" in rules:
        column, shows_values = merge_categories(column, rules["merge"])
    if "levels" in rules:
        return _label_by_level(column, rules["levels"], hierarchies, people), False
    if "prefixes" in rules:
        codes, domain = encode_quasi(column)
        return as_labels([*_label_by_prefix(domain, rules["prefixes"]), None], codes), False
    if column.isna().all():
        return column, False
    bottom, top = rules.get("bottom"), rules.get("top")
    for argument, band in (("widths", bands_of_width), ("breaks", bands_between)):
        if argument in rules:
            line = Line(column, argument)
            labels = label_bands(line, band(line, rules[argument]), bottom, top)
            return as_ordered_labels([*labels, None], line.codes), False
    if bottom is not None or top is not None:
        column = code_ends(column, bottom, top)
    return column, shows_values


def _label_by_level(
    column: pd.Series, level: Any, hierarchies: Mapping[Any, Any], people: np.ndarray | None
) -> pd.Series:
    level = check_count(level, "level", least=0)
    codes, domain = encode_quasi(column)
    if domain.name in hierarchies:
        tree = fitted_tree(domain, hierarchies[domain.name])
    else:
        tree = column_tree(codes, domain, RARE, people)
    if level > tree.height:
        raise InputError(
            f"The hierarchy of {domain.name!r} has no level {level}. Use 0 to {tree.height}."
        )
    if level == 0:
        return column
    labels = list(tree.labels[level][tree.nodes[level]])
    runs = [label for label, _ in groupby(labels[: len(domain.values)])]
    in_order = domain.kind != "category" and len(runs) == len(set(runs))
    return (as_ordered_labels if in_order else as_labels)(labels, codes)


def _label_by_prefix(domain: Domain, keep: Any) -> list[str]:
    keep = check_count(keep, "prefix", least=0)
    return [
        prefix_label(text, keep) if len(text) > keep else lone_label(text)
        for text in map(value_text, domain.values)
    ]
