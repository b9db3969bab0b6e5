"""Keys and links as tokens, so that joins give the rows that they gave."""

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb.study._release._columns._cells import cells_at, distinct_ids, texts_at
from privnb.study._release._keyed import tokens_of
from privnb.study._release._treatment import Plan, places_of
from privnb.study._structure._schema import Place, Schema


def tokenize(
    schema: Schema, plan: Plan, rows: dict[str, np.ndarray], secret: bytes
) -> dict[Place, pd.Series]:
    """The tokens at ``rows`` of every key and link. An id in several columns is hashed once."""
    spaces: dict[str, list[Place]] = {}
    for place in places_of(plan, "token"):
        spaces.setdefault(plan[place].namespace, []).append(place)
    columns = {}
    for namespace, places in spaces.items():
        coded = [distinct_ids(cells_at(schema, at, rows[at[0]]), plan[at].exact) for at in places]
        ids = pa.concat_arrays([texts for _, texts in coded])
        numbers = np.arange(len(ids))
        if len(places) > 1:
            encoded = ids.dictionary_encode()
            ids, numbers = encoded.dictionary, encoded.indices.to_numpy()
        tokens = tokens_of(ids, namespace, secret)
        for place, (codes, texts) in zip(places, coded, strict=True):
            own, numbers = numbers[: len(texts)], numbers[len(texts) :]
            columns[place] = texts_at(tokens, np.append(own, -1)[codes])
    return columns
