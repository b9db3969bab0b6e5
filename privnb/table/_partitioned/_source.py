"""A Dask frame as pieces that can be joined, and its columns' roles."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_distinct_columns
from privnb._cluster import Pieces
from privnb._notices import listed
from privnb.errors import InputError
from privnb.table._request import Columns, Named

_SAMPLE_ROWS = 20_000


def check_source(frame: Any) -> None:
    """Reads no partition."""
    if frame.ndim != 2:
        raise InputError("This needs a Dask DataFrame, not a Series. Use .to_frame().")
    check_distinct_columns(frame.columns)
    unknown = [
        name
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and not frame[name].cat.known
    ]
    if unknown:
        raise InputError(
            f"Dask does not know the order of the categories in {listed(unknown)}. Give it, as "
            "with .astype(pd.CategoricalDtype([...], ordered=True))."
        )


def empty_table() -> InputError:
    return InputError("The table is empty: it has no rows. Check the filter that made it.")


def joined(*frames: pd.DataFrame) -> pd.DataFrame:
    """An empty partition may have any types, so it must not take part."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def portable(frame: pd.DataFrame) -> pd.DataFrame:
    """Without an index, and without categories, which differ between partitions."""
    types = frame.dtypes.items()
    plain = {name: object for name, dtype in types if isinstance(dtype, pd.CategoricalDtype)}
    return frame.astype(plain).reset_index(drop=True)


@dataclass(frozen=True)
class Schema:
    """The input's column types, which is all of it that tasks may carry."""

    meta: pd.DataFrame

    def restored(self, column: pd.Series) -> pd.Series:
        """Undo ``portable``: the engine treats categories differently from numbers."""
        dtype = self.meta.dtypes.get(column.name)
        if not isinstance(dtype, pd.CategoricalDtype):
            return column
        return column.astype(dtype if dtype.ordered else "category")


def partitions(frame: Any, names: Sequence[Hashable]) -> Pieces:
    return Pieces(frame[list(dict.fromkeys(names))].to_delayed())


def _sampled(step: int, frame: pd.DataFrame, start: int) -> pd.DataFrame:
    """The table's first rows, and rows evenly spaced through all of it."""
    places = np.arange(start, start + len(frame))
    chosen = (places < _SAMPLE_ROWS) | (places % step == 0)
    return portable(frame[chosen]).set_axis(places[chosen])


def _assigned(named: Named, step: int, sample: pd.DataFrame) -> Columns:
    first, spaced = sample[sample.index < _SAMPLE_ROWS], sample[sample.index % step == 0]
    return named.assign(first, spaced) if step > 1 else named.assign(first)


def _stacked(*samples: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([sample for sample in samples if len(sample)] or samples[:1])


def assign_roles(frame: Any, named: Named) -> Columns:
    """Guess on a worker, from rows chosen by their place in the whole table."""
    given = {*named.qi, *named.sensitive, *({named.person} - {*named.keep})}
    open_names = [name for name in named.every if name not in given]
    if not open_names:
        return named.assign(frame._meta)
    lengths = partitions(frame, open_names[:1]).map(len).collect()
    if not sum(lengths):
        raise empty_table()
    step = -(-sum(lengths) // _SAMPLE_ROWS)
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    sample = partitions(frame, open_names).map(partial(_sampled, step), starts).reduce(_stacked)
    columns: Columns = sample.map(partial(_assigned, named, step)).collect()[0]
    return columns
