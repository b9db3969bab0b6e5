"""Sets of categories, in which the rare values are pooled into members that name none of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb._data._codes import Domain, group_representatives, text_codes
from privnb._data._roles import POSTAL_CODE, POSTAL_NAMES
from privnb._data._values import value_text
from privnb.table._hierarchy._labels import (
    ANY,
    MISSING,
    RARE,
    braced,
    join_bands,
    lone_label,
    member_text,
    prefix_label,
)
from privnb.table._hierarchy._rare_values._holders import ValueHolders

_LONGEST_FULL_SET = 10  # a longer set of all the column's members is written as *
_MOSTLY = 0.8


@dataclass(frozen=True, eq=False)
class CategoryPools:
    """The members of sets: each common value, then the ``pooled`` labels, then missing.

    ``texts`` are the common values. A prefix covers common values too: by code, ``also`` is that
    further member, or -1.
    """

    domain: Domain
    of_code: np.ndarray
    also: np.ndarray
    texts: Sequence[str]
    pooled: Sequence[str]

    @property
    def widths(self) -> np.ndarray:
        """By member, how many of the column's values it covers."""
        return np.bincount(np.append(self.of_code, self.also[self.also >= 0]))

    def spread(self, rows: np.ndarray) -> np.ndarray:
        """From each member's rows for each value that it covers, the rows by value."""
        return rows[self.of_code] + np.append(rows, 0)[self.also]

    def labels(self, sets: Sequence[tuple[int, ...]]) -> list[str | None]:
        """Each set holds members in order."""
        named, present = len(self.texts), len(self.texts) + len(self.pooled)
        spelled = [*map(member_text, self.texts), *self.pooled, MISSING]
        alone = [*map(lone_label, self.texts), *self.pooled, None]

        def label(members: tuple[int, ...]) -> str | None:
            if self.domain.kind == "ordered" and not any(named <= m < present for m in members):
                texts = [self.texts[each] for each in members if each < named]
                if joined := join_bands(texts, members[-1] == present):
                    return joined
            if len(members) == 1:
                return alone[members[0]]
            if len(members) == present + self.domain.has_missing > _LONGEST_FULL_SET:
                return ANY
            return braced(map(spelled.__getitem__, members))

        return [label(members) for members in sets]


def postal_texts(domain: Domain) -> list[str]:
    """The values as text, if they are codes that a prefix places; else nothing."""
    if domain.kind != "category":
        return []
    texts = [value_text(value) for value in domain.values]
    lengths = set(map(len, texts))
    digits = len(lengths) == 1 and min(lengths) >= 4 and all(map(str.isdecimal, texts))
    shape = re.compile(r"\w[\w -]{1,11}") if domain.name in POSTAL_NAMES else POSTAL_CODE
    return texts if digits or all(map(shape.fullmatch, texts)) else []


def _shared_prefixes(holders: ValueHolders) -> np.ndarray:
    """By value, the longest prefix under which most rare codes find k people; None for the rest."""
    texts, rare = postal_texts(holders.domain), ~holders.common
    for keep in range(max(map(len, texts), default=0) - 1, 0, -1):
        labels = np.array([prefix_label(t, keep) if len(t) > keep else None for t in texts], object)
        groups, count = text_codes(labels)
        shared = holders.enough_by(np.where(rare, groups, count)) & rare & labels.astype(bool)
        if shared.any() and holders.counts[shared].sum() >= _MOSTLY * holders.counts[rare].sum():
            return np.where(np.isin(groups, groups[shared]), labels, np.array(None))
    return np.full(len(rare), None)


def pools_of(holders: ValueHolders) -> CategoryPools:
    domain, common = holders.domain, holders.common
    texts = [value_text(value) for value in domain.values[common]]
    of_code, also = np.arange(domain.size, dtype=np.int32), np.full(domain.size, -1)
    if common.all():
        return CategoryPools(domain, of_code, also, texts, [])
    labels = _shared_prefixes(holders)
    labels[~common & ~labels.astype(bool)] = RARE
    within = np.flatnonzero(labels.astype(bool))
    pools, count = text_codes(labels[within])
    also[within] = len(texts) + pools
    of_code[: len(common)] = np.where(common, np.cumsum(common) - 1, also[: len(common)])
    of_code[len(common) :] = len(texts) + count
    also[also == of_code] = -1
    return CategoryPools(
        domain, of_code, also, texts, labels[within[group_representatives(pools, count)]].tolist()
    )
