"""What stays fixed among the rows of one id, beyond what chance would give."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._people import person_codes
from privnb._data._person_key._candidates import Survey, Trait, numbers_of, sex_codes
from privnb._data._person_key._repeats import Repeats, lot, sample_positions

FIXED, VARIES = 0.7, 0.45  # kappas: typing errors in one row of twenty still leave 0.8
CONVINCING = 13  # bits: one pair of rows with the same birth date and sex, but not the same age
_AGEING = (0, 1, 3, 7)  # years by which two rows of one person may differ
_GENERATION = 12
_ENOUGH_IDS = 8


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each column, how often two rows of one id agree, and how often two of different ids."""

    pairs: np.ndarray  # in which neither cell is blank
    agreeing: np.ndarray
    chance: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return np.asarray(self.agreeing / np.maximum(self.pairs, 1))

    @cached_property
    def kappa(self) -> np.ndarray:
        """Cohen's kappa: 1 for a column that is fixed, 0 at chance, NaN with nothing to go by."""
        known = (self.pairs > 0) & (self.chance < 0.999)
        return np.where(known, 1 - (1 - self.share) / np.maximum(1 - self.chance, 1e-3), np.nan)

    @cached_property
    def bits(self) -> np.ndarray:
        """How surprising so much agreement would be by chance: a log likelihood ratio."""
        chance = np.clip(self.chance, 1e-9, 1 - 1e-9)
        share = np.clip(self.share, chance, 1 - 1e-9)
        agreed = share * np.log2(share / chance)
        return np.asarray(self.pairs * (agreed + (1 - share) * np.log2((1 - share) / (1 - chance))))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one candidate's rows show."""

    at_random: Agreement  # rows of an id drawn at random, which no sorting of the table can sway
    at_first: Agreement  # an id's first two rows, which agree even if another site reuses the id
    generations: bool  # the ages within an id are too far apart for one person
    adjacent: bool  # an id's rows follow one another
    balanced: bool  # ids have equally many rows, as in a panel


def _collisions(codes: np.ndarray) -> float:
    """The chance that two different rows agree."""
    counts = np.bincount(codes[codes >= 0]).astype(float)
    return float((counts * (counts - 1)).sum() / max(counts.sum() * (counts.sum() - 1), 1))


def _near_collisions(numbers: np.ndarray, tolerance: float) -> float:
    line = np.sort(numbers[~np.isnan(numbers)])
    near = np.searchsorted(line, line + tolerance, side="right") - np.arange(1, len(line) + 1)
    return float(2 * near.sum() / max(len(line) * (len(line) - 1), 1))


class Inspected:
    """The rows picked for all candidates, and the sample, with every column as codes."""

    def __init__(self, rows: pd.DataFrame, surveyed: Survey, length: int) -> None:
        traits = surveyed.traits
        self._rows, self.traits, self.occasions = rows, traits, surveyed.occasions
        # Of so many pairs of a candidate and another column, one agrees this well by luck.
        self.luck = np.log2(rows.shape[1] * len(surveyed.candidates))
        self.names = list(rows.columns)
        self._numbers: dict[int, np.ndarray] = {}
        self._sample = rows.index.get_indexer(sample_positions(length))
        self._codes = np.empty(rows.shape, np.int32)
        for at, (_, column) in enumerate(rows.items()):
            self._codes[:, at] = (sex_codes if traits.get(at) is Trait.SEX else person_codes)(
                column
            )
        self._collisions = np.array([_collisions(codes) for codes in self._codes[self._sample].T])
        self._ages = {
            at: [_near_collisions(self.numbers(at)[self._sample], years) for years in _AGEING]
            for at, trait in traits.items()
            if trait is Trait.AGE
        }

    def place(self, name: Hashable) -> int:
        return self.names.index(name)

    def numbers(self, at: int) -> np.ndarray:
        if at not in self._numbers:
            numbers = numbers_of(self._rows.iloc[:, at])
            self._numbers[at] = np.where(np.isfinite(numbers), numbers, np.nan)
        return self._numbers[at]

    def evidence(self, key: int, repeats: Repeats) -> Evidence:
        rows = self._rows.index.get_indexer(repeats.positions)
        order = np.lexsort([lot(repeats.positions), repeats.firsts])
        same = np.diff(repeats.firsts[order]) == 0
        at_random = rows[order][:-1][same], rows[order][1:][same]
        order = np.lexsort([repeats.positions, repeats.firsts])
        starts = np.flatnonzero((repeats.positions == repeats.firsts)[order])
        first, second = order[starts], order[starts + 1]
        sizes = np.unique(repeats.sizes[first], return_counts=True)[1]
        return Evidence(
            at_random=self._agreement(key, repeats, *at_random),
            at_first=self._agreement(key, repeats, rows[first], rows[second]),
            generations=self._generations(rows[first], rows[second]),
            adjacent=np.mean(repeats.positions[second] - repeats.positions[first] == 1) > 0.8,
            balanced=repeats.repeated_share > 0.9 and sizes.max() > 0.8 * len(first),
        )

    def members(self, key: int, repeats: Repeats, at: int) -> tuple[Agreement, Agreement]:
        """Among rows that agree on a column: pairs of the same id, and pairs of different ids."""
        rows = self._rows.index.get_indexer(repeats.positions)
        order = np.lexsort([lot(repeats.firsts), self._codes[rows, at]])
        rows, codes = rows[order], self._codes[rows[order], at]
        alike = (np.diff(codes) == 0) & (codes[1:] >= 0)
        same_id = np.diff(repeats.firsts[order]) == 0
        within, across = (
            self._agreement(key, repeats, rows[:-1][pairs], rows[1:][pairs])
            for pairs in (alike & same_id, alike & ~same_id)
        )
        return within, across

    def _agreement(
        self, key: int, repeats: Repeats, one: np.ndarray, other: np.ndarray
    ) -> Agreement:
        left, right = self._codes[one], self._codes[other]
        known = (left >= 0) & (right >= 0)
        pairs, agreeing = known.sum(axis=0), (known & (left == right)).sum(axis=0)
        own = min(self._collisions[key], 0.999)

        def between(collisions: np.ndarray, share: np.ndarray) -> np.ndarray:
            # In a small table, many of the rows that agree are one person's.
            return np.clip((collisions - own * share) / (1 - own), 1 / (repeats.ids + 1), 1)

        chance = between(self._collisions, agreeing / np.maximum(pairs, 1))
        if repeats.repeated_ids >= _ENOUGH_IDS:  # the ids that repeat may be alike to begin with
            right = np.roll(right, len(right) // 2, axis=0)
            known = (left >= 0) & (right >= 0)
            across = (known & (left == right)).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
            chance = np.maximum(chance, (across + chance) / 2)
        for at, collisions in self._ages.items():
            gaps = np.abs(self.numbers(at)[one] - self.numbers(at)[other])
            close = (gaps[:, None] <= _AGEING).sum(axis=0)
            counts = np.full(len(close), np.count_nonzero(~np.isnan(gaps)))
            each = Agreement(counts, close, between(np.array(collisions), close / counts.clip(1)))
            best = np.argmax(np.nan_to_num(each.kappa, nan=-1).clip(max=0.9))
            pairs[at], agreeing[at], chance[at] = counts[best], close[best], each.chance[best]
        return Agreement(pairs, agreeing, chance)

    def _generations(self, one: np.ndarray, other: np.ndarray) -> bool:
        in_years = [ages for ages in map(self.numbers, self._ages) if not (ages > 120).any()]
        gaps = [np.abs(ages[one] - ages[other]) for ages in in_years]
        return bool(gaps) and all(
            (gap > _GENERATION).sum() > 0.2 * (gap >= 0).sum() for gap in gaps
        )

    def follows_from(self, key: int, at: int) -> bool:
        """Whether a column rises or falls with a number, as a bracket does with an income."""
        keys, values = self.numbers(key)[self._sample], self.numbers(at)[self._sample]
        codes = self._codes[self._sample, at]
        known = ~np.isnan(keys) & (codes >= 0)
        if known.sum() < 10:
            return False
        codes = codes[known][np.argsort(keys[known], kind="stable")]
        distinct = len(np.unique(codes))
        if distinct <= 12:
            steps = np.count_nonzero(np.diff(codes))
            return bool(steps < 1.5 * distinct and len(np.unique(keys[known])) > distinct)
        ranks = pd.DataFrame({"key": keys, "value": values}).dropna().rank()
        return bool(abs(ranks.corr().iloc[0, 1]) > 0.7)

    def combinations(self, *columns: int) -> int:
        """How many different rows the sample has in these columns, blanks aside."""
        codes = self._codes[np.ix_(self._sample, columns)]
        return len(np.unique(codes[(codes >= 0).all(axis=1)], axis=0))
