"""Generalising node attributes for a release, until k nodes share each combination of them."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, ends_with_a_person
from privnb._data._values import canonical_text
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.graph._attributes import ROW, attribute_table, covers, keys_of, mixed_as_text
from privnb.graph._audit._classes import class_sizes
from privnb.graph._defences._editing._degree_targets import edit_bound
from privnb.graph._defences._verify import require
from privnb.graph._network import InputGraph

_FEW_KEYS = 8  # labels are not widened to save edits once there are only this many
_EXTRA_EDITS = 0.1  # the share of the edges that narrow labels may cost
_RELATIONS = Vocabulary("boss mentor advisor adviser referrer friend by reportsto node")
_BY_CHANCE = 1e-3
_RARE, _RANGE = "(rare)", r"\[.*, .*\]$|[<>]= "  # as a table's labels are written


def _holds_node_names(name: Hashable, values: pd.Series, nodes: set[str | None]) -> bool:
    """Say whether an attribute points at other nodes, as a manager or a referrer does."""
    texts = {canonical_text(value) for value in values} - {None}
    shared = {text for text in texts & nodes if text is not None}
    if ends_with_a_person(name) or name in _RELATIONS:
        # One is enough, as the other managers may be outside the graph. A flag points at nobody.
        return bool(shared) and not texts <= {"0", "1"}
    if 2 * len(shared) <= len(texts):
        return False
    if not all(text.isdecimal() for text in shared):
        return max(map(len, shared)) > 1  # nodes A to Z do not make a sex or a grade a name
    # Codes and ages are among the numbers 0 to n by chance, but not among sparse ids.
    density = len(nodes) / (max(map(int, shared)) + 1)
    return min(density, 1) ** len(shared) < _BY_CHANCE


def _refuse_identifiers(table: pd.DataFrame, nodes: Sequence[Hashable]) -> None:
    from privnb.table import roles

    names = set(map(canonical_text, nodes))
    named = [
        name
        for name, role in roles(table)["role"].items()
        if role == "identifier" or _holds_node_names(name, table[name], names)
    ]
    if named:
        others = [name for name in table.columns if name not in named]
        raise InputError(
            f"Nothing was released, as attributes holds what names people: {list_names(named)}. A "
            f"release leaves out whatever is not listed, so use attributes={others!r}."
        )


def _anonymous_table(table: pd.DataFrame, k: int) -> pd.DataFrame:
    from privnb.table import anonymize

    numbered = table.assign(**{ROW: np.arange(len(table))})
    rows = anonymize(numbered, k, list(table.columns), keep=[ROW], person=False, seed=0).data
    rows = rows.sort_values(ROW)
    return attribute_table({name: rows[name] for name in table.columns}, len(table))


def check_labels(table: pd.DataFrame, labels: pd.DataFrame) -> list[str]:
    """Word which attributes are now mostly ``(rare)``. Refuse those that ranges would have kept."""
    lost = [name for name, each in labels.items() if (each == _RARE).mean() > 0.5]
    lost = [name for name in lost if not labels[name].equals(table[name])]
    for name in lost:
        values = table[name].dropna().astype(str)
        if values.str.match(_RANGE).any():
            raise InputError(
                f"Most of {name!r} would be lost, as its ranges cannot be widened again. Start "
                "from the original graph."
            )
        if pd.to_numeric(values, errors="coerce").notna().mean() > 0.5:
            raise InputError(
                f"Most of {name!r} would be lost, as some of its values are text, which has no "
                f"ranges. Make them numbers: values = pandas.Series(dict(G.nodes({name!r}))); "
                "networkx.set_node_attributes(G, dict(pandas.to_numeric(values, errors='coerce')), "
                f"{name!r})"
            )
    advice = "Merge its values into fewer, or lower k."
    return [f"Most of {name!r} is too rare to show, and reads {_RARE}. {advice}" for name in lost]


def generalise_attributes(given: InputGraph, k: int) -> pd.DataFrame:
    """Give each node true labels, in a combination that ``k`` nodes share.

    If the values are that common already, they stay. Otherwise the narrowest labels may leave
    hardly more than ``k`` nodes to a key, all of which would need one degree, so they are widened
    for as long as that would cost many edits.
    """
    table, degrees = given.attributes, given.network.plain.degrees
    if table.empty:
        return table
    _refuse_identifiers(table, given.names)
    if class_sizes(keys_of(table)).min() >= k:
        return table
    affordable = edit_bound(degrees, k) + _EXTRA_EDITS * degrees.sum() / 2
    size, table = k, mixed_as_text(table)
    while True:
        labels = _anonymous_table(table, size)
        keys = keys_of(labels)
        if keys.max() < _FEW_KEYS or edit_bound(degrees, k, keys) <= affordable:
            break
        size *= 2
    require(covers(labels, table), "a label is not true of its node")
    return labels
