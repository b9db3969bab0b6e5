"""From classes to what is released: each class's label in each column, and what it loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from privnb._data._codes import Domain, examples, group, text_codes
from privnb._data._values import value_text
from privnb.table._cells import Cells, Coded
from privnb.table._hierarchy._labels import lone_label
from privnb.table._hierarchy._rare_values._bins import Bins, bins_of
from privnb.table._hierarchy._rare_values._holders import Holders
from privnb.table._hierarchy._rare_values._pools import Pools, pools_of
from privnb.table._hierarchy._tree import Tree, extremes, span_penalties, spans

Scheme = Tree | Bins | Pools  # the labels that a column may have


@dataclass(frozen=True, eq=False)
class Recoded:
    """One released column. ``codes`` and ``penalties`` are by class.

    ``codes`` index the distinct ``labels``: text with None for missing, or means. Without labels
    the column is released as it came, and they are the codes of its domain. ``estimate`` turns
    rows by class into rows by raw value, as a reader of the release would have to guess them.
    """

    codes: np.ndarray
    labels: np.ndarray | None
    penalties: np.ndarray
    estimate: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Recoding:
    """A method's answer: each cell's class, or -1 to leave it out, and the classes' labels."""

    class_of_cell: np.ndarray
    columns: Sequence[Recoded]
    levels: Sequence[int] | None = None
    optimal: bool | None = None
    variance_lost: float | None = None

    def as_read(self) -> tuple[np.ndarray, int]:
        """Each cell's class to a reader, to whom classes with the same labels are one."""
        same, count = group(column.codes for column in self.columns)
        return same[self.class_of_cell], count


def _over_members(
    pools: Pools, owners: np.ndarray, members: np.ndarray, rows: np.ndarray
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


def _labelled(
    codes: np.ndarray,
    labels: Sequence[str | None],
    penalties: np.ndarray,
    estimate: Callable[[np.ndarray], np.ndarray],
) -> Recoded:
    """Labels that read the same are the same to whoever sees the release."""
    texts = np.array(labels, dtype=object)
    same, distinct = text_codes(texts)
    return Recoded(
        same.astype(np.int32)[codes], texts[examples(same, distinct)], penalties, estimate
    )


def lone_labels(domain: Domain, codes: np.ndarray) -> list[str | None]:
    present = codes < len(domain.values)
    labels = np.full(len(codes), None, dtype=object)
    labels[present] = [lone_label(value) for value in domain.values.take(codes[present]).tolist()]
    return list(labels)


def _unchanged(domain: Domain, codes: np.ndarray) -> Recoded:
    """A column that no class generalises keeps its type, unless a value would read as a label."""
    penalties = np.zeros(len(codes))
    estimate = partial(np.bincount, codes, minlength=domain.size)
    if domain.is_ranged or all(lone_label(v) == value_text(v) for v in domain.values):
        return Recoded(codes, None, penalties, estimate)
    return _labelled(codes, lone_labels(domain, np.arange(domain.size)), penalties, estimate)


def members_of(groups: np.ndarray, count: int, codes: np.ndarray) -> list[tuple[int, ...]]:
    """The different codes of each group, in order."""
    example = examples(*group([groups, codes]))
    members = codes[example].tolist()
    bounds = np.searchsorted(groups[example], np.arange(count + 1)).tolist()
    return [tuple(members[start:end]) for start, end in pairwise(bounds)]


def range_penalties(
    domain: Domain, low: np.ndarray, high: np.ndarray, missing: np.ndarray, loss: str
) -> np.ndarray:
    if loss == "loss":
        return (high - low + (missing & (high >= 0))) / max(domain.size - 1, 1)
    return span_penalties(domain, low, high, missing)


def _as_ranges(bins: Bins, raw: np.ndarray, classes: np.ndarray, count: int, loss: str) -> Recoded:
    domain = bins.domain
    low, high, missing = spans(domain, classes, count, raw)
    first, last = (np.where(high < 0, -1, bins.of_code[end]) for end in (low, high))
    codes, distinct = group([first + 1, last + 1, missing])
    example = examples(codes, distinct)
    labels = bins.labels(low[example], high[example], missing[example])
    low, high = np.append(bins.first, -1)[first], np.append(bins.last, -1)[last]
    penalties = range_penalties(domain, low, high, missing, loss)
    if loss != "loss":
        widths = np.append(bins.highs, 0)[last] - np.append(bins.lows, 0)[first]
        penalties = np.where(missing, penalties, widths)
    estimate = partial(_over_spans, domain.size, low, high, missing)
    return _labelled(codes, labels, penalties, estimate)


def _as_sets(pools: Pools, raw: np.ndarray, classes: np.ndarray, count: int) -> Recoded:
    own, also = pools.of_code[raw], pools.also[raw]
    if (also >= 0).any():  # a code needs no place beside its own prefix
        offsets = classes.astype(np.int64) * (len(pools.widths) + 1)
        own = np.where(np.isin(offsets + also + 1, offsets + own + 1), also, own)
    sets = members_of(classes, count, own)
    distinct: dict[tuple[int, ...], int] = {}
    codes = np.array([distinct.setdefault(members, len(distinct)) for members in sets])
    owners = np.repeat(np.arange(count), [len(members) for members in sets])
    members = np.fromiter(chain.from_iterable(sets), dtype=np.int32)
    penalties = (np.bincount(owners, pools.widths[members]) - 1) / (pools.domain.size - 1)
    estimate = partial(_over_members, pools, owners, members)
    return _labelled(codes, pools.labels(list(distinct)), penalties, estimate)


def as_ancestors(tree: Tree, levels: np.ndarray, members: np.ndarray, loss: str) -> Recoded:
    """Label each class by the ancestor, at the class's level, of one of its values."""
    if not levels.any():
        return _unchanged(tree.domain, members)
    nodes = tree.nodes[levels, members]
    codes, distinct = group([levels, nodes])
    example = examples(codes, distinct)
    raw = example[levels[example] == 0]
    labels = lone_labels(tree.domain, members[raw])
    labels += [tree.labels[levels[i]][nodes[i]] for i in example[len(raw) :]]
    return _labelled(
        codes,
        labels,
        tree.penalties(loss)[levels, members],
        partial(_over_leaves, tree, levels, nodes),
    )


def label_classes(
    cells: Cells, classes: np.ndarray, count: int, schemes: Sequence[Scheme], loss: str
) -> Recoding:
    """Give each class the tightest labels that cover its own values."""
    example = examples(classes, count)

    def recode(column: Coded, scheme: Scheme) -> Recoded:
        members = column.codes[example]
        if (column.codes == members[classes]).all():
            return _unchanged(column.domain, members)
        if isinstance(scheme, Tree):
            bounds = (extremes(classes, count, nodes[column.codes]) for nodes in scheme.nodes)
            levels = np.sum([low != high for low, high in bounds], axis=0)
            return as_ancestors(scheme, levels, members, loss)
        if isinstance(scheme, Bins):
            return _as_ranges(scheme, column.codes, classes, count, loss)
        return _as_sets(scheme, column.codes, classes, count)

    return Recoding(classes, [recode(*pair) for pair in zip(cells.qi, schemes, strict=True)])


def free_scheme(holders: Holders) -> Bins | Pools:
    """The ranges or sets of a column that has no hierarchy."""
    return bins_of(holders) if holders.domain.is_ranged else pools_of(holders)
