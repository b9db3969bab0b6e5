"""What the treatments share: a column's cells, its ids, and how many people hold each value."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import column_of, group_representatives
from privnb._data._people import person_codes, person_ids
from privnb._data._texts import distinct_texts
from privnb.study._structure._schema import Place, Schema

_IDS_AT_ONCE = 500_000
_PLAIN_IDS = r"^(?:[1-9][0-9]*|[!-~]*[A-Za-z][!-~]*[0-9][!-~]*|[!-~]*[0-9][!-~]*[A-Za-z][!-~]*)$"


def cells_at(schema: Schema, place: Place, rows: np.ndarray | None = None) -> pd.Series:
    """A column, or some of its rows, with no categories and a fresh index."""
    column = column_of(schema.tables[place[0]], place[1])
    if rows is not None and len(rows) < len(column):
        column = column.take(rows).reset_index(drop=True)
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
        if pc.all(pc.match_substring_regex(texts, _PLAIN_IDS)).as_py():
            lower = pc.ascii_lower(texts)
            if lower.equals(texts) or pc.ascii_upper(texts).equals(texts):
                return codes, lower
    codes = person_codes(column)
    known = np.flatnonzero(codes >= 0)
    numbers, used = pd.factorize(codes[known])
    codes = np.full(len(column), -1)
    codes[known] = numbers
    examples = known[group_representatives(numbers, len(used))]
    parts = [
        pa.array(person_ids(column.iloc[examples[at : at + _IDS_AT_ONCE]]), pa.large_string())
        for at in range(0, len(examples), _IDS_AT_ONCE)
    ]
    return codes, pa.chunked_array(parts, pa.large_string()).combine_chunks()


def distinct_pairs(codes: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a code and a person once. Blanks and rows of nobody are left out."""
    known = (codes >= 0) & (people >= 0)
    span = int(people.max(initial=0)) + 1
    pairs = np.sort(codes[known].astype(np.int64) * span + people[known])
    return np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], span)


def count_holders(codes: np.ndarray, count: int, people: np.ndarray) -> np.ndarray:
    """How many different people have each code."""
    return np.bincount(distinct_pairs(codes, people)[0], minlength=count)
