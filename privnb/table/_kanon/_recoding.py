"""From equivalence classes to what is released: each one's labels, and what they lose."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, column_of, group, group_representatives, text_codes
from privnb._data._values import value_text
from privnb._threads import by_column
from privnb.errors import Infeasible
from privnb.table._core._frames import take_or_blank
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._hierarchy._labels import lone_label, lone_labels
from privnb.table._hierarchy._rare_values._bins import RangeBins
from privnb.table._hierarchy._rare_values._pools import CategoryPools
from privnb.table._hierarchy._tree import Tree, extremes, members_of, range_penalties, spans

Scheme = Tree | RangeBins | CategoryPools  # the labels that a column may have


@dataclass(frozen=True, eq=False)
class RecodedColumn:
    """One released column. ``codes`` and ``penalties`` are by class.

    ``codes`` index the distinct ``labels``: text with None for missing, or means. Without labels
    the column is released as it came, and they are the codes of its domain. ``estimate`` turns
    rows by class into rows by raw value, as a reader of the release would have to guess them.
    If it is ``blanked``, the code for missing stands for blanks too.
    """

    codes: np.ndarray
    labels: np.ndarray | None
    penalties: np.ndarray
    estimate: Callable[[np.ndarray], np.ndarray]
    blanked: bool = False

    def released_domain(self, raw: Domain) -> Domain:
        """What ``codes`` are the codes of."""
        if self.labels is not None:
            return Domain(raw.name, "category", pd.RangeIndex(len(self.labels)), False)
        return replace(raw, has_missing=True) if self.blanked else raw


@dataclass(frozen=True, eq=False)
class Recoding:
    """A method's answer: each key's class, or -1 to leave it out, and the classes' labels.

    One with a ``refusal`` loses too much: it may be measured, but not written.
    """

    class_of_key: np.ndarray
    columns: Sequence[RecodedColumn]
    levels: Sequence[int] | None = None
    optimal: bool | None = None
    variance_lost: float | None = None
    notices: Sequence[str] = ()
    refusal: str | None = None

    def as_read(self) -> tuple[np.ndarray, int]:
        """Each key's class to a reader, to whom classes with the same labels are one."""
        same, count = group(column.codes for column in self.columns)
        return same[self.class_of_key], count


def _over_members(
    pools: CategoryPools, owners: np.ndarray, members: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    widths = pools.widths
    each = rows / np.bincount(owners, widths[members])
    return pools.spread(np.bincount(members, each[owners], len(widths)))


def _over_spans(
    size: int, low: np.ndarray, high: np.ndarray, missing: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    present = high >= 0
    each = rows / ((high - low + 1) * present + missing)
    steps = np.bincount(low[present], each[present], size + 1)
    steps -= np.bincount(high[present] + 1, each[present], size + 1)
    estimate = np.maximum(np.cumsum(steps[:-1]), 0.0)
    estimate[-1] += each @ missing
    return estimate


def _over_leaves(tree: Tree, levels: np.ndarray, nodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    estimate = np.zeros(tree.domain.size)
    for level, of_code in enumerate(tree.nodes):
        under, chosen = np.bincount(of_code), levels == level
        estimate += (np.bincount(nodes[chosen], rows[chosen], len(under)) / under)[of_code]
    return estimate


def _like_those_shown(
    domain: Domain, codes: np.ndarray, blanked: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """A reader takes the blanked cells to be like the others."""
    values = len(domain.values)
    estimate = np.bincount(codes, rows * (1 - blanked), values + 1)
    shown = estimate[:values] if estimate[:values].any() else np.ones(values)
    estimate[:values] += rows @ blanked * shown / shown.sum()
    return estimate[: domain.size]


def _as_text(
    codes: np.ndarray,
    labels: Sequence[str | None],
    penalties: np.ndarray,
    estimate: Callable[[np.ndarray], np.ndarray],
) -> RecodedColumn:
    """Labels that read the same are the same to whoever sees the release."""
    texts = np.array(labels, dtype=object)
    same, distinct = text_codes(texts)
    return RecodedColumn(
        same.astype(np.int32)[codes],
        texts[group_representatives(same, distinct)],
        penalties,
        estimate,
    )


def _as_it_came(domain: Domain, codes: np.ndarray) -> RecodedColumn:
    """A column that no class generalises keeps its type, unless a value would read as a label."""
    penalties = np.zeros(len(codes))
    estimate = partial(np.bincount, codes, minlength=domain.size)
    if domain.is_ranged or all(lone_label(v) == value_text(v) for v in domain.values):
        return RecodedColumn(codes, None, penalties, estimate)
    return _as_text(codes, lone_labels(domain, np.arange(domain.size)), penalties, estimate)


def _as_ranges(
    bins: RangeBins, raw: np.ndarray, classes: np.ndarray, count: int, loss: str
) -> RecodedColumn:
    domain = bins.domain
    low, high, missing = spans(domain, classes, count, raw)
    first, last = (np.where(high < 0, -1, bins.of_code[end]) for end in (low, high))
    codes, distinct = group([first + 1, last + 1, missing])
    example = group_representatives(codes, distinct)
    labels = bins.labels(low[example], high[example], missing[example])
    low, high = np.append(bins.first, -1)[first], np.append(bins.last, -1)[last]
    penalties = range_penalties(domain, low, high, missing, loss)
    if loss != "loss":
        widths = np.append(bins.highs, 0)[last] - np.append(bins.lows, 0)[first]
        penalties = np.where(missing, penalties, widths)
    estimate = partial(_over_spans, domain.size, low, high, missing)
    return _as_text(codes, labels, penalties, estimate)


def _as_sets(
    pools: CategoryPools, raw: np.ndarray, classes: np.ndarray, count: int
) -> RecodedColumn:
    own, also = pools.of_code[raw], pools.also[raw]
    if (also >= 0).any():  # a code needs no place beside its own prefix
        offsets = classes.astype(np.int64) * (len(pools.widths) + 1)
        own = np.where(np.isin(offsets + also + 1, offsets + own + 1), also, own)
    owners, members, sets, codes = members_of(classes, count, own)
    penalties = (np.bincount(owners, pools.widths[members]) - 1) / (pools.domain.size - 1)
    estimate = partial(_over_members, pools, owners, members)
    return _as_text(codes, pools.labels(sets), penalties, estimate)


def as_ancestors(tree: Tree, levels: np.ndarray, members: np.ndarray, loss: str) -> RecodedColumn:
    """Label each class by the ancestor, at the class's level, of one of its values."""
    if not levels.any():
        return _as_it_came(tree.domain, members)
    nodes = tree.nodes[levels, members]
    codes, distinct = group([levels, nodes])
    example = group_representatives(codes, distinct)
    raw = example[levels[example] == 0]
    labels = lone_labels(tree.domain, members[raw])
    labels += [tree.labels[levels[i]][nodes[i]] for i in example[len(raw) :]]
    return _as_text(
        codes,
        labels,
        tree.penalties(loss)[levels, members],
        partial(_over_leaves, tree, levels, nodes),
    )


def as_blanks(
    column: CodedColumn, shown: np.ndarray, rows: np.ndarray, classes: np.ndarray
) -> RecodedColumn:
    """Show each class's code, or a blank for -1. A cell that was missing already loses nothing."""
    domain, missing = column.domain, len(column.domain.values)
    lost = rows * ((shown[classes] < 0) & (column.codes < missing))
    penalties = np.bincount(classes, lost) / np.bincount(classes, rows)
    codes = np.where(shown < 0, missing, shown)
    if not lost.any():
        return RecodedColumn(
            codes, None, penalties, partial(np.bincount, codes, minlength=domain.size)
        )
    estimate = partial(_like_those_shown, domain, codes, penalties)
    return RecodedColumn(codes, None, penalties, estimate, blanked=True)


def label_classes(
    keys: KeyCounts, classes: np.ndarray, count: int, schemes: Sequence[Scheme], loss: str
) -> Recoding:
    """Give each class the tightest labels that cover its own values."""
    example = group_representatives(classes, count)

    def recode(place: int) -> RecodedColumn:
        column, scheme = keys.qi[place], schemes[place]
        members = column.codes[example]
        if (column.codes == members[classes]).all():
            return _as_it_came(column.domain, members)
        if isinstance(scheme, Tree):
            bounds = (extremes(classes, count, nodes[column.codes]) for nodes in scheme.nodes)
            levels = np.sum([low != high for low, high in bounds], axis=0)
            return as_ancestors(scheme, levels, members, loss)
        if isinstance(scheme, RangeBins):
            return _as_ranges(scheme, column.codes, classes, count, loss)
        return _as_sets(scheme, column.codes, classes, count)

    return Recoding(classes, by_column(recode, range(len(schemes)), len(keys)))


def write_labels(
    frame: pd.DataFrame,
    keys: KeyCounts,
    key_of_row: np.ndarray,
    recoding: Recoding,
    order: np.ndarray,
) -> dict[Hashable, pd.Series]:
    """Write the quasi-identifiers of the rows at ``order``. Each key has a row in ``frame``."""
    if recoding.refusal:
        raise Infeasible(recoding.refusal)
    classes = recoding.class_of_key[key_of_row[order]]
    row_of_key = group_representatives(key_of_row, len(keys))
    written = {}
    for (codes, domain), column in zip(keys.qi, recoding.columns, strict=True):
        if column.blanked:
            present = row_of_key[group_representatives(codes, domain.size)[: len(domain.values)]]
            rows = np.append(present, -1)[column.codes][classes]
            written[domain.name] = take_or_blank(column_of(frame, domain.name), rows)
        elif column.labels is None:
            # All copies of one row's value, since None and NaN, or 0.0 and -0.0, can be told apart.
            rows = row_of_key[group_representatives(codes, domain.size)][column.codes][classes]
            written[domain.name] = column_of(frame, domain.name).iloc[rows]
        else:
            labels = column.labels[column.codes][classes]
            written[domain.name] = pd.Series(labels, dtype=labels.dtype, copy=False)
    return written
