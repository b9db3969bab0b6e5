"""Which columns single people out: one at a time, and in the smallest combinations."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from privnb._data._codes import group
from privnb.table._core._keys import KeyCounts

_KEYS_PER_SIZE = 10_000_000  # the work allowed for the combinations of each size
_SIZES_REPORTED = 3
_SHOWN_PER_SIZE = 3


def _singled_out(keys: KeyCounts, columns: Iterable[np.ndarray]) -> tuple[int, int]:
    """The people alone in a class on these columns, and the number of classes."""
    classes, count = group(columns)
    return keys.people((keys.sizes(classes, count) <= 1)[classes]), count


def rank_columns(keys: KeyCounts) -> pd.DataFrame:
    """By column: its values, the uniques on it alone, and the uniques on all the others."""
    nothing = np.zeros(len(keys), dtype=np.int32)
    after = [nothing]
    for column in keys.qi[:0:-1]:
        after.append(group([column.codes, after[-1]])[0].astype(np.int32))
    before, figures = nothing, []
    for (codes, _), rest in zip(keys.qi, reversed(after), strict=True):
        alone, without = _singled_out(keys, [codes]), _singled_out(keys, [before, rest])
        figures.append((alone[1], alone[0], without[0]))
        before = group([before, codes])[0]
    names = pd.Index([domain.name for _, domain in keys.qi], name="column", tupleize_cols=False)
    table = pd.DataFrame(figures, names, ["values", "uniques_alone", "uniques_without"])
    return table.sort_values(["uniques_without", "values"], ascending=[True, False])


def rank_combinations(keys: KeyCounts, uniques: int) -> pd.DataFrame:
    """The most revealing combinations, for the three smallest sizes that single anyone out.

    A combination is listed only if it singles out more people than any smaller one. Where there
    are too many to try, each size extends only the most revealing of the size before.
    """
    width = len(keys.qi)
    extended = max(_KEYS_PER_SIZE // (max(len(keys), 5_000) * width), 1)
    found: list[tuple[tuple[int, ...], int]] = []
    best: list[tuple[int, ...]] = [()]
    record = sizes = 0
    while record < uniques and sizes < _SIZES_REPORTED:
        larger = {tuple(sorted({*old, j})) for old in best for j in range(width) if j not in old}
        scores = {new: _singled_out(keys, (keys.qi[j].codes for j in new)) for new in larger}
        ranked = sorted(sorted(larger), key=scores.__getitem__, reverse=True)
        found += [
            (new, scores[new][0]) for new in ranked[:_SHOWN_PER_SIZE] if scores[new][0] > record
        ]
        if scores[ranked[0]][0] > record:
            record, sizes = scores[ranked[0]][0], sizes + 1
        best = ranked[:extended]
    return pd.DataFrame(
        [(tuple(keys.qi[j].domain.name for j in chosen), len(chosen), n) for chosen, n in found],
        columns=["columns", "size", "uniques"],
    )
