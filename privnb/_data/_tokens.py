"""Keyed tokens: the same for a value in every table, and not to be computed without the key."""

import datetime as dt
import decimal
import hmac
import math
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group_representatives
from privnb._data._values import is_missing, value_text
from privnb._reporting._progress import Progress
from privnb.errors import InputError

TOKEN_BYTES = 16
LEAST_KEY_BYTES = 16
_BLOCK = 2**14
_NEW_KEY = "Make one with secrets.token_hex(32), and keep it out of the notebook."


def check_key(key: Any) -> bytes:
    """Return a secret key as bytes, and refuse one that is short enough to guess."""
    if not isinstance(key, str | bytes | bytearray) or not key:
        raise InputError(f"key must be secret text or bytes. {_NEW_KEY}")
    secret = _as_bytes(key) if isinstance(key, str) else bytes(key)
    if len(secret) < LEAST_KEY_BYTES:
        raise InputError(
            f"The key is under {LEAST_KEY_BYTES} bytes, short enough to guess, which would undo "
            f"every token. {_NEW_KEY}"
        )
    return secret


def make_token(value: Any, secret: bytes) -> str:
    """The HMAC-SHA-256 of the value's text, cut to 128 bits. Case and spaces count.

    >>> secret = check_key("an example, not a real key")
    >>> len({make_token(each, secret) for each in (7, 7.0, "7")})
    1
    """
    return hmac.digest(secret, _canonical_bytes(value), "sha256")[:TOKEN_BYTES].hex()


def make_tokens(column: pd.Series, secret: bytes) -> pd.Series:
    """Each cell's token, by position and with a fresh index. Missing stays missing."""
    codes = distinct_codes(column)  # a missing value has the last code
    distinct = column.iloc[group_representatives(codes, codes.max(initial=-1) + 1)].tolist()
    values = distinct[:-1] if distinct and is_missing(distinct[-1]) else distinct
    tokens: list[str] = []
    with Progress("Making tokens", total=len(values)) as progress:
        for start in range(0, len(values), _BLOCK):
            tokens += [make_token(value, secret) for value in values[start : start + _BLOCK]]
            progress.advance(_BLOCK)
    return pd.Series(np.array([*tokens, None], dtype=object)[codes], dtype=object)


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
