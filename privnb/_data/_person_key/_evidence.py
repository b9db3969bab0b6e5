"""What stays fixed among the rows of one id, beyond what chance would give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._people import person_codes
from privnb._data._person_key._candidates import (
    KeyCandidate,
    KeyClues,
    Trait,
    make_a_person,
    numbers_of,
    sex_codes,
)
from privnb._data._person_key._repeats import Repeats, random_keys, sample_positions

FIXED, VARIES = 0.7, 0.45  # kappas: typing errors in one row of twenty still leave 0.8
CONVINCING = 13  # bits: one pair of rows with the same birth date and sex, but not the same age
MANY_IDS = 12  # fewer may be the categories of anything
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


def _collisions(codes: np.ndarray) -> float:
    """The chance that two different rows agree."""
    counts = np.bincount(codes[codes >= 0]).astype(float)
    return float((counts * (counts - 1)).sum() / max(counts.sum() * (counts.sum() - 1), 1))


def _near_collisions(numbers: np.ndarray, tolerance: float) -> float:
    line = np.sort(numbers[~np.isnan(numbers)])
    near = np.searchsorted(line, line + tolerance, side="right") - np.arange(1, len(line) + 1)
    return float(2 * near.sum() / max(len(line) * (len(line) - 1), 1))


class InspectedRows:
    """The rows picked for all candidates, and the sample, with every column as codes."""

    def __init__(self, rows: pd.DataFrame, clues: KeyClues, length: int) -> None:
        traits = clues.traits
        self.rows, self.traits, self.occasions = rows, traits, clues.occasions
        # Of so many pairs of a candidate and another column, one agrees this well by luck.
        self.luck = np.log2(rows.shape[1] * len(clues.candidates))
        self.names = list(rows.columns)
        self._numbers: dict[int, np.ndarray] = {}
        self._sample = rows.index.get_indexer(sample_positions(length))
        self.codes = np.empty(rows.shape, np.int32)
        for at, (_, column) in enumerate(rows.items()):
            encode = sex_codes if traits.get(at) is Trait.SEX else person_codes
            self.codes[:, at] = encode(column)
        self._collisions = np.array([_collisions(codes) for codes in self.codes[self._sample].T])
        self._ages = {
            at: [_near_collisions(self.numbers(at)[self._sample], years) for years in _AGEING]
            for at, trait in traits.items()
            if trait is Trait.AGE
        }

    def numbers(self, at: int) -> np.ndarray:
        if at not in self._numbers:
            numbers = numbers_of(self.rows.iloc[:, at])
            self._numbers[at] = np.where(np.isfinite(numbers), numbers, np.nan)
        return self._numbers[at]

    def agreement(self, key: "RepeatedKey", one: np.ndarray, other: np.ndarray) -> Agreement:
        """Compare two rows of one id in every column, for each of these pairs of rows."""
        left, right = self.codes[one], self.codes[other]
        known = (left >= 0) & (right >= 0)
        pairs, agreeing = known.sum(axis=0), (known & (left == right)).sum(axis=0)
        own = min(self._collisions[key.at], 0.999)

        def between(collisions: np.ndarray, share: np.ndarray) -> np.ndarray:
            # In a small table, many of the rows that agree are one person's.
            return np.clip((collisions - own * share) / (1 - own), 1 / (key.repeats.ids + 1), 1)

        chance = between(self._collisions, agreeing / np.maximum(pairs, 1))
        if (
            key.repeats.repeated_ids >= _ENOUGH_IDS
        ):  # the ids that repeat may be alike to begin with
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

    def spans_generations(self, one: np.ndarray, other: np.ndarray) -> bool:
        """Whether the ages in these pairs of rows are too far apart for one person."""
        in_years = [ages for ages in map(self.numbers, self._ages) if not (ages > 120).any()]
        gaps = [np.abs(ages[one] - ages[other]) for ages in in_years]
        return bool(gaps) and all(
            (gap > _GENERATION).sum() > 0.2 * (gap >= 0).sum() for gap in gaps
        )

    def follows_from(self, key: int, at: int) -> bool:
        """Whether a column rises or falls with a number, as a bracket does with an income."""
        keys, values = self.numbers(key)[self._sample], self.numbers(at)[self._sample]
        codes = self.codes[self._sample, at]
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
        codes = self.codes[np.ix_(self._sample, columns)]
        return len(np.unique(codes[(codes >= 0).all(axis=1)], axis=0))


class RepeatedKey:
    """A candidate whose ids repeat, and what the rows of one id have in common."""

    def __init__(self, candidate: KeyCandidate, repeats: Repeats, table: InspectedRows) -> None:
        self.candidate, self.repeats, self.table = candidate, repeats, table
        self.at = table.names.index(candidate.name)
        self._rows = rows = table.rows.index.get_indexer(repeats.positions)
        # Rows of an id drawn at random, which no sorting of the table can sway.
        order = np.lexsort([random_keys(repeats.positions), repeats.firsts])
        same = np.diff(repeats.firsts[order]) == 0
        self.at_random = table.agreement(self, rows[order][:-1][same], rows[order][1:][same])
        # An id's first two rows, which agree even if another site reuses the id.
        order = np.lexsort([repeats.positions, repeats.firsts])
        starts = np.flatnonzero((repeats.positions == repeats.firsts)[order])
        first, second = order[starts], order[starts + 1]
        self.at_first = table.agreement(self, rows[first], rows[second])
        self.generations = table.spans_generations(rows[first], rows[second])
        # In a panel, an id's rows follow one another, and ids have equally many.
        self.adjacent = np.mean(repeats.positions[second] - repeats.positions[first] == 1) > 0.8
        sizes = np.unique(repeats.sizes[first], return_counts=True)[1]
        self.balanced = repeats.repeated_share > 0.9 and sizes.max() > 0.8 * len(first)

    def agreement_given(self, at: int) -> tuple[Agreement, Agreement]:
        """Among rows that agree on a column: pairs of the same id, and pairs of different ids."""
        firsts, codes = self.repeats.firsts, self.table.codes[self._rows, at]
        order = np.lexsort([random_keys(firsts), codes])
        rows, codes = self._rows[order], codes[order]
        alike = (np.diff(codes) == 0) & (codes[1:] >= 0)
        same_id = np.diff(firsts[order]) == 0
        within, across = (
            self.table.agreement(self, rows[:-1][pairs], rows[1:][pairs])
            for pairs in (alike & same_id, alike & ~same_id)
        )
        return within, across

    def traits(self, agreement: Agreement) -> dict[Trait, float]:
        """The kappa of each trait. Of a patient's sex and a doctor's, the steadier counts."""
        best: dict[Trait, float] = {}
        for at, trait in self.table.traits.items():
            if at != self.at and not np.isnan(kappa := agreement.kappa[at]):
                best[trait] = max(kappa, best.get(trait, -np.inf))
        return best

    def varies(self, agreement: Agreement, least: float) -> bool:
        traits = self.traits(agreement)
        return min(traits.get(Trait.SEX, 1), traits.get(Trait.BIRTH, 1)) < least

    def keeps_a_person(self, agreement: Agreement) -> bool:
        """Whether the birth date is fixed, or both sex and age, beyond chance."""
        fixed = {trait for trait, kappa in self.traits(agreement).items() if kappa >= FIXED}
        if not make_a_person(fixed) or self.varies(agreement, FIXED):
            return False
        return bool(agreement.bits[self.fixed_columns(agreement)].sum() >= CONVINCING - 3)

    def fixed_columns(self, agreement: Agreement) -> list[int]:
        """The other columns that are fixed, most surprising first."""
        traits = [*self.table.traits]
        fixed = (agreement.kappa >= 0.9) & (agreement.bits >= self.table.luck)
        fixed[traits] = agreement.kappa[traits] >= FIXED
        fixed[self.at] = False
        found = np.flatnonzero(fixed)
        return [int(at) for at in found[np.argsort(-agreement.bits[found], kind="stable")]]

    @cached_property
    def is_contradicted(self) -> bool:
        """Whether its rows are plainly those of different people."""
        if self.varies(self.at_first, VARIES) and self.varies(self.at_random, VARIES):
            return True
        steady = self.traits(self.at_random)
        vouched = steady.get(Trait.BIRTH, 0) >= FIXED or (
            steady.get(Trait.SEX, 0) >= FIXED and self.repeats.repeated_ids >= MANY_IDS
        )
        return self.generations and not vouched

    @cached_property
    def fixed_traits(self) -> set[Trait]:
        kappas = self.traits(self.at_random)
        return {trait for trait, kappa in kappas.items() if kappa >= FIXED} - {Trait.LIKELY}

    @property
    def in_panel(self) -> bool:
        """Whether it is laid out as a panel's unit is, and not as its time."""
        return self.balanced and (self.adjacent or self.repeats.ids > self.repeats.largest)

    @property
    def has_occasions(self) -> bool:
        """Whether each id has a visit or a wave once, as a cluster of people would not."""
        drawn, at = self.at_random, self.table.occasions
        expected = drawn.pairs[at] * drawn.chance[at]
        once = (expected >= 8) & (drawn.agreeing[at] <= 0.02 * expected)
        return self.adjacent and bool(once.any())

    def within(self, other: "RepeatedKey") -> float:
        """The share of this key's pairs of rows that the other also takes for one person."""
        return float(self.at_random.share[other.at]) if self.at_random.pairs[other.at] else 0.0
