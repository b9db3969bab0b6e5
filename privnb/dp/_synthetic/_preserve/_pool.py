"""Pools of synthetic rows, their weights, and drawing from them. Nothing here sees a real row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._domains import ColumnDomain
from privnb.dp._synthetic._generator import RowGenerator
from privnb.dp._synthetic._preserve._design import DesignMatrices, PoolDesign
from privnb.dp._synthetic._preserve._moments import RowStatistic
from privnb.dp._synthetic._preserve._resampling import swap_to_balance, systematic_sample
from privnb.dp._synthetic._preserve._terms import PreservedFormula
from privnb.dp._synthetic._preserve._tilting import MarginalBins, indicators, normalize

LEAST_POOL, MOST_POOL = 10_000, 50_000
_BLOCK_CELLS = 4 * 10**6
_MOST_DRAWS = 3 * 10**6  # beyond 4 for each row that is made
_SORTED_COLUMNS = 12
_SHUNNED = -1e3  # as a log weight


@dataclass(frozen=True, repr=False)
class RowPool:
    """Synthetic rows as the regression sees them, their bins, and their log weights untilted."""

    matrices: DesignMatrices
    codes: Sequence[np.ndarray]
    sizes: Sequence[int]
    log_weights: np.ndarray


@dataclass(frozen=True, repr=False)
class PoolReader:
    """With ``shuns_undefined``, no row is made in which a term is undefined, as by a log of 0."""

    preserved: PreservedFormula
    design: PoolDesign
    bins: Sequence[MarginalBins]
    shuns_undefined: bool

    def read(self, frame: pd.DataFrame) -> RowPool:
        """The first of the codes says whether a row is usable, and the rest are its columns'."""
        rows = self.preserved.evaluate(frame)
        codes = [each.codes(frame.iloc[:, at]) for at, each in enumerate(self.bins)]
        return RowPool(
            self.design.matrices(rows),
            [rows.usable.astype(np.intp), *codes],
            [2, *map(len, self.bins)],
            _SHUNNED * (rows.undefined & self.shuns_undefined),
        )


@dataclass(frozen=True, repr=False)
class TiltRound:
    """It adds ``slopes @ (statistic - mean)`` to the log weight of each usable row."""

    statistic: RowStatistic
    mean: np.ndarray
    slopes: np.ndarray


def _join(blocks: Sequence[pd.Series], domain: ColumnDomain, rng: np.random.Generator) -> pd.Series:
    """Give rows chosen from several pools the type that one draw of just those would have."""
    dtype = domain.spec.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        every = domain.values(np.arange(domain.missing), rng).cat.categories
        column = pd.concat([each.cat.set_categories(every) for each in blocks], ignore_index=True)
        return column if domain.spec.listed else column.cat.remove_unused_categories()
    column = pd.concat(blocks, ignore_index=True)
    return column.astype(dtype) if dtype.kind in "biu" and not column.hasnans else column


@dataclass(frozen=True, repr=False)
class TiltedGenerator:
    """Draws from a generator, with weights that make a regression come out as it was measured.

    A row's log weight comes from the ``rounds`` and its bins' ``offsets``, up to the ``highest``
    seen in fitting them. ``score`` is 0 at the coefficients to match, and ``efficiency`` is the
    share of a pool that is of use.
    """

    generator: RowGenerator
    reader: PoolReader
    rounds: Sequence[TiltRound]
    offsets: np.ndarray
    highest: float
    score: RowStatistic
    efficiency: float

    def _choose(self, pool: RowPool, rows: int, rng: np.random.Generator) -> np.ndarray:
        from scipy.sparse import csr_array, hstack

        bins, places = indicators(pool.codes, pool.sizes), pool.matrices.places
        logs = pool.log_weights + bins @ self.offsets
        for each in self.rounds:
            tilts = [each.slopes @ vectors for vectors, _ in each.statistic.chunks(pool.matrices)]
            logs[places] += np.concatenate(tilts) - each.slopes @ each.mean
        weights = normalize(np.minimum(logs, self.highest))
        # Stepping through sorted rows keeps the columns' joint shares, as dealing them did.
        smallest = np.argsort(pool.sizes)[:_SORTED_COLUMNS]
        order = np.lexsort([pool.codes[at] for at in smallest[::-1]])
        chosen = systematic_sample(weights, order, rows, rng)

        size = self.score.slopes.size
        scores = np.zeros((len(weights), size), np.float32)
        scores[places] = self.score.of(pool.matrices)[:size].T
        features = hstack([csr_array(scores), bins], format="csr")
        means = np.append(np.zeros(size), weights @ bins)
        return rng.permutation(swap_to_balance(chosen, weights, features, means, rng))

    @np.errstate(all="ignore")
    def draw(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """Make ``rows`` rows, each block of them from a new pool large enough that few repeat."""
        if not rows:
            return self.generator.draw(0, rng)
        draws = min(3 * rows / self.efficiency, 4 * rows + _MOST_DRAWS)
        width = len(self.reader.bins) + len(self.reader.design.columns)
        count = min(math.ceil(draws / max(_BLOCK_CELLS // width, MOST_POOL)), rows)
        blocks = []
        with Progress("Choosing rows", total=count) as progress:
            for size in np.diff(np.arange(count + 1) * rows // count):
                frame = self.generator.draw(max(int(draws / count), LEAST_POOL), rng)
                blocks.append(frame.iloc[self._choose(self.reader.read(frame), size, rng)])
                progress.advance()
        columns = [
            _join([block.iloc[:, at] for block in blocks], domain, rng)
            for at, domain in enumerate(self.generator.domains)
        ]
        return pd.concat(columns, axis=1).set_axis(frame.columns, axis=1)
