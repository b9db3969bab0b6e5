"""From classes to what is released: each class's label in each column, and what it loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from privnb._data._codes import Domain, examples, group, text_codes
from privnb._data._values import value_text
from privnb.table._cells import Cells, Coded
from privnb.table._labels import ANY, lone_label, range_label, set_label
from privnb.table._trees import Tree, extremes, span_penalties, spans

_LONGEST_FULL_SET = 10  # a longer set of all the column's values is written as *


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


def _over_members(
    size: int, owners: np.ndarray, members: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    return np.bincount(members, (rows / np.bincount(owners))[owners], size)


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
    estimate = partial(_over_members, domain.size, np.arange(len(codes)), codes)
    if domain.is_ranged or all(lone_label(value) == value_text(value) for value in domain.values):
        return Recoded(codes, None, penalties, estimate)
    return _labelled(codes, lone_labels(domain, np.arange(domain.size)), penalties, estimate)


def range_labels(
    domain: Domain, low: np.ndarray, high: np.ndarray, missing: np.ndarray
) -> list[str | None]:
    if not len(domain.values):
        return [None] * len(low)
    ends = zip(domain.values.take(low).tolist(), domain.values.take(high).tolist(), strict=True)
    return [
        range_label(*pair, mixed) if code >= 0 else None
        for pair, mixed, code in zip(ends, missing.tolist(), high.tolist(), strict=True)
    ]


def members_of(groups: np.ndarray, count: int, codes: np.ndarray) -> list[tuple[int, ...]]:
    """The different codes of each group, in order."""
    example = examples(*group([groups, codes]))
    members = codes[example].tolist()
    bounds = np.searchsorted(groups[example], np.arange(count + 1)).tolist()
    return [tuple(members[start:end]) for start, end in pairwise(bounds)]


def set_labels(domain: Domain, sets: Sequence[tuple[int, ...]]) -> list[str | None]:
    texts = [value_text(value) for value in domain.values]

    def label(members: tuple[int, ...]) -> str | None:
        missing = members[-1] == len(texts)
        if len(members) == 1:
            return None if missing else lone_label(texts[members[0]])
        if len(members) == domain.size > _LONGEST_FULL_SET:
            return ANY
        return set_label([texts[code] for code in members[: len(members) - missing]], missing)

    return [label(members) for members in sets]


def range_penalties(
    domain: Domain, low: np.ndarray, high: np.ndarray, missing: np.ndarray, loss: str
) -> np.ndarray:
    if loss == "loss":
        return (high - low + (missing & (high >= 0))) / max(domain.size - 1, 1)
    return span_penalties(domain, low, high, missing)


def _as_ranges(column: Coded, classes: np.ndarray, count: int, loss: str) -> Recoded:
    low, high, missing = spans(column.domain, classes, count, column.codes)
    codes, distinct = group([low + 1, high + 1, missing])
    example = examples(codes, distinct)
    labels = range_labels(column.domain, low[example], high[example], missing[example])
    penalties = range_penalties(column.domain, low, high, missing, loss)
    return _labelled(
        codes, labels, penalties, partial(_over_spans, column.domain.size, low, high, missing)
    )


def _as_sets(column: Coded, classes: np.ndarray, count: int) -> Recoded:
    sets = members_of(classes, count, column.codes)
    distinct: dict[tuple[int, ...], int] = {}
    codes = np.array([distinct.setdefault(members, len(distinct)) for members in sets])
    sizes, domain = np.array([len(members) for members in sets]), column.domain
    members = np.fromiter(chain.from_iterable(sets), dtype=np.int32)
    estimate = partial(_over_members, domain.size, np.repeat(np.arange(count), sizes), members)
    return _labelled(
        codes, set_labels(domain, list(distinct)), (sizes - 1) / (domain.size - 1), estimate
    )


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
    cells: Cells, classes: np.ndarray, count: int, trees: Sequence[Tree | None], loss: str
) -> Recoding:
    """Give each class the tightest labels that cover its own values."""
    example = examples(classes, count)

    def recode(column: Coded, tree: Tree | None) -> Recoded:
        members = column.codes[example]
        if (column.codes == members[classes]).all():
            return _unchanged(column.domain, members)
        if tree is not None:
            bounds = (extremes(classes, count, nodes[column.codes]) for nodes in tree.nodes)
            levels = np.sum([low != high for low, high in bounds], axis=0)
            return as_ancestors(tree, levels, members, loss)
        if column.domain.is_ranged:
            return _as_ranges(column, classes, count, loss)
        return _as_sets(column, classes, count)

    return Recoding(classes, [recode(*pair) for pair in zip(cells.qi, trees, strict=True)])
