"""A quasi-identifier as codes, by what its values mean rather than by how they are stored."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, encode
from privnb._data._column_names import words

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?", re.A)
_CODES = re.compile("zip(code)?|postal(code)?|postcode|plz|fips|code|icd|dx|diagnosis")


def reads_as_code(name: Hashable) -> bool:
    """Whether numbers under this name are categories, as postal codes and diagnoses are.

    >>> [reads_as_code(name) for name in ("Postal Code", "icd9", "邮编", "zip_population")]
    [True, True, True, False]
    """
    found = [word for word in words(name) if not word.isdigit()]
    return (bool(found) and bool(_CODES.fullmatch(found[-1]))) or str(name).endswith(
        ("邮编", "编码", "代码")
    )


def _as_dates(codes: np.ndarray, domain: Domain) -> tuple[np.ndarray, Domain]:
    zoned = set()
    for value in domain.values:
        if not (found := isinstance(value, str) and _ISO.fullmatch(value)):
            return codes, domain
        zoned.add(bool(found[1]))
    if len(zoned) != 1:
        return codes, domain
    try:
        order = replace(domain, kind="date").points.argsort(kind="stable")
    except ValueError:  # such as 30 February
        return codes, domain
    recode = np.append(np.argsort(order), len(order)).astype(np.int32)
    return recode[codes], replace(domain, kind="date", values=domain.values.take(order))


def encode_quasi(column: pd.Series) -> tuple[np.ndarray, Domain]:
    """As ``encode``, but ISO dates held as text are dates, and codes are categories.

    >>> columns = {"born": ["1980-05-17"], "zip": [47677], "age": [45]}
    >>> [encode_quasi(pd.Series(values, name=name))[1].kind for name, values in columns.items()]
    ['date', 'category', 'number']
    """
    codes, domain = encode(column)
    if domain.kind == "number" and reads_as_code(column.name):
        return codes, replace(domain, kind="category")
    return _as_dates(codes, domain) if domain.kind == "category" else (codes, domain)
