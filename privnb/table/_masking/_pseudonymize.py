"""Pseudonymisation: replace identifiers by tokens that only the key's holder can recompute."""

import datetime as dt
import decimal
import hmac
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of, distinct_codes, group_representatives
from privnb._data._values import is_missing, value_text
from privnb._reporting._notices import warn
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._core._frames import build_release
from privnb.table._core._roles import check_table
from privnb.table._masking._releasing import TOKEN_BYTES, Microdata, as_labels

_LEAST_KEY_BYTES = 16
_BLOCK = 2**14
_NEW_KEY = "Make one with secrets.token_hex(32), and keep it out of the notebook."
_WEAK_KEY = f"The key is short enough to guess, which would undo every token. {_NEW_KEY}"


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
    if not isinstance(key, str | bytes | bytearray) or not key:
        raise InputError(f"key must be secret text or bytes. {_NEW_KEY}")
    secret = _as_bytes(key) if isinstance(key, str) else bytes(key)

    tokens = {name: _make_tokens(column_of(df, name), secret) for name in columns}
    table = Microdata(source, keep, person)
    names, notices = table.screen_columns(columns)
    rows = table.release(np.arange(len(df)), tokens, names)
    if len(secret) < _LEAST_KEY_BYTES:
        notices.insert(0, _WEAK_KEY)
    warn(*notices)
    return build_release(rows, _keyed_order(rows, secret), names, {})


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _canonical_bytes(value: Any) -> bytes:
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        value = value.astimezone(dt.UTC)
    elif (
        isinstance(value, float | decimal.Decimal) and math.isfinite(value) and value == int(value)
    ):
        value = int(value)
    elif isinstance(value, decimal.Decimal):
        value = format(value, "f").rstrip("0")
    return _as_bytes(value_text(value))


def _make_tokens(column: pd.Series, secret: bytes) -> pd.Series:
    codes = distinct_codes(column)  # a missing value has the last code
    distinct = column.iloc[group_representatives(codes, codes.max() + 1)].tolist()
    values = distinct[:-1] if is_missing(distinct[-1]) else distinct
    tokens: list[str | None] = []
    with Progress("Making tokens", total=len(values)) as progress:
        for start in range(0, len(values), _BLOCK):
            texts = map(_canonical_bytes, values[start : start + _BLOCK])
            tokens += [hmac.digest(secret, text, "sha256")[:TOKEN_BYTES].hex() for text in texts]
            progress.advance(_BLOCK)
    return as_labels([*tokens, None], codes)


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
