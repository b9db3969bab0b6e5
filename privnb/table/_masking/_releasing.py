"""The last step of every means: a frame that carries its cells and nothing else."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import column_of
from privnb.errors import InputError
from privnb.table._kanon._anonymize import without_traces


def released(
    df: pd.DataFrame,
    order: np.ndarray,
    changed: Mapping[Hashable, pd.Series] | None = None,
    names: Collection[Hashable] | None = None,
) -> pd.DataFrame:
    """The rows at ``order``, in the columns ``names`` or in all. ``changed`` is in input order."""
    changed = changed or {}
    places = [place for place, name in enumerate(df.columns) if names is None or name in names]
    kept = df.columns.take(places)
    columns = (changed[name] if name in changed else column_of(df, name) for name in kept)
    data = pd.DataFrame(dict(enumerate(without_traces(each.iloc[order]) for each in columns)))
    data.columns = kept
    return data


def as_labels(labels: Iterable[str | None], codes: np.ndarray) -> pd.Series:
    return pd.Series(np.array(list(labels), dtype=object)[codes], dtype=object)


def uncategorised(column: pd.Series) -> pd.Series:
    """So that numbers and dates which are stored as categories are seen for what they are."""
    return column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column


def by_column(argument: Any, name: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(argument, Mapping | None):
        raise InputError(f"{name} must be a dict by column, as in {name}={example}.")
    return argument or {}
