"""What the treatments share: a column's cells, its ids, and how many people hold each value."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import column_of
from privnb._data._people import person_ids
from privnb._data._texts import distinct_texts
from privnb.study._structure._columns import canonical_ids
from privnb.study._structure._schema import Place, Schema

_SAMPLE = 50_000


def sample_rows(count: int) -> np.ndarray:
    """The rows on which a column is judged: all, or a fixed draw."""
    if count <= _SAMPLE:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _SAMPLE, replace=False))


def cells_at(schema: Schema, place: Place, rows: np.ndarray | None = None) -> pd.Series:
    """A column, or some of its rows, with no categories and a fresh index."""
    column = column_of(schema.tables[place[0]], place[1])
    if rows is not None and len(rows) < len(column):
        column = column.take(rows).reset_index(drop=True)
    if column.dtype == np.float16:  # which pandas and Arrow can neither index nor sort
        return column.astype(np.float32)
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.cat.categories.array.take(column.cat.codes.to_numpy(), allow_fill=True)
        return pd.Series(values, name=column.name)
    return column


def texts_at(texts: pa.Array, codes: np.ndarray) -> pd.Series:
    """Spread texts over rows, in pandas' own type for text. The code -1 is missing."""
    return texts.take(pa.array(codes, mask=codes < 0)).to_pandas()


def distinct_ids(column: pd.Series, exact: bool = False) -> tuple[np.ndarray, pa.Array]:
    """A code for each row, -1 for a blank, and each code's id in the spelling that all share."""
    if exact or column.dtype.kind in "iu":
        return distinct_texts(column)
    if isinstance(column.dtype, pd.StringDtype) or pd.api.types.infer_dtype(column) == "string":
        codes, texts = distinct_texts(column)
        ids = canonical_ids(texts)
        if ids.equals(texts) or pc.ascii_upper(ids).equals(texts):
            return codes, ids
    else:
        codes, ids = np.arange(len(column)), pa.array(person_ids(column), pa.large_string())
    encoded = ids.dictionary_encode()
    return np.append(encoded.indices.fill_null(-1).to_numpy(), -1)[codes], encoded.dictionary


def distinct_pairs(codes: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a code and a person once. Blanks and rows of nobody are left out."""
    known = (codes >= 0) & (people >= 0)
    span = int(people.max(initial=0)) + 1
    pairs = np.sort(codes[known].astype(np.int64) * span + people[known])
    return np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], span)


def count_holders(codes: np.ndarray, count: int, people: np.ndarray) -> np.ndarray:
    """How many different people have each code."""
    return np.bincount(distinct_pairs(codes, people)[0], minlength=count)
