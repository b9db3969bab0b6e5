"""Node attributes as a table with a row for each node, and matching them with released labels."""

import decimal
import difflib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._data._values import is_missing, value_text
from privnb._reporting._notices import list_names
from privnb.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

ROW = "privnb: row"  # a column that carries row numbers through privnb.table's functions


def check_attributes(wanted: Any, held: Sequence[Hashable], graph: str) -> list[Hashable]:
    """Return one attribute name or several as a list, each of them ``held`` by some node."""
    if wanted is None:
        return []
    if isinstance(wanted, Mapping | pd.Series | pd.DataFrame):
        raise InputError(
            "attributes takes names, not values. Put the values on the nodes with "
            f"networkx.set_node_attributes({graph}, values, 'group'), and pass attributes='group'."
        )
    single = isinstance(wanted, str | bytes) or not isinstance(wanted, Iterable)
    names = [wanted] if single or (isinstance(wanted, tuple) and wanted in held) else list(wanted)
    for name in names:
        if name not in held:
            spellings = {str(each).casefold(): each for each in held}
            close = difflib.get_close_matches(str(name).casefold(), spellings, n=1)
            if close:
                fix = f"Did you mean {spellings[close[0]]!r}?"
            elif held:
                fix = f"Choose from {list_names(held, 20)}."
            else:
                fix = f"Add it with networkx.set_node_attributes({graph}, values, {name!r})."
            raise InputError(f"attributes names {name!r}, which no node of {graph} has. {fix}")
    return list(dict.fromkeys(names))


def _plain_value(value: Any) -> Any:
    """Return None, a number or text: what can be compared, and written to any file."""
    if is_missing(value):
        return None
    if isinstance(value, np.ndarray | np.bool_ | np.str_):
        value = value.tolist()
    if type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.integer) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, np.floating | decimal.Decimal):
        return float(value)
    if isinstance(value, Mapping):
        value = {_plain_value(item) for item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(map(_plain_value, value), key=repr)
    if isinstance(value, list | tuple):
        return "(" + "; ".join(repr(_plain_value(item)) for item in value) + ")"
    return value_text(value)


def attribute_table(columns: Mapping[Hashable, Iterable[Any]], n: int) -> pd.DataFrame:
    """Build a table of plain values, in which those that are equal are written alike."""
    table = np.empty((n, len(columns)), dtype=object)
    for place, values in enumerate(columns.values()):
        first: dict[Any, Any] = {}  # 1 and 1.0 are one class, so a file must not tell them apart
        table[:, place] = [first.setdefault(value, value) for value in map(_plain_value, values)]
    names = pd.Index(list(columns), dtype=object, tupleize_cols=False)
    return pd.DataFrame(table, columns=names, dtype=object)


def read_attributes(graph: "nx.Graph", names: Sequence[Hashable]) -> pd.DataFrame:
    """Tabulate the named attributes of every node. One that a node lacks is None."""
    columns = {name: [data.get(name) for _, data in graph.nodes(data=True)] for name in names}
    return attribute_table(columns, len(graph))


def keys_of(table: pd.DataFrame) -> np.ndarray:
    """Number each row's combination of values, in order of appearance."""
    if table.empty:
        return np.zeros(len(table), dtype=np.int64)
    numbers: dict[tuple[Any, ...], int] = {}
    rows = table.itertuples(index=False, name=None)
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])


def mixed_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Turn columns that mix text and numbers into text, since a label cannot tell 1 from "1"."""
    columns = {
        name: [None if value is None else value_text(value) for value in values]
        if any(isinstance(value, str) for value in values)
        else values
        for name, values in table.items()
    }
    return attribute_table(columns, len(table)).set_axis(table.index)


def _link_by_tag(
    labels: pd.DataFrame, label_tags: np.ndarray, values: pd.DataFrame, value_tags: np.ndarray
) -> Any:
    """Link each row of ``values`` to the rows of ``labels`` that cover it and have its tag."""
    from privnb.table import linkage_attack

    labels, values = labels.assign(**{ROW: label_tags}), values.assign(**{ROW: value_tags})
    return linkage_attack(labels, values, list(labels.columns), person=False, means=False)


def covers(labels: pd.DataFrame, values: pd.DataFrame) -> bool:
    """Say whether each row's ``labels``, as a recipient reads them, cover its ``values``."""
    rows = np.arange(len(labels))
    return bool(_link_by_tag(labels, rows, values, rows).candidates.all())


def compatible_keys(released: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """List the pairs of a ``known`` key and a ``released`` key whose labels cover it.

    Keys are numbered by `keys_of`. Labels may overlap, so a known key may be in several pairs.
    """
    labels, values = (
        table.iloc[np.unique(keys_of(table), return_index=True)[1]].reset_index(drop=True)
        for table in (released, known)
    )
    equal = keys_of(pd.concat([values, labels]))[len(values) :]
    if equal.max() < len(values):  # nothing was generalised
        return np.column_stack([equal, np.arange(len(labels))])

    values = mixed_as_text(values)
    attack = _link_by_tag(labels, np.ones(len(labels)), values, np.ones(len(values)))
    pairs = list(attack.matches.items())
    ambiguous = values[attack.candidates > 1]
    # All labels go into every call, as what "(rare)" stands for depends on the others.
    for key in range(len(labels) if len(ambiguous) else 0):
        tags = (labels.index == key).astype(float)
        found = _link_by_tag(labels, tags, ambiguous, np.ones(len(ambiguous))).matches
        pairs += found.items()
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)
