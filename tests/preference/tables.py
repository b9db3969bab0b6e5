"""Tables of settings for the tests."""

import pandas as pd
from hypothesis import strategies as st

CODES = ["extraction", "accessibility", "preference"]
ATTRIBUTES = ["address", "email", "phone", "religion"]


def long(*rows):
    return pd.DataFrame(rows, columns=["user", "attribute", *CODES])


populations = st.dictionaries(
    st.tuples(st.integers(0, 6), st.sampled_from(ATTRIBUTES)),
    st.tuples(st.integers(1, 3), st.integers(1, 4), st.integers(1, 3)),
    min_size=1,
).map(lambda cells: long(*((*key, *codes) for key, codes in cells.items())))
