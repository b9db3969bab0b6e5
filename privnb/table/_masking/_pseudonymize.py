"""Pseudonymisation: replace identifiers by tokens that only the key's holder can recompute."""

import hmac
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of
from privnb._data._tokens import check_key, make_tokens
from privnb._reporting._notices import warn
from privnb.errors import InputError
from privnb.table._core._frames import build_release
from privnb.table._core._roles import check_table
from privnb.table._masking._releasing import Microdata, note_masked


def pseudonymize(
    df: Any, columns: Any, key: str | bytes, *, keep: Any = None, person: Hashable | None = None
) -> pd.DataFrame:
    """Replace each value of ``columns`` by a keyed token, the same in every table and column.

    A token is the HMAC-SHA-256 of the value's text, cut to 128 bits; 7, 7.0 and "7" agree, while
    case and spaces count. Without the key nobody can try out names or phone numbers, as they could
    with a plain hash. Other columns are screened as in `generalize`. This is still not
    anonymisation: the rest together, and how often a token occurs, can identify. See Krawczyk,
    Bellare and Canetti (1997), "HMAC: keyed-hashing for message authentication".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    columns : the columns to replace.
    key : secret text or bytes, 16 or more and random. privnb never stores or shows it.
    keep, person : as in `generalize`.

    Returns
    -------
    DataFrame : the rows with their tokens, shuffled in the same way for the same cells and key.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": [7, 7.0]})
    >>> visits.priv.pseudonymize("patient", key="an example, not a real key")["patient"].nunique()
    1
    """
    source, df = df, check_table(df)
    columns = check_columns(df, columns, "columns")
    if not columns:
        raise InputError("columns is empty. Name the columns to replace.")
    secret = check_key(key)

    tokens = {name: make_tokens(column_of(df, name), secret) for name in columns}
    table = Microdata(source, keep, person)
    names, notices = table.screen_columns(columns)
    rows = table.release(np.arange(len(df)), tokens, names)
    warn(*notices)
    order = _keyed_order(rows, secret)
    rows = table.with_people(build_release(rows, order, names, {}), order)
    return note_masked(rows, "pseudonymize", df, tokens)


def _keyed_order(table: pd.DataFrame, secret: bytes) -> np.ndarray:
    """Draw a shuffle that is the same on every run, whatever the input's order.

    Sorted by a public hash alone, a row's place would give away a column that is dropped later.
    """
    hashes = np.zeros(len(table), dtype=np.uint64)
    for _, column in table.items():
        try:
            own = pd.util.hash_pandas_object(column, index=False)
        except (TypeError, ValueError, NotImplementedError):  # such as lists in cells
            own = pd.util.hash_pandas_object(column.astype(object).map(ascii), index=False)
        hashes = pd.util.hash_array(hashes) ^ own.to_numpy()
    ties = np.random.default_rng().permutation(len(table))
    by_content = ties[np.argsort(hashes[ties], kind="stable")]
    # No text is encoded with this first byte, so the seed is nobody's token.
    seed = hmac.digest(secret, b"\xff" + hashes[by_content].tobytes(), "sha256")
    return np.random.default_rng(int.from_bytes(seed)).permutation(by_content)
