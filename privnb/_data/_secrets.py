"""The values of a sensitive column, as someone who learns them would count them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, encode
from privnb._data._values import canonical_text


def encode_secret(column: pd.Series) -> tuple[np.ndarray, Domain]:
    """As ``encode``, but spellings of one value share a code, and blank text is missing.

    >>> codes, domain = encode_secret(pd.Series(["HIV", "hiv ", "", "flu"]))
    >>> codes.tolist(), domain.values.tolist()
    ([0, 0, 2, 1], ['HIV', 'flu'])
    """
    codes, domain = encode(column)
    if domain.values.dtype != object:
        return codes, domain
    first: dict[str | None, int] = {None: len(domain.values)}
    alike = [first.setdefault(canonical_text(v), at) for at, v in enumerate(domain.values)]
    kept, recode = np.unique([*alike, first[None]], return_inverse=True)
    codes = recode.astype(np.int32)[codes]
    has_missing = bool(codes.max(initial=-1) == len(kept) - 1)
    return codes, replace(domain, values=domain.values.take(kept[:-1]), has_missing=has_missing)
