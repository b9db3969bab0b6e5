"""Free text that the user asked to have redacted."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._texts import distinct_texts
from privnb.study._release._columns._cells import cells_at, texts_at
from privnb.study._structure._schema import Place, Schema
from privnb.text import redact

_SHORTEST_KEY = 4  # ids from 1 would take every dose and count with them
_BETWEEN_WORDS = r"[^\pL\pN]+"


def _known_values(schema: Schema, place: Place, texts: pa.Array) -> list[str]:
    """The study's identifiers, and those of its millions of keys that the texts may hold."""
    words = pc.split_pattern_regex(pc.utf8_lower(texts), _BETWEEN_WORDS).flatten().unique()
    known = []
    for other, role in schema.roles.items():
        if role in ("identifier", "key") and other != place:
            values = distinct_texts(cells_at(schema, other))[1]
            if role == "key":
                ends = pc.replace_substring_regex(pc.utf8_lower(values), r"^.*[^\pL\pN]", "")
                long = pc.greater_equal(pc.utf8_length(values), _SHORTEST_KEY)
                values = values.filter(pc.and_(long, pc.is_in(ends, words)))
            known.append(values)
    return list(pa.chunked_array(known, pa.large_string()).unique().to_pylist())


def redact_column(schema: Schema, place: Place, rows: np.ndarray) -> pd.Series:
    codes, texts = distinct_texts(cells_at(schema, place, rows))
    people = schema.people[place[0]]
    whose = None if people is None else pd.Series(people[rows])
    return redact(texts_at(texts, codes), known=_known_values(schema, place, texts), person=whose)
