"""Raw ids and identifiers where no guess expected them: inside labels, codes or redacted text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._texts import distinct_texts, matching
from privnb.study._release._columns._cells import cells_at
from privnb.study._structure._schema import Place, Schema

# A word with letters and digits is an id wherever it stands. A bare number or a name may be chance.
_DISTINCTIVE = r"^(?:.*\pL.*\d.*|.*\d.*\pL.*)$"
_SHORTEST = 5
_BETWEEN_WORDS = r"[^\pL\pN_-]+"


def holding_raw_ids(schema: Schema, columns: dict[Place, pd.Series]) -> dict[Place, np.ndarray]:
    """For each column of text, the rows in which a key or an identifier of the study stands."""
    parts, suspects = {}, []
    for place, column in columns.items():
        codes, texts = distinct_texts(column)
        texts = pc.utf8_lower(texts)
        split = pc.split_pattern_regex(texts, _BETWEEN_WORDS)
        words = pa.concat_arrays([texts, split.flatten()])
        owners = np.append(np.arange(len(texts)), pc.list_parent_indices(split).to_numpy())
        odd = matching(words, _DISTINCTIVE) & (pc.utf8_length(words).to_numpy() >= _SHORTEST)
        parts[place] = codes, len(texts), words.filter(pa.array(odd)), owners[odd]
        suspects.append(parts[place][2])
    wanted = pa.chunked_array(suspects, pa.large_string()).unique()
    found = []
    for place, role in schema.roles.items():
        if len(wanted) and role in ("key", "identifier") and place not in columns:
            column = cells_at(schema, place)
            if column.dtype.kind not in "biufmM":
                ids = pc.utf8_lower(distinct_texts(column)[1])
                found.append(ids.filter(pc.is_in(ids, wanted)))
    raw = pa.chunked_array(found, pa.large_string()).unique()
    rows = {}
    for place, (codes, count, words, owners) in parts.items():
        holds = np.zeros(count + 1, bool)
        holds[owners[pc.is_in(words, raw).to_numpy(zero_copy_only=False)]] = True
        rows[place] = holds[codes]
    return rows
